/* Limits, exhaustion and recovery, and memory given back. */
#include "gc/heap/blocks.h"
#include "tests/unit/gc/fixture.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

static size_t resident_bytes(void)
{
	FILE *statm = fopen("/proc/self/statm", "r");
	size_t pages;

	assert_non_null(statm);
	assert_int_equal(fscanf(statm, "%*u %zu", &pages), 1);
	fclose(statm);
	return pages * (size_t)sysconf(_SC_PAGESIZE);
}

/* Keeps arrays of that length until allocation fails, checks them, and gives the bytes kept. */
static void *fill_heap(void *length)
{
	struct node *head = NULL, *node;
	size_t bytes = 0;
	long count = 0;

	while ((node = tn_new(&node_type))) {
		void *payload = tn_new_array(&bytes_type, (size_t)length);

		if (!payload)
			break;
		node->value = count++;
		TN_SET(node->other, payload);
		TN_SET(node->next, head);
		head = node;
		bytes += tn_size(node) + tn_size(payload);
	}
	assert_mentions(tn_error(), "no room");
	assert_true(stats_now().committed_bytes <= stats_now().limit_bytes);
	assert_list(head, count);
	assert_heap_sound();
	return (void *)bytes;
}

static void exhaustion_gives_null_and_the_program_carries_on(void)
{
	static const size_t lengths[] = { 24, LARGE_BYTES, 3000, MB, 40000, 24 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++)
		assert_in_range((size_t)on_thread(fill_heap, (void *)lengths[i]), 24 * MB, 32 * MB);
	assert_null(tn_new_array(&bytes_type, 33 * MB));
	assert_non_null(tn_new_array(&bytes_type, 24 * MB));
}

static void threads_run_out_together_and_recover(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = start_thread(fill_heap, (void *)(i * i * i * 4000 + 100));
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		join_thread(threads[i]);
	assert_true((size_t)on_thread(fill_heap, (void *)1000) > 12 * MB);
}

static void fragment(void *object)
{
	struct refs *refs = object;
	size_t length = 24 * MB / tn_length(refs);

	for (size_t i = 0; i < tn_length(refs); i++) {
		TN_SET(refs->items[i], tn_new_array(&bytes_type, length));
		assert_non_null(refs->items[i]);
	}
	collect_now(2);
	collect_now(2);
	for (size_t i = 0; i < tn_length(refs); i++)
		if (i % 4)
			TN_SET(refs->items[i], NULL);
}

static void fragmented_heap_is_compacted_before_allocation_fails(void)
{
	static const size_t counts[] = { 100, 40000 };

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		struct tn_handle *array = hold_new(&refs_type, counts[i]);

		with_held(fragment, array);
		tn_handle_free(hold_new(&bytes_type, 20 * MB));
		tn_handle_free(array);
	}
}

static void low_memory_collects_gen2_even_in_low_latency_mode(void)
{
	struct refs *ring = tn_new_array(&refs_type, 400);

	for (size_t i = 0; i < 4096; i++)
		TN_SET(ring->items[i % 400], new_list(1024));
	assert_true(tn_collection_count(2) > 0);
}

/* Objects that die at random free few whole lines, so only compaction makes room. */
static void half_full_heap_does_not_thrash_under_its_limit(void)
{
	struct refs *table = tn_new_array(&refs_type, 16 * MB / 40);
	unsigned int seed = 1;

	for (size_t i = 0; i < 8 * tn_length(table); i++)
		TN_SET(table->items[(size_t)rand_r(&seed) % tn_length(table)], new_node(0));
	assert_in_range(tn_collection_count(2), 1, 40);
}

static void finalize_slowly(void *object)
{
	(void)object;
	usleep(100);
}

static void finalizable_garbage_does_not_exhaust_the_heap(void)
{
	static struct tn_type buffer_type = { .name = "buffer", .element_size = 1 };

	buffer_type.finalizer = finalize_slowly;
	for (int i = 0; i < 1000; i++)
		assert_non_null(tn_new_array(&buffer_type, i % 2 ? 20000 : 100000));
}

static void *malloc_and_free(void *ok)
{
	void *volatile block = malloc(4 * MB);

	ok = block ? ok : NULL;
	free(block);
	return ok;
}

static void heap_starts_and_runs_out_under_an_address_space_limit(void)
{
	rlim_t limit = 256 * MB;

	if (SANITIZED || EMULATED)
		skip_because("the address space is not the program's alone");
	assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){ limit, limit }), 0);
	if (tn_init(NULL))
		fail_msg("%s", tn_error());
	assert_in_range((size_t)fill_heap((void *)5000), 48 * MB, limit);
	/* The program still has room for its own memory and threads. */
	assert_non_null(on_thread(malloc_and_free, &limit));
}

static void reserve_space(size_t bytes)
{
	assert_ptr_not_equal(mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			     MAP_FAILED);
}

static void start_in_a_gigabyte(size_t taken_bytes)
{
	if (SANITIZED || EMULATED)
		skip_because("the address space is not the program's alone");
	assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){ 1024 * MB, 1024 * MB }), 0);
	reserve_space(taken_bytes);
	assert_int_equal(tn_init(&(struct tn_config){ .heap_limit_bytes = 400 * MB }), 0);
	assert_list(new_list(1000), 1000);
}

static void heap_leaves_the_program_address_space(void)
{
	start_in_a_gigabyte(MB);
	reserve_space(256 * MB);
}

static void heap_takes_less_address_space_when_most_is_taken(void)
{
	start_in_a_gigabyte(700 * MB);
}

