/* The only code that knows curses: it shows a canvas and reads keys. */
#ifndef TUI_SCREEN_TERMINAL_H
#define TUI_SCREEN_TERMINAL_H

#include "tui/screen/canvas.h"
#include "tui/screen/input.h"

struct terminal;

/* Whether the locale and $TERM rule out anything but ASCII. */
bool terminal_wants_ascii(void);

/*
 * NULL unless standard output is a terminal that can move its cursor. The screen is
 * taken over only by the first terminal_show(), so errors can be printed until then.
 * Install handlers for SIGINT and SIGTERM first, or curses installs its own.
 */
struct terminal *terminal_open(bool ascii);
/* Restores the terminal. Takes NULL. */
void terminal_close(struct terminal *terminal);

/* A blank canvas of the terminal's size; NULL when out of memory. */
struct canvas *terminal_canvas(struct terminal *terminal);
void terminal_show(struct terminal *terminal);
/* INPUT_NONE after the time-out or a signal. */
int terminal_read(struct terminal *terminal, int timeout_ms);

#endif
