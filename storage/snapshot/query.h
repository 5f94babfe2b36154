/* Reading a snapshot's summaries. */
#ifndef STORAGE_SNAPSHOT_QUERY_H
#define STORAGE_SNAPSHOT_QUERY_H

#include "storage/reader.h"

struct snapshot_info {
	int64_t run, id, time_ns, pid;
	char reason[64];
	bool complete;
	double pause_ns; /* NAN when it is incomplete */
	uint64_t objects, bytes, roots, refs, graph_bytes, missing_bytes;
};

/* Snapshot `id`, or the file's latest for 0; the reader's run becomes its run. -ENOENT for none. */
int snapshot_find(struct reader *reader, int64_t id, struct snapshot_info *info);

/* The last complete snapshot before `id` of the process of the reader's run; or 0. */
int64_t snapshot_before(struct reader *reader, int64_t id);

/* A query of storage/snapshot/query.sql, with :snapshot bound. */
struct rows snapshot_query(struct reader *reader, const char *name, int64_t id);

/* "snapshot 2 of pid 71 (exit): 1,200 live objects, 2.40 MB" */
void snapshot_describe(const struct snapshot_info *info, char *text, size_t size_bytes);

#endif
