/*
 * Keeps a history within its size.
 *
 * ROLLUP-TOTALS  Summaries are merged and never deleted, so no total changes. No run
 *                is deleted, nor its first or last heap row, nor its worst pauses.
 * ROLLUP-STEPS   Each step is a transaction small enough for the log.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "storage/embedded.h"
#include "storage/reader.h"
#include "storage/text/units.h"
#include "storage/writer/state.h"

/* How many slices of each length a run keeps follows the room that the file has. */
#define MAX_BYTES_PER_KEPT_SLICE 1000000
#define MAX_KEPT_SLICES 500
#define KEPT_SLICES_OF_OLD_RUN 30
/* Rows that wait to be merged take a few percent of the file at most. */
#define MAX_BYTES_PER_UNMERGED_ROW 2000
#define MERGE_EVERY_S 5

static const char *sql_of(const char *name)
{
	return embedded_sql("storage/writer/rollup.sql", name);
}

static void slice_of_function(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct writer *w = sqlite3_user_data(context);

	(void)count;
	sqlite3_result_int64(context, slice_of(w->slicing, sqlite3_value_int64(values[0])));
}

int rollup_start(struct writer *w)
{
	if (sqlite3_create_function(w->db, "slice_of", 1, SQLITE_UTF8, w, slice_of_function, NULL,
				    NULL))
		return db_problem(w->db, &w->problem);
	return 0;
}

static int64_t kept_slices(const struct writer *w, int64_t most)
{
	int64_t keep = w->max_bytes / MAX_BYTES_PER_KEPT_SLICE;

	return keep < most ? keep : most;
}

/* Gives the first row, if there is one. */
static struct rows ask(struct reader *reader, const char *sql, int64_t row_count)
{
	struct rows rows = reader_query(reader, sql);

	rows_bind(&rows, ":rows", row_count);
	rows_next(&rows);
	return rows;
}

/* Runs the statements up to the next named one. */
static void run_script(struct reader *reader, const char *sql, int64_t row_count)
{
	while (!reader->err && sql[strspn(sql, "\n")] && strncmp(sql, "\n\n-- name:", 10) != 0) {
		struct rows rows = reader_query(reader, sql);

		sql += rows.statement ? strlen(sqlite3_sql(rows.statement)) : strlen(sql);
		rows_bind(&rows, ":rows", row_count);
		while (rows_next(&rows))
			;
	}
}

static void merge_table(struct reader *reader, const struct pending *table)
{
	sqlite3_str *builder = sqlite3_str_new(reader->db);
	const char *time = table->names[1];
	char *misplaced = sqlite3_mprintf(
		"FROM %s WHERE run_id = :run AND \"%w\" >= :from AND \"%w\" < :to AND \"%w\" <> slice_of(\"%w\")",
		table->table, time, time, time, time);
	char *sql;

	sqlite3_str_appendf(builder, "INSERT INTO %s SELECT run_id, slice_of(\"%w\")", table->table,
			    time);
	for (size_t i = 2; i < table->columns; i++)
		sqlite3_str_appendf(builder, ", \"%w\"", table->names[i]);
	sqlite3_str_appendf(builder, " %s %s; DELETE %s;", misplaced, table->on_conflict,
			    misplaced);
	sql = sqlite3_str_finish(builder);
	if (sql && misplaced)
		run_script(reader, sql, 0);
	else
		reader_fail(reader, -ENOMEM, "out of memory");
	sqlite3_free(sql);
	sqlite3_free(misplaced);
}

/*
 * Narrows the scope to the next slices that belong in longer ones. It stops at a slice that
 * is to stay as it is, past which each table's rows would be read for nothing.
 */
static void find_misplaced(const struct writer *w, struct reader *reader)
{
	struct rows rows = reader_query(reader, sql_of("slices"));
	int64_t left = kept_slices(w, MAX_KEPT_SLICES), settled = 0;

	reader->scope.to_ns = reader->scope.from_ns;
	while (left && settled < 2 && rows_next(&rows)) {
		int64_t time_ns = row_integer(&rows, "time_ns");
		bool found = reader->scope.to_ns > reader->scope.from_ns;

		if (slice_of(w->slicing, time_ns) == time_ns || time_ns == INT64_MAX) {
			settled += found; /* the first may be where the next ones merge */
			continue;
		}
		if (!found)
			reader->scope.from_ns = time_ns;
		reader->scope.to_ns = time_ns + 1;
		settled = 0;
		left--;
	}
	rows_end(&rows);
}

