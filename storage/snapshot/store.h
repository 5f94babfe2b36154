/* From a snapshot's stream to its rows in a history. */
#ifndef STORAGE_SNAPSHOT_STORE_H
#define STORAGE_SNAPSHOT_STORE_H

#include "storage/db.h"
#include "storage/snapshot/columns.h"

struct snapshot {
	struct heap_analysis analysis;
	struct packed_graph packed;
};

struct writer;

struct snapshot_place {
	struct writer *writer; /* whose size limit holds; NULL in a temporary history */
	int64_t run;	       /* 0: a new one, of a process that was not recorded */
	int64_t saved_at_s;    /* when that one's snapshot was saved, since 1970 */
	int64_t time_ns;       /* since the run began */
	const char *reason;    /* NULL: the stream's trigger */
};

/* Parsing comes apart from the rest so that the caller can free the stream between the two. */
int snapshot_parse(struct snapshot *snapshot, const uint8_t *stream, size_t stream_bytes,
		   const struct heap_namer *namer, struct problem *problem);
/* The slow part. It needs no database, so it can run beside a recording. */
int snapshot_analyse(struct snapshot *snapshot, struct problem *problem);
void snapshot_destroy(struct snapshot *snapshot);

/*
 * Gives its id. One that is too large for a transaction takes several, and its row in
 * `snapshots` comes with the last. If its graph does not fit, it keeps only its summaries.
 */
int64_t snapshot_store(sqlite3 *db, const struct snapshot *snapshot,
		       const struct snapshot_place *place, struct problem *problem);

#endif
