/*
 * A stream's objects, read in three passes: one checks and counts them, so that
 * every array is allocated once at its exact size; one fills in the nodes; and the
 * last, which can now turn addresses into nodes, fills in the edges.
 */
#include <stdlib.h>
#include <string.h>

#include "storage/heap/stream.h"
#include "storage/heap/word_map.h"

#define BLOCK_WORDS 32
/* No heap is larger. It keeps every sum of sizes far from overflow. */
#define MAX_HEAP_BYTES (1ULL << 52)

struct object {
	uint64_t kind, address_words, size_words;
};

struct census {
	uint64_t objects, references, blocks;
};

struct parser {
	struct heap_graph *graph;
	struct stream objects; /* from the first object on */
	struct preamble preamble;
	struct census census;
	/* For each block of addresses, its first node above a bitmap of where objects start. */
	struct word_map blocks;
	struct word_entry last_block;
	uint32_t edge_count;
};

/* `object` holds the one before. False at the end of the objects, and after an error. */
static inline bool read_object(struct stream *stream, struct object *object)
{
	uint64_t tag = stream_number(stream);

	if (tag < SNAPSHOT_OBJECT) {
		if (tag != SNAPSHOT_END)
			stream_fail(stream, -EBADMSG);
		return false;
	}
	object->kind = tag - SNAPSHOT_OBJECT;
	object->address_words += object->size_words + snapshot_unzigzag(stream_number(stream));
	object->size_words = stream_number(stream);
	return true;
}

static inline uint64_t skip_references(struct stream *stream, const struct object *object)
{
	uint64_t count = 0;

	for (uint64_t slot; (slot = stream_number(stream)); count++) {
		if (slot > object->size_words)
			stream_fail(stream, -EBADMSG);
		stream_number(stream);
	}
	return count;
}

static void read_end(struct parser *parser, struct stream *stream)
{
	uint64_t objects = stream_number(stream), pause_ns = stream_number(stream);

	if (stream->err)
		return;
	if (objects != parser->census.objects || pause_ns > INT64_MAX || stream->at != stream->end)
		stream_fail(stream, -EBADMSG);
	parser->graph->pause_ns = pause_ns;
	parser->graph->complete = true;
}

static int count_objects(struct parser *parser)
{
	struct census *census = &parser->census;
	struct heap_graph *graph = parser->graph;
	struct stream stream = parser->objects;
	struct object object = { 0 };
	uint64_t block = UINT64_MAX;

	while (read_object(&stream, &object)) {
		uint64_t references = skip_references(&stream, &object);
		uint64_t type = object.kind / SNAPSHOT_SPACES;

		if (stream.err)
			break;
		if (!type || type > graph->type_count || !object.size_words)
			return -EBADMSG;
		if (object.size_words >= HEAP_SLOT_DEPENDENT ||
		    graph->arrived_bytes > MAX_HEAP_BYTES)
			return -E2BIG;
		graph->arrived_bytes += object.size_words * SNAPSHOT_WORD_BYTES;
		census->objects++;
		census->references += references;
		census->blocks += block != object.address_words / BLOCK_WORDS;
		block = object.address_words / BLOCK_WORDS;
	}
	read_end(parser, &stream);
	return stream.err == -ENODATA && census->objects ? 0 : stream.err;
}

static int allocate(struct parser *parser)
{
	struct heap_graph *graph = parser->graph;
	uint64_t nodes = 1 + graph->root_count + parser->census.objects;
	uint64_t edges = graph->root_count + parser->preamble.roots.count +
			 parser->preamble.dependents.count + parser->census.references;

	if (nodes > HEAP_MAX_COUNT || edges > HEAP_MAX_COUNT)
		return -E2BIG;
	graph->node_count = (uint32_t)nodes;
	graph->address_words = heap_array_new(nodes, sizeof(*graph->address_words));
	graph->size_words = heap_array_new(nodes, sizeof(*graph->size_words));
	graph->type = heap_array_new(nodes, sizeof(*graph->type));
	graph->space = heap_array_new(nodes, sizeof(*graph->space));
	graph->first_edge = heap_array_new(nodes + 1, sizeof(*graph->first_edge));
	graph->target = heap_array_new(edges + 1, sizeof(*graph->target));
	graph->slot = heap_array_new(edges + 1, sizeof(*graph->slot));
	if (!graph->address_words || !graph->size_words || !graph->type || !graph->space ||
	    !graph->first_edge || !graph->target || !graph->slot)
		return -ENOMEM;
	return word_map_reserve(&parser->blocks, parser->census.blocks);
}

/* The objects of one block must come together and in order, or a rank would not find them. */
static int index_node(struct parser *parser, uint32_t node, uint64_t address_words)
{
	struct word_entry *last = &parser->last_block;
	uint32_t bit = 1U << address_words % BLOCK_WORDS;
	uint64_t block = address_words / BLOCK_WORDS;
	int err = 0;

	if (last->value && last->key == block) {
		if ((uint32_t)last->value >= bit)
			return -EBADMSG;
		last->value |= bit;
		return 0;
	}
	if (last->value)
		err = word_map_set(&parser->blocks, last->key, last->value);
	*last = (struct word_entry){ block, (uint64_t)node << 32 | bit };
	return word_map_get(&parser->blocks, block) ? -EBADMSG : err;
}

