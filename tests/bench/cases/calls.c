/*
 * The time of each public call, with the collections it causes, in a nearly empty
 * heap and in one with much data and many handles. A call whose time grows from
 * the first column to the second should be one that has to visit the heap.
 */
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

#include "tests/bench/cases/timing.h"

#define LIST_LENGTH 100000
#define SCRATCH_BYTES 65536
#define BIG_OBJECTS 10000000
#define BIG_HANDLES 200000
#define SAMPLE_NS 20e6
#define SAMPLES 5

struct node {
	TN_REF(struct node) next;
	long value;
};

struct list {
	long unused;
	TN_REF(struct node) item[];
};

static void ignore(void *arg)
{
	(void)arg;
}

static TN_TYPE(node_type, struct node, next);
static TN_TYPE_WITH(resource_type, (.finalizer = ignore), struct node, next);
static TN_ARRAY_TYPE(list_type, struct list, item);

static struct node *node, *resource, *ballast;
static struct list *list;
static struct tn_handle *handle;
static struct tn_stats stats;
static void *scratch;

static void *nothing(void *arg)
{
	return arg;
}

static void *call_back(void *arg)
{
	return tn_call_managed(nothing, arg);
}

static void *join(void *thread)
{
	pthread_join(*(pthread_t *)thread, NULL);
	return NULL;
}

static void run_thread(void)
{
	pthread_t thread;

	if (!tn_thread_create(&thread, NULL, nothing, NULL))
		tn_call_native(join, &thread);
}

/* clang-format off */
#define CALLS(CALL) \
	CALL(new, "tn_new", tn_new(&node_type)) \
	CALL(array, "tn_new_array, 8 references", tn_new_array(&list_type, 8)) \
	CALL(array_8k, "tn_new_array, 8 KB", tn_new_array(&list_type, 1024)) \
	CALL(array_1m, "tn_new_array, 1 MB", tn_new_array(&list_type, 1 << 17)) \
	CALL(pinned, "tn_new_pinned", tn_new_pinned(&node_type, 0)) \
	CALL(finalizable, "tn_new, finalizable", tn_new(&resource_type)) \
	CALL(suppress, "the same, tn_suppress_finalizer", tn_suppress_finalizer(tn_new(&resource_type))) \
	CALL(dispose, "the same, tn_dispose", tn_dispose(tn_new(&resource_type))) \
	CALL(reregister, "suppress, tn_reregister_finalizer", tn_suppress_finalizer(resource); tn_reregister_finalizer(resource)) \
	CALL(set, "TN_SET, old to old", TN_SET(node->next, node)) \
	CALL(set_young, "TN_SET of a new object into gen2", TN_SET(list->item[i * 997 % LIST_LENGTH], tn_new(&node_type))) \
	CALL(copy, "tn_copy, 16 references", tn_copy(list, 0, list, 100, 16)) \
	CALL(copy_many, "tn_copy, 50,000 references", tn_copy(list, 0, list, 100, 50000)) \
	CALL(length, "tn_length", tn_length(list)) \
	CALL(size, "tn_size", tn_size(node)) \
	CALL(type_of, "tn_type_of", tn_type_of(node)) \
	CALL(register, "tn_type_register, again", tn_type_register(&node_type)) \
	CALL(hash, "tn_hash, again", tn_hash(node)) \
	CALL(first_hash, "tn_new, tn_hash", tn_hash(tn_new(&node_type))) \
	CALL(generation, "tn_generation", tn_generation(node)) \
	CALL(count, "tn_collection_count", tn_collection_count(0)) \
	CALL(stats, "tn_get_stats", tn_get_stats(&stats)) \
	CALL(allocated, "tn_thread_allocated_bytes", tn_thread_allocated_bytes()) \
	CALL(handle, "tn_handle_new, _free", tn_handle_free(tn_handle_new(TN_HANDLE_WEAK, node))) \
	CALL(handle_get, "tn_handle_get", tn_handle_get(handle)) \
	CALL(handle_set, "tn_handle_set", tn_handle_set(handle, node)) \
	CALL(dependent, "tn_handle_set_dependent, _get_dependent", tn_handle_set_dependent(handle, list); tn_handle_get_dependent(handle)) \
	CALL(roots, "tn_add_roots, tn_remove_roots", tn_add_roots(scratch, 64); tn_remove_roots(scratch)) \
	CALL(safepoint, "tn_safepoint", tn_safepoint()) \
	CALL(native, "tn_call_native", tn_call_native(nothing, NULL)) \
	CALL(managed, "the same, tn_call_managed", tn_call_native(call_back, NULL)) \
	CALL(thread, "tn_thread_create, join", run_thread()) \
	CALL(fiber, "tn_fiber_new, _free", tn_fiber_free(tn_fiber_new(scratch, SCRATCH_BYTES))) \
	CALL(fiber_switch, "tn_fiber_switch, less the swap", tn_fiber_switch(NULL, ignore, NULL)) \
	CALL(pressure, "tn_add_memory_pressure, remove", tn_add_memory_pressure(64); tn_remove_memory_pressure(64)) \
	CALL(latency, "tn_get_latency, tn_set_latency", tn_set_latency(tn_get_latency())) \
	CALL(no_gc, "tn_no_gc_start, _end", tn_no_gc_start(1 << 20); tn_no_gc_end()) \
	CALL(phase, "tn_phase", tn_phase(i & 1 ? "odd" : "even")) \
	CALL(operations, "tn_count_operations", tn_count_operations(1)) \
	CALL(wait, "tn_wait_for_finalizers, none waiting", tn_wait_for_finalizers(TN_FOREVER)) \
	CALL(gen0, "tn_collect(0)", tn_collect(0)) \
	CALL(gen1, "tn_collect(1)", tn_collect(1)) \
	CALL(gen2, "tn_collect(2)", tn_collect(2)) \
	CALL(compact, "tn_collect_with, compacting all", tn_compact_loh_once(true); tn_collect_with(2, TN_COLLECT_COMPACT)) \
	CALL(background, "tn_collect_with, background, and wait", tn_collect_with(2, TN_COLLECT_BACKGROUND); tn_wait_for_background()) \
	CALL(verify, "tn_verify", tn_verify())
