/*
 * A heap snapshot in memory, as parallel arrays: 19 bytes a node and 8 an edge.
 *
 * Node 0 is the origin, with an edge to every root. Nodes 1 to root_count are the
 * roots, each a name that stands for any number of words. The objects follow.
 */
#ifndef STORAGE_HEAP_GRAPH_H
#define STORAGE_HEAP_GRAPH_H

#include <stdbool.h>
#include <stddef.h>

#include "gc/trace/snapshot_format.h"
#include "gc/trace/snapshot_port.h"
#include "storage/heap/array.h"

/* Of nodes, and of edges. */
#define HEAP_MAX_COUNT (UINT32_MAX - 1)
#define HEAP_MAX_FIELDS (1U << 22)
/* Further roots are grouped by their kind alone. */
#define HEAP_MAX_NAMED_ROOTS 10000

/* An edge's slot is a word offset in its holder, or one of these. */
#define HEAP_SLOT_ROOT UINT32_MAX
#define HEAP_SLOT_DEPENDENT (UINT32_MAX - 1)

/* The fields that every graph starts with. */
enum { HEAP_FIELD_ROOT, HEAP_FIELD_DEPENDENT, HEAP_FIELD_UNKNOWN, HEAP_FIRST_FIELD };

struct heap_field {
	char *name; /* as a path shows it: "next", "buckets[]", "items[].key" */
	uint32_t type;
	bool of_element;
	uint64_t offset_bytes, slots;
};

struct heap_type {
	char *name, *element_name;
	uint64_t size_bytes, element_bytes;
	uint32_t first_field, field_count;
	uint32_t namesake; /* the first type with this name; figures are kept under that one */
};

struct heap_root {
	enum snapshot_root kind;
	char *name; /* "global g_cache", "stack of thread worker" */
};

struct heap_module {
	uint64_t bias, start, end;
	char *path, *build_id;
};

struct heap_graph {
	uint64_t pid, time_ns, collections;
	enum snapshot_trigger trigger;
	char *program;
	bool complete;
	uint64_t pause_ns;	/* known only when complete */
	uint64_t heap_bytes;	/* by the collector's count, gaps aside */
	uint64_t arrived_bytes; /* of the objects in the stream, live or dead */

	struct heap_module *modules;
	struct heap_field *fields;
	struct heap_type *types; /* from 1 */
	struct heap_root *roots; /* from 1, as their nodes */
	uint32_t module_count, field_count, type_count, root_count;

	uint32_t node_count;
	uint64_t *address_words;
	uint32_t *size_words;
	uint16_t *type; /* 0 for the origin and the roots */
	uint8_t *space; /* enum snapshot_space */
	/* Node v's edges are those from first_edge[v] up to first_edge[v + 1]. */
	uint32_t *first_edge;
	uint32_t *target, *slot;
};

#define for_each_edge(edge, graph, node)                                                          \
	for (uint32_t edge = (graph)->first_edge[node]; (edge) < (graph)->first_edge[(node) + 1]; \
	     (edge)++)

static inline uint64_t heap_node_bytes(const struct heap_graph *graph, uint32_t node)
{
	return (uint64_t)graph->size_words[node] * SNAPSHOT_WORD_BYTES;
}

/* Names the variable at an offset from a module's load bias, or gives NULL. */
struct heap_namer {
	const char *(*name)(void *arg, const struct heap_module *module, uint64_t offset);
	void *arg;
};

/*
 * Builds the graph of a stream; `namer` may be NULL. A stream that breaks off among
 * its objects gives an incomplete graph. -EMEDIUMTYPE: not a stream of this version;
 * -ENODATA: it ends before the first object; -EBADMSG: damaged; -E2BIG: past a limit.
 */
int heap_graph_parse(struct heap_graph *graph, const uint8_t *stream, size_t stream_bytes,
		     const struct heap_namer *namer);
void heap_graph_destroy(struct heap_graph *graph);

/* The field that holds a node's edge. `element` gets the array index, or -1. */
uint32_t heap_field_at(const struct heap_graph *graph, uint32_t node, uint32_t slot,
		       int64_t *element);

/*
 * Drops each object whose mark is 0, and renumbers the rest and their marks in order.
 * No object that stays may refer to one that goes.
 */
int heap_graph_keep_marked(struct heap_graph *graph, uint32_t *marks);

#endif
