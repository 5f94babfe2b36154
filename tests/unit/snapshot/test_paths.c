#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "storage/heap/path_text.h"
#include "tests/unit/snapshot/sketch.h"

static struct sketch sketch;

static int destroy_sketch(void **state)
{
	(void)state;
	sketch_destroy(&sketch);
	return 0;
}

static uint32_t path_id_of(uint32_t object)
{
	const struct heap_analysis *analysis = &sketch.snapshot.analysis;

	for (uint32_t node = 1; node < analysis->graph.node_count; node++)
		if (analysis->graph.address_words[node] == sketch_address_words(object))
			return analysis->paths.of_node[node];
	return 0;
}

static const struct heap_path *path_of(uint32_t object)
{
	return &sketch.snapshot.analysis.paths.items[path_id_of(object)];
}

static const char *text_of_path(uint32_t object)
{
	static char copy[1024];
	const char *step;
	char *text = heap_path_text(&sketch.snapshot.analysis, path_id_of(object), &step);

	snprintf(copy, sizeof(copy), "%s", text);
	free(text);
	return copy;
}

/* Gives the last session. */
static uint32_t sketch_cache(uint32_t buckets, uint32_t chain)
{
	uint32_t table = sketch_object(&sketch, sketch_type(&sketch, "struct table", "", "buckets"),
				       8 + 8 * buckets);
	uint32_t entry = sketch_type(&sketch, "struct entry", "next value", NULL);
	uint32_t session = sketch_type(&sketch, "struct session", "", NULL), last = 0;

	for (uint32_t bucket = 0; bucket < buckets; bucket++) {
		uint32_t head = sketch_list(&sketch, entry, chain, 24);

		sketch_refer(&sketch, table, bucket, head);
		for (uint32_t i = 0; i < chain; i++)
			last = sketch_child(&sketch, head + i, 1, session, 1000);
	}
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g_cache", table);
	sketch_analyse(&sketch);
	return last;
}

static void hash_chains_fold_into_one_path(void **state)
{
	uint32_t session = sketch_cache(100, 313);

	(void)state;
	assert_string_equal(
		text_of_path(session),
		"global g_cache -> table.buckets[] -> entry.next (x31,200) -> entry.value");
	assert_int_equal(heap_path_total(path_of(session)).objects, 31300);
}

static void signature_ignores_how_long_the_lists_are(void **state)
{
	uint32_t path = path_id_of(sketch_cache(1, 1));
	uint64_t signature = heap_path_signature(&sketch.snapshot.analysis, path);

	assert_int_not_equal(heap_path_signature(&sketch.snapshot.analysis, path - 1), signature);
	destroy_sketch(state);
	path = path_id_of(sketch_cache(7, 9));
	assert_int_equal(heap_path_signature(&sketch.snapshot.analysis, path), signature);
}

static void tree_folds_both_branches(void **state)
{
	uint32_t node = sketch_type(&sketch, "struct node", "left right", NULL);

	(void)state;
	sketch_object(&sketch, node, 24);
	for (uint32_t i = 1; i < 1023; i++)
		sketch_child(&sketch, (i - 1) / 2, i % 2, node, 24);
	sketch_root(&sketch, SNAPSHOT_ROOT_STACK, "parser", 0);
	sketch_analyse(&sketch);
	assert_string_equal(text_of_path(1022),
			    "stack of thread parser -> node.left|right (x1,022)");
}

static void list_through_two_types_folds(void **state)
{
	uint32_t task = sketch_type(&sketch, "task", "future", NULL);
	uint32_t future = sketch_type(&sketch, "future", "then", NULL);
	uint32_t last = sketch_object(&sketch, task, 16);

	(void)state;
	for (int i = 0; i < 500; i++)
		last = sketch_child(&sketch, sketch_child(&sketch, last, 0, future, 16), 0, task,
				    16);
	sketch_root(&sketch, SNAPSHOT_ROOT_STRONG_HANDLE, NULL, 0);
	assert_int_equal(sketch_analyse(&sketch)->paths.count, 5);
	assert_string_equal(text_of_path(last),
			    "strong handle -> (task.future -> future.then) (x500)");
}

static void map_inside_a_map_is_not_taken_for_the_outer_one(void **state)
{
	uint32_t map = sketch_type(&sketch, "map", "", "entries");
	uint32_t entry = sketch_type(&sketch, "entry", "value", NULL);
	uint32_t user = sketch_type(&sketch, "user", "tags", NULL);
	uint32_t chain[] = { entry, user, map, entry, sketch_type(&sketch, "tag", "", NULL) };
	uint32_t last = sketch_object(&sketch, map, 16);

	(void)state;
	for (size_t i = 0; i < sizeof(chain) / sizeof(*chain); i++)
		last = sketch_child(&sketch, last, 0, chain[i], 16);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "users", 0);
	sketch_analyse(&sketch);
	assert_string_equal(
		text_of_path(last),
		"global users -> map.entries[] -> entry.value -> user.tags -> map.entries[] -> entry.value");
}

static void deep_path_leaves_out_its_middle(void **state)
{
	uint32_t last = sketch_object(&sketch, sketch_type(&sketch, "t0", "f", NULL), 16);
	char name[16];

	(void)state;
	for (int i = 1; i < 100; i++) {
		snprintf(name, sizeof(name), "t%d", i);
		last = sketch_child(&sketch, last, 0, sketch_type(&sketch, name, "f", NULL), 16);
	}
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g", 0);
	sketch_analyse(&sketch);
	assert_non_null(strstr(text_of_path(last), "t22.f -> ... -> t98.f"));
}

