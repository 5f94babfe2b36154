/* Descriptors, sizes, alignment, tagged values and copies. */
#include <sys/mman.h>

#include "tests/unit/gc/fixture.h"

#define FIELDS(...) ((const struct tn_field[]){ __VA_ARGS__, { NULL, 0, TN_SLOT_DATA, 0 } })

struct table {
	TN_REF(struct node) owner;
	int flags;
	struct entry {
		int hash;
		TN_REF(struct node) key;
		TN_VALUE value;
	} entries[];
};

struct values {
	TN_VALUE fixed[2];
	TN_VALUE items[];
};

static TN_STRUCT_ARRAY_TYPE(table_type, struct table, entries, (key, value), owner);
static TN_ARRAY_TYPE(values_type, struct values, items, fixed);

static void move_everything(void)
{
	for (int generation = 0; generation <= 2; generation++)
		collect_now(generation);
	tn_compact_loh_once(true);
	compact();
	make_garbage(100 * KB);
}

static void bad_descriptors_are_refused_by_name(void)
{
	struct {
		struct tn_type type;
		const char *culprit;
	} cases[] = {
		{ { .size = 16, .align = 24 }, "align" },
		{ { .size = 16, .align = 128 }, "align" },
		{ { .size = 16, .fields = FIELDS({ "beyond", 16, TN_SLOT_REF, 0 }) }, "beyond" },
		{ { .size = 16, .fields = FIELDS({ "askew", 4, TN_SLOT_REF, 0 }) }, "askew" },
		{ { .size = 16, .fields = FIELDS({ "many", 0, TN_SLOT_REF, 3 }) }, "many" },
		{ { .size = 16, .fields = FIELDS({ "wraps", 8, TN_SLOT_REF, SIZE_MAX / 8 + 1 }) },
		  "wraps" },
		{ { .size = 16, .fields = FIELDS({ "far", SIZE_MAX - 7, TN_SLOT_REF, 0 }) },
		  "far" },
		{ { .size = 16, .fields = FIELDS({ "strange", 0, 9, 0 }) }, "strange" },
		{ { .size = 16,
		    .fields = FIELDS({ "first", 0, TN_SLOT_REF, 2 },
				     { "twice", 8, TN_SLOT_VALUE, 0 }) },
		  "overlap" },
		{ { .element_size = 8, .element_fields = FIELDS({ "out", 8, TN_SLOT_REF, 0 }) },
		  "out" },
		{ { .element_size = 12, .element_fields = FIELDS({ "r", 0, TN_SLOT_REF, 0 }) },
		  "element" },
		{ { .size = 4,
		    .element_size = 8,
		    .element_fields = FIELDS({ "r", 0, TN_SLOT_REF, 0 }) },
		  "element" },
		{ { .size = SIZE_MAX - 3 }, "size" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		cases[i].type.name = "struct faulty";
		if (tn_type_register(&cases[i].type) != -EINVAL)
			fail_msg("descriptor %zu (%s) was not refused", i, cases[i].culprit);
		assert_mentions(tn_error(), "struct faulty");
		assert_mentions(tn_error(), cases[i].culprit);
		assert_null(tn_new(&cases[i].type));
		assert_null(tn_new_array(&cases[i].type, 1));
	}
	assert_int_equal(tn_type_register(&(struct tn_type){ .size = 8 }), -EINVAL);
	assert_mentions(tn_error(), "name");
	assert_list(new_list(10), 10);
}

static void sizes_that_overflow_give_null(void)
{
	static const size_t lengths[] = { SIZE_MAX,	    SIZE_MAX - 7,      SIZE_MAX / 2 + 1,
					  SIZE_MAX / 8 + 1, SIZE_MAX / 24 + 1, (size_t)1 << 48 };
	struct tn_type *types[] = { &bytes_type, &refs_type, &table_type };

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		assert_non_null(tn_new_array(types[i], 1));
		for (size_t j = 0; j < COUNT_OF(lengths); j++) {
			assert_null(tn_new_array(types[i], lengths[j]));
			assert_null(tn_new_pinned(types[i], lengths[j]));
			assert_mentions(tn_error(), types[i]->name);
		}
	}
	/* Refused at once: no collection could help. */
	assert_int_equal(tn_collection_count(0), 0);
}

