/* Rows as a table, CSV or JSON, written as they come. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "storage/query/query.h"
#include "storage/text/escape.h"
#include "storage/text/table.h"

struct printer {
	const struct query *query;
	sqlite3_stmt *statement;
	FILE *out;
	struct table *table;
	int columns;
};

static const char *column_name(const struct printer *p, int column)
{
	return sqlite3_column_name(p->statement, column) ?: "";
}

/* Clean text, or a blob in hexadecimal; to be freed. */
static char *column_text(const struct printer *p, int column)
{
	bool blob = sqlite3_column_type(p->statement, column) == SQLITE_BLOB;
	const unsigned char *bytes = sqlite3_column_text(p->statement, column);
	size_t size = sqlite3_column_bytes(p->statement, column);
	char *hex;

	if (!blob)
		return text_clean((const char *)bytes, size);
	hex = calloc(size + 1, 2);
	for (size_t i = 0; hex && bytes && i < size; i++)
		snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
	return hex;
}

static void print_heading(const struct printer *p)
{
	for (int i = 0; i < p->columns; i++) {
		const char *name = column_name(p, i);

		if (p->query->format == QUERY_TABLE) {
			table_cell(p->table, p->query->with_units ? label_of_name(name).text : name,
				   false);
		} else if (p->query->format == QUERY_CSV) {
			text_put_csv(p->out, name);
			fputc(i + 1 < p->columns ? ',' : '\n', p->out);
		}
	}
}

static int print_value(const struct printer *p, int column)
{
	int type = sqlite3_column_type(p->statement, column);
	bool number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
	double value = number ? sqlite3_column_double(p->statement, column) : NAN;
	char *text = column_text(p, column);

	if (!text)
		return -ENOMEM;
	switch (p->query->format) {
	case QUERY_TABLE:
		if (p->query->with_units && (number || type == SQLITE_NULL))
			table_cell(p->table, format_by_name(column_name(p, column), value).text,
				   number || unit_of_name(column_name(p, column)) != UNIT_COUNT);
		else
			table_cell(p->table, type == SQLITE_NULL ? "NULL" : text, number);
		break;
	case QUERY_CSV:
		if (number)
			fputs(text, p->out);
		else
			text_put_csv(p->out, text);
		fputc(column + 1 < p->columns ? ',' : '\n', p->out);
		break;
	case QUERY_JSON:
		fputs(column ? ", " : "{", p->out);
		text_put_json(p->out, column_name(p, column));
		fputs(": ", p->out);
		if (number || type == SQLITE_NULL)
			fputs(isfinite(value) ? text : "null", p->out);
		else
			text_put_json(p->out, text);
		fputs(column + 1 < p->columns ? "" : "}", p->out);
		break;
	}
	free(text);
	return 0;
}

int query_print(const struct query *query, sqlite3_stmt *statement, FILE *out)
{
	int result = sqlite3_step(statement), err = 0;
	struct printer p = { query, statement, out, NULL, sqlite3_column_count(statement) };
	bool json = query->format == QUERY_JSON, first = true;

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		return -EIO;
	if (query->format == QUERY_TABLE)
		p.table = table_open(out, p.columns, "");
	print_heading(&p);
	for (; result == SQLITE_ROW && !err && !ferror(out); first = false) {
		if (json)
			fputs(first ? "[\n  " : ",\n  ", out);
		for (int i = 0; i < p.columns && !err; i++)
			err = print_value(&p, i);
		result = sqlite3_step(statement);
	}
	if (json && result == SQLITE_DONE)
		fputs(first ? "[]\n" : "\n]\n", out);
	if (query->format == QUERY_TABLE && table_close(p.table))
		err = -ENOMEM;
	return result == SQLITE_ROW || result == SQLITE_DONE ? err : -EIO;
}
