/* What the files of the writer share. */
#ifndef STORAGE_WRITER_STATE_H
#define STORAGE_WRITER_STATE_H

#include <sys/queue.h>

#include "storage/slices.h"
#include "storage/writer.h"
#include "storage/writer/pending.h"

/* In this order: names, then detail, then summaries. */
enum table {
	TABLE_RUNS,
	TABLE_LABELS,
	TABLE_TYPES,
	TABLE_THREADS,
	TABLE_STACKS,
	TABLE_STACK_FRAMES,
	TABLE_FRAMES,
	TABLE_COLLECTIONS,
	TABLE_HEAP,
	TABLE_LOH_MAPS,
	TABLE_FINALIZER_BUSY,
	TABLE_COLLECTION_BUSY,
	TABLE_SAMPLE_TOTALS,
	TABLE_PHASES, /* from here on, the second column is a time */
	TABLE_COLLECTION_TOTALS,
	TABLE_PAUSE_COUNTS,
	TABLE_FINALIZER_TOTALS,
	TABLE_SAMPLES,
	TABLE_SLICES,
	TABLE_COUNT,
};

#define FIRST_SUMMARY TABLE_SAMPLE_TOTALS

/* A run keeps this many of its longest pauses whatever happens to the rest. */
#define WORST_PAUSES 100
/* Beyond this many, stretches of one phase merge like other summaries. */
#define EXACT_STRETCHES 1000

struct stretch {
	char *name; /* NULL for no phase */
	int64_t start_ns;
	uint64_t operations;   /* at its start */
	struct ev_heap totals; /* likewise, or when it was last stored */
	int64_t stored_ns;
	bool has_totals, has_records, stored;
};

struct run {
	LIST_ENTRY(run) link;
	int64_t id;
	uint64_t start_ns;
	int64_t now_ns, slice_ns;
	int64_t merged_at_ns, merged_at_s,
		merged_at_row; /* by its time, the clock and rows_added */
	uint64_t lost, dropped_rows;
	bool changed, ended;
	struct run_end end;

	struct record heap; /* the latest */
	uint64_t heap_generation;
	bool heap_dropped;
	uint64_t last_seq, last_generation; /* of the latest collection to end */
	struct record started[2];	    /* a blocking and a background one under way */
	int64_t worst_ns[WORST_PAUSES];	    /* of those that ended while detail was dropped */

	struct stretch stretch;
	uint64_t stretches;

	void *frames; /* a tsearch() tree of those already stored */
	int64_t frame_count, stack_rows;
};

/* While a reader holds a snapshot, the log can only grow. */
enum log_state {
	LOG_FREE,
	LOG_TIGHT, /* detail is dropped, and commits come once a second */
	LOG_FULL,  /* summaries wait in memory */
};

struct writer {
	struct sink sink;
	sqlite3 *db;
	char *path;
	int lock_fd;
	bool created;
	int err; /* the first failure, and `problem` its words */
	struct problem problem;

	struct pending tables[TABLE_COUNT];
	int fields[TABLE_COUNT][PENDING_MAX_COLUMNS]; /* each column's, in its event; or < 0 */
	size_t pending_rows, commit_rows;
	int64_t rows_added;

	LIST_HEAD(, run) runs; /* until their end is committed; the latest used first */
	int64_t first_run, next_run, batch;
	int64_t launch_run; /* the first since the last launch ended */
	char **labels;	    /* keys and values in turn */
	size_t label_count;

	int64_t max_bytes, log_limit_bytes, page_bytes;
	int64_t flattened; /* the run that was last reduced to one slice */
	int64_t log_bytes, committed_at_s;
	enum log_state log_state;
	struct slicing slicing; /* what the SQL function slice_of() follows */
};

/* writer.c */
void writer_fail(struct writer *w, int err);
void writer_add_row(struct writer *w, enum table table, const struct cell *row, size_t count);
#define writer_add(w, table, ...)                                             \
	do {                                                                  \
		const struct cell row_[] = { __VA_ARGS__ };                   \
		writer_add_row(w, table, row_, sizeof(row_) / sizeof(*row_)); \
	} while (0)
/* Commits when enough rows wait. Call it between records, so that none is stored in part. */
void writer_pace(struct writer *w);

/* runs.c */
void runs_init_sink(struct writer *w);
/* Inside a commit: brings `runs` up to date. */
int runs_store(struct writer *w);
void run_free(struct run *run);

/* records.c */
void records_init(struct writer *w);
void records_add(struct writer *w, struct run *run, const struct record *record);
/* Adds what a commit, or the run's end, must not leave out. */
void records_settle(struct writer *w, struct run *run);
/* A time of the records' clock, and the start of a gc_end's collection, since the run began. */
int64_t run_time(const struct run *run, uint64_t time_ns);
int64_t collection_time(const struct run *run, const struct record *record);

/* summaries.c */
void summarize(struct writer *w, struct run *run, const struct record *record);
void summarize_open_stretch(struct writer *w, struct run *run);

/* stacks.c */
void stacks_add(struct writer *w, struct run *run, uint32_t id, const struct frame *frames,
		size_t count);

/* log.c */
int log_start(struct writer *w);
/* Brackets a transaction; the second rolls back after `err`, and gives the first failure. */
int log_begin(struct writer *w);
int log_end(struct writer *w, int err);
void log_checkpoint(struct writer *w);
void log_stop(struct writer *w);

/* rollup.c */
int rollup_start(struct writer *w);
/* After a commit: merges slices that have aged, and rolls up until the file fits. */
int rollup(struct writer *w);

#endif
