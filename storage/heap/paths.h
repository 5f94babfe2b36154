/*
 * Retaining paths. Every live object is blamed on a shortest chain of references from
 * the most telling kind of root that reaches it, and objects whose chains name the same
 * root, fields and types share a path. Lists and trees fold: a reference between two
 * objects of one type stays on its path, and so does a run of steps that repeats.
 */
#ifndef STORAGE_HEAP_PATHS_H
#define STORAGE_HEAP_PATHS_H

#include "storage/heap/graph.h"

/* Past either limit, the middle of a path is left out. */
#define HEAP_PATH_MAX_DEPTH 24
#define HEAP_MAX_FULL_PATHS 20000
#define HEAP_PATH_LOOP_FIELDS 3

/* What a path's objects in one generation come to. */
struct heap_holding {
	uint64_t objects, bytes;
	/* Their bytes and all they dominate, short of other objects of their type. */
	uint64_t retained_bytes;
	uint64_t shared_bytes; /* of `bytes`, those that another root reaches too */
};

struct heap_path {
	uint32_t parent, root; /* paths 1 to root_count are the roots themselves */
	uint32_t field;	       /* in the parent's objects */
	uint32_t type;
	uint8_t depth;
	bool elided;	     /* steps are missing between the parent and this one */
	uint8_t cycle_steps; /* so many steps, ending with this one, repeat; or 0 */
	/* Fields that lead from one of its objects to another; 0 ends the list. */
	uint32_t loop_fields[HEAP_PATH_LOOP_FIELDS + 1];
	uint64_t loop_objects; /* the objects reached that way */
	uint32_t other_root;   /* one of those behind shared_bytes, or 0 */
	struct heap_holding holdings[SNAPSHOT_SPACES];
};

struct heap_paths {
	struct heap_path *items; /* from 1; a parent comes before its children */
	uint32_t count;
	uint32_t *of_node; /* 0 for garbage */
};

/* Fills in all but the holdings and other_root. */
int heap_paths_find(struct heap_paths *paths, const struct heap_graph *graph);
void heap_paths_destroy(struct heap_paths *paths);

/* Sums over the generations. */
struct heap_holding heap_path_total(const struct heap_path *path);

#endif
