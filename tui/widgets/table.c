#include "tui/widgets/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "storage/text/escape.h"
#include "tui/screen/input.h"
#include "tui/widgets/widgets.h"

#define FETCH_ROWS 64
#define MOST_SCROLLED_ROWS 1000
#define LEAST_TEXT_WIDTH 6
#define MOST_TEXT_WIDTH 200

static bool is_shown(const struct column *column, int table_width)
{
	return table_width >= column->least_width;
}

static const struct column *sorted_column(const struct table *table, const struct list *list)
{
	const char *order = list->order ?: table->order;

	for (const struct column *column = table->columns; column->title; column++)
		if (!strcmp(column->field, order))
			return column;
	return table->columns;
}

/* Text starts from A, and figures from the largest. */
static bool is_ascending(const struct column *column, const struct list *list)
{
	return (column->format == FORMAT_TEXT) != list->reversed;
}

void list_sort_next(struct list *list, bool forward)
{
	const struct column *columns = list->table->columns;
	int index = (int)(sorted_column(list->table, list) - columns), count = 0;

	while (columns[count].title)
		count++;
	for (int tries = 0; tries < count; tries++) {
		index = (index + (forward ? 1 : count - 1)) % count;
		if (is_shown(&columns[index], list->width) && columns[index].format != FORMAT_METER)
			break;
	}
	list->order = columns[index].field;
	list->reversed = false;
	list->selected = 0;
}

static int content_width(const struct column *column, const struct result *result)
{
	int width = text_width(column->title) + 1;

	for (int row = 0; row < result->count; row++)
		width = MAX(width, text_width(result_text(result, row, column->field)));
	return MIN(width + 1, MOST_TEXT_WIDTH);
}

/* A hidden column gets 0. Where the texts do not all fit, the widest gives way first. */
static void lay_out(const struct list *list, const struct result *result, int widths[MOST_COLUMNS])
{
	const struct column *columns = list->table->columns;
	int excess = -list->width - 1, count;

	for (count = 0; columns[count].title; count++) {
		if (is_shown(&columns[count], list->width)) {
			widths[count] =
				columns[count].width ?: content_width(&columns[count], result);
			excess += widths[count] + 1;
		}
	}
	for (; excess > 0; excess--) {
		int *widest = NULL;

		for (int i = 0; i < count; i++)
			if (!columns[i].width && widths[i] > (widest ? *widest : LEAST_TEXT_WIDTH))
				widest = &widths[i];
		if (!widest)
			break;
		--*widest;
	}
}

static bool is_left_aligned(const struct column *column)
{
	return column->format == FORMAT_TEXT || column->format == FORMAT_METER ||
	       column->format == FORMAT_GENERATION;
}

/* Words get one more blank before them, to stand clear of the figures on their left. */
static struct area take_cell(struct area *line, const struct column *column, int width)
{
	struct area cell = take_left(line, width);

	take_left(line, 1);
	if (is_left_aligned(column))
		take_left(&cell, 1);
	return cell;
}

static void draw_heading(struct area cell, const struct column *column, const char *arrow)
{
	enum role role = *arrow ? ROLE_SORTED : ROLE_HEADING;

	paint(cell, role);
	if (is_left_aligned(column))
		put(&cell, role, "%s%s", column->title, arrow);
	else
		put_right(&cell, role, "%s%s", arrow, column->title);
}

static void draw_figure(struct area cell, const struct column *column, double value)
{
	static const enum unit units[] = {
		[FORMAT_COUNT] = UNIT_COUNT, [FORMAT_BYTES] = UNIT_BYTES, [FORMAT_NS] = UNIT_NS,
		[FORMAT_RATIO] = UNIT_RATIO, [FORMAT_PAUSE] = UNIT_NS,
	};
	enum role role = value == 0 ? ROLE_FAINT : ROLE_PLAIN;

	if (column->format == FORMAT_PAUSE)
		role = level_role(value, 10 * NS_PER_MS, 100 * NS_PER_MS);
	put_right(&cell, role, "%s",
		  unit_format(units[column->format],
			      column->format == FORMAT_COUNT ? round(value) : value)
			  .text);
	if (column->estimate)
		put_right(&cell, ROLE_FAINT, "~");
}

