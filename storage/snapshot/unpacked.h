/*
 * A stored graph, read back a chunk at a time and kept. Nothing in the file is
 * trusted: a function that finds it damaged gives NULL and sets the reader's error.
 */
#ifndef STORAGE_SNAPSHOT_UNPACKED_H
#define STORAGE_SNAPSHOT_UNPACKED_H

#include "storage/reader.h"
#include "storage/snapshot/columns.h"

struct unpacked_column {
	uint32_t rows;
	uint64_t **chunks;
	char **names; /* by value */
	uint32_t name_count;
	/* The rows that hold node v are from rows_by_node[first[v]] up to first[v + 1]. */
	uint32_t *first, *rows_by_node;
};

struct unpacked_graph {
	struct reader reader;
	struct problem problem;
	int64_t id;
	uint32_t roots, nodes;
	struct unpacked_column columns[COLUMNS];
};

/* Snapshot `id`, or the latest for 0. Close it also after a failure. */
int unpacked_open(struct unpacked_graph *graph, sqlite3 *db, int64_t id);
void unpacked_close(struct unpacked_graph *graph);

const uint64_t *unpacked_value(struct unpacked_graph *graph, enum graph_column column,
			       uint32_t row);
/* NULL also for a value that has no name. */
const char *unpacked_name(struct unpacked_graph *graph, enum graph_column column, uint64_t value);
/* The rows in which a column of nodes holds `node`. The first call indexes the column. */
const uint32_t *unpacked_rows_with(struct unpacked_graph *graph, enum graph_column column,
				   uint32_t node, uint32_t *count);

#endif
