/* Memory and CPU limits, read from mock /proc and /sys trees. */
#include "gc/os/limits.h"
#include "gc/os/settings.h"

/* Last, because cmocka's macro fail() would rename the collector's function. */
#include "tests/unit/gc/fixture.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#define V2 "sys/fs/cgroup/"
#define V1 "sys/fs/cgroup/memory/"
#define V1_UNLIMITED "9223372036854771712\n"

static char root[] = "/tmp/tenure-cgroups-XXXXXX";

static void put(const char *name, const char *text)
{
	char path[PATH_MAX], draft[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	/* The collector may be reading the file meanwhile. */
	snprintf(draft, sizeof(draft), "%s/draft", root);
	file = fopen(draft, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
	assert_int_equal(rename(draft, path), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind;
	return walk->level ? remove(path) : 0;
}

static void start_tree(const char *membership)
{
	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	put("proc/self/cgroup", membership);
	limits_root = root;
	unsetenv("TENURE_HEAP_LIMIT");
}

static struct limits limits_now(void)
{
	struct limits limits;

	limits_read(&limits);
	return limits;
}

static void assert_limit(size_t bytes, enum limit_source source)
{
	assert_int_equal(limits_now().memory_bytes, bytes);
	assert_int_equal(limits_now().source, source);
}

static void assert_unlimited(void)
{
	assert_limit((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize(), LIMIT_MACHINE);
}

static void v2_takes_the_tightest_ancestor(void)
{
	start_tree("0::/pods/web/app\n");
	put(V2 "pods/web/app/memory.max", "max\n");
	put(V2 "pods/other/memory.max", "1048576\n");
	assert_unlimited();
	put(V2 "pods/web/app/memory.max", "268435456\n");
	assert_limit(256 * MB, LIMIT_CGROUP_V2);
	put(V2 "pods/web/memory.max", "max\n");
	put(V2 "pods/memory.max", "134217728\n");
	assert_limit(128 * MB, LIMIT_CGROUP_V2);
}

static void v1_takes_the_tightest_ancestor(void)
{
	start_tree(
		"9:cpu,cpuacct:/elsewhere\n4:memory:/pods/app\n1:name=systemd:/x\n0::/unified\n");
	put(V1 "pods/app/memory.limit_in_bytes", V1_UNLIMITED);
	put(V1 "elsewhere/memory.limit_in_bytes", "1048576\n");
	assert_unlimited();
	put(V1 "pods/app/memory.limit_in_bytes", "268435456\n");
	assert_limit(256 * MB, LIMIT_CGROUP_V1);
	put(V1 "pods/memory.limit_in_bytes", "134217728\n");
	assert_limit(128 * MB, LIMIT_CGROUP_V1);
}

static void container_sees_its_group_at_the_mount_point(void)
{
	start_tree("0::/\n");
	put(V2 "memory.max", "67108864\n");
	assert_limit(64 * MB, LIMIT_CGROUP_V2);
	start_tree("4:memory:/docker/0123:abc\n");
	put(V1 "memory.limit_in_bytes", "67108864\n");
	assert_limit(64 * MB, LIMIT_CGROUP_V1);
}

static void odd_files_mean_no_limit(void)
{
	start_tree("nonsense\n\n0::/app\n");
	put(V2 "app/memory.max", "");
	put(V2 "memory.max", "plenty\n");
	assert_unlimited();
	put(V2 "memory.max", "1125899906842624\n");
	assert_unlimited();
}

static void cpus_follow_quota_and_affinity(void)
{
	unsigned int all;
	cpu_set_t one;

	start_tree("0::/a/b\n");
	all = limits_now().cpus;
	put(V2 "a/b/cpu.max", "max 100000\n");
	assert_int_equal(limits_now().cpus, all);
	put(V2 "a/cpu.max", "150000 100000\n");
	assert_int_equal(limits_now().cpus, all < 2 ? all : 2);
	put(V2 "a/cpu.max", "20000 100000\n");
	assert_int_equal(limits_now().cpus, 1);

	start_tree("3:cpu,cpuacct:/a\n");
	put("sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n");
	put("sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "-1\n");
	assert_int_equal(limits_now().cpus, all);
	put("sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "100000\n");
	assert_int_equal(limits_now().cpus, 1);

	start_tree("");
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	assert_int_equal(tn_init(NULL), 0);
	assert_int_equal(settings.workers, 1);
}

static void heap_stops_short_of_the_cgroups_limit(void)
{
	struct refs *kept;
	size_t count = 0;

	start_tree("0::/app\n");
	put(V2 "app/memory.max", "67108864\n");
	assert_int_equal(tn_init(NULL), 0);
	assert_int_equal(stats_now().limit_bytes, 48 * MB);
	kept = tn_new_array(&refs_type, 64);
	do
		TN_SET(kept->items[count], tn_new_array(&bytes_type, MB));
	while (kept->items[count++] && count < 64);
	assert_in_range(count, 40, 48);
}

/* The program does nothing to bring the collection on but run. */
static void await_gen2_collection(void)
{
	while (!tn_collection_count(2)) {
		make_garbage(64 * KB);
		usleep(1000);
	}
}

static void start_with_old_garbage(void)
{
	assert_int_equal(tn_init(&(struct tn_config){ .latency = TN_LATENCY_LOW }), 0);
	for (int i = 0; i < 64; i++)
		memset(tn_new_array(&bytes_type, MB), 1, MB);
	assert_int_equal(tn_collection_count(2), 0);
}

static void full_cgroup_brings_on_a_collection(void)
{
	start_tree("0::/app\n");
	put(V2 "app/memory.max", "1073741824\n");
	put(V2 "app/memory.current", "1070000000\n");
	put(V2 "app/memory.stat", "anon 1\ninactive_file 900000000\n");
	assert_int_equal(limits_now().available_bytes, 1073741824 - 170000000);
	start_with_old_garbage();
	put(V2 "app/memory.stat", "anon 1\ninactive_file 0\n");
	await_gen2_collection();
}

static void machine_short_of_memory_brings_on_a_collection(void)
{
	start_tree("");
	start_with_old_garbage();
	put("proc/meminfo", "MemTotal: 8000000 kB\nMemFree: 100 kB\nMemAvailable:    2000 kB\n");
	await_gen2_collection();
}

static int make_root(void **state)
{
	(void)state;
	return !mkdtemp(root);
}

static int remove_root(void **state)
{
	(void)state;
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS) || rmdir(root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_unstarted(v2_takes_the_tightest_ancestor),
		gc_test_unstarted(v1_takes_the_tightest_ancestor),
		gc_test_unstarted(container_sees_its_group_at_the_mount_point),
		gc_test_unstarted(odd_files_mean_no_limit),
		gc_test_unstarted(cpus_follow_quota_and_affinity),
		gc_test_unstarted(heap_stops_short_of_the_cgroups_limit),
		gc_test_unstarted(full_cgroup_brings_on_a_collection),
		gc_test_unstarted(machine_short_of_memory_brings_on_a_collection),
	};

	return cmocka_run_group_tests(tests, make_root, remove_root);
}
