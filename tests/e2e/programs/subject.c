/*
 * A program to be watched. Each argument is a step, NAME or NAME=VALUE, from the
 * table at the end. The step `serve` takes more of them from its input.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <tenure.h>

#define NOINLINE __attribute__((noinline))
#define MB 1000000L

struct link {
	TN_REF(struct link) next;
	long value[6];
};
static TN_TYPE(link_type, struct link, next);

struct crumb {
	long value[7];
};
static TN_TYPE(crumb_type, struct crumb);

struct blob {
	long unused;
	char bytes[];
};
static TN_ARRAY_TYPE(blob_type, struct blob, bytes);

struct port {
	long sleep_ms;
};

static pthread_mutex_t never_unlocked = PTHREAD_MUTEX_INITIALIZER;

static void close_port(void *object)
{
	long sleep_ms = ((struct port *)object)->sleep_ms;

	if (sleep_ms < 0) {
		puts("blocked");
		pthread_mutex_lock(&never_unlocked);
	}
	for (struct timespec left = { 0, sleep_ms * 1000000 }; sleep_ms && nanosleep(&left, &left);)
		;
}
static TN_TYPE_WITH(port_type, (.finalizer = close_port), struct port);

static struct link *volatile kept;
static void *volatile latest;
static volatile bool spinning, released, working;
static pthread_t spinner;

static void run_step(char *step);

/* LeakSanitizer cannot stop the threads of a forked child, or of one that has lost its /proc. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return 1;
}

static long number(const char *value)
{
	return strtol(value, NULL, 10);
}

static NOINLINE void make_crumb(void)
{
	latest = tn_new(&crumb_type); /* the crumbs' site */
}

static void churn(const char *megabytes)
{
	for (long i = number(megabytes) * MB / 64; i > 0; i--)
		make_crumb();
}

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* For two seconds, this many crumbs each millisecond. */
static void steady(const char *count)
{
	double start = now_s();

	for (int ms = 1; ms <= 2000; ms++) {
		for (long i = number(count); i > 0; i--)
			make_crumb();
		while (now_s() < start + ms / 1e3)
			usleep(200);
	}
}

static void keep(const char *megabytes)
{
	for (long i = number(megabytes) * MB / 64; i > 0; i--) {
		struct link *link = tn_new(&link_type);

		TN_SET(link->next, kept);
		kept = link;
	}
}

/* Cuts every link, so that a stray word keeps one object at most. */
static void drop(const char *unused)
{
	(void)unused;
	while (kept) {
		struct link *link = kept;

		kept = link->next;
		TN_SET(link->next, NULL);
	}
}

/* One link to 31 crumbs: a period of 2048 bytes, the densest sampling distance. */
static void cycle(const char *megabytes)
{
	for (long i = 0; i < number(megabytes) * MB / 64; i++)
		latest = tn_new(i % 32 ? &crumb_type : &link_type);
}

/* Gives each kept link a young successor. */
static void dirty(const char *unused)
{
	(void)unused;
	for (struct link *link = kept; link; link = link->next->next) {
		struct link *young = tn_new(&link_type);

		TN_SET(young->next, link->next);
		TN_SET(link->next, young);
	}
}

static void large(const char *count)
{
	for (long i = number(count); i > 0; i--)
		latest = tn_new_array(&blob_type, 200000);
}

static void pinned(const char *megabytes)
{
	for (long i = number(megabytes) * MB / 64; i > 0; i--) {
		struct link *link = tn_new_pinned(&link_type, 0);

		TN_SET(link->next, kept);
		kept = link;
	}
}

static void ports(const char *count)
{
	for (long i = number(count); i > 0; i--)
		latest = tn_new(&port_type);
}

static void *make_slow_port(void *sleep_ms)
{
	((struct port *)tn_new(&port_type))->sleep_ms = number(sleep_ms);
	return NULL;
}

/* With -1, its finalizer says so and blocks for good. */
static void slow_port(const char *sleep_ms)
{
	pthread_t thread;

	tn_thread_create(&thread, NULL, make_slow_port, (void *)sleep_ms);
	pthread_join(thread, NULL);
}

static void named(const char *name)
{
	static struct tn_type type = { .size = 100000 };

	type.name = strdup(name);
	latest = tn_new(&type);
}

static void many_types(const char *count)
{
	for (long i = number(count); i > 0; i--) {
		struct tn_type *type = calloc(1, sizeof(*type));
		char *name;

		if (!type || asprintf(&name, "%0*ld", 300, i) < 0)
			abort();
		*type = (struct tn_type){ .name = name, .size = 8 };
		latest = tn_new(type);
	}
}

static NOINLINE void collect(const char *generation)
{
	if (tn_collect((int)number(generation))) /* the induced collections' site */
		abort();
}

static void collections(const char *count)
{
	for (long i = number(count); i > 0; i--)
		collect("0");
}

static void settle(const char *unused)
{
	(void)unused;
	tn_wait_for_background();
	tn_wait_for_finalizers(TN_FOREVER);
}

