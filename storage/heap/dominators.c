/*
 * Lengauer and Tarjan's algorithm with path compression: O(E log N), and no recursion.
 * Semi-NCA is a little faster on most graphs, but quadratic on a long list whose
 * items are also in a table, which is what every LRU cache looks like.
 *
 * Apart from `number`, the arrays are indexed by depth-first number and hold such numbers.
 */
#include "storage/heap/dominators.h"

#include <stdlib.h>

/* How many predecessors ahead their vertices are fetched. */
#define PREFETCH_DISTANCE 16

struct vertex {
	uint32_t ancestor; /* its parent in the search, until compression skips ahead */
	uint32_t label;	   /* the vertex of least semidominator on the skipped path */
	uint32_t semi;
};

struct search {
	uint32_t count;
	uint32_t *number; /* by node */
	struct vertex *vertices;
	/* Vertex w's are those from first_predecessor[w] up to first_predecessor[w + 1]. */
	uint32_t *first_predecessor, *predecessors;
	uint32_t *dominator;
};

/* While a vertex is open, `label` holds its node and `semi` its next edge. */
static void number_depth_first(struct search *search, const struct heap_graph *graph)
{
	struct vertex *vertices = search->vertices;
	uint32_t open = 0, next = 1;

	for (;;) {
		struct vertex *vertex = &vertices[open];

		if (vertex->semi < graph->first_edge[vertex->label + 1]) {
			uint32_t node = graph->target[vertex->semi++];

			if (search->number[node])
				continue;
			search->number[node] = next;
			vertices[next] = (struct vertex){ open, node, graph->first_edge[node] };
			open = next++;
			continue;
		}
		vertex->label = vertex->semi = open;
		if (!open)
			return;
		open = vertex->ancestor;
	}
}

/* The search's own edges are left out: most objects then have no predecessor to store. */
static int list_predecessors(struct search *search, const struct heap_graph *graph)
{
	uint32_t *first = search->first_predecessor;

	for (int filling = 0; filling <= 1; filling++) {
		for (uint32_t node = 0; node < search->count; node++) {
			uint32_t from = search->number[node];

			for_each_edge(edge, graph, node) {
				uint32_t to = search->number[graph->target[edge]];

				if (to > from && search->vertices[to].ancestor == from)
					continue;
				if (filling)
					search->predecessors[--first[to]] = from;
				else
					first[to]++;
			}
		}
		if (filling)
			break;
		for (uint32_t w = 1; w <= search->count; w++)
			first[w] += first[w - 1];
		search->predecessors =
			heap_array_new((size_t)first[search->count] + 1, sizeof(*first));
		if (!search->predecessors)
			return -1;
	}
	return 0;
}

/*
 * The vertex of least semidominator on the path up from v among those numbered above
 * `done`. The way up reverses the links, and the way down restores them, compressed.
 */
static uint32_t evaluate(struct vertex *vertices, uint32_t v, uint32_t done)
{
	uint32_t below = 0;

	if (v <= done)
		return v;
	while (vertices[v].ancestor > done) {
		uint32_t above = vertices[v].ancestor;

		vertices[v].ancestor = below;
		below = v;
		v = above;
	}
	while (below) {
		struct vertex *vertex = &vertices[below];
		uint32_t next = vertex->ancestor;

		if (vertices[vertices[v].label].semi < vertices[vertex->label].semi)
			vertex->label = vertices[v].label;
		vertex->ancestor = vertices[v].ancestor;
		v = below;
		below = next;
	}
	return vertices[v].label;
}

/*
 * Until its own turn, dominator[w] heads the list of the vertices whose
 * semidominator is w; after that, and until it is known, it is w's link in such a list.
 */
static void settle_bucket(struct search *search, uint32_t w)
{
	for (uint32_t v = search->dominator[w], next; v; v = next) {
		uint32_t least = evaluate(search->vertices, v, w);

		next = search->dominator[v];
		search->dominator[v] = search->vertices[least].semi < w ? least : w;
	}
}

static void find_dominators(struct search *search)
{
	struct vertex *vertices = search->vertices;
	uint32_t *dominator = search->dominator;

	for (uint32_t w = search->count - 1; w; w--) {
		uint32_t semi = vertices[w].ancestor;

		settle_bucket(search, w);
		for (uint32_t i = search->first_predecessor[w];
		     i < search->first_predecessor[w + 1]; i++) {
			uint32_t least = evaluate(vertices, search->predecessors[i], w);

			if (i >= PREFETCH_DISTANCE)
				__builtin_prefetch(
					&vertices[search->predecessors[i - PREFETCH_DISTANCE]]);
			if (vertices[least].semi < semi)
				semi = vertices[least].semi;
		}
		vertices[w].semi = semi;
		dominator[w] = dominator[semi];
		dominator[semi] = w;
	}
	settle_bucket(search, 0);
	dominator[0] = 0;
	for (uint32_t w = 1; w < search->count; w++)
		if (dominator[w] != vertices[w].semi)
			dominator[w] = dominator[dominator[w]];
}

/* Overwrites `number` with the answer. */
static void translate_to_nodes(struct search *search)
{
	uint32_t *node_of = search->first_predecessor;

	for (uint32_t node = 0; node < search->count; node++)
		node_of[search->number[node]] = node;
	for (uint32_t node = 0; node < search->count; node++)
		search->number[node] = node_of[search->dominator[search->number[node]]];
}

uint32_t *heap_dominators(const struct heap_graph *graph)
{
	struct search search = {
		.count = graph->node_count,
		.number = heap_array_new(graph->node_count, sizeof(uint32_t)),
		.vertices = heap_array_new(graph->node_count, sizeof(struct vertex)),
		.first_predecessor =
			heap_array_new((size_t)graph->node_count + 1, sizeof(uint32_t)),
		.dominator = heap_array_new(graph->node_count, sizeof(uint32_t)),
	};
	uint32_t *answer = NULL;

	if (!search.number || !search.vertices || !search.first_predecessor || !search.dominator)
		goto out;
	number_depth_first(&search, graph);
	if (list_predecessors(&search, graph))
		goto out;
	find_dominators(&search);
	translate_to_nodes(&search);
	answer = search.number;
	search.number = NULL;
out:
	free(search.number);
	free(search.vertices);
	free(search.first_predecessor);
	free(search.predecessors);
	free(search.dominator);
	return answer;
}
