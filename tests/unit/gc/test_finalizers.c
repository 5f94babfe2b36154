/* Finalization beyond what the conformance test covers. */
#include "tests/unit/gc/fixture.h"

#include <stdio.h>

static void (*action)(struct node *object);
static int result, ready, pipe_ends[2];
static pthread_t finalizing_thread;

static void act(void *object)
{
	STORE(finalizing_thread, pthread_self());
	action(object);
	counted_type.finalizer(object);
}

static TN_TYPE_WITH(acting_type, (.finalizer = act), struct node, next, other);

static void finalize_one_with(void (*fn)(struct node *object))
{
	action = fn;
	tn_handle_free(hold_new(&acting_type, 0));
	collect_and_finalize();
	assert_int_equal(LOAD(finalized), 1);
}

static void allocate_and_collect(struct node *object)
{
	TN_SET(object->next, new_list(20000));
	compact();
	assert_int_equal(object->value, NODE_VALUE);
	assert_list(object->next, 20000);
}

static void finalizer_has_its_own_thread_and_may_allocate_and_collect(void)
{
	finalize_one_with(allocate_and_collect);
	assert_false(pthread_equal(finalizing_thread, pthread_self()));
}

static void wait_for_self(struct node *object)
{
	(void)object;
	result = tn_wait_for_finalizers(TN_FOREVER);
}

static void waiting_from_a_finalizer_is_an_error(void)
{
	finalize_one_with(wait_for_self);
	assert_int_equal(result, -EDEADLK);
}

static void blocked_finalizer_times_out_waits_and_stops_no_collection(void)
{
	assert_int_equal(tn_wait_for_finalizers(0), 0);
	block_finalizers();
	for (int i = 0; i < 5; i++)
		tn_handle_free(hold_new(&counted_type, 0));
	compact();
	assert_int_equal(tn_wait_for_finalizers(0), -ETIMEDOUT);
	errno = ENOTTY;
	assert_int_equal(tn_wait_for_finalizers(20), -ETIMEDOUT);
	assert_int_equal(errno, ENOTTY);
	assert_in_range(stats_now().finalizer_queue, 5, 6);
	unblock_finalizers();
	assert_int_equal(LOAD(finalized), 5);
	assert_int_equal(stats_now().finalizer_queue, 0);
	assert_int_equal(stats_now().finalizers_run, 6);
}

static void expect_to_be_first(struct node *object)
{
	(void)object;
	assert_int_equal(LOAD(finalized), 0);
}

/* tn_wait_for_finalizers() counts, so it would return early if later ones could overtake. */
static void later_collection_queues_behind_an_earlier_one(void)
{
	struct tn_handle *old = hold_new(&counted_type, 0);

	action = expect_to_be_first;
	block_finalizers();
	collect_now(2);
	tn_handle_free(hold_new(&acting_type, 0));
	collect_now(0);
	tn_handle_free(old);
	collect_now(2);
	unblock_finalizers();
	assert_int_equal(LOAD(finalized), 2);
}

static void exit_with_finalizer_blocked(void)
{
	block_finalizers();
	exit(0);
}

static void blocked_finalizer_does_not_hold_up_exit(void)
{
	assert_int_equal(run_in_child(exit_with_finalizer_blocked, NULL, 0), 0);
}

static void *dispose_by_scope(void *unused)
{
	{
		TN_USING struct node *used = tn_new(&counted_type);
		TN_USING struct node *none = NULL;

		used->value = none == NULL;
		assert_int_equal(finalized, 0);
	}
	assert_int_equal(finalized, 1);
	{
		TN_USING struct node *early = tn_new(&counted_type);

		tn_dispose(early);
		assert_int_equal(finalized, 2);
	}
	tn_dispose(new_node(0));
	return unused;
}

static void dispose_finalizes_once_at_the_end_of_the_scope(void)
{
	on_thread(dispose_by_scope, NULL);
	collect_and_finalize();
	assert_int_equal(LOAD(finalized), 2);
}

static void note_hash(void *object)
{
	static uint32_t hash;

	hash = hash ? hash : tn_hash(object);
	assert_int_equal(tn_hash(object), hash);
}

static void dispose_after_finalization_does_nothing(void)
{
	struct tn_handle *weak = exchange(TN_HANDLE_WEAK_LONG, hold_new(&counted_type, 0));

	with_held(note_hash, weak);
	collect_and_finalize();
	with_held(tn_dispose, weak);
	with_held(note_hash, weak);
	assert_int_equal(LOAD(finalized), 1);
}

static void close_descriptor(struct node *object)
{
	close((int)object->value);
}

static void *read_one(void *descriptor)
{
	char byte;

	STORE(ready, 1);
	await(LOAD(ready) == 2);
	return (void *)read((int)(intptr_t)descriptor, &byte, 1);
}

static NOINLINE void *read_through(struct node *port)
{
	TN_KEEP_SCOPE(port);
	return tn_call_native(read_one, (void *)port->value);
}

static void *open_and_read(void *unused)
{
	struct node *port = tn_new(&acting_type);

	(void)unused;
	port->value = pipe_ends[0];
	return read_through(port);
}

static void keep_alive_holds_off_the_finalizer_during_a_read(void)
{
	pthread_t thread;

	action = close_descriptor;
	assert_int_equal(pipe(pipe_ends), 0);
	thread = start_thread(open_and_read, NULL);
	await(LOAD(ready));
	collect_and_finalize();
	assert_int_equal(write(pipe_ends[1], "x", 1), 1);
	STORE(ready, 2);
	assert_int_equal(join_thread(thread), 1);
	collect_and_finalize();
	assert_int_equal(LOAD(finalized), 1);
}

