#include "tui/model/result.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct result_value {
	double number;
	int64_t integer;
	char *bytes; /* terminated; NULL for a number */
	int size_bytes;
};

static const struct result_value missing = { .number = NAN };

static bool copy_names(struct result *result, sqlite3_stmt *statement)
{
	int count = sqlite3_column_count(statement);

	result->names = calloc((size_t)count, sizeof(*result->names));
	for (int i = 0; result->names && i < count; i++) {
		result->names[i] = strdup(sqlite3_column_name(statement, i) ?: "");
		if (!result->names[i])
			return false;
		result->column_count++;
	}
	return result->names;
}

static bool copy_value(struct result_value *value, sqlite3_stmt *statement, int column)
{
	int type = sqlite3_column_type(statement, column);
	const void *bytes;

	*value = missing;
	if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
		value->number = sqlite3_column_double(statement, column);
		value->integer = sqlite3_column_int64(statement, column);
		return true;
	}
	bytes = sqlite3_column_blob(statement, column);
	if (!bytes)
		return true;
	value->size_bytes = sqlite3_column_bytes(statement, column);
	value->bytes = calloc(1, (size_t)value->size_bytes + 1);
	if (value->bytes)
		memcpy(value->bytes, bytes, (size_t)value->size_bytes);
	return value->bytes;
}

static bool copy_row(struct result *result, sqlite3_stmt *statement)
{
	struct result_value *values = result->values;
	bool copied = true;

	if (!result->count && !copy_names(result, statement))
		return false;
	/* The room doubles whenever the count reaches a power of two. */
	if (!(result->count & (result->count - 1)))
		values = reallocarray(values, (size_t)result->count * 2 + 1,
				      (size_t)result->column_count * sizeof(*values));
	if (!values)
		return false;
	result->values = values;
	values += (size_t)result->count++ * (size_t)result->column_count;
	for (int i = 0; i < result->column_count; i++)
		copied &= copy_value(&values[i], statement, i);
	return copied;
}

void result_load(struct result *result, struct rows *rows)
{
	*result = (struct result){ 0 };
	while (rows_next(rows))
		if (!copy_row(result, rows->statement))
			reader_fail(rows->reader, -ENOMEM, "out of memory");
	if (rows->reader->err)
		result_destroy(result);
}

void result_destroy(struct result *result)
{
	for (int i = 0; i < result->count * result->column_count; i++)
		free(result->values[i].bytes);
	for (int i = 0; i < result->column_count; i++)
		free(result->names[i]);
	free(result->names);
	free(result->values);
	*result = (struct result){ 0 };
}

static const struct result_value *find(const struct result *result, int row, const char *column)
{
	for (int i = 0; row >= 0 && row < result->count && i < result->column_count; i++)
		if (!strcmp(result->names[i], column))
			return &result->values[row * result->column_count + i];
	return &missing;
}

double result_number(const struct result *result, int row, const char *column)
{
	return find(result, row, column)->number;
}

int64_t result_integer(const struct result *result, int row, const char *column)
{
	return find(result, row, column)->integer;
}

const char *result_text(const struct result *result, int row, const char *column)
{
	return find(result, row, column)->bytes ?: "";
}

const uint8_t *result_blob(const struct result *result, int row, const char *column,
			   int *size_bytes)
{
	const struct result_value *value = find(result, row, column);

	*size_bytes = value->size_bytes;
	return (const uint8_t *)value->bytes;
}