static void *spin(void *deaf)
{
	sigset_t all;

	pthread_setname_np(pthread_self(), "spinner");
	sigfillset(&all);
	if (deaf)
		pthread_sigmask(SIG_BLOCK, &all, NULL);
	spinning = true;
	while (!released)
		if (deaf)
			usleep(1000);
	pthread_sigmask(SIG_UNBLOCK, &all, NULL);
	return NULL;
}

static void release(int signal_number)
{
	(void)signal_number;
	released = true;
}

/* A thread that reaches no safepoint; a `deaf` one holds up a pause until SIGUSR1. */
static void start_spinner(const char *kind)
{
	signal(SIGUSR1, release);
	tn_thread_create(&spinner, NULL, spin, *kind ? (void *)kind : NULL);
	while (!spinning)
		usleep(1000);
}

static void *work_forever(void *unused)
{
	for (working = true;;) {
		churn("1");
		ports("1000");
	}
	return unused;
}

/* It waits, since a thread that is starting may hold a lock of ASan's across a fork. */
static void start_worker(const char *unused)
{
	pthread_t thread;

	tn_thread_create(&thread, NULL, work_forever, (void *)unused);
	while (!working)
		usleep(100);
}

/* The child runs these steps, separated by commas. */
static void fork_child(const char *steps)
{
	char *rest = strdupa(steps);

	if (fork())
		return;
	while (rest)
		run_step(strsep(&rest, ","));
	exit(0);
}

static void reap(const char *unused)
{
	(void)unused;
	while (wait(NULL) > 0)
		;
}

static void replace(const char *command)
{
	execl("/bin/sh", "sh", "-c", command, NULL);
}

static void close_descriptors(const char *unused)
{
	(void)unused;
	closefrom(3);
}

static void say(const char *text)
{
	puts(text);
}

static void operations(const char *count)
{
	tn_count_operations((uint64_t)number(count));
}

static void leave(const char *status)
{
	exit((int)number(status));
}

static void die(const char *signal_number)
{
	raise((int)number(signal_number));
}

/* As a condition on the last row of `heap`. */
static void figures(const char *unused)
{
	struct tn_stats stats;

	(void)unused;
	tn_get_stats(&stats);
	printf("gen0_bytes = %lu AND gen1_bytes = %lu AND gen2_bytes = %lu AND loh_bytes = %lu AND "
	       "loh_free_bytes = %lu AND loh_largest_free_bytes = %lu AND finalizer_queue = %lu AND "
	       "allocated_bytes = %lu AND promoted_bytes = %lu AND dirty_cards = %lu AND "
	       "finalizers_run = %lu AND gen0_collections = %lu AND gen1_collections = %lu AND "
	       "gen2_collections = %lu AND pause_ns = %lu\n",
	       stats.generation_bytes[0], stats.generation_bytes[1], stats.generation_bytes[2],
	       stats.loh_bytes, stats.loh_free_bytes, stats.loh_largest_free_bytes,
	       stats.finalizer_queue, stats.allocated_bytes, stats.promoted_bytes,
	       stats.dirty_cards, stats.finalizers_run, stats.collections[0], stats.collections[1],
	       stats.collections[2], stats.pause_ns);
}

static void *read_step(void *step)
{
	return scanf("%255s", (char *)step) == 1 ? step : NULL;
}

static void serve(const char *unused)
{
	char step[256];

	(void)unused;
	puts("ready");
	while (tn_call_native(read_step, step))
		run_step(step);
}

static void *serve_and_exit(void *unused)
{
	serve(unused);
	exit(0);
}

static void serve_without_main(const char *unused)
{
	pthread_t thread;

	tn_thread_create(&thread, NULL, serve_and_exit, (void *)unused);
	pthread_exit(NULL);
}

static const struct {
	const char *name;
	void (*run)(const char *value);
} steps[] = {
	{ "churn", churn },
	{ "steady", steady },
	{ "keep", keep },
	{ "drop", drop },
	{ "cycle", cycle },
	{ "dirty", dirty },
	{ "large", large },
	{ "pinned", pinned },
	{ "ports", ports },
	{ "slow_port", slow_port },
	{ "named", named },
	{ "types", many_types },
	{ "collect", collect },
	{ "collections", collections },
	{ "settle", settle },
	{ "spinner", start_spinner },
	{ "worker", start_worker },
	{ "fork", fork_child },
	{ "reap", reap },
	{ "exec", replace },
	{ "close", close_descriptors },
	{ "say", say },
	{ "phase", tn_phase },
	{ "operations", operations },
	{ "exit", leave },
	{ "die", die },
	{ "figures", figures },
	{ "serve", serve },
	{ "serve_without_main", serve_without_main },
};

static void run_step(char *step)
{
	const char *name = strsep(&step, "=");

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		if (!strcmp(name, steps[i].name)) {
			steps[i].run(step ?: "");
			return;
		}
	}
	fprintf(stderr, "no such step: %s\n", name);
	exit(99);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	pthread_mutex_lock(&never_unlocked);
	if (tn_init(NULL))
		return 98;
	for (int i = 1; i < argc; i++)
		run_step(strdupa(argv[i]));
	return 0;
}
