#include "storage/reader.h"

#include <errno.h>
#include <math.h>
#include <string.h>

struct rows reader_query(struct reader *reader, const char *sql)
{
	struct rows rows = { reader, NULL };

	if (!sql)
		reader_fail(reader, -ENOENT, "a query is missing from this build");
	if (reader->err)
		return rows;
	if (sqlite3_prepare_v2(reader->db, sql, -1, &rows.statement, NULL))
		reader->err = db_problem(reader->db, reader->problem);
	rows_bind(&rows, ":run", reader->scope.run);
	rows_bind(&rows, ":from", reader->scope.from_ns);
	rows_bind(&rows, ":to", reader->scope.to_ns);
	return rows;
}

void rows_bind(struct rows *rows, const char *parameter, int64_t value)
{
	int index = sqlite3_bind_parameter_index(rows->statement, parameter);

	if (index)
		sqlite3_bind_int64(rows->statement, index, value);
}

void rows_bind_text(struct rows *rows, const char *parameter, const char *text)
{
	int index = sqlite3_bind_parameter_index(rows->statement, parameter);

	if (index)
		sqlite3_bind_text(rows->statement, index, text, -1, SQLITE_TRANSIENT);
}

bool rows_next(struct rows *rows)
{
	struct reader *reader = rows->reader;
	int result = rows->statement && !reader->err ? sqlite3_step(rows->statement) : SQLITE_DONE;

	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		reader->err = db_problem(reader->db, reader->problem);
	rows_end(rows);
	return false;
}

void rows_end(struct rows *rows)
{
	sqlite3_finalize(rows->statement);
	rows->statement = NULL;
}

/* -1 for NULL. */
static int find_value(const struct rows *rows, const char *column)
{
	int count = sqlite3_data_count(rows->statement);

	for (int i = 0; i < count; i++)
		if (!strcmp(sqlite3_column_name(rows->statement, i) ?: "", column))
			return sqlite3_column_type(rows->statement, i) == SQLITE_NULL ? -1 : i;
	if (count)
		reader_fail(rows->reader, -EINVAL, "the history has no column %s", column);
	return -1;
}

double row_number(const struct rows *rows, const char *column)
{
	int index = find_value(rows, column);

	return index < 0 ? NAN : sqlite3_column_double(rows->statement, index);
}

int64_t row_integer(const struct rows *rows, const char *column)
{
	int index = find_value(rows, column);

	return index < 0 ? 0 : sqlite3_column_int64(rows->statement, index);
}

const char *row_text(const struct rows *rows, const char *column)
{
	int index = find_value(rows, column);

	return index < 0 ? NULL : (const char *)sqlite3_column_text(rows->statement, index);
}
