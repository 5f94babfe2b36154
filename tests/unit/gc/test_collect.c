/* Collections: shapes that strain the tracer, handles in bulk, the LOH, triggers and modes. */
#include "tests/unit/gc/fixture.h"

#include <fcntl.h>

static void ten_million_node_list_needs_no_recursion(void)
{
	long length = SANITIZED ? 1000000 : 10000000;
	struct node *list = new_list(length);

	collect_now(2);
	assert_list(list, length);
}

static void hash_is_stable_through_every_kind_of_move(void)
{
	struct refs *all = tn_new_array(&refs_type, 3000);
	uint32_t hashes[3000], seen_bits = 0, same = 0;

	for (size_t i = 0; i < COUNT_OF(hashes); i++) {
		size_t length = i % 300 ? i % 50 : LARGE_BYTES;

		assert_non_null(tn_new_array(&bytes_type, length));
		TN_SET(all->items[i], tn_new_array(&bytes_type, length));
		hashes[i] = tn_hash(all->items[i]);
		assert_in_range(hashes[i], 1, (1 << 23) - 1);
		assert_int_equal(tn_length(all->items[i]), length);
		seen_bits |= hashes[i];
		same += i && hashes[i] == hashes[i - 1];
	}
	assert_int_equal(seen_bits, (1 << 23) - 1);
	assert_in_range(same, 0, 2);
	collect_now(0);
	collect_now(1);
	collect_in_background();
	for (size_t i = 1; i < COUNT_OF(hashes); i += 2)
		TN_SET(all->items[i], NULL);
	tn_compact_loh_once(true);
	compact();
	for (size_t i = 0; i < COUNT_OF(hashes); i += 2)
		assert_int_equal(tn_hash(all->items[i]), hashes[i]);
}

static void *hash_all(void *array)
{
	struct refs *refs = array;
	uintptr_t sum = 0;

	for (size_t i = 0; i < tn_length(refs); i++)
		sum = sum * 31 + tn_hash(refs->items[i]);
	return (void *)sum;
}

static void threads_racing_for_a_hash_agree(void)
{
	struct refs *refs = tn_new_array(&refs_type, 200000);
	pthread_t other;
	void *mine;

	for (size_t i = 0; i < tn_length(refs); i++)
		TN_SET(refs->items[i], new_node(0));
	other = start_thread(hash_all, refs);
	mine = hash_all(refs);
	assert_ptr_equal(join_thread(other), mine);
}

static void store_young_child(void *object)
{
	TN_SET(((struct node *)object)->next, new_list(3));
}

static void assert_child(void *object)
{
	assert_list(((struct node *)object)->next, 3);
}

static void card_stays_dirty_until_the_child_is_as_old(void)
{
	struct tn_handle *old = hold_new(&node_type, 0);
	uint64_t cards;

	collect_now(1);
	collect_now(1);
	with_held(store_young_child, old);
	collect_now(0);
	assert_int_equal(stats_now().dirty_cards, 1);
	collect_now(0);
	collect_now(1);
	with_held(assert_child, old);
	cards = stats_now().dirty_cards;
	collect_now(1);
	collect_now(0);
	assert_int_equal(stats_now().dirty_cards, cards);
}

static void pinned_child_ages_and_keeps_its_card(void)
{
	struct tn_handle *old = hold_new(&node_type, 0), *child, *pin;

	collect_now(1);
	collect_now(1);
	child = hold_list(3);
	link_held(old, child);
	pin = exchange(TN_HANDLE_PINNED, child);
	collect_now(0);
	assert_int_equal(held_generation(pin), 1);
	tn_handle_free(pin);
	collect_now(1);
	make_garbage(MB);
	with_held(assert_child, old);
}

static void fill_with_nodes(void *object)
{
	struct refs *refs = object;

	for (size_t i = 0; i < tn_length(refs); i++)
		TN_SET(refs->items[i], new_node((long)i));
}

static void freed_large_array_leaves_no_dirty_cards(void)
{
	struct tn_handle *large = hold_new(&refs_type, LARGE_BYTES / 8);
	struct bytes *reused;
	uint64_t cards;

	with_held(fill_with_nodes, large);
	tn_handle_free(large);
	cards = stats_now().dirty_cards;
	collect_now(2);
	reused = tn_new_array(&bytes_type, LARGE_BYTES);
	memset(reused->data, 0x55, LARGE_BYTES);
	collect_now(1);
	assert_int_equal(stats_now().dirty_cards, cards);
}

static uint64_t cards_dirtied_by_old_stores(struct refs *refs, size_t stores)
{
	uint64_t cards;

	collect_now(0);
	cards = stats_now().dirty_cards;
	for (size_t i = 0; i < stores; i++)
		TN_SET(refs->items[i * 16 % tn_length(refs)], refs);
	collect_now(0);
	return stats_now().dirty_cards - cards;
}

