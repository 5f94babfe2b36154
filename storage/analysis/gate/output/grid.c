#include "storage/analysis/gate/output/grid.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "storage/text/escape.h"

#define WIDEST_CELL 56

void grid_add_column(struct grid *grid, const char *heading, bool numeric, int id)
{
	if (grid->column_count < GRID_MAX_COLUMNS)
		grid->columns[grid->column_count++] = (struct grid_column){ heading, numeric, id };
}

void grid_put_text(FILE *out, const char *text, bool markdown)
{
	char *clean = text_clean(text, strlen(text));

	for (const char *c = clean; c && *c; c++) {
		/* Inside a word an underscore means nothing, and most figures have one. */
		bool in_word = *c == '_' && c > clean && isalnum((unsigned char)c[-1]) &&
			       isalnum((unsigned char)c[1]);

		if (markdown && !in_word && strchr("\\`*_[]<>|&~#$", *c))
			fputc('\\', out);
		fputc(*c, out);
	}
	free(clean);
}

/* Line 0 holds the headings. */
static bool read_line(const struct grid *grid, size_t line, struct grid_cell *cells)
{
	for (size_t i = 0; i < grid->column_count; i++) {
		cell_printf(&cells[i], "%s", line ? "" : grid->columns[i].heading);
		if (line && !grid->fill(grid->arg, line - 1, grid->columns[i].id, &cells[i]))
			return false;
	}
	return true;
}

static void put_markdown(FILE *out, const struct grid *grid)
{
	struct grid_cell cells[GRID_MAX_COLUMNS];

	for (size_t line = 0; line <= grid->row_count; line++) {
		if (!read_line(grid, line, cells))
			continue;
		for (size_t i = 0; i < grid->column_count; i++) {
			fputs("| ", out);
			grid_put_text(out, cells[i].text, true);
			fputc(' ', out);
		}
		for (size_t i = 0; !line && i < grid->column_count; i++)
			fprintf(out, "%s| %s ", i ? "" : "|\n",
				grid->columns[i].numeric ? "--:" : ":--");
		fputs("|\n", out);
	}
}

static void put_plain_line(FILE *out, const struct grid *grid, const struct grid_cell *cells,
			   const int *widths)
{
	int owed = 0; /* spaces are written only when text follows them */

	for (size_t i = 0; i < grid->column_count; i++) {
		struct grid_cell fitted;
		int padding = widths[i] -
			      text_fit(fitted.text, sizeof(fitted.text), cells[i].text, widths[i]);

		owed += grid->columns[i].numeric ? padding : 0;
		if (*fitted.text) {
			fprintf(out, "%*s%s", owed, "", fitted.text);
			owed = 0;
		}
		owed += (grid->columns[i].numeric ? 0 : padding) + 2;
	}
	fputc('\n', out);
}

static void put_plain(FILE *out, const struct grid *grid)
{
	struct grid_cell cells[GRID_MAX_COLUMNS];
	int widths[GRID_MAX_COLUMNS] = { 0 };

	for (size_t line = 0; line <= grid->row_count; line++)
		if (read_line(grid, line, cells))
			for (size_t i = 0; i < grid->column_count; i++)
				widths[i] =
					MIN(MAX(widths[i], text_width(cells[i].text)), WIDEST_CELL);
	for (size_t line = 0; line <= grid->row_count; line++)
		if (read_line(grid, line, cells))
			put_plain_line(out, grid, cells, widths);
}

void grid_put(FILE *out, const struct grid *grid, bool markdown)
{
	if (markdown)
		put_markdown(out, grid);
	else
		put_plain(out, grid);
}