static void length_for_a_type_without_an_array_is_refused(void)
{
	assert_null(tn_new_array(&node_type, 3));
	assert_mentions(tn_error(), "struct node");
}

static void every_length_is_exact_and_zeroed(void)
{
	static const unsigned char zeros[300 * KB];

	for (size_t length = 0; length < sizeof(zeros); length += 1 + length / 40) {
		struct bytes *object = tn_new_array(&bytes_type, length);

		assert_int_equal(tn_length(object), length);
		assert_int_equal(tn_size(object), (length + ARRAY_OVERHEAD + 7) & ~(size_t)7);
		assert_ptr_equal(tn_type_of(object), &bytes_type);
		assert_int_equal(memcmp(object->data, zeros, length), 0);
		memset(object->data, 0xff, length);
	}
}

static void *fill_with_empty_objects(void *array)
{
	static struct tn_type empty_type = { .name = "empty" };
	struct refs *refs = array;

	for (size_t i = 0; i < tn_length(refs); i++)
		TN_SET(refs->items[i], i % 3 ? tn_new(&empty_type) : tn_new_array(&refs_type, 0));
	return NULL;
}

static void empty_objects_stay_distinct(void)
{
	struct refs *refs = tn_new_array(&refs_type, 100000);

	on_thread(fill_with_empty_objects, refs);
	move_everything();
	for (size_t i = 1; i < tn_length(refs); i++) {
		assert_ptr_not_equal(refs->items[i], refs->items[i - 1]);
		assert_int_equal(tn_type_of(refs->items[i]) == &refs_type, i % 3 == 0);
		assert_int_equal(tn_generation(refs->items[i]), 2);
	}
}

static void alignment_survives_every_move(void)
{
	static const size_t lengths[] = { 0, 5, 100, 9000, 84900, LARGE_BYTES };
	struct refs *all = tn_new_array(&refs_type, 4 * COUNT_OF(lengths) * 2);
	static struct tn_type types[4];
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		types[i] =
			(struct tn_type){ .name = "aligned", .align = 8 << i, .element_size = 1 };
		for (size_t j = 0; j < COUNT_OF(lengths); j++) {
			assert_non_null(tn_new_array(&bytes_type, lengths[j]));
			TN_SET(all->items[count++], tn_new_array(&types[i], lengths[j]));
			TN_SET(all->items[count++], tn_new_pinned(&types[i], lengths[j]));
		}
	}
	for (int pass = 0; pass < 2; pass++, move_everything())
		for (size_t i = 0; i < count; i++)
			assert_int_equal(
				(uintptr_t)all->items[i] % tn_type_of(all->items[i])->align, 0);
}

static void type_made_at_run_time_is_traced(void)
{
	/* Sizes on both sides of any bitmap that a word can hold, and of the LOH threshold. */
	static const size_t word_counts[] = { 1, 31, 33, 63, 64, 65, 700, 20000 };

	for (size_t i = 0; i < COUNT_OF(word_counts); i++) {
		size_t words = word_counts[i];
		struct tn_field *fields = calloc(words + 1, sizeof(*fields));
		struct tn_type *type = calloc(1, sizeof(*type));
		struct refs *object;

		for (size_t at = (words - 1) % 3; at < words; at += 3)
			fields[at / 3] = (struct tn_field){ "slot", at * 8, TN_SLOT_REF, 0 };
		*type = (struct tn_type){ .name = "record", .size = words * 8, .fields = fields };
		object = tn_new(type);
		assert_non_null(object);
		for (size_t at = (words - 1) % 3; at < words; at += 3)
			TN_SET(object->items[at], new_node((long)at));
		move_everything();
		for (size_t at = (words - 1) % 3; at < words; at += 3)
			assert_int_equal(((struct node *)object->items[at])->value, at);
	}
}