static void only_a_flood_of_old_stores_dirties_cards_and_not_too_many(void)
{
	struct refs *refs = tn_new_array(&refs_type, 4 * MB);

	assert_int_equal(cards_dirtied_by_old_stores(refs, 60000), 0);
	assert_in_range(cards_dirtied_by_old_stores(refs, 200000), 10000, 30000);
	assert_in_range(cards_dirtied_by_old_stores(refs, 4000000), 30000, 65536);
}

static void loh_holes_coalesce_and_are_reused(void)
{
	struct tn_handle *row[6];
	struct tn_stats before;

	for (size_t i = 0; i < COUNT_OF(row); i++)
		row[i] = hold_new(&bytes_type, LARGE_BYTES);
	for (size_t i = 1; i <= 4; i++) {
		tn_handle_free(row[i * 3 % 5]);
		collect_now(2);
	}
	before = stats_now();
	assert_true(before.loh_largest_free_bytes >= 4 * LARGE_BYTES);
	assert_true(before.loh_largest_free_bytes <= before.loh_free_bytes);
	assert_in_range(before.loh_bytes - before.loh_free_bytes, 2 * LARGE_BYTES,
			2 * LARGE_BYTES + 16 * KB);
	hold_new(&bytes_type, 4 * LARGE_BYTES);
	assert_int_equal(stats_now().loh_bytes, before.loh_bytes);
}

static void drop_three_in_four(void *object)
{
	struct refs *refs = object;

	for (size_t i = 0; i < tn_length(refs); i++)
		if (i % 4)
			TN_SET(refs->items[i], NULL);
}

static void gen2_size_is_live_plus_gaps_and_compaction_closes_them(void)
{
	size_t count = 200000, live_bytes = count / 4 * 32;
	struct tn_handle *array = hold_new(&refs_type, count);
	struct tn_stats stats;

	with_held(fill_with_nodes, array);
	collect_now(2);
	collect_now(2);
	with_held(drop_three_in_four, array);
	collect_in_background();
	stats = stats_now();
	assert_int_equal(stats.generation_bytes[2] - stats.gap_bytes[2], live_bytes);
	compact();
	stats = stats_now();
	assert_int_equal(stats.generation_bytes[0] + stats.generation_bytes[1], 0);
	assert_int_equal(stats.generation_bytes[2] - stats.gap_bytes[2], live_bytes);
	assert_true(stats.gap_bytes[2] < live_bytes / 8);
}

static void *build_reversed_chain(void *length)
{
	struct node *key = new_node(0);
	struct tn_handle *end = tn_handle_new(TN_HANDLE_WEAK, key);

	for (long i = 0; i < (long)length; i++) {
		struct node *value = key;

		key = new_node(i);
		tn_handle_set_dependent(tn_handle_new(TN_HANDLE_DEPENDENT, key), value);
	}
	TN_SET(key->other, end);
	return tn_handle_new(TN_HANDLE_STRONG, key);
}

static struct tn_handle *chain_end;

static void find_chain_end(void *head)
{
	chain_end = ((struct node *)head)->other;
}

/* One pass over the handles for each link would not end within the test's time limit. */
static void reversed_chain_of_dependents_is_followed_in_one_go(void)
{
	struct tn_handle *head = on_thread(build_reversed_chain, (void *)300000);

	with_held(find_chain_end, head);
	collect_now(2);
	collect_in_background();
	assert_true(is_alive(chain_end));
	tn_handle_free(head);
	collect_now(2);
	assert_false(is_alive(chain_end));
}

/* Likewise: looking at each of them in each collection would take 10^11 steps. */
static void young_collections_skip_old_handles_and_finalizable_objects(void)
{
	for (int i = 0; i < 1000000; i++) {
		void *object = tn_new(&counted_type);

		assert_non_null(tn_handle_new(TN_HANDLE_STRONG, object));
		assert_non_null(tn_handle_new(TN_HANDLE_WEAK + i % 3, object));
	}
	collect_now(2);
	collect_now(2);
	for (int i = 0; i < (SANITIZED || EMULATED ? 2000 : 100000); i++)
		collect_now(0);
	assert_int_equal(stats_now().handles, 2000000);
}

static void old_handle_follows_a_young_target(void)
{
	for (enum tn_handle_kind kind = 0; kind <= TN_HANDLE_DEPENDENT; kind++) {
		struct tn_handle *handle = tn_handle_new(kind, NULL), *young;

		collect_now(2);
		collect_now(2);
		young = hold_new(&node_type, 0);
		tn_handle_set(handle, tn_handle_get(young));
		collect_now(0);
		assert_int_equal(hidden_address(handle), hidden_address(young));
		if (kind <= TN_HANDLE_PINNED)
			assert_ptr_equal(*tn_handle_slot(handle), tn_handle_get(young));
		tn_handle_free(handle);
		tn_handle_free(young);
	}
	assert_int_equal(stats_now().handles, 0);
}

/* Keeps each list long enough to reach gen2, where it becomes garbage. */
static void churn_through_gen2(size_t bytes)
{
	struct refs *ring = tn_new_array(&refs_type, 256);

	for (size_t i = 0; i < bytes / (1024 * 32); i++)
		TN_SET(ring->items[i % 256], new_list(1024));
	tn_wait_for_background();
}