static void announce(void *object)
{
	fputc((int)((struct node *)object)->value, stderr);
}

static TN_TYPE_WITH(ordinary, (.finalizer = announce), struct node, next, other);
static TN_TYPE_WITH(critical, (.finalizer = announce, .critical = true), struct node, next, other);

static void exit_with_outstanding_finalizers(void)
{
	static struct node *kept[3];

	assert_int_equal(tn_init(&(struct tn_config){ .finalize_at_exit = true }), 0);
	for (size_t i = 0; i < COUNT_OF(kept); i++) {
		kept[i] = tn_new(i ? &ordinary : &critical);
		kept[i]->value = (unsigned char)"cos"[i];
	}
	tn_suppress_finalizer(kept[2]);
	collect_now(2);
	((struct node *)tn_new(&ordinary))->value = 'o';
	exit(0);
}

static void finalizers_run_at_exit_on_request(void)
{
	char order[100];

	assert_int_equal(run_in_child(exit_with_outstanding_finalizers, order, sizeof(order)), 0);
	assert_string_equal(order, "ooc");
}

static struct tn_type array_type = { .name = "finalized array", .element_size = 1 };

static void *allocate_finalizable(void *unused)
{
	for (int i = 0; i < 100000; i++)
		assert_non_null(i % 1000   ? tn_new(&counted_type)
				: i % 2000 ? tn_new_array(&array_type, (size_t)i * 2)
					   : tn_new_pinned(&counted_type, 0));
	return unused;
}

static void every_object_is_finalized_exactly_once(void)
{
	pthread_t first;

	array_type.finalizer = counted_type.finalizer;
	first = start_thread(allocate_finalizable, NULL);
	on_thread(allocate_finalizable, NULL);
	join_thread(first);
	collect_and_finalize();
	collect_and_finalize();
	assert_int_equal(LOAD(finalized), 200000);
	assert_int_equal(stats_now().finalizers_run, 200000);
}

static void check_list(struct node *object)
{
	assert_list(object->next, 1000);
}

static void background_collection_finalizes_with_children_intact(void)
{
	struct tn_handle *parent = hold_new(&acting_type, 0), *list = hold_list(1000);

	action = check_list;
	link_held(parent, list);
	compact();
	tn_handle_free(list);
	parent = exchange(TN_HANDLE_WEAK, parent);
	collect_in_background();
	assert_false(is_alive(parent));
	assert_int_equal(tn_wait_for_finalizers(TN_FOREVER), 0);
	assert_int_equal(LOAD(finalized), 1);
}

#define RACED_OBJECTS 20000

static struct tn_handle *raced[RACED_OBJECTS];
static long next_raced;

static void note_progress(struct node *object)
{
	STORE(next_raced, object->value + 1);
}

static void *make_raced(void *unused)
{
	for (long i = 0; i < RACED_OBJECTS; i++) {
		struct node *object = tn_new(&acting_type);

		object->value = i;
		tn_handle_set(raced[i], object);
	}
	return unused;
}

static void *dispose_ahead_of_the_finalizers(void *unused)
{
	collect_now(2);
	for (long i = 0; i < RACED_OBJECTS; i++)
		tn_dispose(tn_handle_get(raced[LOAD(next_raced) % RACED_OBJECTS]));
	return unused;
}

static void dispose_that_races_the_finalizer_thread_finalizes_once(void)
{
	action = note_progress;
	for (long i = 0; i < RACED_OBJECTS; i++)
		raced[i] = tn_handle_new(TN_HANDLE_WEAK_LONG, NULL);
	for (long round = 1; round <= 20; round++) {
		on_thread(make_raced, NULL);
		STORE(next_raced, 0);
		on_thread(dispose_ahead_of_the_finalizers, NULL);
		collect_and_finalize();
		assert_int_equal(LOAD(finalized), round * RACED_OBJECTS);
	}
}

static void detach(struct node *object)
{
	(void)object;
	result = tn_thread_detach();
}

static void detach_in_a_finalizer_is_refused(void)
{
	finalize_one_with(detach);
	assert_int_equal(result, -EBUSY);
}

static void end_thread(struct node *object)
{
	(void)object;
	pthread_exit(NULL);
}

static void end_the_finalizer_thread(void)
{
	finalize_one_with(end_thread);
}

static void finalizer_that_ends_its_thread_is_a_clear_fatal_error(void)
{
	char errors[1000];
	int status = run_in_child(end_the_finalizer_thread, errors, sizeof(errors));

	assert_true(WIFSIGNALED(status));
	assert_mentions(errors, "a finalizer ended its thread");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(finalizer_has_its_own_thread_and_may_allocate_and_collect),
		gc_test(waiting_from_a_finalizer_is_an_error),
		gc_test(blocked_finalizer_times_out_waits_and_stops_no_collection),
		gc_test(later_collection_queues_behind_an_earlier_one),
		gc_test_unstarted(blocked_finalizer_does_not_hold_up_exit),
		gc_test(dispose_finalizes_once_at_the_end_of_the_scope),
		gc_test(dispose_after_finalization_does_nothing),
		gc_test(keep_alive_holds_off_the_finalizer_during_a_read),
		gc_test_unstarted(finalizers_run_at_exit_on_request),
		gc_test_with(every_object_is_finalized_exactly_once, ""),
		gc_test(background_collection_finalizes_with_children_intact),
		gc_test_with(dispose_that_races_the_finalizer_thread_finalizes_once,
			     "TENURE_GEN0_SIZE=16M"),
		gc_test(detach_in_a_finalizer_is_refused),
		gc_test_unstarted(finalizer_that_ends_its_thread_is_a_clear_fatal_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
