/* The program against the background marker, which these tests hold still and step. */
#include "gc/collect/background.h"
#include "gc/collect/collect.h"

/* Last, because cmocka's macro fail() would rename the collector's function. */
#include "tests/unit/gc/fixture.h"

#define LIST_LENGTH 8000

static struct tn_handle *list, *early, *weak;

static struct node *last_node(void)
{
	struct node *node = tn_handle_get(list);

	while (node->next)
		node = node->next;
	return node;
}

static void *hang_victim_on_the_end(void *unused)
{
	TN_SET(last_node()->other, new_list(3));
	return unused;
}

/* From where the marker has yet to come to where it has been, or to a new object of any kind. */
static void *move_victim(void *way)
{
	struct node *last = last_node(), *holder = tn_handle_get(early), *go_between;

	go_between = !way		? holder
		     : way == (void *)1 ? new_node(0)
		     : way == (void *)2 ? tn_new_pinned(&node_type, 0)
					: tn_new_array(&refs_type, LARGE_BYTES / 8);
	TN_SET(holder->other, go_between);
	TN_SET(go_between->other, last->other);
	TN_SET(last->other, NULL);
	return NULL;
}

static void *check_victim(void *way)
{
	struct node *holder = tn_handle_get(early);

	assert_list(way ? ((struct node *)holder->other)->other : holder->other, 3);
	return NULL;
}

static void mark_for(long rounds)
{
	marker_allow(0);
	start_background();
	marker_allow(rounds);
	await(marker_is_waiting() || LOAD(background.ready));
}

static void finish(void)
{
	assert_int_equal(LOAD(background.phase), BACKGROUND_MARKING);
	marker_allow(MARKER_FREE);
	tn_wait_for_background();
}

static void sole_reference_moves_behind_the_marker_at_each_round(void)
{
	list = hold_list(LIST_LENGTH);
	early = hold_new(&node_type, 0);
	for (long rounds = 0; rounds <= LIST_LENGTH / 1000; rounds++)
		for (char *way = NULL; way < (char *)4; way++) {
			on_thread(hang_victim_on_the_end, NULL);
			mark_for(rounds);
			on_thread(move_victim, way);
			for (long generation = 0; generation < rounds % 3; generation++)
				collect_now((int)generation);
			marker_allow(MARKER_FREE);
			tn_wait_for_background();
			on_thread(check_victim, way);
		}
}

static void *copy_over_victim(void *unused)
{
	struct refs *array = last_node()->other;

	TN_SET(((struct node *)tn_handle_get(early))->other, array->items[0]);
	assert_int_equal(tn_copy(array, 0, array, 1, 1), 0);
	return unused;
}

static void *hang_array_on_the_end(void *unused)
{
	struct refs *array = tn_new_array(&refs_type, 2);

	TN_SET(array->items[0], new_list(3));
	TN_SET(last_node()->other, array);
	return unused;
}

static void bulk_copy_logs_what_it_overwrites(void)
{
	list = hold_list(LIST_LENGTH);
	early = hold_new(&node_type, 0);
	on_thread(hang_array_on_the_end, NULL);
	mark_for(1);
	on_thread(copy_over_victim, NULL);
	finish();
	on_thread(check_victim, NULL);
}

static void *stash_weak_target(void *dependent)
{
	TN_SET(((struct node *)tn_handle_get(early))->other,
	       dependent ? tn_handle_get_dependent(weak) : tn_handle_get(weak));
	return NULL;
}

static void weak_target_read_during_marking_survives(void)
{
	list = hold_list(LIST_LENGTH);
	early = hold_new(&node_type, 0);
	for (enum tn_handle_kind kind = TN_HANDLE_WEAK; kind <= TN_HANDLE_DEPENDENT; kind++) {
		struct tn_handle *target = hold_list(3), *dependent = hold_list(3);

		collect_now(1);
		collect_now(1);
		weak = exchange(kind, target);
		if (kind == TN_HANDLE_DEPENDENT)
			depend_held(weak, dependent);
		tn_handle_free(dependent);
		mark_for(1);
		on_thread(stash_weak_target, kind == TN_HANDLE_DEPENDENT ? weak : NULL);
		finish();
		on_thread(check_victim, NULL);
	}
}