static void low_latency_holds_back_gen2_until_it_is_left(void)
{
	assert_int_equal(tn_get_latency(), TN_LATENCY_INTERACTIVE);
	assert_int_equal(tn_set_latency(TN_LATENCY_NO_GC), -EINVAL);
	assert_int_equal(tn_set_latency(TN_LATENCY_LOW), 0);
	assert_int_equal(tn_get_latency(), TN_LATENCY_LOW);
	churn_through_gen2(128 * MB);
	assert_int_equal(tn_collection_count(2), 0);
	assert_int_equal(tn_set_latency(TN_LATENCY_BATCH), 0);
	churn_through_gen2(128 * MB);
	assert_true(tn_collection_count(2) > 0);
}

static void no_gc_region_covers_large_objects_and_refuses_too_much(void)
{
	uint64_t count;

	assert_int_equal(tn_no_gc_start(SIZE_MAX), -ENOMEM);
	assert_int_equal(tn_no_gc_start(100 * MB), -ENOMEM);
	assert_int_equal(tn_set_latency(TN_LATENCY_BATCH), 0);
	assert_int_equal(tn_no_gc_start(20 * MB), 0);
	count = tn_collection_count(0);
	for (int i = 0; i < 50; i++)
		assert_non_null(tn_new_array(&bytes_type, LARGE_BYTES));
	make_garbage(10 * MB);
	assert_int_equal(tn_collection_count(0), count);
	assert_int_equal(tn_no_gc_end(), 0);
	assert_int_equal(tn_get_latency(), TN_LATENCY_BATCH);
}

static void declared_pressure_brings_on_gen2(void)
{
	for (int i = 0; i < 1000; i++) {
		tn_add_memory_pressure(100 * KB);
		tn_remove_memory_pressure(100 * KB);
	}
	assert_int_equal(tn_collection_count(2), 0);
	for (int i = 0; i < 100; i++) {
		new_node(0);
		tn_add_memory_pressure(10 * MB);
	}
	tn_wait_for_background();
	assert_in_range(tn_collection_count(2), 1, 50);
}

static void *allocate_known_bytes(void *unused)
{
	new_list(1000);
	assert_non_null(tn_new_array(&bytes_type, LARGE_BYTES));
	assert_int_equal(tn_thread_allocated_bytes(), 1000 * 32 + LARGE_BYTES + ARRAY_OVERHEAD);
	return unused;
}

static void allocated_bytes_are_exact(void)
{
	on_thread(allocate_known_bytes, NULL);
	allocate_known_bytes(NULL);
	for (int pass = 0; pass < 2; pass++, collect_now(2)) {
		assert_int_equal(stats_now().allocated_bytes,
				 2 * (1000 * 32 + LARGE_BYTES + ARRAY_OVERHEAD));
		assert_int_equal(stats_now().loh_allocated_bytes,
				 2 * (LARGE_BYTES + ARRAY_OVERHEAD));
	}
}

/* A helper that wakes late misses a collection, so this waits for one that it joins. */
static void big_collections_call_a_helper(void)
{
	struct refs *refs = tn_new_array(&refs_type, 50000);
	char log[4096] = "";
	int ends[2];

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	dup2(ends[1], STDERR_FILENO);
	while (!strstr(log, " 2 workers")) {
		ssize_t bytes;

		for (size_t i = 0; i < tn_length(refs); i++)
			TN_SET(refs->items[i], new_list(4));
		collect_now(1);
		bytes = read(ends[0], log, sizeof(log) - 1);
		log[bytes > 0 ? bytes : 0] = '\0';
	}
	for (size_t i = 0; i < tn_length(refs); i++)
		assert_list(refs->items[i], 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_with(ten_million_node_list_needs_no_recursion, ""),
		gc_test(hash_is_stable_through_every_kind_of_move),
		gc_test_with(threads_racing_for_a_hash_agree, ""),
		gc_test(card_stays_dirty_until_the_child_is_as_old),
		gc_test(pinned_child_ages_and_keeps_its_card),
		gc_test(freed_large_array_leaves_no_dirty_cards),
		gc_test_with(only_a_flood_of_old_stores_dirties_cards_and_not_too_many,
			     "TENURE_WORKERS=1"),
		gc_test(loh_holes_coalesce_and_are_reused),
		gc_test_with(gen2_size_is_live_plus_gaps_and_compaction_closes_them, ""),
		gc_test_with(reversed_chain_of_dependents_is_followed_in_one_go, ""),
		gc_test_with(young_collections_skip_old_handles_and_finalizable_objects, ""),
		gc_test(old_handle_follows_a_young_target),
		gc_test_with(low_latency_holds_back_gen2_until_it_is_left, "TENURE_GEN0_SIZE=1M"),
		gc_test_with(no_gc_region_covers_large_objects_and_refuses_too_much,
			     "TENURE_HEAP_LIMIT=64M"),
		gc_test_with(declared_pressure_brings_on_gen2, ""),
		gc_test_with(big_collections_call_a_helper, "TENURE_LOG=1 TENURE_WORKERS=2"),
		gc_test(allocated_bytes_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