static void types_past_the_limit_are_refused(void)
{
	size_t capacity = 70000, count = 0;
	struct tn_type *types = calloc(capacity, sizeof(*types));

	for (; count < capacity; count++) {
		types[count] = (struct tn_type){ .name = "one of many", .size = 8 };
		if (tn_type_register(&types[count]))
			break;
	}
	assert_in_range(count, 65000, 65535);
	assert_mentions(tn_error(), "types");
	assert_null(tn_new(&types[count]));
	assert_ptr_equal(tn_type_of(tn_new(&types[count - 1])), &types[count - 1]);
	collect_now(2);
}

static struct table *new_table(size_t length)
{
	struct table *table = tn_new_array(&table_type, length);

	TN_SET(table->owner, new_node(-1));
	for (size_t i = 0; i < length; i++) {
		table->entries[i].hash = (int)i;
		TN_SET(table->entries[i].key, new_node((long)i));
		TN_SET(table->entries[i].value, i % 2 ? i << 3 | 1 : (tn_value)new_node((long)i));
	}
	return table;
}

static void assert_entry(const struct entry *entry, size_t i)
{
	assert_int_equal(entry->hash, i);
	assert_int_equal(entry->key->value, i);
	assert_int_equal(i % 2 ? entry->value >> 3 : (size_t)((struct node *)entry->value)->value,
			 i);
}

static void arrays_of_structs_are_traced(void)
{
	for (size_t length = 1; length < 20000; length *= 9) {
		struct table *table = new_table(length);

		move_everything();
		assert_int_equal(table->owner->value, -1);
		for (size_t i = 0; i < length; i++)
			assert_entry(&table->entries[i], i);
	}
}

static void copy_into_an_old_array_keeps_young_objects(void)
{
	struct table *old = tn_new_array(&table_type, 9000);

	assert_int_equal(tn_generation(old), 2);
	assert_int_equal(tn_copy(old, 100, new_table(3000), 0, 3000), 0);
	assert_int_equal(tn_copy(old, 101, old, 100, 3000), 0);
	assert_int_equal(tn_copy(old, 50, old, 101, 3000), 0);
	move_everything();
	assert_null(old->entries[49].key);
	for (size_t i = 0; i < 3000; i++)
		assert_entry(&old->entries[50 + i], i);
}

static void copy_checks_bounds_and_types(void)
{
	struct bytes *text = tn_new_array(&bytes_type, 10);
	struct refs *refs = tn_new_array(&refs_type, 10);

	memcpy(text->data, "abcdefghi", 10);
	assert_int_equal(tn_copy(text, 1, text, 0, 5), 0);
	assert_string_equal((char *)text->data, "aabcdeghi");
	assert_int_equal(tn_copy(refs, 10, refs, 10, 0), 0);
	assert_int_equal(tn_copy(refs, 5, refs, 0, 6), -ERANGE);
	assert_int_equal(tn_copy(refs, 0, refs, 5, 6), -ERANGE);
	assert_int_equal(tn_copy(refs, SIZE_MAX, refs, 0, 2), -ERANGE);
	assert_int_equal(tn_copy(refs, 1, refs, 1, SIZE_MAX), -ERANGE);
	assert_int_equal(tn_copy(refs, 0, text, 0, 1), -EINVAL);
}

static void assert_tags_work(struct tn_tags tags, uint64_t immediate_tag)
{
	struct values *values;
	struct tn_handle *decoy;

	assert_int_equal(tn_init(&(struct tn_config){ .verify = true, .tags = tags }), 0);
	values = tn_new_array(&values_type, 100);
	decoy = exchange(TN_HANDLE_WEAK, hold_new(&node_type, 0));
	for (size_t i = 0; i < 100; i++)
		TN_SET(values->items[i], (tn_value)new_node((long)i) | tags.refs[i % tags.count]);
	TN_SET(values->fixed[0], (tn_value)&finalized | tags.refs[0]);
	TN_SET(values->fixed[1], (hidden_address(decoy) & ~immediate_tag) ^ ~(tn_value)0);
	move_everything();
	for (size_t i = 0; i < 100; i++) {
		assert_int_equal(values->items[i] & tags.mask, tags.refs[i % tags.count]);
		assert_int_equal(((struct node *)(values->items[i] & ~tags.mask))->value, i);
	}
	assert_int_equal(values->fixed[0], (tn_value)&finalized | tags.refs[0]);
	assert_int_equal(values->fixed[1] & tags.mask, immediate_tag);
}

