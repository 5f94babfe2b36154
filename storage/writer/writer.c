/*
 * WRITER-ALONE  One writer holds a file at a time, by a lock on a byte that SQLite
 *               does not use. Before 3.51.3, two that checkpoint can corrupt it.
 * WRITER-WHOLE  A commit holds whole records, with their summaries, or nothing.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "storage/private_file.h"
#include "storage/reader.h"
#include "storage/text/escape.h"
#include "storage/text/units.h"
#include "storage/writer/state.h"

/* A commit takes a small part of the log's room, and a few MB of memory at most. */
#define MAX_BYTES_PER_COMMIT_ROW 8000
#define MAX_COMMIT_ROWS 8192

static const char *const table_names[TABLE_COUNT] = {
	[TABLE_RUNS] = "runs",
	[TABLE_LABELS] = "labels",
	[TABLE_TYPES] = "types",
	[TABLE_THREADS] = "threads",
	[TABLE_STACKS] = "stacks",
	[TABLE_STACK_FRAMES] = "stack_frames",
	[TABLE_FRAMES] = "frames",
	[TABLE_COLLECTIONS] = "collections",
	[TABLE_HEAP] = "heap",
	[TABLE_LOH_MAPS] = "loh_maps",
	[TABLE_FINALIZER_BUSY] = "finalizer_busy",
	[TABLE_COLLECTION_BUSY] = "collection_busy",
	[TABLE_SAMPLE_TOTALS] = "sample_totals",
	[TABLE_PHASES] = "phases",
	[TABLE_COLLECTION_TOTALS] = "collection_totals",
	[TABLE_PAUSE_COUNTS] = "pause_counts",
	[TABLE_FINALIZER_TOTALS] = "finalizer_totals",
	[TABLE_SAMPLES] = "samples",
	[TABLE_SLICES] = "slices",
};

void writer_fail(struct writer *w, int err)
{
	if (err && !w->err)
		w->err = problem_set(&w->problem, err, "%s: %s", w->path,
				     err == -EINVAL ? "its tables are not those of a history"
						    : strerror(-err));
}

void writer_add_row(struct writer *w, enum table table, const struct cell *row, size_t count)
{
	struct pending *pending = &w->tables[table];
	size_t before = pending->rows;

	if (w->err)
		return;
	writer_fail(w, pending_add(pending, row, count));
	w->pending_rows += pending->rows - before;
	w->rows_added += (int64_t)(pending->rows - before);
}

/* In one write, so that no reader and no kill finds half a schema. */
static int write_empty_history(struct writer *w)
{
	sqlite3_int64 size;
	unsigned char *image;
	ssize_t written;
	sqlite3 *db;
	int err = history_open_temporary(&db, &w->problem);

	if (err)
		return err;
	image = sqlite3_serialize(db, "main", &size, 0);
	sqlite3_close(db);
	if (!image)
		return problem_set(&w->problem, -ENOMEM, "out of memory");
	written = write(w->lock_fd, image, size);
	if (written != size) {
		err = written < 0 ? -errno : -ENOSPC;
		problem_print(&w->problem, "cannot write %s: %s", w->path, strerror(-err));
		(void)!ftruncate(w->lock_fd, 0);
	}
	sqlite3_free(image);
	return err;
}

static int claim_file(struct writer *w)
{
	struct flock lock = { .l_type = F_WRLCK, .l_len = 1 };
	struct stat info;

	w->lock_fd = private_file_open(w->path, O_RDWR | O_NONBLOCK | O_NOCTTY, &w->created);
	if (w->lock_fd < 0)
		return problem_set(&w->problem, w->lock_fd, "cannot write %s: %s", w->path,
				   strerror(-w->lock_fd));
	if (fcntl(w->lock_fd, F_OFD_SETLK, &lock) && (errno == EAGAIN || errno == EACCES)) {
		w->created = false;
		return problem_set(
			&w->problem, -EBUSY,
			"another tenure is recording to %s: wait for it, or choose another file",
			w->path);
	}
	if (!fstat(w->lock_fd, &info) && S_ISREG(info.st_mode) && !info.st_size)
		return write_empty_history(w);
	return 0;
}

/* On a read-only connection: closing a writable one would fold a leftover log into the file. */
static int check_sound(struct writer *w)
{
	struct reader reader = { .problem = &w->problem };
	struct rows rows;

	reader.err = history_open(w->path, &reader.db, &w->problem);
	rows = reader_query(&reader, "PRAGMA quick_check(1)");
	if (rows_next(&rows) && strcmp(row_text(&rows, "quick_check") ?: "", "ok") != 0)
		reader_fail(&reader, -EBADMSG, "%s is damaged: record to another file", w->path);
	rows_end(&rows);
	sqlite3_close(reader.db);
	return reader.err;
}

