/*
 * Each thing that a program can have very many of, at a large size and at ten times
 * that. No column should grow much more than tenfold from one row to the next.
 */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tenure.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/bench/cases/timing.h"

#define SMALL_STACK_BYTES (64 * 1024)
#define FIBER_STACK_BYTES (16 * 1024)
#define FRAME_BYTES 256
#define GEN0_SAMPLES 5
/* A prime, so that stepping by it visits every index, in neither order of age. */
#define SCATTER 7919

struct node {
	TN_REF(struct node) next;
	long value[6];
};

struct list {
	long unused;
	TN_REF(struct node) item[];
};

static void ignore(void *object)
{
	(void)object;
}

static TN_TYPE(node_type, struct node, next);
static TN_TYPE_WITH(resource_type, (.finalizer = ignore), struct node, next);
static TN_ARRAY_TYPE(list_type, struct list, item);

static struct node *chain;
static struct list *list;
static sem_t arrived, released;
static double started_ns;
static struct {
	double build_ms, gen0_ms, full_ms;
} figures;

static void *checked(void *pointer)
{
	if (!pointer) {
		fprintf(stderr, "limits: %s\n", *tn_error() ? tn_error() : "out of memory");
		exit(1);
	}
	return pointer;
}

static double lap_ms(void)
{
	double before_ns = started_ns;

	started_ns = now_ns();
	return (started_ns - before_ns) / 1e6;
}

/* Each case builds, calls this, and takes down what it built. */
static void collect(void)
{
	double gen0_ms[GEN0_SAMPLES];

	figures.build_ms = lap_ms();
	tn_collect(2);
	lap_ms();
	tn_collect(2);
	figures.full_ms = lap_ms();
	for (int i = 0; i < GEN0_SAMPLES; i++) {
		tn_collect(0);
		gen0_ms[i] = lap_ms();
	}
	figures.gen0_ms = median(gen0_ms, GEN0_SAMPLES);
}

static void extend_chain(struct node *node)
{
	TN_SET(((struct node *)checked(node))->next, chain);
	chain = node;
}

static void *wait_for_release(void *arg)
{
	sem_post(&arrived);
	while (sem_wait(&released))
		continue;
	return arg;
}

static void *wait_declared(void *arg)
{
	(void)arg;
	return tn_call_native(wait_for_release, tn_new(&node_type));
}

static void *wait_undeclared(void *arg)
{
	(void)arg;
	return wait_for_release(tn_new(&node_type));
}

static void run_threads(size_t count, void *(*body)(void *))
{
	pthread_t *threads = checked(calloc(count, sizeof(*threads)));
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SMALL_STACK_BYTES);
	for (size_t i = 0; i < count; i++)
		if (tn_thread_create(&threads[i], &attr, body, NULL))
			checked(NULL);
	for (size_t i = 0; i < count;)
		i += !sem_wait(&arrived);
	collect();
	for (size_t i = 0; i < count; i++)
		sem_post(&released);
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void declared_threads(size_t count)
{
	run_threads(count, wait_declared);
}

static void undeclared_threads(size_t count)
{
	run_threads(count, wait_undeclared);
}

static ucontext_t contexts[2];
static struct tn_fiber *newest_fiber;

static void swap_from(void *from)
{
	swapcontext(from, from == contexts ? &contexts[1] : &contexts[0]);
}

static void park_fiber(void)
{
	TN_KEEP_SCOPE(tn_new(&node_type));
	tn_fiber_switch(newest_fiber, swap_from, &contexts[1]);
}

static void fibers(size_t count)
{
	struct tn_fiber **all = checked(calloc(count, sizeof(*all)));
	char *stacks = checked(calloc(count, FIBER_STACK_BYTES));

	for (size_t i = 0; i < count; i++) {
		char *stack = stacks + i * FIBER_STACK_BYTES;

		newest_fiber = all[i] = checked(tn_fiber_new(stack, FIBER_STACK_BYTES));
		getcontext(&contexts[1]);
		contexts[1].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = FIBER_STACK_BYTES };
		makecontext(&contexts[1], park_fiber, 0);
		tn_fiber_switch(NULL, swap_from, &contexts[0]);
	}
	collect();
	for (size_t i = 0; i < count; i++)
		tn_fiber_free(all[i * SCATTER % count]);
	free(stacks);
	free(all);
}

static void root_ranges(size_t count)
{
	void **roots = checked(calloc(count, sizeof(*roots)));

	for (size_t i = 0; i < count; i++) {
		if (tn_add_roots(&roots[i], sizeof(*roots)))
			checked(NULL);
		roots[i] = tn_new(&node_type);
	}
	collect();
	for (size_t i = 0; i < count; i++)
		tn_remove_roots(&roots[i * SCATTER % count]);
	free(roots);
}