static void low_tags_are_kept_through_moves(void)
{
	assert_tags_work((struct tn_tags){ 7, 3, { 2, 4, 7 } }, 1);
}

static void nan_boxes_are_kept_through_moves(void)
{
	assert_tags_work(
		(struct tn_tags){ 0xffffULL << 48, 2, { 0xfffcULL << 48, 0xfffdULL << 48 } },
		0x4009ULL << 48);
}

static struct tn_handle *holder;

static struct node *collect_and_replace_holder(void)
{
	tn_handle_set(holder, new_node(2));
	compact();
	return new_node(NODE_VALUE);
}

static void set_evaluates_the_value_first_and_each_side_once(void)
{
	struct refs *refs = tn_new_array(&refs_type, 2);
	int index = 0, calls = 0;

	holder = hold_new(&node_type, 0);
	TN_SET(((struct node *)tn_handle_get(holder))->next, collect_and_replace_holder());
	collect_now(0);
	assert_int_equal(((struct node *)tn_handle_get(holder))->next->value, NODE_VALUE);
	TN_SET(refs->items[index++], new_node(calls++));
	assert_int_equal(index, 1);
	assert_int_equal(calls, 1);
}

static void fields_and_structs_may_lie_outside_the_heap(void)
{
	static struct node outside = { .value = 7 };
	struct node *inside = new_node(8);

	TN_SET(inside->next, &outside);
	TN_SET(outside.next, new_list(3));
	move_everything();
	assert_ptr_equal(inside->next, &outside);
	assert_list(outside.next, 3);
	assert_int_equal(tn_generation(&outside), -EINVAL);
}

static void copy_of_a_used_descriptor_is_refused(void)
{
	struct tn_type copy;

	assert_int_equal(tn_type_register(&node_type), 0);
	copy = node_type;
	copy.size *= 2;
	assert_int_equal(tn_type_register(&copy), -EINVAL);
	assert_mentions(tn_error(), "zeroed");
	assert_int_equal(tn_type_register(&node_type), 0);
}

static void *use_once(void *type)
{
	assert_non_null(tn_new(type));
	return NULL;
}

/* As when a library is closed. */
static void snapshot_reads_no_descriptor_whose_objects_are_gone(void)
{
	struct unloaded {
		struct tn_type type;
		struct tn_field fields[2], element_fields[2];
		char name[8];
	} *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		       0);
	char path[] = "/tmp/tenure-snapshot-XXXXXX";
	int err;

	strcpy(page->name, "plug-in");
	page->fields[0] = page->element_fields[0] =
		(struct tn_field){ page->name, 0, TN_SLOT_REF, 1 };
	page->type = (struct tn_type){ .name = page->name,
				       .size = 8,
				       .fields = page->fields,
				       .element_name = page->name,
				       .element_size = 8,
				       .element_fields = page->element_fields };
	on_thread(use_once, &page->type);
	collect_now(2);
	assert_int_equal(mprotect(page, sizeof(*page), PROT_NONE), 0);
	close(mkstemp(path));
	err = tn_snapshot(path);
	unlink(path);
	assert_int_equal(err, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(bad_descriptors_are_refused_by_name),
		gc_test(sizes_that_overflow_give_null),
		gc_test(length_for_a_type_without_an_array_is_refused),
		gc_test(every_length_is_exact_and_zeroed),
		gc_test(empty_objects_stay_distinct),
		gc_test(alignment_survives_every_move),
		gc_test(type_made_at_run_time_is_traced),
		gc_test(types_past_the_limit_are_refused),
		gc_test(arrays_of_structs_are_traced),
		gc_test(copy_into_an_old_array_keeps_young_objects),
		gc_test(copy_checks_bounds_and_types),
		gc_test_unstarted(low_tags_are_kept_through_moves),
		gc_test_unstarted(nan_boxes_are_kept_through_moves),
		gc_test(set_evaluates_the_value_first_and_each_side_once),
		gc_test(fields_and_structs_may_lie_outside_the_heap),
		gc_test(copy_of_a_used_descriptor_is_refused),
		gc_test(snapshot_reads_no_descriptor_whose_objects_are_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
