/* Runs one workload and prints: name checksum seconds peak_rss_mb longest_stall_ms */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/workloads/workload.h"

static const struct workload {
	const char *name;
	uint64_t (*run)(struct stall_clock *clock);
} workloads[] = {
	{ "trees", trees },	  { "churn", churn },	    { "cache", cache },
	{ "large", large },	  { "finalize", finalize }, { "threads", threads },
	{ "splay", splay },	  { "graph", graph },	    { "compiler", compiler },
	{ "database", database }, { "orders", orders },	    { "search", search },
	{ "network", network },	  { "crowd", crowd },	    { "deep", deep },
	{ NULL, NULL },
};

struct worker {
	pthread_t thread;
	uint64_t (*run)(struct stall_clock *clock);
	int64_t longest_ns;
	uint64_t sum;
};

int64_t now_ns(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ll + t.tv_nsec;
}

void tick(struct stall_clock *clock)
{
	int64_t t;

	shim_safepoint();
	t = now_ns();
	if (t - clock->last_ns > clock->longest_ns)
		clock->longest_ns = t - clock->last_ns;
	clock->last_ns = t;
}

static void *worker_run(void *arg)
{
	struct worker *worker = arg;
	struct stall_clock clock = { now_ns(), 0 };

	worker->sum = worker->run(&clock);
	worker->longest_ns = clock.longest_ns;
	return NULL;
}

static void *worker_start(void *worker)
{
	shim_thread(worker_run, worker);
	return NULL;
}

static void *worker_join(void *worker)
{
	pthread_join(((struct worker *)worker)->thread, NULL);
	return NULL;
}

uint64_t on_threads(int count, uint64_t (*fn)(struct stall_clock *), struct stall_clock *clock)
{
	struct worker workers[count];
	uint64_t sum = 0;

	for (int i = 0; i < count; i++) {
		workers[i].run = fn;
		if (pthread_create(&workers[i].thread, NULL, worker_start, &workers[i])) {
			fputs("cannot start a thread\n", stderr);
			exit(1);
		}
	}
	for (int i = 0; i < count; i++) {
		shim_blocking(worker_join, &workers[i]);
		sum += workers[i].sum;
		if (workers[i].longest_ns > clock->longest_ns)
			clock->longest_ns = workers[i].longest_ns;
	}
	clock->last_ns = now_ns();
	return sum;
}

static long peak_rss_mb(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kb = 0;

	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status) && sscanf(line, "VmHWM: %ld", &kb) != 1)
		;
	fclose(status);
	return kb / 1024;
}

static void *measure(void *arg)
{
	const struct workload *workload = arg;
	int64_t start_ns = now_ns();
	struct stall_clock clock = { start_ns, 0 };
	unsigned long long sum = workload->run(&clock);

	tick(&clock);
	printf("%s %016llx %.3f %ld %.2f\n", workload->name, sum,
	       (double)(clock.last_ns - start_ns) / 1e9, peak_rss_mb(),
	       (double)clock.longest_ns / 1e6);
	return NULL;
}

int main(int argc, char **argv)
{
	for (const struct workload *w = workloads; argc == 2 && w->name; w++) {
		if (!strcmp(argv[1], w->name)) {
			shim_main(measure, (void *)w);
			return 0;
		}
	}
	fprintf(stderr, "usage: %s WORKLOAD\nworkloads:", argv[0]);
	for (const struct workload *w = workloads; w->name; w++)
		fprintf(stderr, " %s", w->name);
	fputc('\n', stderr);
	return 2;
}
