/* A table in plain text or Markdown, whose cells are asked for as they are needed. */
#ifndef STORAGE_ANALYSIS_GATE_OUTPUT_GRID_H
#define STORAGE_ANALYSIS_GATE_OUTPUT_GRID_H

#include <stdbool.h>
#include <stdio.h>

#define GRID_MAX_COLUMNS 48

struct grid_cell {
	char text[256];
};

struct grid_column {
	const char *heading;
	bool numeric;
	int id; /* the caller's */
};

struct grid {
	struct grid_column columns[GRID_MAX_COLUMNS];
	size_t column_count, row_count;
	/* The cell starts empty. False leaves the whole row out. */
	bool (*fill)(const void *arg, size_t row, int column_id, struct grid_cell *cell);
	const void *arg;
};

#define cell_printf(cell, ...) ((void)!snprintf((cell)->text, sizeof((cell)->text), __VA_ARGS__))

void grid_add_column(struct grid *grid, const char *heading, bool numeric, int id);
void grid_put(FILE *out, const struct grid *grid, bool markdown);
/* Cleaned text, which in Markdown also stays text. */
void grid_put_text(FILE *out, const char *text, bool markdown);

#endif
