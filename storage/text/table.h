/* Aligned columns for a terminal, in bounded memory however many rows there are. */
#ifndef STORAGE_TEXT_TABLE_H
#define STORAGE_TEXT_TABLE_H

#include <stdbool.h>
#include <stdio.h>

#include "storage/text/units.h"

struct table;

/* NULL when out of memory, which the other calls accept. Every line starts with `indent`. */
struct table *table_open(FILE *out, size_t columns, const char *indent);
/* The next cell, row by row. A column that holds a number aligns right. */
void table_cell(struct table *table, const char *text, bool number);
/* Prints what is left and frees the table. */
int table_close(struct table *table);

/* How a column or figure is shown, by its name: "peak_rss_bytes" is "peak rss", and a size. */
struct label {
	char text[64];
};
struct label label_of_name(const char *name);
struct unit_text format_by_name(const char *name, double value);

#endif
