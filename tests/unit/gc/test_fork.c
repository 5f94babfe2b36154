/* A forked child has one thread and a whole heap, whatever the others were doing. */
#include "gc/collect/background.h"
#include "gc/os/limits.h"

/* Last, because cmocka's macro fail() would rename the collector's function. */
#include "tests/unit/gc/fixture.h"

#define LIST_LENGTH 30000

static struct tn_handle *list, *other_threads_object;
static int done;

static void collect_finalize_and_verify(void)
{
	long before;

	collect_and_finalize();
	before = LOAD(finalized);
	tn_handle_free(hold_new(&counted_type, 0));
	make_garbage(300 * KB);
	collect_in_background();
	compact();
	assert_int_equal(tn_wait_for_finalizers(TN_FOREVER), 0);
	assert_true(LOAD(finalized) > before);
	assert_heap_sound();
	assert_list(tn_handle_get(list), LIST_LENGTH);
}

static void *allocate_and_finalize(void *unused)
{
	for (int i = 0; !LOAD(done); i++) {
		assert_non_null(tn_new(&counted_type));
		assert_non_null(tn_new_array(&refs_type, i % 64 ? 10 : 20000));
		tn_handle_free(tn_handle_new(TN_HANDLE_WEAK, new_list(200)));
		if (i % 16 == 0)
			usleep(100);
	}
	return unused;
}

static void *collect_every_way(void *unused)
{
	for (unsigned int i = 0; !LOAD(done); i++) {
		assert_int_equal(tn_collect_with((int)(i % 4), i % 4 == 3 ? 1 + i / 4 % 2 : 0), 0);
		usleep(500);
	}
	return unused;
}

static void children_collect_and_finalize_whenever_they_are_forked(void)
{
	pthread_t threads[2];

	if (SANITIZED)
		skip_because("these threads may hold a sanitizer's own locks at the fork");
	need_threads_after_fork();
	list = hold_list(LIST_LENGTH);
	threads[0] = start_thread(allocate_and_finalize, NULL);
	threads[1] = start_thread(collect_every_way, NULL);
	for (int i = 0; i < 15; i++)
		assert_int_equal(run_in_child(collect_finalize_and_verify, NULL, 0), 0);
	STORE(done, 1);
	join_thread(threads[0]);
	join_thread(threads[1]);
	collect_finalize_and_verify();
}

static void fork_during_a_background_collection(void)
{
	need_threads_after_fork();
	list = hold_list(LIST_LENGTH);
	for (int i = 0; i < 3; i++) {
		start_background();
		assert_int_equal(run_in_child(collect_finalize_and_verify, NULL, 0), 0);
	}
	collect_finalize_and_verify();
}

static void fork_while_a_finalizer_is_blocked(void)
{
	need_threads_after_fork();
	list = hold_list(LIST_LENGTH);
	block_finalizers();
	assert_int_equal(run_in_child(collect_finalize_and_verify, NULL, 0), 0);
	unblock_finalizers();
}

static void fork_again(void)
{
	assert_int_equal(run_in_child(collect_finalize_and_verify, NULL, 0), 0);
	collect_finalize_and_verify();
}

static void grandchildren_collect_too(void)
{
	need_threads_after_fork();
	list = hold_list(LIST_LENGTH);
	assert_int_equal(run_in_child(fork_again, NULL, 0), 0);
}

static void *hold_on_stack(void *unused)
{
	struct node *node = new_node(NODE_VALUE);

	STORE(other_threads_object, tn_handle_new(TN_HANDLE_WEAK, node));
	await(LOAD(done));
	TN_KEEP_ALIVE(node);
	return unused;
}

static void find_it_dead(void)
{
	collect_now(2);
	assert_false(is_alive(other_threads_object));
}

static void child_drops_the_roots_of_other_threads(void)
{
	pthread_t thread;

	need_threads_after_fork();
	thread = start_thread(hold_on_stack, NULL);
	await(LOAD(other_threads_object));
	assert_int_equal(run_in_child(find_it_dead, NULL, 0), 0);
	collect_now(2);
	assert_true(is_alive(other_threads_object));
	STORE(done, 1);
	join_thread(thread);
}

static void start_afresh(void)
{
	size_t threads = limits_count_threads();

	assert_int_equal(LOAD(background.phase), BACKGROUND_IDLE);
	marker_allow(MARKER_FREE);
	compact();
	assert_in_range(limits_count_threads(), threads + 3, threads + 4);
}

static void child_drops_the_marking_and_starts_its_own_helpers(void)
{
	need_threads_after_fork();
	list = hold_list(LIST_LENGTH);
	marker_allow(0);
	start_background();
	assert_int_equal(run_in_child(start_afresh, NULL, 0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_with(children_collect_and_finalize_whenever_they_are_forked, ""),
		gc_test_with(children_collect_and_finalize_whenever_they_are_forked,
			     "TENURE_SERVER=1 TENURE_WORKERS=3"),
		gc_test(fork_during_a_background_collection),
		gc_test(fork_while_a_finalizer_is_blocked),
		gc_test_with(child_drops_the_marking_and_starts_its_own_helpers,
			     "TENURE_SERVER=1 TENURE_WORKERS=4"),
		gc_test(grandchildren_collect_too),
		gc_test(child_drops_the_roots_of_other_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
