/*
 * A grid of character cells that every view draws on. It knows nothing of curses,
 * so one frame serves a terminal, a pipe and a test alike.
 *
 * CANVAS-TEXT  Cells hold only printable characters: put() cleans all it is given.
 * CANVAS-CLIP  Nothing is drawn outside the area passed; an area may be empty.
 */
#ifndef TUI_SCREEN_CANVAS_H
#define TUI_SCREEN_CANVAS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* What a cell means; the terminal picks the colours. */
enum role {
	ROLE_PLAIN,
	ROLE_FAINT,
	ROLE_STRONG,
	ROLE_TITLE,
	ROLE_KEY,
	ROLE_GOOD,
	ROLE_WARNING,
	ROLE_BAD,
	ROLE_GEN0,
	ROLE_GEN1,
	ROLE_GEN2,
	ROLE_LOH,
	ROLE_HEADING,
	ROLE_SORTED,
	ROLE_SELECTED,
	ROLE_BADGE_GOOD,
	ROLE_BADGE_WARNING,
	ROLE_BADGE_BAD,
	ROLE_COUNT,
};

#define CELL_CHARS 3

struct cell {
	int32_t chars[CELL_CHARS]; /* a character, then its combining marks or zeros */
	uint16_t role;
	uint16_t width; /* 0 for the right half of a wide character */
};

struct canvas {
	int width, height;
	bool ascii; /* lines and blocks get stand-ins, and other characters a '?' */
	struct cell *cells;
};

struct area {
	struct canvas *canvas;
	int x, y, width, height;
};

/* Blanks the canvas at a new size. Start from a zeroed one. */
int canvas_reset(struct canvas *canvas, int width, int height, bool ascii);
void canvas_destroy(struct canvas *canvas);
struct area canvas_area(struct canvas *canvas);
const struct cell *canvas_row(const struct canvas *canvas, int y);
/* As plain text, less the blanks that end each line and the frame. */
void canvas_print(const struct canvas *canvas, FILE *out);

/* Each cuts a part off `area`, no more than it has, and gives that part. */
struct area take_top(struct area *area, int rows);
struct area take_bottom(struct area *area, int rows);
struct area take_left(struct area *area, int columns);
struct area take_right(struct area *area, int columns);
/* The next of `remaining` equal columns, which are kept apart by a gutter. */
struct area take_column(struct area *area, int remaining);

#define FORMAT_ARGUMENT(n) __attribute__((format(printf, n, (n) + 1)))

/* Each writes at one end of the area's first row, and cuts the columns it used off the area. */
FORMAT_ARGUMENT(3) void put(struct area *line, enum role role, const char *format, ...);
FORMAT_ARGUMENT(3) void put_right(struct area *line, enum role role, const char *format, ...);
/* As put(), but it writes nothing unless all fits. */
FORMAT_ARGUMENT(3) bool put_whole(struct area *line, enum role role, const char *format, ...);
/* Breaks text at spaces into rows, and cuts those off. Gives the rows it needs. */
int put_wrapped(struct area *area, enum role role, const char *text);

/* Repeats a character one column wide. */
void fill(struct area area, enum role role, int32_t character);
void paint(struct area area, enum role role);
/* Shows a canvas as wide as the area, from its row `first` on. */
void copy_rows(struct area area, const struct canvas *source, int first);

#endif
