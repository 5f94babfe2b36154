/* A key is a Unicode character, or one of these. */
#ifndef TUI_SCREEN_INPUT_H
#define TUI_SCREEN_INPUT_H

enum input {
	INPUT_NONE,
	INPUT_TAB = '\t',
	INPUT_ENTER = '\n',
	INPUT_ESCAPE = 27,
	INPUT_UP = 0x110000,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
	INPUT_BACKSPACE,
	INPUT_F1,
	INPUT_F10,
	INPUT_REDRAW, /* the terminal changed size, or Ctrl-L */
	INPUT_HANG_UP,
};

#endif
