/*
 * Opening a history to read it. Never open() and close() one beside these calls:
 * closing any descriptor of a file drops the process's SQLite locks on it.
 */
#ifndef STORAGE_DB_H
#define STORAGE_DB_H

#include <sqlite3.h>
#include <stdbool.h>

#include "gc/trace/problem.h"

#define HISTORY_APPLICATION_ID 0x54454e55 /* "TENU" */
#define HISTORY_FORMAT 1

/*
 * Read-only, also while a recorder writes. A missing, foreign, damaged or newer
 * file is refused and left as it was. Close with history_close().
 */
int history_open(const char *path, sqlite3 **db, struct problem *problem);

/* The last reader to go takes away the empty log that it kept the recorder from removing. */
void history_close(sqlite3 *db);

/* history_open() for the one connection that writes; see storage/writer.h. */
int history_open_writable(const char *path, sqlite3 **db, struct problem *problem);

/* An empty history in a private temporary database. */
int history_open_temporary(sqlite3 **db, struct problem *problem);

/* Words the connection's latest failure, and gives a negative errno for it. */
int db_problem(sqlite3 *db, struct problem *problem);

/* Runs every statement of `sql`. */
int db_exec(sqlite3 *db, const char *sql, struct problem *problem);

/* The first column of the first row; `fallback` for no row, NULL or a failure. */
sqlite3_int64 db_integer(sqlite3 *db, const char *sql, sqlite3_int64 fallback);

/* As a history is while it is recorded, and after its recorder was killed. */
bool db_in_wal_mode(sqlite3 *db);

/* Leaves one plain file, unless another connection has it open. */
void db_leave_wal_mode(sqlite3 *db);

#endif