/* Brings a run's summaries into line with w->slicing. */
static int merge_slices(struct writer *w, int64_t run)
{
	struct reader reader = { w->db, { .run = run }, &w->problem, 0 };
	struct rows rows = ask(&reader, sql_of("stretches"), EXACT_STRETCHES);
	int first = TABLE_PHASES + (row_integer(&rows, "stretches") <= EXACT_STRETCHES);

	rows_end(&rows);
	while (!reader.err && w->log_state == LOG_FREE) {
		find_misplaced(w, &reader);
		if (reader.err || reader.scope.to_ns <= reader.scope.from_ns)
			break;
		reader.err = log_begin(w);
		for (int i = first; i < TABLE_COUNT; i++)
			merge_table(&reader, &w->tables[i]);
		reader.err = log_end(w, reader.err);
		reader.scope.from_ns = reader.scope.to_ns;
	}
	return reader.err;
}

static int thin(struct writer *w, int64_t run, int64_t to_ns)
{
	struct reader reader = { w->db, { run, 0, to_ns }, &w->problem, log_begin(w) };

	run_script(&reader, sql_of("thin"), WORST_PAUSES);
	return log_end(w, reader.err);
}

static bool is_open(const struct writer *w, int64_t id)
{
	const struct run *run;

	LIST_FOREACH(run, &w->runs, link)
		if (run->id == id)
			return true;
	return false;
}

/* One step on the oldest detail in the file. -ENOENT when none is left. */
static int roll_up_oldest(struct writer *w)
{
	struct reader reader = { .db = w->db, .problem = &w->problem };
	struct rows rows = ask(&reader, sql_of("oldest_detail"), 0);
	int64_t run = row_integer(&rows, "id"), duration_ns = row_integer(&rows, "duration_ns");
	int64_t end_ns;

	if (!rows.statement || duration_ns == INT64_MAX) {
		rows_end(&rows);
		return reader.err ?: -ENOENT;
	}
	reader.scope = (struct scope){ run, row_integer(&rows, "detail_from_ns"), duration_ns };
	rows_end(&rows);
	rows = ask(&reader, sql_of("step_end"), (int64_t)w->commit_rows / 2);
	end_ns = row_integer(&rows, "end_ns");
	rows_end(&rows);
	if (reader.err || end_ns <= reader.scope.from_ns)
		return reader.err ?: -ENOENT;

	w->slicing = (struct slicing){ duration_ns, kept_slices(w, MAX_KEPT_SLICES) };
	if (end_ns <= duration_ns || is_open(w, run))
		return thin(w, run, end_ns);
	w->slicing.keep = kept_slices(w, KEPT_SLICES_OF_OLD_RUN);
	return thin(w, run, end_ns) ?: merge_slices(w, run);
}

/* The last resort: the next run after *run keeps one slice. -ENOENT when all do. */
static int flatten_next(struct writer *w, int64_t *run)
{
	struct reader reader = { w->db, { .run = *run }, &w->problem, 0 };
	struct rows rows = ask(&reader, sql_of("next_unmerged"), 0);
	int64_t duration_ns = row_integer(&rows, "duration_ns");

	if (!rows.statement)
		return reader.err ?: -ENOENT;
	*run = row_integer(&rows, "id");
	rows_end(&rows);
	w->slicing = (struct slicing){ .keep = 0 };
	return thin(w, *run, duration_ns + (duration_ns < INT64_MAX)) ?: merge_slices(w, *run);
}

static int flatten_any(struct writer *w)
{
	int err = flatten_next(w, &w->flattened);

	if (err != -ENOENT || !w->flattened)
		return err;
	w->flattened = 0;
	return flatten_next(w, &w->flattened);
}

/* Drops the oldest snapshot's graph if all of them take more than this. -ENOENT if not. */
static int drop_graph_beyond(struct writer *w, int64_t limit_bytes)
{
	struct reader reader = { .db = w->db, .problem = &w->problem };

	if (db_integer(w->db, "SELECT sum(graph_bytes) FROM snapshots", 0) <= MAX(limit_bytes, 0))
		return -ENOENT;
	reader.err = log_begin(w);
	run_script(&reader, sql_of("drop_oldest_graph"), 0);
	return log_end(w, reader.err);
}

static int64_t file_limit_bytes(const struct writer *w)
{
	return w->max_bytes - w->log_limit_bytes;
}