static int start(struct writer *w, uint64_t max_bytes)
{
	int err = claim_file(w);

	if (!err && !w->created)
		err = check_sound(w);
	if (!err)
		err = history_open_writable(w->path, &w->db, &w->problem);
	for (int i = 0; i < TABLE_COUNT && !err; i++)
		err = pending_init(&w->tables[i], w->db, table_names[i], i >= FIRST_SUMMARY,
				   &w->problem);
	if (err)
		return err;

	w->max_bytes =
		(int64_t)max_bytes
			?: db_integer(w->db, "SELECT max_size_bytes FROM runs ORDER BY id DESC",
				      WRITER_DEFAULT_MAX_BYTES);
	if (w->max_bytes < WRITER_LEAST_MAX_BYTES)
		w->max_bytes = WRITER_LEAST_MAX_BYTES;
	w->commit_rows = w->max_bytes / MAX_BYTES_PER_COMMIT_ROW;
	if (w->commit_rows > MAX_COMMIT_ROWS)
		w->commit_rows = MAX_COMMIT_ROWS;
	w->launch_run = w->first_run = w->next_run =
		db_integer(w->db, "SELECT max(id) + 1 FROM runs", 1);
	w->batch = db_integer(w->db, "SELECT max(batch) + 1 FROM runs", 1);
	runs_init_sink(w);
	records_init(w);
	return rollup_start(w) ?: log_start(w);
}

static void destroy(struct writer *w)
{
	struct run *run = LIST_FIRST(&w->runs), *next;

	for (; run; run = next) {
		next = LIST_NEXT(run, link);
		run_free(run);
	}
	for (int i = 0; i < TABLE_COUNT; i++)
		pending_destroy(&w->tables[i]);
	for (size_t i = 0; i < w->label_count; i++)
		free(w->labels[i]);
	/* An imported snapshot adds its run through writer_db(). */
	if (w->db && db_integer(w->db, "SELECT count(*) FROM runs", 0))
		w->created = false;
	sqlite3_close(w->db);
	if (w->created && w->next_run == w->first_run)
		unlink(w->path);
	if (w->lock_fd >= 0)
		close(w->lock_fd);
	free(w->labels);
	free(w->path);
	free(w);
}

int writer_open(const char *path, uint64_t max_bytes, struct writer **writer,
		struct problem *problem)
{
	struct writer *w;
	int err;

	*writer = NULL;
	if (max_bytes && (max_bytes < WRITER_LEAST_MAX_BYTES || max_bytes > INT64_MAX))
		return problem_set(problem, -EINVAL, "a history needs a size limit of at least %s",
				   fmt_bytes(WRITER_LEAST_MAX_BYTES));
	w = calloc(1, sizeof(*w));
	if (!w || !(w->path = strdup(path))) {
		free(w);
		return problem_set(problem, -ENOMEM, "out of memory");
	}
	err = start(w, max_bytes);
	if (err) {
		*problem = w->problem;
		destroy(w);
		return err;
	}
	*writer = w;
	return 0;
}

struct sink *writer_sink(struct writer *w)
{
	return &w->sink;
}

void writer_label(struct writer *w, const char *key, const char *value)
{
	char **labels = reallocarray(w->labels, w->label_count + 2, sizeof(*labels));

	if (!labels) {
		writer_fail(w, -ENOMEM);
		return;
	}
	w->labels = labels;
	labels += w->label_count;
	w->label_count += 2;
	labels[0] = text_clean(key, strlen(key));
	labels[1] = text_clean(value, strlen(value));
	if (!labels[0] || !labels[1])
		writer_fail(w, -ENOMEM);
}

static void store(struct writer *w)
{
	struct run *run, *next;
	int err;

	LIST_FOREACH(run, &w->runs, link) {
		records_settle(w, run);
		if (run->changed && !run->ended && run->stretches)
			summarize_open_stretch(w, run);
	}
	if (w->err)
		return;
	err = log_begin(w);
	for (int i = 0; i < TABLE_COUNT && !err; i++)
		err = pending_store(&w->tables[i], &w->problem);
	w->err = log_end(w, err ?: runs_store(w));
	w->pending_rows = 0;
	if (!w->err)
		w->err = rollup(w);
	for (run = LIST_FIRST(&w->runs); run; run = next) {
		next = LIST_NEXT(run, link);
		if (run->ended) {
			LIST_REMOVE(run, link);
			run_free(run);
		}
	}
}

/* With `now` false, a crowded log puts the commit off. */
static int commit(struct writer *w, bool now, struct problem *problem)
{
	int64_t second = time(NULL);

	if (!w->err && w->log_state != LOG_FREE)
		log_checkpoint(w);
	if (now || w->log_state == LOG_FREE ||
	    (w->log_state == LOG_TIGHT && second != w->committed_at_s)) {
		w->committed_at_s = second;
		store(w);
	}
	w->pending_rows = 0;
	if (w->err && problem)
		*problem = w->problem;
	return w->err;
}

void writer_pace(struct writer *w)
{
	if (w->pending_rows >= w->commit_rows)
		commit(w, false, NULL);
}

int writer_commit(struct writer *w, struct problem *problem)
{
	return commit(w, false, problem);
}

void writer_end_launch(struct writer *w, uint32_t repeat, int command_status)
{
	struct reader reader = { .db = w->db, .problem = &w->problem };
	struct rows update;

	if (commit(w, true, NULL))
		return;
	update = reader_query(&reader, "UPDATE runs SET command_status = :status"
				       " WHERE id >= :first AND repeat = :repeat");
	rows_bind(&update, ":status", command_status);
	rows_bind(&update, ":first", w->launch_run);
	rows_bind(&update, ":repeat", repeat);
	rows_next(&update);
	w->err = reader.err;
	w->launch_run = w->next_run;
}

sqlite3 *writer_db(struct writer *w)
{
	return w->db;
}

int64_t writer_max_bytes(const struct writer *w)
{
	return w->max_bytes;
}

int writer_close(struct writer *w, struct problem *problem)
{
	int err;

	if (!w)
		return 0;
	err = commit(w, true, problem);
	log_stop(w);
	destroy(w);
	return err;
}
