/*
 * A report is one JSON object, which is also its JSON output; the text and the page are
 * drawn from it. Each member is a section, titled by its key, in one of these shapes:
 *
 *	{ "rows": [{...}], "quality": ..., "note": ... }   a table
 *	{ "name": fact or figure, ... }                    a list
 *	[ {...} ]                                          findings
 *
 * A figure is { "value", "quality", and perhaps "low", "high", "note" }. The end of a
 * key gives its unit (storage/text/table.h), and null is a figure that is unavailable.
 */
#ifndef STORAGE_REPORT_DOCUMENT_H
#define STORAGE_REPORT_DOCUMENT_H

#include <jansson.h>
#include <stdio.h>

#include "storage/reader.h"

#define EXACT "exact"
#define ESTIMATE "estimate"
#define STALE "stale"		/* exact when it was last seen, a while before the end */
#define INCOMPLETE "incomplete" /* it misses records that were lost */

/* Adds an empty list or table. These and the rest accept NULL, from a failed allocation. */
json_t *document_list(json_t *document, const char *key);
json_t *document_table(json_t *document, const char *key, const char *quality);
json_t *document_row(json_t *table);
/* A table of all the rows, with their column names as keys. No rows, no table. */
json_t *document_rows(json_t *document, const char *key, const char *quality, struct rows rows);

void document_text(json_t *object, const char *key, const char *text);
void document_number(json_t *object, const char *key, double value);
/* Gives the figure. NAN makes it unavailable. */
json_t *document_figure(json_t *list, const char *key, double value, const char *quality);
__attribute__((format(printf, 3, 4))) void document_say(json_t *object, const char *key,
							const char *format, ...);

/* For drawing. A fact, a cell or a figure's value; then what a figure or table says of itself. */
struct phrase {
	char text[4200];
};
struct phrase document_value(const char *key, const json_t *value);
struct phrase document_remark(const char *key, const json_t *object);
struct phrase document_title(const char *key);
/* NAN for anything but a number. */
double document_get(const json_t *object, const char *key);
const char *document_string(const json_t *object, const char *key);

void document_print_json(json_t *document, FILE *out);
void document_print_text(json_t *document, FILE *out);
/* One page for an array of reports. */
void document_print_html(const char *title, json_t *documents, FILE *out);

/* chart.c: the charts of a report's timeline, as SVG. */
void charts_print(json_t *timeline, json_t *histogram, FILE *out);

#endif
