/*
 * Several histories as one. SQLite attaches only ten files, so the tables that a
 * query reads are copied into a temporary history, with the runs numbered on.
 */
#include <errno.h>
#include <string.h>

#include "storage/query/query.h"

#define SOURCES_SQL \
	"CREATE TEMP TABLE sources (run_id INTEGER PRIMARY KEY, file TEXT, file_run_id INTEGER);"

/* What is added to each file's numbers. */
struct offsets {
	int64_t run, batch, snapshot;
};

int query_note_sources(sqlite3 *db, const char *path, struct problem *problem)
{
	char *sql = sqlite3_mprintf(SOURCES_SQL "INSERT INTO sources SELECT id, %Q, id FROM runs",
				    path);
	int err = db_exec(db, sql, problem);

	sqlite3_free(sql);
	return err;
}

/* The program opens each table or index by its root page; a virtual table might read any. */
static void find_needed_tables(struct reader *target, sqlite3_stmt *statement)
{
	char *explain = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement));
	struct rows steps;

	target->err = db_exec(target->db,
			      "CREATE TEMP TABLE needed (name PRIMARY KEY);"
			      "INSERT INTO needed VALUES ('runs'), ('snapshots')",
			      target->problem);
	steps = reader_query(target,
			     sqlite3_stmt_isexplain(statement) ? "SELECT 1 WHERE 0" : explain);
	while (rows_next(&steps)) {
		const char *opcode = row_text(&steps, "opcode") ?: "";
		bool any = !strcmp(opcode, "VOpen");
		struct rows insert;

		if (!any && strcmp(opcode, "OpenRead") != 0 && strcmp(opcode, "ReopenIdx") != 0)
			continue;
		insert = reader_query(
			target,
			"INSERT OR IGNORE INTO needed SELECT tbl_name FROM main.sqlite_schema"
			" WHERE rootpage AND (rootpage = :page OR :any)");
		rows_bind(&insert, ":page", row_integer(&steps, "p2"));
		rows_bind(&insert, ":any", any);
		rows_next(&insert);
	}
	sqlite3_free(explain);
}

static int64_t offset_of(const char *table, const char *column, struct offsets offsets)
{
	if (!strcmp(column, strcmp(table, "runs") ? "run_id" : "id"))
		return offsets.run;
	if (!strcmp(column, strcmp(table, "snapshots") ? "snapshot_id" : "id"))
		return offsets.snapshot;
	return !strcmp(table, "runs") && !strcmp(column, "batch") ? offsets.batch : 0;
}

static void copy_table(struct reader *source, struct reader *target, const char *table,
		       struct offsets offsets)
{
	char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
	struct rows rows = reader_query(source, sql), insert;
	int columns = sqlite3_column_count(rows.statement);
	sqlite3_str *text = sqlite3_str_new(NULL);

	sqlite3_free(sql);
	sqlite3_str_appendf(text, "INSERT INTO \"%w\" VALUES (", table);
	for (int i = 0; i < columns; i++) {
		int64_t offset =
			offset_of(table, sqlite3_column_name(rows.statement, i) ?: "", offsets);

		sqlite3_str_appendf(text, offset ? "%s? + %lld" : "%s?", i ? ", " : "",
				    (long long)offset);
	}
	sqlite3_str_appendall(text, ")");
	sql = sqlite3_str_finish(text);
	target->err = target->err ?: source->err;
	insert = reader_query(target, sql);
	while (!target->err && rows_next(&rows)) {
		for (int i = 0; i < columns; i++)
			sqlite3_bind_value(insert.statement, i + 1,
					   sqlite3_column_value(rows.statement, i));
		if (sqlite3_step(insert.statement) != SQLITE_DONE)
			target->err = db_problem(target->db, target->problem);
		sqlite3_reset(insert.statement);
	}
	target->err = target->err ?: source->err;
	rows_end(&insert);
	rows_end(&rows);
	sqlite3_free(sql);
}

static struct offsets offsets_after(sqlite3 *db, struct offsets before)
{
	return (struct offsets){
		before.run + db_integer(db, "SELECT max(id) FROM main.runs", 0),
		before.batch + db_integer(db, "SELECT max(batch) FROM main.runs", 0),
		before.snapshot + db_integer(db, "SELECT max(id) FROM main.snapshots", 0),
	};
}

static void copy_selected(struct reader *source, struct reader *target, struct selection selection,
			  struct offsets offsets)
{
	struct rows rows;

	if (selection.run > 0)
		selection.run -= offsets.run;
	target->err = query_narrow(source->db, &selection, target->problem);
	rows = reader_query(target, "SELECT name FROM needed");
	while (rows_next(&rows))
		copy_table(source, target, row_text(&rows, "name"), offsets);
}

/* Gives the next file's offsets, which do not depend on what is selected. */
static struct offsets copy_file(const struct query *query, const char *path, struct reader *target,
				struct offsets offsets)
{
	struct reader source = { .problem = target->problem };
	int64_t run = query->selection.run;
	struct offsets next = offsets;
	struct rows rows;

	target->err = history_open(path, &source.db, target->problem)
			      ?: db_exec(source.db, "BEGIN", target->problem);
	if (!target->err)
		next = offsets_after(source.db, offsets);
	if (!target->err && (run == RUN_ALL || (run > offsets.run && run <= next.run)))
		copy_selected(&source, target, query->selection, offsets);
	history_close(source.db);

	rows = reader_query(
		target,
		"INSERT INTO sources SELECT id, :file, id - :offset FROM runs WHERE id > :offset");
	rows_bind_text(&rows, ":file", path);
	rows_bind(&rows, ":offset", offsets.run);
	rows_next(&rows);
	return next;
}

int query_gather(const struct query *query, sqlite3_stmt *statement, struct problem *problem)
{
	struct reader target = { .db = sqlite3_db_handle(statement), .problem = problem };
	struct offsets offsets = { 0 };

	find_needed_tables(&target, statement);
	target.err = target.err ?: db_exec(target.db, "BEGIN", problem);
	for (size_t i = 0; i < query->path_count && !target.err; i++) {
		offsets = copy_file(query, query->paths[i], &target, offsets);
		if (query->progress)
			query->progress(i + 1, query->path_count);
	}
	if (query->selection.run > offsets.run)
		reader_fail(&target, -ENOENT,
			    "these files have no run %lld; the query `runs` lists them",
			    (long long)query->selection.run);
	return target.err ?: db_exec(target.db, "COMMIT", problem);
}