static void young_collections_and_large_allocations_go_on_during_marking(void)
{
	struct tn_handle *old_garbage = hold_new(&bytes_type, LARGE_BYTES), *young_garbage, *kept;
	struct tn_handle *large;

	list = hold_list(LIST_LENGTH);
	old_garbage = exchange(TN_HANDLE_WEAK, old_garbage);
	mark_for(1);
	young_garbage = exchange(TN_HANDLE_WEAK, hold_new(&node_type, 0));
	kept = hold_list(1000);
	large = hold_new(&bytes_type, LARGE_BYTES);
	make_garbage(2 * MB);
	collect_now(1);
	collect_now(1);
	assert_false(is_alive(young_garbage));
	assert_int_equal(held_generation(kept), 2);
	finish();
	assert_false(is_alive(old_garbage));
	assert_int_equal(tn_collection_count(2), 1);
	assert_list(tn_handle_get(kept), 1000);
	assert_int_equal(tn_length(tn_handle_get(large)), LARGE_BYTES);
	assert_heap_sound();
}

static void blocking_collection_takes_over_from_a_stalled_marker(void)
{
	list = hold_list(LIST_LENGTH);
	mark_for(2);
	compact();
	assert_int_equal(LOAD(background.phase), BACKGROUND_IDLE);
	assert_list(tn_handle_get(list), LIST_LENGTH);
}

/* Old garbage keeps coming, so the program must do the marking that it waits for. */
static void stalled_marker_does_not_let_the_heap_grow_without_bound(void)
{
	struct refs *ring = tn_new_array(&refs_type, 64);

	list = hold_list(LIST_LENGTH);
	mark_for(0);
	for (size_t i = 0; i < 2000; i++)
		TN_SET(ring->items[i % 64], tn_new_array(&bytes_type, LARGE_BYTES));
	assert_in_range(stats_now().loh_bytes, 0, 200 * MB);
}

static void *await_finalizer(void *unused)
{
	await(LOAD(finalized));
	return unused;
}

static void idle_program_has_its_marking_closed_for_it(void)
{
	struct tn_handle *doomed = hold_new(&counted_type, 0);

	list = hold_list(1000000);
	collect_now(2);
	collect_now(2);
	tn_handle_free(doomed);
	start_background();
	tn_call_native(await_finalizer, NULL);
	assert_int_equal(LOAD(finalized), 1);
}

/* Allocates until a gen2 collection comes. */
static bool next_gen2_is_background(enum tn_latency mode)
{
	uint64_t count = tn_collection_count(2), seq = background.collection.event.seq;

	assert_int_equal(tn_set_latency(mode), 0);
	while (tn_collection_count(2) == count)
		assert_non_null(tn_new_array(&bytes_type, MB));
	tn_wait_for_background();
	return background.collection.event.seq != seq;
}

static void latency_mode_decides_where_gen2_is_collected(void)
{
	assert_true(next_gen2_is_background(TN_LATENCY_SUSTAINED_LOW));
	list = hold_list(1000000);
	collect_now(2);
	collect_now(2);
	assert_true(next_gen2_is_background(TN_LATENCY_INTERACTIVE));
	assert_false(next_gen2_is_background(TN_LATENCY_BATCH));
}

static void marking_finished_at_exit_counts_as_no_pause(void)
{
	const struct ev_gc_end *event = &background.collection.event;
	uint64_t opening_ns;

	list = hold_list(LIST_LENGTH);
	marker_allow(0);
	start_background();
	opening_ns = event->pause_ns;
	heap_with_lock(collect_finish_at_exit, NULL);
	assert_int_equal(background.phase, BACKGROUND_IDLE);
	assert_int_equal(event->pause_ns, opening_ns);
	assert_true(event->concurrent_ns > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(sole_reference_moves_behind_the_marker_at_each_round),
		gc_test(bulk_copy_logs_what_it_overwrites),
		gc_test(weak_target_read_during_marking_survives),
		gc_test(young_collections_and_large_allocations_go_on_during_marking),
		gc_test(blocking_collection_takes_over_from_a_stalled_marker),
		gc_test(marking_finished_at_exit_counts_as_no_pause),
		gc_test_with(idle_program_has_its_marking_closed_for_it, ""),
		gc_test_with(latency_mode_decides_where_gen2_is_collected, ""),
		gc_test_with(stalled_marker_does_not_let_the_heap_grow_without_bound, ""),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
