/* Each request of the collector for memory or a thread fails in turn: once, then from there on. */
#include "gc/collect/work.h"
#include "gc/os/memory.h"

/* Last, because cmocka's macro fail() would rename the collector's function. */
#include "tests/unit/gc/fixture.h"

#include <stdio.h>
#include <sys/mman.h>

#define SLOTS 4000

/* Shared with the children, which count. */
static long *requests;
static long first_refused;
static bool permanent, refusing;
static void (*before_creating)(void);

static bool refuse(void)
{
	long number;

	if (!LOAD(refusing))
		return false;
	number = __atomic_add_fetch(requests, 1, __ATOMIC_RELAXED);
	return permanent ? number >= first_refused : number == first_refused;
}

/* tests/unit/collector.mk links this program with --wrap for each. */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;

void *__wrap_malloc(size_t bytes)
{
	return refuse() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
	return refuse() ? NULL : __real_calloc(count, bytes);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *),
			  void *arg)
{
	if (LOAD(before_creating))
		before_creating();
	return refuse() ? EAGAIN : __real_pthread_create(thread, attr, fn, arg);
}

/* What the workload managed to build, and so expects to find. */
static struct {
	struct tn_handle *table, *dependents[SLOTS];
	long lengths[SLOTS], finalizable;
} built;

static void extend_list(size_t slot, struct tn_type *type, size_t payload_bytes)
{
	struct node *node = slot % 500 == 1 ? tn_new_pinned(type, 0) : tn_new(type);
	struct refs *table = tn_handle_get(built.table);

	if (!node)
		return;
	built.finalizable += type == &counted_type;
	node->value = built.lengths[slot]++;
	TN_SET(node->next, table->items[slot]);
	TN_SET(node->other, tn_new_array(&bytes_type, payload_bytes));
	TN_SET(table->items[slot], node);
}

/* The handle's dependent is reachable through the handle alone. */
static void attach_dependent(size_t slot)
{
	struct refs *table = tn_handle_get(built.table);
	struct node *dependent = tn_new(&node_type);

	if (dependent && table->items[slot] && !built.dependents[slot])
		built.dependents[slot] = tn_handle_new(TN_HANDLE_DEPENDENT, table->items[slot]);
	if (dependent && built.dependents[slot])
		tn_handle_set_dependent(built.dependents[slot], dependent);
}

static void *build_layer(void *layer)
{
	for (size_t slot = 0; slot < SLOTS; slot++) {
		extend_list(slot, slot % 4 ? &node_type : &counted_type,
			    slot % 1000 ? slot % 300 : LARGE_BYTES);
		if (slot % 3 == (size_t)layer)
			attach_dependent(slot);
		built.finalizable += slot % 3 == 0 && tn_new(&counted_type);
	}
	return NULL;
}

static void use_every_registry(void)
{
	static char stack[4096];
	struct tn_fiber *fiber = tn_fiber_new(stack, sizeof(stack));
	void *object = tn_new(&counted_type);

	built.finalizable += object ? 1 + !tn_reregister_finalizer(object) : 0;
	if (!tn_add_roots(stack, sizeof(stack)))
		assert_int_equal(tn_remove_roots(stack), 0);
	if (fiber)
		tn_fiber_free(fiber);
	if (!tn_no_gc_start(MB))
		tn_no_gc_end();
}

static void *run_workload(void *unused)
{
	pthread_t thread;

	if (!built.table)
		built.table = tn_handle_new(TN_HANDLE_STRONG, NULL);
	if (built.table && !tn_handle_get(built.table))
		tn_handle_set(built.table, tn_new_array(&refs_type, SLOTS));
	if (!built.table || !tn_handle_get(built.table))
		return unused;
	/* The finalizer thread makes its request now, so that the numbers are the same in each run.
	 */
	if (!tn_type_register(&counted_type))
		await(stats_now().threads > 1 || LOAD(*requests) >= first_refused);
	build_layer((void *)0);
	tn_collect(0);
	use_every_registry();
	tn_collect_with(2, TN_COLLECT_BACKGROUND);
	if (!tn_thread_create(&thread, NULL, build_layer, (void *)1))
		join_thread(thread);
	tn_collect(1);
	tn_compact_loh_once(true);
	tn_collect_with(2, TN_COLLECT_COMPACT);
	return unused;
}

static void *check_built(void *unused)
{
	struct refs *table = built.table ? tn_handle_get(built.table) : NULL;

	assert_heap_sound();
	for (size_t slot = 0; table && slot < SLOTS; slot++) {
		assert_list(table->items[slot], built.lengths[slot]);
		if (built.dependents[slot])
			assert_ptr_equal(
				tn_type_of(tn_handle_get_dependent(built.dependents[slot])),
				&node_type);
	}
	return unused;
}