static void tangle_of_types_gets_a_bounded_number_of_paths(void **state)
{
	const struct heap_analysis *analysis;
	unsigned int seed = 1;
	uint64_t objects = 0;

	(void)state;
	for (char name[] = "a"; *name < 'k'; ++*name)
		sketch_type(&sketch, name, "x y", NULL);
	sketch_object(&sketch, 1, 24);
	for (uint32_t i = 1; i < 200000; i++)
		sketch_child(&sketch, (i - 1) / 2, i % 2, 1 + (uint32_t)rand_r(&seed) % 10, 24);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g", 0);
	analysis = sketch_analyse(&sketch);
	assert_in_range(analysis->paths.count, HEAP_MAX_FULL_PATHS, HEAP_MAX_FULL_PATHS + 11);
	for (uint32_t id = 1; id <= analysis->paths.count; id++)
		objects += heap_path_total(&analysis->paths.items[id]).objects;
	assert_int_equal(objects, 200000);
	assert_non_null(strstr(text_of_path(199999), "global g -> ..."));
}

static void global_takes_the_blame_from_a_nearer_stack(void **state)
{
	uint32_t head = sketch_list(&sketch, sketch_type(&sketch, "node", "next", NULL), 10, 16);

	(void)state;
	sketch_root(&sketch, SNAPSHOT_ROOT_STACK, "main", head + 7);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "head", head);
	sketch_analyse(&sketch);
	assert_string_equal(text_of_path(head + 9), "global head -> node.next (x9)");
	assert_int_equal(heap_path_total(path_of(head)).shared_bytes, 3 * 16);
	assert_int_equal(path_of(head)->other_root, 1);
}

static void dependent_lives_only_as_long_as_its_key(void **state)
{
	uint32_t key = sketch_type(&sketch, "key", "", NULL),
		 note = sketch_type(&sketch, "note", "", NULL);
	uint32_t live = sketch_object(&sketch, key, 16), kept = sketch_object(&sketch, note, 16);
	uint32_t dead = sketch_object(&sketch, key, 16), dropped = sketch_object(&sketch, note, 16);

	(void)state;
	sketch_dependent(&sketch, dead, dropped);
	sketch_dependent(&sketch, live, kept);
	sketch_root(&sketch, SNAPSHOT_ROOT_FREACHABLE, NULL, live);
	sketch_analyse(&sketch);
	assert_string_equal(text_of_path(kept), "f-reachable queue -> key.<dependent handle>");
	assert_int_equal(path_id_of(dropped), 0);
}

static void garbage_and_its_dangling_references_are_dropped(void **state)
{
	uint32_t node = sketch_type(&sketch, "node", "next", NULL);
	uint32_t dead = sketch_list(&sketch, node, 5, 16), live = sketch_list(&sketch, node, 3, 16);

	(void)state;
	sketch_refer(&sketch, dead + 4, 0, 1000);
	sketch_refer(&sketch, dead + 3, 1, live + 1);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, NULL, live);
	assert_int_equal(sketch_analyse(&sketch)->retained_bytes[2], 3 * 16);
	assert_string_equal(text_of_path(live + 2), "global app+0x4000 -> node.next (x2)");
}

static void stream_cut_anywhere_is_refused_or_incomplete(void **state)
{
	size_t incomplete = 0;

	(void)state;
	sketch_cache(3, 3);
	for (size_t length = 0; length < sketch.stream_bytes; length++) {
		struct heap_analysis analysis = { 0 };
		int err = heap_graph_parse(&analysis.graph, sketch.stream, length, NULL);

		if (err) {
			assert_int_equal(err, -ENODATA);
			assert_int_equal(incomplete, 0);
			continue;
		}
		assert_false(analysis.graph.complete);
		assert_int_equal(heap_analyse(&analysis), 0);
		heap_analysis_destroy(&analysis);
		incomplete++;
	}
	assert_true(incomplete > 50);
	assert_true(sketch.snapshot.analysis.graph.complete);
}

static void stream_that_lies_about_its_count_is_refused(void **state)
{
	struct heap_graph graph;

	(void)state;
	sketch_cache(1, 1);
	sketch.stream[sketch.stream_bytes - 3]++;
	assert_int_equal(heap_graph_parse(&graph, sketch.stream, sketch.stream_bytes, NULL),
			 -EBADMSG);
	sketch.stream[SNAPSHOT_MAGIC_BYTES - 1]++;
	assert_int_equal(heap_graph_parse(&graph, sketch.stream, sketch.stream_bytes, NULL),
			 -EMEDIUMTYPE);
}

#define sketch_test(test) cmocka_unit_test_teardown(test, destroy_sketch)

int main(void)
{
	const struct CMUnitTest tests[] = {
		sketch_test(hash_chains_fold_into_one_path),
		sketch_test(signature_ignores_how_long_the_lists_are),
		sketch_test(tree_folds_both_branches),
		sketch_test(list_through_two_types_folds),
		sketch_test(map_inside_a_map_is_not_taken_for_the_outer_one),
		sketch_test(deep_path_leaves_out_its_middle),
		sketch_test(tangle_of_types_gets_a_bounded_number_of_paths),
		sketch_test(global_takes_the_blame_from_a_nearer_stack),
		sketch_test(dependent_lives_only_as_long_as_its_key),
		sketch_test(garbage_and_its_dangling_references_are_dropped),
		sketch_test(stream_cut_anywhere_is_refused_or_incomplete),
		sketch_test(stream_that_lies_about_its_count_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
