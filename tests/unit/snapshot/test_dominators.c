#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/unit/snapshot/sketch.h"

#define MAX_NODES 256
#define TYPES 3

/* Marks what the origin reaches without passing through a node that is `removed`. */
static void reach(const struct heap_graph *graph, uint32_t node, const bool *removed, bool *reached)
{
	if (reached[node] || removed[node])
		return;
	reached[node] = true;
	for_each_edge(edge, graph, node)
		reach(graph, graph->target[edge], removed, reached);
}

static uint32_t random_below(unsigned int *seed, uint32_t bound)
{
	return (uint32_t)((uint64_t)rand_r(seed) * bound / (RAND_MAX + 1ULL));
}

static void sketch_random(struct sketch *sketch, unsigned int seed)
{
	uint32_t count = 1 + random_below(&seed, 150);
	uint32_t references = count * random_below(&seed, 12) / 4;
	/* Short references make deep trees, where the algorithm's second step matters. */
	uint32_t span = random_below(&seed, 2) ? count : 3;

	sketch_type(sketch, "a", "", "item");
	sketch_type(sketch, "b", "", "item");
	sketch_type(sketch, "c", "", "item");
	for (uint32_t i = 0; i < count; i++) {
		uint32_t type = 1 + random_below(&seed, TYPES);

		sketch_object(sketch, type, 16 + 8 * random_below(&seed, 9));
		if (i && random_below(&seed, 32))
			sketch_refer(sketch, i - 1 - random_below(&seed, MIN(i, 3)), 0, i);
	}
	for (uint32_t i = 0; i < references; i++) {
		uint32_t from = random_below(&seed, count), low = from - MIN(from, span);

		sketch_refer(sketch, from, 1,
			     low + random_below(&seed, MIN(count, from + span) - low));
	}
	sketch_root(sketch, SNAPSHOT_ROOT_STRONG_HANDLE, NULL, 0);
	for (uint32_t i = random_below(&seed, 3); i; i--)
		sketch_root(sketch, SNAPSHOT_ROOT_STACK, i == 1 ? "one" : "two",
			    random_below(&seed, count));
}

/* By the definition: a node dominates what cannot be reached without it. */
static void check_against_removal(const struct heap_analysis *analysis)
{
	const struct heap_graph *graph = &analysis->graph;
	uint32_t dominator[MAX_NODES] = { 0 }, dominated[MAX_NODES] = { MAX_NODES };
	uint64_t type_bytes[TYPES + 1] = { 0 };
	unsigned int under_types[MAX_NODES] = { 0 };

	for (uint32_t node = 1; node < graph->node_count; node++) {
		bool removed[MAX_NODES] = { 0 }, reached[MAX_NODES] = { 0 };
		uint64_t freed_bytes = 0;

		removed[node] = true;
		reach(graph, 0, removed, reached);
		for (uint32_t other = 1; other < graph->node_count; other++)
			dominated[node] += !reached[other];
		for (uint32_t other = 1; other < graph->node_count; other++) {
			if (reached[other])
				continue;
			freed_bytes += heap_node_bytes(graph, other);
			under_types[other] |= 1U << graph->type[node];
			if (other != node && dominated[node] < dominated[dominator[other]])
				dominator[other] = node;
		}
		assert_int_equal(analysis->retained_bytes[node], freed_bytes);
	}
	assert_memory_equal(analysis->dominator, dominator, graph->node_count * sizeof(*dominator));

	for (uint32_t id = 1; id <= analysis->paths.count; id++)
		type_bytes[analysis->paths.items[id].type] +=
			heap_path_total(&analysis->paths.items[id]).retained_bytes;
	for (uint32_t type = 1; type <= TYPES; type++) {
		uint64_t expected_bytes = 0;

		for (uint32_t node = 1; node < graph->node_count; node++)
			if (under_types[node] & 1U << type)
				expected_bytes += heap_node_bytes(graph, node);
		assert_int_equal(type_bytes[type], expected_bytes);
	}
}

static void check_sharing(const struct heap_analysis *analysis)
{
	const struct heap_graph *graph = &analysis->graph;
	uint64_t shared_bytes = 0, expected_bytes = 0;
	unsigned int roots[MAX_NODES] = { 0 };

	for (uint32_t root = 1; root <= graph->root_count; root++) {
		bool removed[MAX_NODES] = { 0 }, reached[MAX_NODES] = { 0 };

		reach(graph, root, removed, reached);
		for (uint32_t node = 1; node < graph->node_count; node++)
			if (reached[node] && ++roots[node] == 2)
				expected_bytes += heap_node_bytes(graph, node);
	}
	for (uint32_t id = 1; id <= analysis->paths.count; id++)
		shared_bytes += heap_path_total(&analysis->paths.items[id]).shared_bytes;
	assert_int_equal(shared_bytes, expected_bytes);
}

static void random_graphs_agree_with_the_naive_algorithm(void **state)
{
	const char *given = getenv("SEED");
	unsigned int first = given ? (unsigned int)strtoul(given, NULL, 10) : 1;

	(void)state;
	printf("SEED=%u\n", first);
	for (unsigned int seed = first; seed < first + 1000; seed++) {
		struct sketch sketch = { 0 };

		sketch_random(&sketch, seed);
		check_against_removal(sketch_analyse(&sketch));
		check_sharing(&sketch.snapshot.analysis);
		sketch_destroy(&sketch);
	}
}

/* The link back to the head makes path compression run the whole length too. */
static void ring_of_ten_million_needs_no_recursion(void **state)
{
	const uint32_t length = 10000000;
	const struct heap_analysis *analysis;
	struct sketch sketch = { 0 };
	uint32_t head =
		sketch_list(&sketch, sketch_type(&sketch, "node", "next", NULL), length, 16);

	(void)state;
	sketch_refer(&sketch, head + length - 1, 0, head);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "head", head);
	analysis = sketch_analyse(&sketch);
	assert_int_equal(analysis->retained_bytes[2], 16ULL * length);
	assert_int_equal(analysis->dominator[length + 1], length);
	assert_int_equal(analysis->paths.count, 2);
	sketch_destroy(&sketch);
}

/* An algorithm that climbs the dominator tree for each item would take 10^11 steps here. */
static void list_whose_items_are_also_in_a_table_is_not_quadratic(void **state)
{
	const uint32_t length = 400000;
	struct sketch sketch = { 0 };
	uint32_t link = sketch_type(&sketch, "link", "next item", NULL);
	uint32_t item = sketch_type(&sketch, "item", "", NULL);
	uint32_t table = sketch_object(&sketch, sketch_type(&sketch, "table", "list", "items"),
				       16 + 8 * length);
	uint32_t head = sketch_list(&sketch, link, length, 24);
	const struct heap_analysis *analysis;

	(void)state;
	for (uint32_t i = 0; i < length; i++)
		sketch_refer(&sketch, table, 1 + i, sketch_child(&sketch, head + i, 1, item, 16));
	sketch_refer(&sketch, table, 0, head);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "cache", table);
	analysis = sketch_analyse(&sketch);
	assert_int_equal(analysis->retained_bytes[3], 24ULL * length);
	assert_int_equal(analysis->dominator[analysis->graph.node_count - 1], 2);
	sketch_destroy(&sketch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_graphs_agree_with_the_naive_algorithm),
		cmocka_unit_test(ring_of_ten_million_needs_no_recursion),
		cmocka_unit_test(list_whose_items_are_also_in_a_table_is_not_quadratic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
