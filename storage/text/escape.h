/*
 * Names come from the watched program and from files, so every output passes them
 * through here. "Clean" text is valid UTF-8 with no control, line-breaking or
 * direction-changing character: those, and stray bytes, are spelled \x1b or \u202e.
 * Cleaning clean text changes nothing. NULL is taken as "".
 */
#ifndef STORAGE_TEXT_ESCAPE_H
#define STORAGE_TEXT_ESCAPE_H

#include <jansson.h>
#include <stddef.h>
#include <stdio.h>

/* A clean copy of `length` bytes, to be freed; NULL when out of memory. */
char *text_clean(const char *text, size_t length);

/* The terminal columns that the cleaned text takes. */
int text_width(const char *text);

/* Cleans text into `out`, cut to `columns` and to the buffer, ".." marking a cut. Gives its width.
 */
int text_fit(char *out, size_t size, const char *text, int columns);

/* Each writes the cleaned text. */
void text_put(FILE *out, const char *text);
/* Padded to `columns` like printf's %*s: on the left, or on the right when negative. */
void text_put_padded(FILE *out, const char *text, int columns);
/* For HTML and XML, as content or inside a quoted attribute. */
void text_put_html(FILE *out, const char *text);
/* One CSV field, which no spreadsheet takes for a formula. */
void text_put_csv(FILE *out, const char *text);
/* A JSON string, with its quotes. */
void text_put_json(FILE *out, const char *text);

/* The cleaned text as a JSON string; JSON null for NULL. */
json_t *text_json(const char *text);

#endif
