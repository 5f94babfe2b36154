/* The only reference to an object, in each place and form that needs no handle. */
#include "gc/heap/heap.h"

/* Last, because cmocka's macro fail() would rename the collector's function. */
#include "tests/unit/gc/fixture.h"

#define NAN_BOX ((uint64_t)0xfffc << 48)

static volatile uintptr_t zeroed_global, initialised_global = 1;
static __thread volatile uintptr_t thread_local;

struct placement {
	struct tn_handle *handle;
	volatile uintptr_t *word;
	uintptr_t bias;
};

static void *place(void *arg)
{
	const struct placement *placement = arg;

	*placement->word = (uintptr_t)tn_handle_get(placement->handle) + placement->bias;
	return NULL;
}

static struct tn_handle *leave_only_in(volatile uintptr_t *word, uintptr_t bias,
				       struct tn_handle *strong)
{
	on_thread(place, &(struct placement){ strong, word, bias });
	return exchange(TN_HANDLE_WEAK, strong);
}

/* While `word` points `bias` bytes into the object it lives and stays; afterwards it dies. */
static void assert_word_is_root(volatile uintptr_t *word, uintptr_t bias, struct tn_handle *strong)
{
	struct tn_handle *weak = leave_only_in(word, bias, strong);
	uintptr_t address = hidden_address(weak);

	for (int generation = 0; generation <= 2; generation++)
		collect_now(generation);
	tn_compact_loh_once(true);
	compact();
	collect_in_background();
	assert_int_equal(hidden_address(weak), address);
	*word = 0;
	collect_now(2);
	assert_false(is_alive(weak));
	tn_handle_free(weak);
}

static void stack_word_is_a_root(void)
{
	volatile uintptr_t local;

	assert_word_is_root(&local, 0, hold_new(&node_type, 0));
}

static void globals_are_roots(void)
{
	assert_word_is_root(&zeroed_global, 0, hold_new(&node_type, 0));
	assert_word_is_root(&initialised_global, 0, hold_new(&node_type, 0));
}

static void *check_own_thread_local(void *unused)
{
	assert_word_is_root(&thread_local, 0, hold_new(&node_type, 0));
	return unused;
}

static void thread_locals_are_roots_on_every_thread(void)
{
	check_own_thread_local(NULL);
	on_thread(check_own_thread_local, NULL);
}

static void interior_and_end_pointers_are_roots(void)
{
	static const size_t lengths[] = { 0, 1, 120, 1000, 84000, LARGE_BYTES, 256 * KB - 8, MB };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		assert_word_is_root(&zeroed_global, lengths[i] / 2,
				    hold_new(&bytes_type, lengths[i]));
		assert_word_is_root(&zeroed_global, lengths[i], hold_new(&bytes_type, lengths[i]));
	}
}

static void *hold_last_of_region(void *unused)
{
	for (int i = 0; i < 1000000; i++) {
		char *object = tn_new(&node_type);

		if ((uintptr_t)(object + sizeof(struct node)) % REGION_BYTES == 0)
			return tn_handle_new(TN_HANDLE_STRONG, object);
	}
	return unused;
}

static void end_pointer_into_the_next_region_is_a_root(void)
{
	struct tn_handle *last = on_thread(hold_last_of_region, NULL);

	assert_non_null(last);
	assert_word_is_root(&zeroed_global, sizeof(struct node), last);
}

static void boxed_words_are_roots(void)
{
	const struct tn_config config = {
		.verify = true,
		.tags = { .mask = (uint64_t)0xffff << 48 | 7,
			  .count = 2,
			  { NAN_BOX, NAN_BOX | 5 } },
	};
	volatile uintptr_t local;

	assert_int_equal(tn_init(&config), 0);
	assert_word_is_root(&local, NAN_BOX, hold_new(&node_type, 0));
	assert_word_is_root(&local, NAN_BOX | 5, hold_new(&bytes_type, 0));
	assert_word_is_root(&zeroed_global, NAN_BOX, hold_new(&bytes_type, LARGE_BYTES));
	assert_word_is_root(&local, 0, hold_new(&node_type, 0));
}

static void assert_word_is_no_root(volatile uintptr_t *word)
{
	struct tn_handle *weak = leave_only_in(word, 0, hold_new(&node_type, 0));

	collect_now(0);
	assert_false(is_alive(weak));
	*word = 0;
}

