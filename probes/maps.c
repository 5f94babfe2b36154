#include "probes/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/process.h"

static bool has_memory(pid_t tid, void *arg)
{
	char path[64], target;

	(void)arg;
	snprintf(path, sizeof(path), "/proc/%d/exe", tid);
	return readlink(path, &target, 1) > 0;
}

pid_t maps_live_thread(pid_t pid)
{
	return has_memory(pid, NULL) ? pid : process_find_thread(pid, has_memory, NULL) ?: pid;
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_line(char *line, struct mapping *mapping)
{
	char *at;

	mapping->start = strtoull(line, &at, 16);
	mapping->end = strtoull(at + 1, &at, 16);
	mapping->executable = at[3] == 'x';
	mapping->offset = strtoull(at + 5, &at, 16);
	mapping->device = strtoull(at, &at, 16) << 32;
	mapping->device |= strtoull(at + 1, &at, 16);
	mapping->inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';
	mapping->path = at;
	return *at == '/';
}

bool maps_find(pid_t pid, bool (*visit)(const struct mapping *mapping, void *arg), void *arg)
{
	struct mapping mapping = { .tid = maps_live_thread(pid) };
	char path[64], *line = NULL;
	size_t line_bytes = 0;
	bool found = false;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", mapping.tid);
	maps = fopen(path, "re");
	if (!maps)
		return false;
	while (!found && getline(&line, &line_bytes, maps) > 0)
		found = strchr(line, '/') && parse_line(line, &mapping) && visit(&mapping, arg);
	free(line);
	fclose(maps);
	return found;
}

/* /proc spells a mapped file and the process's root from the same place, outside any chroot. */
static const char *path_from_root(const struct mapping *mapping)
{
	char link[64], root[PATH_MAX];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%d/root", mapping->tid);
	length = readlink(link, root, sizeof(root));
	if (length > 1 && !strncmp(mapping->path, root, length) && mapping->path[length] == '/')
		return mapping->path + length;
	return mapping->path;
}

void mapping_path(const struct mapping *mapping, char *path, size_t path_bytes)
{
	struct stat status;

	/* These two reach a file that has been replaced since; the first needs root. */
	snprintf(path, path_bytes, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->tid,
		 mapping->start, mapping->end);
	if (!stat(path, &status))
		return;
	snprintf(path, path_bytes, "/proc/%d/exe", mapping->tid);
	if (!stat(path, &status) && status.st_ino == mapping->inode)
		return;
	snprintf(path, path_bytes, "/proc/%d/root%s", mapping->tid, path_from_root(mapping));
}

int open_regular_file(const char *path, int flags)
{
	return open_file_of_type(path, S_IFREG, flags);
}

int open_file_of_type(const char *path, mode_t type, int flags)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -EINVAL;
	struct stat status;
	char own_path[64];

	if (handle < 0)
		return -errno;
	if (!fstat(handle, &status) && (status.st_mode & S_IFMT) == type) {
		snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", handle);
		fd = open(own_path, flags | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0)
			fd = -errno;
	}
	close(handle);
	return fd;
}