static void *run_refused(void *unused)
{
	STORE(refusing, true);
	if (!tn_init(NULL))
		run_workload(NULL);
	STORE(refusing, false);
	return unused;
}

static void fail_then_recover(void)
{
	pthread_t thread;

	os_memory_refused = refuse;
	assert_int_equal(pthread_create(&thread, NULL, run_refused, NULL), 0);
	pthread_join(thread, NULL);
	assert_int_equal(tn_init(NULL), 0);
	on_thread(check_built, NULL);
	on_thread(run_workload, NULL);
	on_thread(check_built, NULL);
	tn_handle_free(built.table);
	collect_and_finalize();
	collect_and_finalize();
	assert_int_equal(LOAD(finalized), built.finalizable);
}

static void fail_each_request(const char *variables)
{
	char errors[1000];

	requests = mmap(NULL, sizeof(*requests), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	apply_settings("TENURE_HEAP_LIMIT=64M");
	apply_settings(variables);
	do {
		first_refused++;
		for (int pass = 0; pass < 2; pass++) {
			*requests = 0;
			permanent = !pass;
			if (run_in_child(fail_then_recover, errors, sizeof(errors)))
				fail_msg("request %ld failed %s: %s", first_refused,
					 permanent ? "for good" : "once", errors);
		}
	} while (*requests >= first_refused);
	assert_true(first_refused > 20);
}

static void every_request_may_fail_with_one_worker(void)
{
	fail_each_request("TENURE_WORKERS=1");
}

static void every_request_may_fail_with_eight_workers(void)
{
	fail_each_request("TENURE_SERVER=1 TENURE_WORKERS=8");
}

static struct refs *new_wide_tree(int depth)
{
	struct refs *tree = tn_new_array(&refs_type, depth == 2 ? 12000 : 4);

	for (size_t i = 0; i < tn_length(tree); i++)
		TN_SET(tree->items[i], depth ? (void *)new_wide_tree(depth - 1) : new_list(1));
	return tree;
}

static void assert_wide_tree(const struct refs *tree, int depth)
{
	for (size_t i = 0; i < tn_length(tree); i++)
		if (depth)
			assert_wide_tree(tree->items[i], depth - 1);
		else
			assert_list(tree->items[i], 1);
}

static void assert_tree_survives(struct refs *tree)
{
	for (int generation = 0; generation <= 2; generation++)
		collect_now(generation);
	collect_in_background();
	compact();
	assert_heap_sound();
	assert_wide_tree(tree, 2);
}

static void stack_of_16_entries_loses_nothing(void)
{
	work_stack_limit = 16;
	assert_tree_survives(new_wide_tree(2));
}

/* The work stacks get no block beyond those they own, and survivors no new region. */
static void collections_need_no_memory(void)
{
	static long count;
	struct refs *tree;

	collect_in_background();
	assert_int_equal(tn_no_gc_start(64 * MB), 0);
	tree = new_wide_tree(2);
	requests = &count;
	permanent = true;
	os_memory_refused = refuse;
	STORE(refusing, true);
	while (block_get())
		continue;
	assert_tree_survives(tree);
	assert_true(LOAD(count) > 1);
}

static int creating, held;

/* Stands for malloc()'s lock, which pthread_create() takes and a stopped thread may hold. */
static void wait_for_libc_lock(void)
{
	STORE(before_creating, NULL);
	STORE(creating, 1);
	await(!LOAD(held));
}

static void *hold_libc_lock_until_stopped(void *unused)
{
	await(LOAD(creating));
	for (int i = 0; i < 50; i++)
		usleep(1000);
	STORE(held, 0);
	return unused;
}

static void *register_finalizable(void *unused)
{
	await(LOAD(before_creating));
	assert_int_equal(tn_type_register(&counted_type), 0);
	return unused;
}

static void starting_the_finalizer_thread_blocks_no_collection(void)
{
	pthread_t holder = start_thread(hold_libc_lock_until_stopped, NULL);
	pthread_t starter = start_thread(register_finalizable, NULL);

	await(stats_now().threads == 3);
	STORE(held, 1);
	STORE(before_creating, wait_for_libc_lock);
	await(LOAD(creating));
	collect_now(0);
	join_thread(holder);
	join_thread(starter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(starting_the_finalizer_thread_blocks_no_collection),
		gc_test_unstarted(every_request_may_fail_with_one_worker),
		gc_test_unstarted(every_request_may_fail_with_eight_workers),
		gc_test_with(stack_of_16_entries_loses_nothing, "TENURE_WORKERS=1"),
		gc_test_with(collections_need_no_memory, "TENURE_WORKERS=1"),
		gc_test_with(stack_of_16_entries_loses_nothing, "TENURE_SERVER=1 TENURE_WORKERS=4"),
		gc_test_with(collections_need_no_memory, "TENURE_SERVER=1 TENURE_WORKERS=4"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
