#include "tui/screen/canvas.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utf8proc.h>
#include <wchar.h>

#include "storage/text/escape.h"

#define GUTTER_COLUMNS 2
#define LINE_BYTES 4096

int canvas_reset(struct canvas *canvas, int width, int height, bool ascii)
{
	struct cell *cells =
		reallocarray(canvas->cells, (size_t)width * (size_t)height + 1, sizeof(*cells));

	if (!cells)
		return -ENOMEM;
	*canvas = (struct canvas){ width, height, ascii, cells };
	fill(canvas_area(canvas), ROLE_PLAIN, ' ');
	return 0;
}

void canvas_destroy(struct canvas *canvas)
{
	free(canvas->cells);
	*canvas = (struct canvas){ 0 };
}

struct area canvas_area(struct canvas *canvas)
{
	return (struct area){ canvas, 0, 0, canvas->width, canvas->height };
}

const struct cell *canvas_row(const struct canvas *canvas, int y)
{
	return canvas->cells + (size_t)y * (size_t)canvas->width;
}

static int used_columns(const struct canvas *canvas, int y)
{
	int columns = canvas->width;

	while (columns && canvas_row(canvas, y)[columns - 1].chars[0] == ' ')
		columns--;
	return columns;
}

static void print_cell(const struct cell *cell, FILE *out)
{
	utf8proc_uint8_t bytes[4];

	for (int i = 0; i < CELL_CHARS && cell->chars[i]; i++)
		fwrite(bytes, 1, (size_t)utf8proc_encode_char(cell->chars[i], bytes), out);
}

void canvas_print(const struct canvas *canvas, FILE *out)
{
	int rows = canvas->height;

	while (rows && !used_columns(canvas, rows - 1))
		rows--;
	for (int y = 0; y < rows; y++) {
		for (int x = 0, columns = used_columns(canvas, y); x < columns; x++)
			print_cell(canvas_row(canvas, y) + x, out);
		fputc('\n', out);
	}
}

struct area take_top(struct area *area, int rows)
{
	struct area part = *area;

	part.height = MAX(0, MIN(rows, area->height));
	area->y += part.height;
	area->height -= part.height;
	return part;
}

struct area take_left(struct area *area, int columns)
{
	struct area part = *area;

	part.width = MAX(0, MIN(columns, area->width));
	area->x += part.width;
	area->width -= part.width;
	return part;
}

struct area take_bottom(struct area *area, int rows)
{
	struct area part = *area;

	*area = take_top(&part, part.height - rows);
	return part;
}

struct area take_right(struct area *area, int columns)
{
	struct area part = *area;

	*area = take_left(&part, part.width - columns);
	return part;
}

struct area take_column(struct area *area, int remaining)
{
	struct area part =
		take_left(area, (area->width + GUTTER_COLUMNS) / remaining - GUTTER_COLUMNS);

	take_left(area, GUTTER_COLUMNS);
	return part;
}

/* The arrows name keys, so they become the letters that do the same. */
static int32_t ascii_stand_in(int32_t character)
{
	static const wchar_t fancy[] = L"▁▂▃▄▅▆▇█■─━│·●▲▼←→↑↓";
	static const char plain[] = "_.,:=+*#|-=|.O^vhlkj";
	const wchar_t *found = wcschr(fancy, (wchar_t)character);

	_Static_assert(sizeof(fancy) / sizeof(*fancy) == sizeof(plain), "a stand-in for each");
	return found ? plain[found - fancy] : '?';
}

static struct cell *cell_at(struct area area, int x, int y)
{
	return (struct cell *)canvas_row(area.canvas, area.y + y) + area.x + x;
}

void fill(struct area area, enum role role, int32_t character)
{
	if (area.canvas->ascii && character > '~')
		character = ascii_stand_in(character);
	for (int y = 0; y < area.height; y++)
		for (int x = 0; x < area.width; x++)
			*cell_at(area, x, y) = (struct cell){ { character }, role, 1 };
}

void paint(struct area area, enum role role)
{
	for (int y = 0; y < area.height; y++)
		for (int x = 0; x < area.width; x++)
			cell_at(area, x, y)->role = role;
}

void copy_rows(struct area area, const struct canvas *source, int first)
{
	for (int y = 0; y < area.height && first + y < source->height; y++)
		memcpy(cell_at(area, 0, y), canvas_row(source, first + y),
		       (size_t)area.width * sizeof(struct cell));
}

static void add_combining_mark(struct cell *cell, int32_t mark)
{
	for (int i = 1; i < CELL_CHARS; i++) {
		if (!cell->chars[i]) {
			cell->chars[i] = mark;
			return;
		}
	}
}

/* The text is clean, and as wide as the area. */
static void write_cells(struct area area, enum role role, const char *text)
{
	struct area line = take_top(&area, 1);
	struct cell *last = NULL;

	while (line.height && *text) {
		struct area place;
		int32_t character;

		text += utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
		place = take_left(&line, utf8proc_charwidth(character));
		fill(place, role, character);
		if (line.canvas->ascii)
			continue;
		if (place.width)
			last = cell_at(place, 0, 0);
		else if (last)
			add_combining_mark(last, character);
		if (place.width == 2) {
			last[0].width = 2;
			last[1] = (struct cell){ .role = role };
		}
	}
}

enum placement { AT_LEFT, AT_RIGHT, WHOLE_AT_LEFT };

__attribute__((format(printf, 4, 0))) static bool put_text(struct area *line, enum role role,
							   enum placement placement,
							   const char *format, va_list arguments)
{
	char text[LINE_BYTES], fitted[LINE_BYTES];
	int width;

	vsnprintf(text, sizeof(text), format, arguments);
	if (placement == WHOLE_AT_LEFT && text_width(text) > line->width)
		return false;
	width = text_fit(fitted, sizeof(fitted), text, line->width);
	write_cells(placement == AT_RIGHT ? take_right(line, width) : take_left(line, width), role,
		    fitted);
	return true;
}

void put(struct area *line, enum role role, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	put_text(line, role, AT_LEFT, format, arguments);
	va_end(arguments);
}

void put_right(struct area *line, enum role role, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	put_text(line, role, AT_RIGHT, format, arguments);
	va_end(arguments);
}

bool put_whole(struct area *line, enum role role, const char *format, ...)
{
	va_list arguments;
	bool fits;

	va_start(arguments, format);
	fits = put_text(line, role, WHOLE_AT_LEFT, format, arguments);
	va_end(arguments);
	return fits;
}

int put_wrapped(struct area *area, enum role role, const char *text)
{
	struct area line = { area->canvas, 0, 0, 0, 0 };
	int rows = 0;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		int length = (int)strcspn(text, " ");

		if (!rows || !put_whole(&line, role, " %.*s", length, text)) {
			line = take_top(area, 1);
			put(&line, role, "%.*s", length, text);
			rows++;
		}
		text += length;
	}
	return rows;
}