/* 0 when no object starts there. */
static inline uint32_t node_at(struct parser *parser, uint64_t address_words)
{
	struct word_entry *last = &parser->last_block;
	uint32_t bit = 1U << address_words % BLOCK_WORDS;
	uint64_t block = address_words / BLOCK_WORDS;

	if (last->key != block)
		*last = (struct word_entry){ block, word_map_get(&parser->blocks, block) };
	if (!(last->value & bit))
		return 0;
	return (uint32_t)(last->value >> 32) +
	       (uint32_t)__builtin_popcount((uint32_t)last->value & (bit - 1));
}

static int fill_nodes(struct parser *parser)
{
	struct heap_graph *graph = parser->graph;
	struct stream stream = parser->objects;
	struct object object = { 0 };

	for (uint32_t node = graph->root_count + 1; node < graph->node_count; node++) {
		int err;

		read_object(&stream, &object);
		skip_references(&stream, &object);
		graph->address_words[node] = object.address_words;
		graph->size_words[node] = (uint32_t)object.size_words;
		graph->type[node] = (uint16_t)(object.kind / SNAPSHOT_SPACES);
		graph->space[node] = object.kind % SNAPSHOT_SPACES;
		err = index_node(parser, node, object.address_words);
		if (err)
			return err;
	}
	if (!parser->last_block.value)
		return 0;
	return word_map_set(&parser->blocks, parser->last_block.key, parser->last_block.value);
}

static inline void add_edge(struct parser *parser, uint32_t target, uint32_t slot)
{
	if (!target)
		return;
	parser->graph->target[parser->edge_count] = target;
	parser->graph->slot[parser->edge_count++] = slot;
}

static int compare_links(const void *left, const void *right)
{
	const struct link *a = left, *b = right;

	if (a->from != b->from)
		return a->from < b->from ? -1 : 1;
	return (a->to > b->to) - (a->to < b->to);
}

static void sort_links(struct links *links)
{
	if (links->count)
		qsort(links->items, links->count, sizeof(*links->items), compare_links);
}

/* Takes the node's links from the front of a sorted list, each target once. */
static inline void add_links(struct parser *parser, struct links *links, uint32_t node,
			     uint32_t slot)
{
	for (uint64_t last = 0; links->count && links->items->from <= node; links->count--) {
		const struct link *link = links->items++;

		if (link->from == node && link->to != last) {
			add_edge(parser, node_at(parser, link->to), slot);
			last = link->to;
		}
	}
}

static void fill_edges(struct parser *parser)
{
	struct links roots = parser->preamble.roots, dependents = parser->preamble.dependents;
	struct heap_graph *graph = parser->graph;
	struct stream stream = parser->objects;
	struct object object = { 0 };
	uint32_t node;

	for (size_t i = 0; i < dependents.count; i++)
		dependents.items[i].from = node_at(parser, dependents.items[i].from);
	sort_links(&dependents);
	sort_links(&roots);
	for (node = 1; node <= graph->root_count; node++)
		add_edge(parser, node, HEAP_SLOT_ROOT);
	for (node = 1; node <= graph->root_count; node++) {
		graph->first_edge[node] = parser->edge_count;
		add_links(parser, &roots, node, HEAP_SLOT_ROOT);
	}
	for (; node < graph->node_count; node++) {
		graph->first_edge[node] = parser->edge_count;
		read_object(&stream, &object);
		for (uint64_t slot; (slot = stream_number(&stream));) {
			uint64_t distance = snapshot_unzigzag(stream_number(&stream));

			add_edge(parser, node_at(parser, object.address_words + distance),
				 (uint32_t)slot - 1);
		}
		add_links(parser, &dependents, node, HEAP_SLOT_DEPENDENT);
	}
	graph->first_edge[node] = parser->edge_count;
}

int heap_graph_parse(struct heap_graph *graph, const uint8_t *stream, size_t stream_bytes,
		     const struct heap_namer *namer)
{
	struct parser parser = { .graph = graph };
	int err;

	*graph = (struct heap_graph){ 0 };
	if (stream_bytes < SNAPSHOT_MAGIC_BYTES)
		return -ENODATA;
	if (memcmp(stream, SNAPSHOT_MAGIC, SNAPSHOT_MAGIC_BYTES) != 0)
		return -EMEDIUMTYPE;
	parser.objects = (struct stream){ stream + SNAPSHOT_MAGIC_BYTES, stream + stream_bytes, 0 };
	err = preamble_read(&parser.objects, graph, namer, &parser.preamble);
	if (!err)
		err = count_objects(&parser);
	if (!err)
		err = allocate(&parser);
	if (!err)
		err = fill_nodes(&parser);
	if (err)
		heap_graph_destroy(graph);
	else
		fill_edges(&parser);
	word_map_destroy(&parser.blocks);
	free(parser.preamble.roots.items);
	free(parser.preamble.dependents.items);
	return err;
}
