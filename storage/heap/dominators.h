/* Node d dominates node v when every path from the origin to v passes through d. */
#ifndef STORAGE_HEAP_DOMINATORS_H
#define STORAGE_HEAP_DOMINATORS_H

#include "storage/heap/graph.h"

/*
 * Each node's immediate dominator, 0 for the origin, in an array that the caller
 * frees; NULL when memory runs out. The origin must reach every node.
 */
uint32_t *heap_dominators(const struct heap_graph *graph);

#endif