static void malloc_memory_is_a_root_only_while_registered(void)
{
	uintptr_t *range = calloc(100, sizeof(*range));

	assert_word_is_no_root(&range[99]);
	assert_int_equal(tn_add_roots(range, 100 * sizeof(*range)), 0);
	assert_word_is_root(&range[0], 0, hold_new(&node_type, 0));
	assert_word_is_root(&range[99], 8, hold_new(&node_type, 0));
	assert_int_equal(tn_remove_roots(range), 0);
	assert_word_is_no_root(&range[99]);
	assert_true(tn_remove_roots(range) < 0);
	free(range);
}

static void ranges_with_one_start_are_removed_latest_first(void)
{
	uintptr_t *range = calloc(3, sizeof(*range));

	for (size_t words = 1; words <= 3; words++)
		assert_int_equal(tn_add_roots(range, words * sizeof(*range)), 0);
	for (size_t words = 3; words; words--) {
		assert_word_is_root(&range[words - 1], 0, hold_new(&node_type, 0));
		assert_int_equal(tn_remove_roots(range), 0);
		assert_word_is_no_root(&range[words - 1]);
	}
	assert_int_equal(tn_remove_roots(range), -ENOENT);
	free(range);
}

static void globals_can_be_left_out(void)
{
	assert_int_equal(tn_init(&(struct tn_config){ .skip_globals = true }), 0);
	assert_word_is_no_root(&zeroed_global);
	assert_int_equal(tn_add_roots((void *)&zeroed_global, sizeof(zeroed_global)), 0);
	assert_word_is_root(&zeroed_global, 0, hold_new(&node_type, 0));
}

#define ROW_OBJECTS 48

static struct tn_handle *row[ROW_OBJECTS];

static size_t row_length(size_t index)
{
	return index * index * 7 % 300;
}

static void *fill_row(void *unused)
{
	for (size_t i = 0; i < ROW_OBJECTS; i++) {
		struct bytes *object = tn_new_array(&bytes_type, row_length(i));

		/* Contents that read as headers, should the collector guess where objects start. */
		for (size_t at = 0; at + 8 <= row_length(i); at += 8)
			memcpy(object->data + at, object->data - 8, 8);
		row[i] = tn_handle_new(TN_HANDLE_STRONG, object);
	}
	return unused;
}

static void *weaken_row(void *unused)
{
	for (size_t i = 0; i < ROW_OBJECTS; i++) {
		struct tn_handle *weak = tn_handle_new(TN_HANDLE_WEAK, tn_handle_get(row[i]));

		tn_handle_free(row[i]);
		row[i] = weak;
	}
	return unused;
}

static volatile uintptr_t row_words[ROW_OBJECTS];

/* Points `offset` bytes into every third object, or at its end when it is shorter. */
static void *point_into_row(void *offset)
{
	for (size_t i = (size_t)offset % 3; i < ROW_OBJECTS; i += 3) {
		size_t bias = (size_t)offset / 3;

		row_words[i] = (uintptr_t)tn_handle_get(row[i]) +
			       (bias < row_length(i) ? bias : row_length(i));
	}
	return weaken_row(NULL);
}

static void *check_row(void *unused)
{
	size_t survivors = 0;

	for (size_t i = 0; i < ROW_OBJECTS; i++) {
		uintptr_t object = (uintptr_t)tn_handle_get(row[i]);

		if (row_words[i])
			assert_in_range(row_words[i] - object, 0, row_length(i));
		survivors += object != 0;
		row_words[i] = 0;
		tn_handle_free(row[i]);
	}
	/* A word at an object's edge may keep one neighbour too. */
	assert_in_range(survivors, ROW_OBJECTS / 3, ROW_OBJECTS * 2 / 3);
	return unused;
}

static void every_byte_finds_its_object_in_every_generation(void)
{
	for (size_t offset = 0; offset < 900; offset++) {
		int age = (int)(offset / 3 % 3);

		on_thread(fill_row, NULL);
		for (int i = 0; i < age; i++)
			collect_now(i);
		on_thread(point_into_row, (void *)offset);
		collect_now(age);
		on_thread(check_row, NULL);
	}
}

static void *reveal_into_global(void *hidden)
{
	zeroed_global = (uintptr_t)REVEAL(hidden);
	return NULL;
}

