#include "storage/heap/analysis.h"

#include <errno.h>
#include <stdlib.h>

#include "storage/heap/dominators.h"

struct tree_node {
	uint32_t child, sibling;
	uint32_t outer; /* the nearest dominator of the same type, or 0 */
};

struct sharing {
	struct heap_analysis *analysis;
	bool *shared; /* by node */
	uint32_t *stack;
};

static struct heap_path *path_of(const struct heap_analysis *analysis, uint32_t node)
{
	return &analysis->paths.items[analysis->paths.of_node[node]];
}

static struct heap_holding *holding_of(const struct heap_analysis *analysis, uint32_t node)
{
	return &path_of(analysis, node)->holdings[analysis->graph.space[node]];
}

/* An object takes its bytes from the outer one of its type, so that a type counts them once. */
static void add_to_holdings(struct heap_analysis *analysis, uint32_t node, uint32_t outer)
{
	struct heap_holding *holding = holding_of(analysis, node);

	holding->objects++;
	holding->bytes += heap_node_bytes(&analysis->graph, node);
	holding->retained_bytes += analysis->retained_bytes[node];
	if (outer)
		holding_of(analysis, outer)->retained_bytes -= analysis->retained_bytes[node];
}

/* `innermost` holds, for each type, its open node. The dominators lead back up. */
static void walk_dominator_tree(struct heap_analysis *analysis, struct tree_node *tree,
				uint32_t *innermost)
{
	const struct heap_graph *graph = &analysis->graph;
	uint32_t node = 0;

	while (node || tree[0].child) {
		uint32_t child = tree[node].child;
		uint32_t type = graph->types[graph->type[child ? child : node]].namesake;

		if (child) {
			tree[node].child = tree[child].sibling;
			tree[child].outer = innermost[type];
			innermost[type] = node = child;
			continue;
		}
		innermost[type] = tree[node].outer;
		analysis->retained_bytes[node] += heap_node_bytes(graph, node);
		if (type)
			add_to_holdings(analysis, node, tree[node].outer);
		analysis->retained_bytes[analysis->dominator[node]] +=
			analysis->retained_bytes[node];
		node = analysis->dominator[node];
	}
}

static int sum_retained(struct heap_analysis *analysis)
{
	uint32_t count = analysis->graph.node_count;
	uint32_t *innermost = heap_array_new(analysis->graph.type_count + 1, sizeof(*innermost));
	struct tree_node *tree = heap_array_new(count, sizeof(*tree));
	int err = -ENOMEM;

	analysis->retained_bytes = heap_array_new(count, sizeof(*analysis->retained_bytes));
	if (innermost && tree && analysis->retained_bytes) {
		for (uint32_t node = count - 1; node; node--) {
			tree[node].sibling = tree[analysis->dominator[node]].child;
			tree[analysis->dominator[node]].child = node;
		}
		walk_dominator_tree(analysis, tree, innermost);
		err = 0;
	}
	free(tree);
	free(innermost);
	return err;
}

/* Marks what `node` leads to among the objects that are blamed on roots other than its own. */
static void share_from(struct sharing *sharing, uint32_t node)
{
	struct heap_analysis *analysis = sharing->analysis;
	const struct heap_graph *graph = &analysis->graph;
	uint32_t root = path_of(analysis, node)->root, depth = 0;

	for (;; node = sharing->stack[--depth]) {
		for_each_edge(edge, graph, node) {
			uint32_t target = graph->target[edge];
			struct heap_path *path = path_of(analysis, target);

			if (path->root == root || sharing->shared[target])
				continue;
			sharing->shared[target] = true;
			sharing->stack[depth++] = target;
			holding_of(analysis, target)->shared_bytes +=
				heap_node_bytes(graph, target);
			if (!path->other_root)
				path->other_root = root;
		}
		if (!depth)
			return;
	}
}

/* Stacks go last: one often points at what a global holds, and is the less useful to name. */
static int find_sharing(struct heap_analysis *analysis)
{
	const struct heap_graph *graph = &analysis->graph;
	struct sharing sharing = { analysis,
				   heap_array_new(graph->node_count, sizeof(*sharing.shared)),
				   heap_array_new(graph->node_count, sizeof(*sharing.stack)) };
	int err = sharing.shared && sharing.stack ? 0 : -ENOMEM;

	for (int stacks = 0; !err && stacks <= 1; stacks++)
		for (uint32_t node = 1; node < graph->node_count; node++)
			if ((graph->roots[path_of(analysis, node)->root].kind ==
			     SNAPSHOT_ROOT_STACK) == stacks)
				share_from(&sharing, node);
	free(sharing.shared);
	free(sharing.stack);
	return err;
}

int heap_analyse(struct heap_analysis *analysis)
{
	int err = heap_paths_find(&analysis->paths, &analysis->graph);

	if (!err)
		err = heap_graph_keep_marked(&analysis->graph, analysis->paths.of_node);
	if (!err)
		err = find_sharing(analysis);
	if (err)
		return err;
	analysis->dominator = heap_dominators(&analysis->graph);
	return analysis->dominator ? sum_retained(analysis) : -ENOMEM;
}

void heap_analysis_destroy(struct heap_analysis *analysis)
{
	heap_graph_destroy(&analysis->graph);
	heap_paths_destroy(&analysis->paths);
	free(analysis->dominator);
	free(analysis->retained_bytes);
	*analysis = (struct heap_analysis){ 0 };
}
