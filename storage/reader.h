/*
 * Queries on one stretch of one run. A reader keeps its first failure and yields no
 * rows after it, so a caller checks once, at the end:
 *
 *	struct rows rows = reader_query(reader, "SELECT ... WHERE run_id = :run");
 *
 *	while (rows_next(&rows))
 *		total += row_number(&rows, "pause_ns");
 *	return reader->err;
 */
#ifndef STORAGE_READER_H
#define STORAGE_READER_H

#include <stdbool.h>
#include <stdint.h>

#include "storage/db.h"

#define SCOPE_END INT64_MAX

/* Bound to :run, :from and :to. The range is from_ns <= time_ns < to_ns. */
struct scope {
	int64_t run, from_ns, to_ns;
};

struct reader {
	sqlite3 *db;
	struct scope scope;
	struct problem *problem;
	int err;
};

struct rows {
	struct reader *reader;
	sqlite3_stmt *statement; /* NULL after the last row or a failure */
};

/* Prepares the first statement of `sql`, which may come from embedded_sql(). */
struct rows reader_query(struct reader *reader, const char *sql);
/* Binds one more parameter, such as ":limit", before the first row. */
void rows_bind(struct rows *rows, const char *parameter, int64_t value);
void rows_bind_text(struct rows *rows, const char *parameter, const char *text);
/* Releases the statement when it gives false; to stop earlier, call rows_end(). */
bool rows_next(struct rows *rows);
void rows_end(struct rows *rows);

/* Columns by name. NULL, or no row, gives NAN, 0 and NULL. Text lasts until the next row. */
double row_number(const struct rows *rows, const char *column);
int64_t row_integer(const struct rows *rows, const char *column);
const char *row_text(const struct rows *rows, const char *column);

/* Records a failure of the caller's own, unless there is one already. */
#define reader_fail(reader, code, ...) \
	((reader)->err = (reader)->err ?: problem_set((reader)->problem, code, __VA_ARGS__))

#endif