/* The dead object shares its line with a pinned one, and its field dangles. */
static void *build_dead_neighbour(void *hidden)
{
	struct node *kept = new_node(1), *dead = new_node(2);

	make_garbage(4 * KB);
	TN_SET(dead->next, new_list(1000));
	TN_SET(dead->other, tn_new_array(&refs_type, LARGE_BYTES));
	*(uintptr_t *)hidden = HIDE(dead);
	return tn_handle_new(TN_HANDLE_PINNED, kept);
}

static void store_young_child(void *object)
{
	TN_SET(((struct node *)object)->next, new_node(3));
}

static void stale_word_or_card_revives_no_dead_object(void)
{
	for (int generation = 0; generation <= 3; generation++) {
		uintptr_t hidden;
		struct tn_handle *kept = on_thread(build_dead_neighbour, &hidden);

		assert_int_equal(
			tn_collect_with(generation, generation == 3 ? TN_COLLECT_BACKGROUND : 0),
			0);
		tn_wait_for_background();
		make_garbage(MB);
		on_thread(reveal_into_global, (void *)hidden);
		with_held(store_young_child, kept);
		for (int again = 0; again <= 2; again++)
			collect_now(again);
		compact();
		assert_heap_sound();
		zeroed_global = 0;
		tn_handle_free(kept);
	}
}

static void words_all_over_the_heap_harm_nothing(void)
{
	size_t count = 64 * KB;
	uintptr_t *words = malloc(count * sizeof(*words));
	struct tn_handle *list = hold_list(20000);

	for (size_t i = 0; i < count; i++)
		words[i] = heap.base + (i % 2	? i * 131
					: i % 4 ? heap.bytes - i * 67
						: heap.bytes / count * i);
	assert_int_equal(tn_add_roots(words, count * sizeof(*words)), 0);
	for (int i = 0; i < 6; i++) {
		make_garbage(200 * KB);
		assert_non_null(tn_new_array(&bytes_type, LARGE_BYTES));
		collect_now(i % 3);
	}
	assert_list(tn_handle_get(list), 20000);
	assert_int_equal(tn_remove_roots(words), 0);
	free(words);
}

static int may_look;

static void *look_at_argument(void *node)
{
	await(LOAD(may_look));
	return (void *)((struct node *)node)->value;
}

static void *start_with_object(void *thread)
{
	*(pthread_t *)thread = start_thread(look_at_argument, new_node(NODE_VALUE));
	return NULL;
}

static void assert_argument_survives(void *(*starter)(void *), int generation)
{
	for (int i = 0; i < 100; i++) {
		pthread_t thread;

		STORE(may_look, 0);
		on_thread(starter, &thread);
		collect_now(generation);
		STORE(may_look, 1);
		assert_int_equal(join_thread(thread), NODE_VALUE);
	}
}

static void argument_of_a_new_thread_is_a_root(void)
{
	assert_argument_survives(start_with_object, 0);
}

static void garbage_of_a_joined_thread_always_dies(void)
{
	for (int i = 0; i < 1000; i++) {
		struct tn_handle *weak = exchange(TN_HANDLE_WEAK, hold_new(&node_type, 0));

		collect_now(i % 3);
		assert_false(is_alive(weak));
		tn_handle_free(weak);
	}
}

static void *read_argument(void *value)
{
	await(LOAD(may_look));
	return (void *)*(long *)value;
}

static void *start_with_field(void *thread)
{
	*(pthread_t *)thread = start_thread(read_argument, &new_node(NODE_VALUE)->value);
	collect_now(0);
	return NULL;
}

static void argument_of_a_new_thread_may_point_inside_an_object(void)
{
	assert_argument_survives(start_with_field, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(stack_word_is_a_root),
		gc_test(globals_are_roots),
		gc_test(thread_locals_are_roots_on_every_thread),
		gc_test(interior_and_end_pointers_are_roots),
		gc_test(end_pointer_into_the_next_region_is_a_root),
		gc_test_unstarted(boxed_words_are_roots),
		gc_test(malloc_memory_is_a_root_only_while_registered),
		gc_test(ranges_with_one_start_are_removed_latest_first),
		gc_test_unstarted(globals_can_be_left_out),
		gc_test_with(every_byte_finds_its_object_in_every_generation, ""),
		gc_test(stale_word_or_card_revives_no_dead_object),
		gc_test(words_all_over_the_heap_harm_nothing),
		gc_test(argument_of_a_new_thread_is_a_root),
		gc_test_with(garbage_of_a_joined_thread_always_dies, ""),
		gc_test(argument_of_a_new_thread_may_point_inside_an_object),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