/* clang-format on */

#define DEFINE_LOOP(name, title, statement)        \
	static void loop_##name(long times)        \
	{                                          \
		for (long i = 0; i < times; i++) { \
			statement;                 \
			TN_KEEP_ALIVE(i);          \
		}                                  \
	}
CALLS(DEFINE_LOOP)

#define LIST_LOOP(name, title, statement) { title, loop_##name, 0 },
static struct call {
	const char *title;
	void (*loop)(long times);
	double small_heap_ns;
} calls[] = { CALLS(LIST_LOOP) };

static double sample_ns(const struct call *call)
{
	double start_ns = now_ns(), elapsed_ns;
	long done = 0;

	do {
		call->loop(done / 4 + 1);
		done += done / 4 + 1;
		elapsed_ns = now_ns() - start_ns;
	} while (elapsed_ns < SAMPLE_NS);
	return elapsed_ns / (double)done;
}

static double time_ns(const struct call *call)
{
	double samples[SAMPLES];

	/* Leave no garbage of the last call for this one to pay for. */
	tn_collect(1);
	tn_wait_for_background();
	tn_wait_for_finalizers(TN_FOREVER);
	for (int i = 0; i < SAMPLES; i++)
		samples[i] = sample_ns(call);
	return median(samples, SAMPLES);
}

static void fill_heap(void)
{
	for (long i = 0; i < BIG_OBJECTS; i++) {
		struct node *fresh = tn_new(i < BIG_HANDLES ? &resource_type : &node_type);

		TN_SET(fresh->next, ballast);
		ballast = fresh;
		if (i < BIG_HANDLES)
			tn_handle_new(i & 1 ? TN_HANDLE_STRONG : TN_HANDLE_WEAK, fresh);
	}
	tn_collect(2);
	tn_collect(2);
}

int main(void)
{
	const struct call *end = calls + sizeof(calls) / sizeof(*calls);

	scratch = calloc(1, SCRATCH_BYTES);
	if (!scratch || tn_init(NULL)) {
		fprintf(stderr, "calls: %s\n", scratch ? tn_error() : "out of memory");
		return 1;
	}
	node = tn_new(&node_type);
	resource = tn_new(&resource_type);
	list = tn_new_array(&list_type, LIST_LENGTH);
	handle = tn_handle_new(TN_HANDLE_DEPENDENT, node);
	tn_collect(2);
	for (struct call *call = calls; call < end; call++)
		call->small_heap_ns = time_ns(call);

	fill_heap();
	printf("The big heap has %d objects, %d of them finalizable and with handles.\n\n",
	       BIG_OBJECTS, BIG_HANDLES);
	printf("| %-42s | %14s | %14s |\n|---|--:|--:|\n", "ns a call", "small heap", "big heap");
	for (const struct call *call = calls; call < end; call++)
		printf("| %-42s | %14.1f | %14.1f |\n", call->title, call->small_heap_ns,
		       time_ns(call));
	TN_KEEP_ALIVE(ballast);
	return 0;
}