/* It leaves room for the next commit. */
static int64_t used_limit_bytes(const struct writer *w)
{
	return file_limit_bytes(w) - w->log_limit_bytes / 5;
}

static bool lacks_room(struct writer *w, int64_t bytes)
{
	return db_integer(w->db, sql_of("used_pages"), 0) * w->page_bytes + bytes >
	       used_limit_bytes(w);
}

/* Frees something, the least precious first. -ENOENT when nothing is left. */
static int free_some(struct writer *w)
{
	int err = drop_graph_beyond(w, used_limit_bytes(w) / 2);

	if (err == -ENOENT)
		err = roll_up_oldest(w);
	if (err == -ENOENT)
		err = flatten_any(w);
	return err == -ENOENT ? drop_graph_beyond(w, 0) : err;
}

static int make_room(struct writer *w, int64_t bytes)
{
	int err = 0;

	while (!err && w->log_state == LOG_FREE && lacks_room(w, bytes))
		err = free_some(w);
	if (err == -ENOENT)
		return problem_set(
			&w->problem, -EFBIG,
			"%s is full: the totals of its runs alone take its %s; raise --max-size or start a new file",
			w->path, fmt_bytes(w->max_bytes));
	/* Free pages are reused, so a file shrinks only when its limit was lowered. */
	while (!err && w->log_state == LOG_FREE &&
	       db_integer(w->db, "PRAGMA page_count", 0) * w->page_bytes > file_limit_bytes(w) &&
	       db_integer(w->db, "PRAGMA freelist_count", 0) &&
	       db_integer(w->db, "PRAGMA auto_vacuum", 0) == 2)
		err = log_end(
			w, log_begin(w)
				   ?: db_exec(w->db, "PRAGMA incremental_vacuum(32)", &w->problem));
	return err;
}

static int make_room_patiently(struct writer *w, int64_t bytes)
{
	int err = 0;

	while (!err && lacks_room(w, bytes)) {
		if (w->log_state != LOG_FREE)
			writer_log_room(w, w->log_limit_bytes);
		if (w->log_state != LOG_FREE)
			return problem_set(&w->problem, -EBUSY, READER_HOLDS_LOG, w->path);
		err = make_room(w, bytes);
	}
	return err;
}

int writer_make_room(struct writer *w, int64_t table_bytes, int64_t *graph_bytes,
		     struct problem *problem)
{
	int64_t spare_bytes = used_limit_bytes(w) / 2 - table_bytes -
			      db_integer(w->db, sql_of("snapshot_table_bytes"), 0);
	int err = w->err;

	if (!err && spare_bytes < 0)
		return problem_set(
			problem, -EFBIG,
			"the summaries of its snapshots would take over half of %s; raise --max-size or start a new file",
			w->path);
	if (*graph_bytes > spare_bytes)
		*graph_bytes = 0;
	while (!err)
		err = drop_graph_beyond(w, spare_bytes - *graph_bytes);
	if (!w->err && err == -ENOENT)
		err = make_room_patiently(w, table_bytes + *graph_bytes);
	if (!w->err && (err == -EFBIG || err == -EBUSY) && *graph_bytes) {
		*graph_bytes = 0;
		err = make_room_patiently(w, table_bytes);
	}
	if (err)
		*problem = w->problem;
	return err;
}

/*
 * An import's time runs faster than the clock's. Its slices wait, and so go to their
 * final length in one step instead of through each.
 */
static bool merge_is_due(const struct writer *w, const struct run *run)
{
	return run->now_ns - run->merged_at_ns >= SLICE_FACTOR * SLICE_NS &&
	       (run->ended || labs(time(NULL) - run->merged_at_s) >= MERGE_EVERY_S ||
		w->rows_added - run->merged_at_row > w->max_bytes / MAX_BYTES_PER_UNMERGED_ROW);
}

int rollup(struct writer *w)
{
	struct run *run;
	int err = 0;

	LIST_FOREACH(run, &w->runs, link) {
		if (err || !merge_is_due(w, run))
			continue;
		run->merged_at_ns = run->now_ns;
		run->merged_at_s = time(NULL);
		run->merged_at_row = w->rows_added;
		w->slicing = (struct slicing){ run->now_ns, kept_slices(w, MAX_KEPT_SLICES) };
		err = merge_slices(w, run->id);
	}
	return err ?: make_room(w, 0);
}
