/* A report for a terminal. */
#include <string.h>

#include "storage/report/document.h"
#include "storage/text/escape.h"
#include "storage/text/table.h"

#define LINE_COLUMNS 80
#define PART_LABEL_COLUMNS 14

/* Breaks at spaces; the cursor is at column `indent`, as it is on each further line. */
static void put_wrapped(FILE *out, const char *text, int indent)
{
	int column = indent;

	while (text && *text) {
		int length = (int)strcspn(text, " "), width;
		struct phrase word;

		snprintf(word.text, sizeof(word.text), "%.*s", length, text);
		width = text_width(word.text);
		if (column > indent && column + 1 + width >= LINE_COLUMNS)
			column = fprintf(out, "\n%*s", indent, "") - 1;
		else if (column > indent)
			column += fprintf(out, " ");
		text_put(out, word.text);
		column += width;
		text += length + (text[length] == ' ');
	}
	fputc('\n', out);
}

static void put_part(FILE *out, const char *label, const char *text)
{
	fprintf(out, "    %-*s", PART_LABEL_COLUMNS - 4, label);
	put_wrapped(out, text, PART_LABEL_COLUMNS);
}

static void print_findings(json_t *findings, FILE *out)
{
	json_t *finding;
	size_t i;

	if (!json_array_size(findings))
		fputs("  None.\n", out);
	json_array_foreach(findings, i, finding) {
		fprintf(out, "%s  %s: %s [%s]\n", i ? "\n" : "",
			strcmp(document_string(finding, "severity") ?: "", "critical") ? "WARNING"
										       : "CRITICAL",
			document_string(finding, "title") ?: "",
			document_string(finding, "id") ?: "");
		put_part(out, "evidence", document_string(finding, "evidence"));
		put_part(out, "culprit", document_string(finding, "culprit"));
		put_part(out, "advice", document_string(finding, "advice"));
	}
}

static void print_table(json_t *rows, FILE *out)
{
	json_t *first = json_array_get(rows, 0), *row, *value;
	struct table *table = table_open(out, json_object_size(first), "  ");
	const char *key;
	size_t i;

	json_object_foreach(first, key, value)
		table_cell(table, label_of_name(key).text, false);
	json_array_foreach(rows, i, row)
		json_object_foreach(row, key, value)
			table_cell(table, document_value(key, value).text, json_is_number(value));
	table_close(table);
}

static void print_list(json_t *list, FILE *out)
{
	int label_columns = 0;
	const char *key;
	json_t *value;

	json_object_foreach(list, key, value)
		if (text_width(label_of_name(key).text) > label_columns)
			label_columns = text_width(label_of_name(key).text);
	json_object_foreach(list, key, value) {
		int column = fprintf(out, "  %-*s  ", label_columns, label_of_name(key).text);

		if (json_is_object(value)) {
			column += fprintf(out, "%12s  ", document_value(key, value).text);
			put_wrapped(out, document_remark(key, value).text, column);
		} else {
			put_wrapped(out, document_value(key, value).text, column);
		}
	}
}

void document_print_text(json_t *document, FILE *out)
{
	const char *key, *separator = "";
	json_t *section;

	json_object_foreach(document, key, section) {
		json_t *rows = json_object_get(section, "rows");

		if (!strcmp(key, "timeline") || !strcmp(key, "pause_histogram") ||
		    (json_is_object(section) && !json_object_size(section)))
			continue;
		fprintf(out, "%s%s", separator, document_title(key).text);
		separator = "\n";
		if (rows) {
			struct phrase remark = document_remark(key, section);

			fputs(": ", out);
			put_wrapped(out, remark.text, (int)strlen(key) + 2);
			print_table(rows, out);
			continue;
		}
		fputc('\n', out);
		if (json_is_array(section))
			print_findings(section, out);
		else
			print_list(section, out);
	}
}
