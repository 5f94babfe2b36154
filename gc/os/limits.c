#include "gc/os/limits.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNLIMITED SIZE_MAX

const char *limits_root = "";

static FILE *open_in(const char *folder, const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s%s/%s", limits_root, folder, name) >= PATH_MAX)
		return NULL;
	return fopen(path, "re");
}

/* The number in `column` of the first line that starts with `key`; "max" and -1 are no number. */
static size_t read_number(const char *folder, const char *name, const char *key, int column)
{
	FILE *file = open_in(folder, name);
	size_t number = UNLIMITED;
	char line[128], words[2][32] = { "", "" };

	if (!file)
		return UNLIMITED;
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		if (sscanf(line, "%31s %31s", words[0], words[1]) > column &&
		    words[column][0] >= '0' && words[column][0] <= '9')
			number = strtoull(words[column], NULL, 10);
		break;
	}
	fclose(file);
	return number;
}

static void apply_memory(struct limits *limits, const char *group, bool v2)
{
	size_t limit = read_number(group, v2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
	size_t used, cache;

	if (limit >= (size_t)1 << 60)
		return;
	if (limit < limits->memory_bytes) {
		limits->memory_bytes = limit;
		limits->source = v2 ? LIMIT_CGROUP_V2 : LIMIT_CGROUP_V1;
	}
	used = read_number(group, v2 ? "memory.current" : "memory.usage_in_bytes", "", 0);
	cache = read_number(group, "memory.stat", v2 ? "inactive_file " : "total_inactive_file ",
			    1);
	if (used == UNLIMITED)
		used = 0;
	if (cache != UNLIMITED)
		used = excess(used, cache);
	limits->available_bytes = min_size(limits->available_bytes, excess(limit, used));
}

static void apply_cpu(struct limits *limits, const char *group, bool v2)
{
	size_t quota = read_number(group, v2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0), period;

	if (quota == UNLIMITED)
		return;
	period = read_number(group, v2 ? "cpu.max" : "cpu.cfs_period_us", "", v2);
	if (period && period != UNLIMITED)
		limits->cpus =
			(unsigned int)clamp_size((quota + period - 1) / period, 1, limits->cpus);
}

/*
 * Visits the group and each ancestor. In a container the hierarchy is often
 * mounted from the group itself; then only the last step, the mount point, exists.
 */
static void apply_ancestry(struct limits *limits, const char *controller, const char *path,
			   void (*apply)(struct limits *, const char *, bool))
{
	char group[PATH_MAX];
	int mount_length = snprintf(group, sizeof(group), "/sys/fs/cgroup%s", controller);
	char *slash;

	snprintf(group + mount_length, sizeof(group) - (size_t)mount_length, "%s", path);
	do {
		apply(limits, group, !*controller);
		slash = strrchr(group + mount_length, '/');
		if (slash)
			*slash = 0;
	} while (slash);
}

/* A line of /proc/self/cgroup is ID:CONTROLLERS:PATH, and version 2 lists no controller. */
static void apply_membership(struct limits *limits, char *line)
{
	char *controllers;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line)
		return;
	line[strcspn(line, "\n")] = 0;
	for (const char *name; (name = strsep(&controllers, ","));) {
		if (!*name || !strcmp(name, "memory"))
			apply_ancestry(limits, *name ? "/memory" : "", line, apply_memory);
		if (!*name || !strcmp(name, "cpu"))
			apply_ancestry(limits, *name ? "/cpu" : "", line, apply_cpu);
	}
}

void limits_read(struct limits *limits)
{
	size_t available_kb = read_number("/proc", "meminfo", "MemAvailable:", 1);
	FILE *groups = open_in("/proc/self", "cgroup");
	char line[PATH_MAX];
	cpu_set_t cpus;

	limits->source = LIMIT_MACHINE;
	limits->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
	limits->available_bytes = available_kb == UNLIMITED ? UNLIMITED : available_kb * KB;
	limits->cpus = sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE
								 : (unsigned int)CPU_COUNT(&cpus);
	if (!groups)
		return;
	while (fgets(line, sizeof(line), groups))
		apply_membership(limits, line);
	fclose(groups);
}

size_t limits_count_threads(void)
{
	return read_number("/proc/self", "status", "Threads:", 1);
}