static void draw_cell(struct area cell, const struct column *column, const struct result *result,
		      int row)
{
	double value = result_number(result, row, column->field);

	if (column->format == FORMAT_TEXT)
		put(&cell, ROLE_PLAIN, "%s", result_text(result, row, column->field));
	else if (column->format == FORMAT_METER)
		draw_meter(cell, ROLE_GOOD, value);
	else if (isnan(value))
		put_right(&cell, ROLE_FAINT, "n/a");
	else if (column->format == FORMAT_ID)
		put_right(&cell, ROLE_PLAIN, "%" PRId64,
			  result_integer(result, row, column->field));
	else if (column->format == FORMAT_CLOCK)
		put_right(&cell, ROLE_PLAIN, "%s", fmt_clock(value, value < 3600e9 ? 3 : 0));
	else if (column->format == FORMAT_GENERATION)
		put(&cell, generation_role(value), "gen%.0f", value);
	else
		draw_figure(cell, column, value);
}

static void draw_headings(struct area line, const struct table *table, const int *widths,
			  const struct column *sorted, const char *arrow)
{
	paint(line, ROLE_HEADING);
	for (const struct column *column = table->columns; column->title; column++, widths++)
		if (*widths)
			draw_heading(take_cell(&line, column, *widths), column,
				     column == sorted ? arrow : "");
}

static void draw_row(struct area line, const struct table *table, const int *widths,
		     const struct result *result, int row)
{
	for (const struct column *column = table->columns; column->title; column++, widths++)
		if (*widths)
			draw_cell(take_cell(&line, column, *widths), column, result, row);
}

void list_move(struct list *list, int key)
{
	int rows = key == INPUT_PAGE_UP || key == INPUT_PAGE_DOWN ? list->page_rows : 1;

	if (key == INPUT_UP || key == INPUT_PAGE_UP)
		list->selected -= rows;
	else if (key == INPUT_DOWN || key == INPUT_PAGE_DOWN)
		list->selected += rows;
}

void list_keep_in_view(struct list *list, int count)
{
	list->selected = MAX(0, MIN(list->selected, count - 1));
	list->top = MIN(list->top, MIN(list->selected, count - list->page_rows));
	list->top = MAX(list->top, MAX(0, list->selected - list->page_rows + 1));
}

const struct result *draw_table(struct area area, struct model *model, const struct table *table,
				int64_t item, struct list *list)
{
	struct area headings = take_top(&area, 1);
	struct list fixed = { 0 };
	const struct column *sorted;
	const struct result *result;
	int widths[MOST_COLUMNS] = { 0 };

	list = list ?: &fixed;
	list->table = table;
	list->width = area.width;
	list->page_rows = MAX(1, area.height);
	sorted = sorted_column(table, list);
	result =
		model_query(model, table->query, .item = item, .order = sorted->field,
			    .ascending = is_ascending(sorted, list), .filter = list->filter,
			    .limit = roundup(MAX(0, list->selected) + list->page_rows, FETCH_ROWS));
	list_keep_in_view(list, result->count);

	lay_out(list, result, widths);
	draw_headings(headings, table, widths, list == &fixed ? NULL : sorted,
		      is_ascending(sorted, list) ? "▲" : "▼");
	if (!result->count)
		draw_placeholder(area,
				 *list->filter ? "Nothing matches the filter." : table->empty);
	for (int row = list->top; row < result->count && area.height; row++) {
		struct area line = take_top(&area, 1);

		draw_row(line, table, widths, result, row);
		if (row == list->selected && list != &fixed)
			paint(line, ROLE_SELECTED);
	}
	return result;
}

void draw_scrolled(struct area area, struct list *list, void (*draw)(struct area *page, void *arg),
		   void *arg)
{
	struct canvas sheet = { 0 };
	struct area page, bar = take_right(&area, 1);
	int rows;

	if (canvas_reset(&sheet, area.width, MOST_SCROLLED_ROWS, area.canvas->ascii))
		return;
	page = canvas_area(&sheet);
	draw(&page, arg);
	rows = page.y;
	list->page_rows = MAX(1, area.height);
	list->selected = MAX(0, MIN(list->selected, rows - area.height));
	copy_rows(area, &sheet, list->selected);
	canvas_destroy(&sheet);
	if (rows > area.height) {
		int thumb = MAX(1, area.height * area.height / rows);

		fill(bar, ROLE_FAINT, L'│');
		take_top(&bar, (area.height - thumb) * list->selected / (rows - area.height));
		fill(take_top(&bar, thumb), ROLE_TITLE, L'█');
	}
}
