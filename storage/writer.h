/*
 * The one connection that writes a history. Records gather in memory, and each
 * commit stores all of them or none. Calls must not overlap.
 */
#ifndef STORAGE_WRITER_H
#define STORAGE_WRITER_H

#include <sqlite3.h>

#include "gc/trace/problem.h"
#include "gc/trace/sink.h"

#define WRITER_DEFAULT_MAX_BYTES 500000000
#define WRITER_LEAST_MAX_BYTES 2000000
#define READER_HOLDS_LOG "a reader keeps a transaction open on %s, whose log is full"

struct writer;

/*
 * Creates a private file, or adds to a history. `max_bytes` bounds the file and its
 * log together; 0 keeps the file's last limit, or else takes the default.
 */
int writer_open(const char *path, uint64_t max_bytes, struct writer **writer,
		struct problem *problem);

/* Its begin() gives runs.id. The runs of one writer share a batch. */
struct sink *writer_sink(struct writer *writer);

/* Labels every run that begins from now on. */
void writer_label(struct writer *writer, const char *key, const char *value);

/*
 * Makes all records so far visible to readers; call it about every 200 ms. Gives
 * the writer's first failure, after which the file keeps what was committed before.
 */
int writer_commit(struct writer *writer, struct problem *problem);

/* Commits, and sets command_status in the runs of one launch. A failure shows at the next commit.
 */
void writer_end_launch(struct writer *writer, uint32_t repeat, int command_status);

/* For tables of one's own: commit, then finish a transaction on this before the next call. */
sqlite3 *writer_db(struct writer *writer);

/*
 * Rolls up for a snapshot. Snapshots share half of the file: the oldest graphs make room, and
 * *graph_bytes becomes 0 if this one cannot fit. A failure does not stop the recording.
 */
int writer_make_room(struct writer *writer, int64_t table_bytes, int64_t *graph_bytes,
		     struct problem *problem);
/* How much the next transaction may write: less than is wanted only if a reader holds the log. */
int64_t writer_log_room(struct writer *writer, int64_t wanted_bytes);
int64_t writer_max_bytes(const struct writer *writer);

/* Commits and frees. A file that it created is removed if it got no run. NULL is allowed. */
int writer_close(struct writer *writer, struct problem *problem);

#endif
