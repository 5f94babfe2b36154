/* The bottom line: hints for the keys, or a line being typed. */
#ifndef TUI_WIDGETS_KEY_BAR_H
#define TUI_WIDGETS_KEY_BAR_H

#include "tui/screen/canvas.h"

/* Nothing if it does not fit whole. */
void put_hint(struct area *bar, const char *label, const char *hint);
void put_prompt(struct area *bar, const char *label, const char *text);
/* The arrow that h, j, k or l stands for; any other key as it is. */
int as_arrow(int key);
/* Types a character or rubs one out; Escape empties the line, and other keys do nothing. */
void edit_line(char *text, size_t size_bytes, int key);

#endif