static void *spike(void *large)
{
	struct refs *refs = tn_new_array(&refs_type, 128);

	for (size_t i = 0; i < 128; i++) {
		TN_SET(refs->items[i], large ? tn_new_array(&bytes_type, MB) : new_list(MB / 32));
		if (large)
			memset(refs->items[i], 1, MB);
	}
	assert_true(resident_bytes() > 128 * MB);
	return NULL;
}

static void assert_spike_is_given_back(bool large)
{
	size_t before = resident_bytes();

	on_thread(spike, large ? &before : NULL);
	collect_now(2);
	await(resident_bytes() < before + 48 * MB && stats_now().committed_bytes < 32 * MB);
	assert_list(new_list(MB), MB);
}

static void idle_program_gives_back_freed_regions(void)
{
	assert_spike_is_given_back(false);
}

static void idle_program_gives_back_freed_large_objects(void)
{
	assert_spike_is_given_back(true);
}

static void *rest_until_given_back(void *before)
{
	await(resident_bytes() < *(size_t *)before + 48 * MB);
	return NULL;
}

static void spike_is_collected_once_the_program_rests(void)
{
	size_t before = resident_bytes();
	uint64_t collections;

	on_thread(spike, NULL);
	collections = tn_collection_count(2);
	tn_call_native(rest_until_given_back, &before);
	assert_int_equal(tn_collection_count(2), collections + 1);
}

static void idle_work_blocks_are_given_back_and_used_again(void)
{
	const size_t count = 32 * MB / sizeof(struct block);

	if (EMULATED)
		skip_because("the emulator's own memory counts as resident");
	for (uint32_t tick = 1; tick < 5; tick += 2) {
		struct block_list list = { 0 };
		size_t peak_bytes, next = 0;

		for (size_t i = 0; i < count * BLOCK_ITEMS; i++)
			assert_true(list_push(&list, i));
		for_each_item(item, &list)
			assert_true(*item == next++);
		assert_int_equal(next, count * BLOCK_ITEMS);
		peak_bytes = resident_bytes();
		for (struct block *block; (block = list_take(&list));)
			block_put(block);
		assert_false(blocks_trim(tick));
		while (blocks_trim(tick + 1))
			continue;
		assert_true(resident_bytes() < peak_bytes - 24 * MB);
	}
}

static void one_pin_per_region_leaves_the_heap_bounded(void)
{
	struct tn_handle *pins[64] = { NULL };

	for (size_t i = 0; i < 10000; i++) {
		struct tn_handle **pin = &pins[i % COUNT_OF(pins)];

		for (int j = 0; j < 16; j++)
			assert_non_null(tn_new_array(&bytes_type, 16 * KB));
		if (*pin)
			tn_handle_free(*pin);
		*pin = tn_handle_new(TN_HANDLE_PINNED, new_node(0));
		collect_now(i % 8 == 0);
	}
	assert_in_range(stats_now().committed_bytes, 0, 48 * MB);
	assert_in_range(stats_now().generation_bytes[2], 0, 4 * MB);
}

static void holes_between_many_pinned_survivors_are_reused(void)
{
	const size_t count = 100000;
	void **table = calloc(count, sizeof(*table));
	unsigned int seed = 1;

	assert_int_equal(tn_add_roots(table, count * sizeof(*table)), 0);
	for (size_t i = 0; i < 10 * count; i++) {
		table[(size_t)rand_r(&seed) % count] = new_node(0);
		for (int j = 0; j < 5; j++)
			new_node(0);
	}
	assert_in_range(stats_now().committed_bytes, 0, 58 * MB);
	assert_int_equal(tn_remove_roots(table), 0);
	free(table);
}

static void pinned_allocations_are_packed_and_reused(void)
{
	for (int i = 0; i < 200000; i++)
		assert_non_null(tn_new_pinned(&bytes_type, 200));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_with(exhaustion_gives_null_and_the_program_carries_on,
			     "TENURE_HEAP_LIMIT=32M"),
		gc_test_with(threads_run_out_together_and_recover,
			     "TENURE_HEAP_LIMIT=16M TENURE_SERVER=1 TENURE_WORKERS=4"),
		gc_test_with(fragmented_heap_is_compacted_before_allocation_fails,
			     "TENURE_HEAP_LIMIT=32M"),
		gc_test_with(low_memory_collects_gen2_even_in_low_latency_mode,
			     "TENURE_HEAP_LIMIT=32M TENURE_LATENCY=low"),
		gc_test_with(half_full_heap_does_not_thrash_under_its_limit,
			     "TENURE_HEAP_LIMIT=32M TENURE_LATENCY=batch"),
		gc_test_with(finalizable_garbage_does_not_exhaust_the_heap,
			     "TENURE_HEAP_LIMIT=16M"),
		gc_test_unstarted(heap_leaves_the_program_address_space),
		gc_test_unstarted(heap_takes_less_address_space_when_most_is_taken),
		gc_test_unstarted(heap_starts_and_runs_out_under_an_address_space_limit),
		gc_test_with(idle_program_gives_back_freed_regions, ""),
		gc_test_with(idle_program_gives_back_freed_large_objects, ""),
		gc_test_with(spike_is_collected_once_the_program_rests, ""),
		gc_test_with(idle_work_blocks_are_given_back_and_used_again, ""),
		gc_test_with(one_pin_per_region_leaves_the_heap_bounded, ""),
		gc_test_with(holes_between_many_pinned_survivors_are_reused,
			     "TENURE_GEN0_SIZE=8M TENURE_LATENCY=batch"),
		gc_test_with(pinned_allocations_are_packed_and_reused, "TENURE_HEAP_LIMIT=16M"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
