#include "tui/screen/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#define ESCAPE_DELAY_MS 25
#define CONTROL(letter) ((letter) - '@')
#define DEFAULT (-1)

struct terminal {
	SCREEN *screen;
	FILE *keyboard;
	bool ascii, colour;
	struct canvas canvas;
	struct canvas shown; /* the last frame, so that only changed rows are sent to curses */
};

/* The eight basic colours only: they follow the user's theme, light or dark. */
static const struct style {
	short foreground, background;
	attr_t coloured, monochrome;
} styles[ROLE_COUNT] = {
	[ROLE_PLAIN] = { DEFAULT, DEFAULT, A_NORMAL, A_NORMAL },
	[ROLE_FAINT] = { DEFAULT, DEFAULT, A_DIM, A_NORMAL },
	[ROLE_STRONG] = { DEFAULT, DEFAULT, A_BOLD, A_BOLD },
	[ROLE_TITLE] = { COLOR_CYAN, DEFAULT, A_BOLD, A_BOLD },
	[ROLE_KEY] = { COLOR_CYAN, DEFAULT, A_BOLD, A_BOLD },
	[ROLE_GOOD] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[ROLE_WARNING] = { COLOR_YELLOW, DEFAULT, A_BOLD, A_BOLD },
	[ROLE_BAD] = { COLOR_RED, DEFAULT, A_BOLD, A_BOLD },
	[ROLE_GEN0] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[ROLE_GEN1] = { COLOR_CYAN, DEFAULT, A_NORMAL, A_NORMAL },
	[ROLE_GEN2] = { COLOR_YELLOW, DEFAULT, A_NORMAL, A_NORMAL },
	[ROLE_LOH] = { COLOR_MAGENTA, DEFAULT, A_NORMAL, A_NORMAL },
	[ROLE_HEADING] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE },
	[ROLE_SORTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_UNDERLINE | A_BOLD },
	[ROLE_SELECTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[ROLE_BADGE_GOOD] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_REVERSE },
	[ROLE_BADGE_WARNING] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE },
	[ROLE_BADGE_BAD] = { COLOR_WHITE, COLOR_RED, A_BOLD, A_REVERSE | A_BOLD },
};

bool terminal_wants_ascii(void)
{
	const char *type = getenv("TERM");

	return strcmp(nl_langinfo(CODESET), "UTF-8") != 0 || (type && !strcmp(type, "dumb"));
}

static bool start_colours(void)
{
	const char *no_colour = getenv("NO_COLOR");

	if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return false;
	for (int role = 0; role < ROLE_COUNT; role++)
		init_pair((short)(role + 1), styles[role].foreground, styles[role].background);
	return true;
}

struct terminal *terminal_open(bool ascii)
{
	struct terminal *terminal;
	const char *move_cursor;
	int found;

	/* newterm() writes to the terminal, so ask terminfo alone whether it will do. */
	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &found) == ERR)
		return NULL;
	move_cursor = tigetstr("cup");
	del_curterm(cur_term);
	terminal = move_cursor ? calloc(1, sizeof(*terminal)) : NULL;
	if (!terminal)
		return NULL;
	/* Standard input may be a pipe meant for the launched program. */
	terminal->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!terminal->keyboard) {
		free(terminal);
		return NULL;
	}
	terminal->ascii = ascii;
	return terminal;
}

static bool take_over_screen(struct terminal *terminal)
{
	terminal->screen = newterm(NULL, stdout, terminal->keyboard);
	if (!terminal->screen)
		return false;
	terminal->colour = start_colours();
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return true;
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->keyboard != stdin)
		fclose(terminal->keyboard);
	canvas_destroy(&terminal->canvas);
	canvas_destroy(&terminal->shown);
	free(terminal);
}

struct canvas *terminal_canvas(struct terminal *terminal)
{
	if (!terminal->screen && !take_over_screen(terminal))
		return NULL;
	if (canvas_reset(&terminal->canvas, COLS, LINES, terminal->ascii))
		return NULL;
	return &terminal->canvas;
}

static void show_cell(const struct terminal *terminal, const struct cell *cell, int x, int y)
{
	const struct style *style = &styles[cell->role];
	wchar_t text[CELL_CHARS + 1] = { 0 };
	cchar_t packed;

	/* Where libc's tables disagree with the layout's, the rest of the row would shift. */
	bool agreed = wcwidth((wchar_t)cell->chars[0]) == cell->width;

	for (int i = 0; i < CELL_CHARS; i++)
		text[i] = (wchar_t)cell->chars[i];
	setcchar(&packed, agreed ? text : L"?",
		 terminal->colour ? style->coloured : style->monochrome,
		 (short)(terminal->colour ? cell->role + 1 : 0), NULL);
	for (int i = 0; i < (agreed ? 1 : cell->width); i++)
		mvadd_wch(y, x + i, &packed);
}

void terminal_show(struct terminal *terminal)
{
	struct canvas frame = terminal->canvas, last = terminal->shown;
	bool same_size = frame.width == last.width && frame.height == last.height;

	for (int y = 0; y < frame.height; y++) {
		const struct cell *row = canvas_row(&frame, y);

		if (same_size && !memcmp(row, canvas_row(&last, y), frame.width * sizeof(*row)))
			continue;
		for (int x = 0; x < frame.width; x++)
			if (row[x].width)
				show_cell(terminal, &row[x], x, y);
	}
	refresh();
	terminal->shown = frame;
	terminal->canvas = last;
}

static int translate_function_key(wint_t code)
{
	static const struct {
		wint_t code;
		enum input input;
	} keys[] = {
		{ KEY_UP, INPUT_UP },	      { KEY_DOWN, INPUT_DOWN },
		{ KEY_LEFT, INPUT_LEFT },     { KEY_RIGHT, INPUT_RIGHT },
		{ KEY_PPAGE, INPUT_PAGE_UP }, { KEY_NPAGE, INPUT_PAGE_DOWN },
		{ KEY_HOME, INPUT_HOME },     { KEY_END, INPUT_END },
		{ KEY_BTAB, INPUT_BACK_TAB }, { KEY_BACKSPACE, INPUT_BACKSPACE },
		{ KEY_ENTER, INPUT_ENTER },   { KEY_F(1), INPUT_F1 },
		{ KEY_F(10), INPUT_F10 },     { KEY_RESIZE, INPUT_REDRAW },
	};

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		if (keys[i].code == code)
			return keys[i].input;
	return INPUT_NONE;
}

static int translate_character(wint_t character)
{
	if (character == CONTROL('L'))
		return INPUT_REDRAW;
	if (character == CONTROL('H') || character == 127)
		return INPUT_BACKSPACE;
	return character == '\r' ? INPUT_ENTER : (int)character;
}

static bool has_hung_up(const struct terminal *terminal)
{
	struct pollfd keyboard = { .fd = fileno(terminal->keyboard) };

	return poll(&keyboard, 1, 0) > 0;
}

int terminal_read(struct terminal *terminal, int timeout_ms)
{
	wint_t code;
	int kind, key;

	timeout(timeout_ms);
	kind = get_wch(&code);
	if (kind == ERR)
		return has_hung_up(terminal) ? INPUT_HANG_UP : INPUT_NONE;
	key = kind == KEY_CODE_YES ? translate_function_key(code) : translate_character(code);
	if (key == INPUT_REDRAW) {
		canvas_destroy(&terminal->shown);
		clear();
	}
	return key;
}
