/*
 * The whole graph, packed by column. Ten million objects as ordinary rows with their
 * indexes would take a gigabyte, and keep the recorder from writing for some 20 s.
 *
 * A chunk holds COLUMN_CHUNK_ROWS values, or the rest. Each is coded by its difference
 * from the one before: a LEB128 number that is the zigzag-coded difference times two,
 * plus one if a second number says how many more times that difference repeats.
 */
#ifndef STORAGE_SNAPSHOT_COLUMNS_H
#define STORAGE_SNAPSHOT_COLUMNS_H

#include "storage/heap/analysis.h"

#define COLUMN_CHUNK_ROWS 16384

enum graph_column {
	/* A row for each object */
	COLUMN_TYPE,
	COLUMN_SIZE,
	COLUMN_SPACE,
	COLUMN_RETAINED,
	COLUMN_DOMINATOR, /* 0 for none */
	COLUMN_PATH,
	COLUMN_ADDRESS,
	/* A row for each reference, a root's included */
	COLUMN_SOURCE,
	COLUMN_FIELD,
	COLUMN_ELEMENT, /* plus one; 0 for none */
	COLUMN_TARGET,
	COLUMNS,
};

extern const char *const column_names[COLUMNS];

struct packed_graph {
	struct packed_chunk {
		enum graph_column column;
		uint32_t number, size_bytes;
		uint8_t *data;
	} * chunks;
	size_t count, size_bytes;
};

int columns_pack(struct packed_graph *packed, const struct heap_analysis *analysis);
void columns_free(struct packed_graph *packed);

/* -EBADMSG unless the data holds exactly `count` values. */
int column_unpack(const uint8_t *data, size_t size_bytes, uint64_t *values, size_t count);

#endif
