#include "storage/report/document.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "storage/text/escape.h"
#include "storage/text/table.h"

static json_t *add_object(json_t *parent, const char *key)
{
	json_t *object = json_object();

	return json_object_set_new(parent, key, object) ? NULL : object;
}

json_t *document_list(json_t *document, const char *key)
{
	return add_object(document, key);
}

json_t *document_table(json_t *document, const char *key, const char *quality)
{
	json_t *table = add_object(document, key);

	document_text(table, "quality", quality);
	json_object_set_new(table, "rows", json_array());
	return table;
}

json_t *document_row(json_t *table)
{
	json_t *row = json_object();

	return json_array_append_new(json_object_get(table, "rows"), row) ? NULL : row;
}

json_t *document_rows(json_t *document, const char *key, const char *quality, struct rows rows)
{
	json_t *table = NULL;

	while (rows_next(&rows)) {
		json_t *row = document_row(table = table ?: document_table(document, key, quality));

		for (int i = 0; i < sqlite3_column_count(rows.statement); i++) {
			const char *name = sqlite3_column_name(rows.statement, i) ?: "";

			if (sqlite3_column_type(rows.statement, i) == SQLITE_TEXT)
				document_text(row, name, row_text(&rows, name));
			else
				document_number(row, name, row_number(&rows, name));
		}
	}
	return table;
}

void document_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text_json(text));
}

void document_number(json_t *object, const char *key, double value)
{
	enum unit unit = unit_of_name(key);

	if (unit == UNIT_BYTES || unit == UNIT_NS || fabs(value) >= 1000)
		value = round(value);
	if (!isfinite(value))
		json_object_set_new(object, key, json_null());
	else if (value == floor(value) && fabs(value) < 0x1p63)
		json_object_set_new(object, key, json_integer((json_int_t)value));
	else
		json_object_set_new(object, key, json_real(value));
}

json_t *document_figure(json_t *list, const char *key, double value, const char *quality)
{
	json_t *figure = add_object(list, key);

	document_number(figure, "value", value);
	document_text(figure, "quality", isfinite(value) ? quality : "unavailable");
	return figure;
}

void document_say(json_t *object, const char *key, const char *format, ...)
{
	struct phrase phrase;
	va_list args;

	va_start(args, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, args);
	va_end(args);
	document_text(object, key, phrase.text);
}

double document_get(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *document_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

struct phrase document_value(const char *key, const json_t *value)
{
	struct phrase phrase;

	if (json_is_object(value))
		value = json_object_get(value, "value");
	snprintf(phrase.text, sizeof(phrase.text), "%s",
		 json_string_value(value)
			 ?: format_by_name(key,
					   json_is_number(value) ? json_number_value(value) : NAN)
				    .text);
	return phrase;
}

struct phrase document_remark(const char *key, const json_t *object)
{
	const char *quality = document_string(object, "quality") ?: "";
	const char *note = strcmp(quality, "unavailable") ? document_string(object, "note") : NULL;
	double low = document_get(object, "low");
	struct phrase phrase;
	char range[80] = "";

	if (!isnan(low))
		snprintf(range, sizeof(range), ", %s to %s", format_by_name(key, low).text,
			 format_by_name(key, document_get(object, "high")).text);
	snprintf(phrase.text, sizeof(phrase.text), "%s%s%s%s", quality, range, note ? "; " : "",
		 note ?: "");
	return phrase;
}

struct phrase document_title(const char *key)
{
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s", label_of_name(key).text);
	phrase.text[0] = (char)toupper((unsigned char)phrase.text[0]);
	return phrase;
}

void document_print_json(json_t *document, FILE *out)
{
	json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	fputc('\n', out);
}
