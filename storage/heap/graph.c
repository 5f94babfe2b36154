#include "storage/heap/graph.h"

#include <errno.h>
#include <stdlib.h>

void heap_graph_destroy(struct heap_graph *graph)
{
	for (uint32_t i = 0; i < graph->module_count; i++) {
		free(graph->modules[i].path);
		free(graph->modules[i].build_id);
	}
	for (uint32_t i = 0; i < graph->field_count; i++)
		free(graph->fields[i].name);
	for (uint32_t i = 1; i <= graph->type_count; i++) {
		free(graph->types[i].name);
		free(graph->types[i].element_name);
	}
	for (uint32_t i = 1; i <= graph->root_count; i++)
		free(graph->roots[i].name);
	free(graph->program);
	free(graph->modules);
	free(graph->fields);
	free(graph->types);
	free(graph->roots);
	free(graph->address_words);
	free(graph->size_words);
	free(graph->type);
	free(graph->space);
	free(graph->first_edge);
	free(graph->target);
	free(graph->slot);
	*graph = (struct heap_graph){ 0 };
}

/* A type's fields are sorted: those of the fixed part first, and each part by offset. */
static uint32_t last_field_from(const struct heap_graph *graph, const struct heap_type *type,
				bool of_element, uint64_t offset_bytes)
{
	uint32_t low = type->first_field, high = low + type->field_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct heap_field *field = &graph->fields[middle];

		if (field->of_element == of_element ? field->offset_bytes <= offset_bytes
						    : of_element)
			low = middle + 1;
		else
			high = middle;
	}
	return low > type->first_field ? low - 1 : HEAP_FIELD_UNKNOWN;
}

uint32_t heap_field_at(const struct heap_graph *graph, uint32_t node, uint32_t slot,
		       int64_t *element)
{
	uint64_t offset_bytes = (uint64_t)slot * SNAPSHOT_WORD_BYTES, index;
	const struct heap_field *field;
	const struct heap_type *type;
	bool of_element;
	uint32_t id;

	*element = -1;
	if (slot >= HEAP_SLOT_DEPENDENT)
		return slot == HEAP_SLOT_ROOT ? HEAP_FIELD_ROOT : HEAP_FIELD_DEPENDENT;
	type = &graph->types[graph->type[node]];
	of_element = type->element_bytes && offset_bytes >= type->size_bytes;
	if (of_element) {
		*element = (int64_t)((offset_bytes - type->size_bytes) / type->element_bytes);
		offset_bytes = (offset_bytes - type->size_bytes) % type->element_bytes;
	}
	id = last_field_from(graph, type, of_element, offset_bytes);
	field = &graph->fields[id];
	index = (offset_bytes - field->offset_bytes) / SNAPSHOT_WORD_BYTES;
	if (field->of_element != of_element || index >= field->slots)
		return HEAP_FIELD_UNKNOWN;
	if (!of_element && field->slots > 1)
		*element = (int64_t)index;
	return id;
}

int heap_graph_keep_marked(struct heap_graph *graph, uint32_t *marks)
{
	uint32_t *renumbered = heap_array_new(graph->node_count, sizeof(*renumbered));
	uint32_t kept = 1, edges = graph->first_edge[1];

	if (!renumbered)
		return -ENOMEM;
	for (uint32_t node = 1; node < graph->node_count; node++)
		if (marks[node])
			renumbered[node] = kept++;
	for (uint32_t node = 1; node < graph->node_count; node++) {
		uint32_t to = renumbered[node], first = edges;

		if (!to)
			continue;
		for_each_edge(edge, graph, node) {
			graph->target[edges] = renumbered[graph->target[edge]];
			graph->slot[edges++] = graph->slot[edge];
		}
		graph->first_edge[to] = first;
		graph->address_words[to] = graph->address_words[node];
		graph->size_words[to] = graph->size_words[node];
		graph->type[to] = graph->type[node];
		graph->space[to] = graph->space[node];
		marks[to] = marks[node];
	}
	graph->first_edge[kept] = edges;
	graph->node_count = kept;
	free(renumbered);
	return 0;
}
