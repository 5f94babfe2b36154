#include "storage/text/table.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "storage/text/escape.h"

/* Widths come from this many cells at a time, and only grow. */
#define BATCH_CELLS 20000
/* One longer value runs over, rather than widen every row. */
#define MAX_WIDTH 100
#define RATE_SUFFIX "_per_s"

struct table {
	FILE *out;
	const char *indent;
	size_t columns, count;
	bool failed;
	char *cells[BATCH_CELLS];
	struct column {
		int width;
		bool right;
	} column[];
};

struct table *table_open(FILE *out, size_t columns, const char *indent)
{
	struct table *table;

	if (!columns || columns > BATCH_CELLS)
		return NULL;
	table = calloc(1, sizeof(*table) + columns * sizeof(struct column));
	if (table) {
		table->out = out;
		table->indent = indent;
		table->columns = columns;
	}
	return table;
}

static void print_row(const struct table *table, char *const *cells)
{
	size_t count = table->columns;

	while (count && (!cells[count - 1] || !*cells[count - 1]))
		count--;
	for (size_t i = 0; i < count; i++) {
		const struct column *column = &table->column[i];

		fputs(i ? "  " : table->indent, table->out);
		if (column->right || i + 1 < count)
			text_put_padded(table->out, cells[i],
					column->right ? column->width : -column->width);
		else
			text_put(table->out, cells[i]);
	}
	fputc('\n', table->out);
}

static void flush(struct table *table)
{
	for (size_t i = 0; i + table->columns <= table->count; i += table->columns)
		print_row(table, &table->cells[i]);
	while (table->count)
		free(table->cells[--table->count]);
}

void table_cell(struct table *table, const char *text, bool number)
{
	struct column *column;
	int width = text_width(text);

	if (!table)
		return;
	column = &table->column[table->count % table->columns];
	column->right |= number;
	if (width > column->width && width <= MAX_WIDTH)
		column->width = width;
	table->cells[table->count] = strdup(text ?: "");
	table->failed |= !table->cells[table->count++];
	if (table->count % table->columns == 0 && table->count + table->columns > BATCH_CELLS)
		flush(table);
}

int table_close(struct table *table)
{
	bool failed = !table || table->failed;

	if (table)
		flush(table);
	free(table);
	return failed ? -ENOMEM : 0;
}

static bool cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), cut = strlen(suffix);

	if (length <= cut || strcmp(text + length - cut, suffix) != 0)
		return false;
	text[length - cut] = '\0';
	return true;
}

static bool is_acronym(const char *word, size_t length)
{
	static const char *const acronyms[] = { "cpu", "gc", "loh", "rss" };

	for (size_t i = 0; i < sizeof(acronyms) / sizeof(*acronyms); i++)
		if (length == strlen(acronyms[i]) && !strncasecmp(word, acronyms[i], length))
			return true;
	return false;
}

struct label label_of_name(const char *name)
{
	struct label label;
	bool rate;

	snprintf(label.text, sizeof(label.text), "%s", name);
	rate = cut_suffix(label.text, RATE_SUFFIX);
	if (unit_of_name(label.text) != UNIT_COUNT && strrchr(label.text, '_'))
		*strrchr(label.text, '_') = '\0';
	if (rate) /* it is shorter than what was cut */
		memcpy(label.text + strlen(label.text), " rate", sizeof(" rate"));
	for (char *word = label.text; *word;) {
		size_t length = strcspn(word, "_ ");

		for (size_t i = 0; i < length && is_acronym(word, length); i++)
			word[i] = (char)toupper((unsigned char)word[i]);
		word += length;
		if (*word)
			*word++ = ' ';
	}
	return label;
}

struct unit_text format_by_name(const char *name, double value)
{
	struct unit_text result;
	struct label base;
	size_t used;
	bool rate;

	snprintf(base.text, sizeof(base.text), "%s", name);
	rate = cut_suffix(base.text, RATE_SUFFIX);
	result = unit_format(unit_of_name(base.text), value);
	used = strlen(result.text);
	if (rate && !isnan(value))
		snprintf(result.text + used, sizeof(result.text) - used, "/s");
	/* These are names more than quantities, to be typed back as they stand. */
	if (!isnan(value) && (!strcmp(name, "seq") || !strcmp(name, "run") ||
			      !strcmp(name, "pid") || !strcmp(name, "tid")))
		snprintf(result.text, sizeof(result.text), "%.0f", value);
	return result;
}