static void types(size_t count)
{
	struct tn_type *all = checked(calloc(count, sizeof(*all)));

	for (size_t i = 0; i < count; i++) {
		all[i] = (struct tn_type){ .name = "made at run time",
					   .size = node_type.size,
					   .fields = node_type.fields };
		extend_chain(tn_new(&all[i]));
	}
	collect();
}

static void handles(size_t count)
{
	struct tn_handle **all = checked(calloc(count, sizeof(*all)));

	for (size_t i = 0; i < count; i++) {
		extend_chain(tn_new(&node_type));
		all[i] = checked(tn_handle_new(i % 2 ? TN_HANDLE_STRONG : TN_HANDLE_WEAK, chain));
	}
	collect();
	for (size_t i = 0; i < count; i++)
		tn_handle_free(all[i * SCATTER % count]);
	free(all);
}

static void finalizable_objects(size_t count)
{
	for (size_t i = 0; i < count; i++)
		extend_chain(tn_new(&resource_type));
	collect();
	chain = NULL;
	tn_collect(2);
	tn_wait_for_finalizers(TN_FOREVER);
}

static void pinned_objects(size_t count)
{
	for (size_t i = 0; i < count; i++)
		extend_chain(tn_new_pinned(&node_type, 0));
	collect();
}

static void one_array(size_t megabytes)
{
	size_t length = (megabytes << 20) / sizeof(void *);

	list = checked(tn_new_array(&list_type, length));
	for (size_t i = 0; i < length; i += 64)
		TN_SET(list->item[i], checked(tn_new(&node_type)));
	collect();
}

static __attribute__((noinline)) void descend(size_t frames)
{
	void *volatile frame[FRAME_BYTES / sizeof(void *)] = { tn_new(&node_type) };

	if (frames)
		descend(frames - 1);
	else
		collect();
	TN_KEEP_ALIVE(frame[0]);
}

static void *descend_on_thread(void *frames)
{
	descend(*(size_t *)frames);
	return NULL;
}

static void deep_stack(size_t frames)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 2 * frames * FRAME_BYTES);
	if (tn_thread_create(&thread, &attr, descend_on_thread, &frames))
		checked(NULL);
	pthread_join(thread, NULL);
}

/* Lists of 64-byte objects, a megabyte each. */
static void heap(size_t megabytes)
{
	list = checked(tn_new_array(&list_type, megabytes));
	for (size_t i = 0; i < megabytes; i++, chain = NULL) {
		for (size_t bytes = 0; bytes < 1 << 20; bytes += sizeof(*chain) + 8)
			extend_chain(tn_new(&node_type));
		TN_SET(list->item[i], chain);
	}
	collect();
}

static const struct limit {
	const char *title;
	void (*run)(size_t count);
	size_t count;
} limits[] = {
	{ "threads in native calls", declared_threads, 500 },
	{ "threads asleep", undeclared_threads, 500 },
	{ "fibers", fibers, 10000 },
	{ "root ranges", root_ranges, 10000 },
	{ "types", types, 6500 },
	{ "handles", handles, 1000000 },
	{ "finalizable objects", finalizable_objects, 1000000 },
	{ "pinned objects", pinned_objects, 1000000 },
	{ "stack frames", deep_stack, 100000 },
	{ "MB in one array", one_array, 400 },
	{ "MB of small objects", heap, 1000 },
};

static void measure(const struct limit *limit, size_t count)
{
	struct rusage usage;

	if (tn_init(NULL))
		exit(1);
	sem_init(&arrived, 0, 0);
	sem_init(&released, 0, 0);
	lap_ms();
	limit->run(count);
	getrusage(RUSAGE_SELF, &usage);
	printf("| %8zu %-23s | %8.1f | %8.3f | %8.1f | %8.1f | %7ld |\n", count, limit->title,
	       figures.build_ms, figures.gen0_ms, figures.full_ms, lap_ms(),
	       usage.ru_maxrss / 1024);
	exit(0);
}

/* An argument picks the cases whose title holds it. */
int main(int argc, char **argv)
{
	int failures = 0, status;

	printf("| %-32s | build ms |  gen0 ms |  full ms |  undo ms | peak MB |\n"
	       "|---|--:|--:|--:|--:|--:|\n",
	       "");
	for (size_t i = 0; i < 2 * sizeof(limits) / sizeof(*limits); i++) {
		const struct limit *limit = &limits[i / 2];

		if (argc > 1 && !strstr(limit->title, argv[1]))
			continue;
		fflush(stdout);
		if (!fork())
			measure(limit, limit->count * (i % 2 ? 10 : 1));
		failures += wait(&status) < 0 || status;
	}
	return failures != 0;
}
