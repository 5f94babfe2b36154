#include "storage/query/query.h"

#include <errno.h>
#include <time.h>

#include "storage/text/units.h"

/* While a query runs the recorder's log cannot start over. */
#define LIVE_TIMEOUT_NS 60000000000
#define STEPS_BETWEEN_CHECKS 100000

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int is_past(void *deadline_ns)
{
	return now_ns() > *(double *)deadline_ns;
}

static int sql_problem(sqlite3 *db, struct problem *problem)
{
	if (sqlite3_errcode(db) != SQLITE_ERROR)
		return db_problem(db, problem);
	return problem_set(problem, -EINVAL, "in the query: %s", sqlite3_errmsg(db));
}

static int prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, struct problem *problem)
{
	sqlite3_stmt *second = NULL;
	bool more;

	if (sqlite3_prepare_v2(db, sql, -1, statement, &sql))
		return sql_problem(db, problem);
	if (!*statement)
		return problem_set(problem, -EINVAL, "the query is empty");
	if (!sqlite3_stmt_readonly(*statement) || !sqlite3_column_count(*statement))
		return problem_set(problem, -EPERM,
				   "a query may only read: the history is read-only");
	more = sqlite3_prepare_v2(db, sql, -1, &second, NULL) || second;
	sqlite3_finalize(second);
	return more ? problem_set(problem, -EINVAL, "give one SQL statement at a time") : 0;
}

static int execute(const struct query *query, sqlite3_stmt *statement, FILE *out,
		   struct problem *problem)
{
	sqlite3 *db = sqlite3_db_handle(statement);
	int64_t timeout_ns = query->timeout_ns ?: (db_in_wal_mode(db) ? LIVE_TIMEOUT_NS : 0);
	double deadline_ns = now_ns() + (double)timeout_ns;
	int err;

	if (timeout_ns)
		sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, is_past, &deadline_ns);
	err = query_print(query, statement, out);
	sqlite3_progress_handler(db, 0, NULL, NULL);
	if (err == -ENOMEM)
		return problem_set(problem, err, "out of memory");
	if (err && sqlite3_errcode(db) == SQLITE_INTERRUPT)
		return problem_set(problem, -ETIMEDOUT,
				   "the query was stopped after %s; --timeout gives it longer",
				   fmt_ns(timeout_ns));
	return err ? sql_problem(db, problem) : 0;
}

int query_run(const struct query *query, FILE *out, struct problem *problem)
{
	bool several = query->path_count > 1;
	sqlite3_stmt *statement = NULL;
	sqlite3 *db;
	int err = several ? history_open_temporary(&db, problem)
			  : history_open(query->paths[0], &db, problem);

	if (!err && !several)
		err = query_narrow(db, &query->selection, problem);
	if (!err)
		err = query_note_sources(db, query->paths[0], problem);
	if (!err)
		err = prepare(db, query->sql, &statement, problem);
	if (!err && several)
		err = query_gather(query, statement, problem);
	if (!err)
		err = execute(query, statement, out, problem);
	sqlite3_finalize(statement);
	history_close(db);
	return err;
}
