#include "storage/heap/paths.h"

#include <errno.h>
#include <stdlib.h>

#include "storage/heap/word_map.h"

/* What fits in a move's key. Only roots times types can come near it. */
#define MAX_PATHS (1U << 22)

struct finder {
	const struct heap_graph *graph;
	struct heap_paths *paths;
	struct word_map moves;	/* where a field and a type lead from a path */
	struct word_map elided; /* the same, for the paths that skip steps */
	struct word_entry last_move;
};

static uint64_t move_key(uint32_t from, uint32_t field, uint32_t type)
{
	return ((uint64_t)from * HEAP_MAX_FIELDS + field) << 16 | type;
}

/* 0 on failure, as with each function here that gives a path. */
static uint32_t add_path(struct heap_paths *paths, struct heap_path path)
{
	struct heap_path *items = NULL;

	if (paths->count + 1 < MAX_PATHS)
		items = heap_array_grow(paths->items, paths->count + 1, sizeof(*items));
	if (!items)
		return 0;
	paths->items = items;
	items[++paths->count] = path;
	return paths->count;
}

static uint32_t add_child(struct heap_paths *paths, uint32_t parent, uint32_t field, uint32_t type,
			  bool elided)
{
	return add_path(paths, (struct heap_path){ .parent = parent,
						   .root = paths->items[parent].root,
						   .field = field,
						   .type = type,
						   .depth = paths->items[parent].depth + 1,
						   .elided = elided });
}

static void note_loop_field(struct heap_path *path, uint32_t field)
{
	for (int i = 0; i <= HEAP_PATH_LOOP_FIELDS && path->loop_fields[i] != field; i++) {
		if (!path->loop_fields[i]) {
			path->loop_fields[i] = field;
			return;
		}
	}
}

/*
 * If the step would make the path end in the same run of steps twice, it leads back
 * to the end of the first run. Folding at the first step that recurs would be shorter,
 * but would take a map inside a map's value for the outer one.
 */
static uint32_t close_cycle(struct heap_paths *paths, uint32_t from, const struct heap_path *step)
{
	const struct heap_path *chain[HEAP_PATH_MAX_DEPTH + 2] = { step }; /* last step first */
	unsigned int length = 1;

	for (; paths->items[from].parent; from = paths->items[from].parent)
		chain[length++] = &paths->items[from];
	for (unsigned int run = 2; 2 * run <= length; run++) {
		unsigned int same = 0;

		while (same < run && chain[same]->field == chain[same + run]->field &&
		       chain[same]->type == chain[same + run]->type)
			same++;
		if (same == run) {
			uint32_t to = (uint32_t)(chain[run] - paths->items);

			if (!paths->items[to].cycle_steps)
				paths->items[to].cycle_steps = (uint8_t)run;
			return to;
		}
	}
	return 0;
}

static uint32_t elide(struct finder *finder, uint32_t anchor, uint32_t field, uint32_t type)
{
	uint64_t key = move_key(anchor, field, type);
	uint32_t to = (uint32_t)word_map_get(&finder->elided, key);

	if (to)
		return to;
	to = add_child(finder->paths, anchor, field, type, true);
	return to && !word_map_set(&finder->elided, key, to) ? to : 0;
}

static uint32_t first_move(struct finder *finder, uint32_t from, uint32_t field, uint32_t type)
{
	struct heap_paths *paths = finder->paths;
	struct heap_path *path = &paths->items[from];
	uint32_t to;

	if (path->type == type) {
		note_loop_field(path, field);
		return from;
	}
	to = path->elided ? 0
			  : close_cycle(paths, from,
					&(struct heap_path){ .field = field, .type = type });
	if (to)
		return to;
	if (path->parent && paths->count - finder->graph->root_count >= HEAP_MAX_FULL_PATHS)
		return elide(finder, path->root, HEAP_FIELD_ROOT, type);
	if (path->elided || path->depth == HEAP_PATH_MAX_DEPTH)
		return elide(finder, path->elided ? path->parent : from, field, type);
	return add_child(paths, from, field, type, false);
}

static uint32_t move(struct finder *finder, uint32_t from, uint32_t field, uint32_t type)
{
	uint64_t key = move_key(from, field, type);
	uint32_t to;

	if (finder->last_move.key == key)
		return (uint32_t)finder->last_move.value;
	to = (uint32_t)word_map_get(&finder->moves, key);
	if (!to) {
		to = first_move(finder, from, field, type);
		if (!to || word_map_set(&finder->moves, key, to))
			return 0;
	}
	finder->last_move = (struct word_entry){ key, to };
	return to;
}

static int search_from(struct finder *finder, enum snapshot_root kind, uint32_t *queue)
{
	const struct heap_graph *graph = finder->graph;
	uint32_t *of_node = finder->paths->of_node;
	uint32_t tail = 0;

	for (uint32_t root = 1; root <= graph->root_count; root++)
		if (graph->roots[root].kind == kind)
			queue[tail++] = root;
	for (uint32_t head = 0; head < tail; head++) {
		uint32_t node = queue[head], from = of_node[node];

		for_each_edge(edge, graph, node) {
			uint32_t target = graph->target[edge], field, to;
			int64_t element;

			if (of_node[target])
				continue;
			field = heap_field_at(graph, node, graph->slot[edge], &element);
			to = move(finder, from, field, graph->type[target]);
			if (!to)
				return -ENOMEM;
			finder->paths->items[to].loop_objects += to == from;
			of_node[target] = to;
			queue[tail++] = target;
		}
	}
	return 0;
}

int heap_paths_find(struct heap_paths *paths, const struct heap_graph *graph)
{
	struct finder finder = { .graph = graph, .paths = paths };
	uint32_t *queue = heap_array_new(graph->node_count, sizeof(*queue));
	int err;

	*paths = (struct heap_paths){
		.items = heap_array_new(1, sizeof(*paths->items)),
		.of_node = heap_array_new(graph->node_count, sizeof(*paths->of_node)),
	};
	err = queue && paths->items && paths->of_node ? 0 : -ENOMEM;
	for (uint32_t root = 1; !err && root <= graph->root_count; root++) {
		paths->of_node[root] = add_path(paths, (struct heap_path){ .root = root });
		err = paths->of_node[root] ? 0 : -ENOMEM;
	}
	for (int kind = 0; !err && kind < SNAPSHOT_ROOT_KINDS; kind++)
		err = search_from(&finder, (enum snapshot_root)kind, queue);
	word_map_destroy(&finder.moves);
	word_map_destroy(&finder.elided);
	free(queue);
	if (err)
		heap_paths_destroy(paths);
	return err;
}

void heap_paths_destroy(struct heap_paths *paths)
{
	free(paths->items);
	free(paths->of_node);
	*paths = (struct heap_paths){ 0 };
}

struct heap_holding heap_path_total(const struct heap_path *path)
{
	struct heap_holding total = { 0 };

	for (int space = 0; space < SNAPSHOT_SPACES; space++) {
		total.objects += path->holdings[space].objects;
		total.bytes += path->holdings[space].bytes;
		total.retained_bytes += path->holdings[space].retained_bytes;
		total.shared_bytes += path->holdings[space].shared_bytes;
	}
	return total;
}
