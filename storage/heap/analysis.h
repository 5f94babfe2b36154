/* Who keeps what alive in a heap graph. */
#ifndef STORAGE_HEAP_ANALYSIS_H
#define STORAGE_HEAP_ANALYSIS_H

#include "storage/heap/paths.h"

struct heap_analysis {
	struct heap_graph graph; /* of live objects only */
	struct heap_paths paths;
	/* By node. The origin retains all live bytes. */
	uint32_t *dominator;
	uint64_t *retained_bytes;
};

/* Fills in the rest of an analysis that holds a parsed graph and is otherwise zeroed. */
int heap_analyse(struct heap_analysis *analysis);
void heap_analysis_destroy(struct heap_analysis *analysis);

#endif
