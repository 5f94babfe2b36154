#include "tui/widgets/key_bar.h"

#include <string.h>
#include <utf8proc.h>

#include "storage/text/escape.h"
#include "tui/screen/input.h"

#define MOST_CHARACTER_BYTES 4

void put_hint(struct area *bar, const char *label, const char *hint)
{
	if (text_width(label) + 1 + text_width(hint) > bar->width)
		return;
	put(bar, ROLE_KEY, "%s", label);
	put(bar, ROLE_PLAIN, " %s", hint);
	take_left(bar, 2);
}

void put_prompt(struct area *bar, const char *label, const char *text)
{
	put(bar, ROLE_KEY, "%s: ", label);
	put(bar, ROLE_STRONG, "%s", text);
	put(bar, ROLE_SELECTED, " ");
}

int as_arrow(int key)
{
	switch (key) {
	case 'h':
		return INPUT_LEFT;
	case 'j':
		return INPUT_DOWN;
	case 'k':
		return INPUT_UP;
	case 'l':
		return INPUT_RIGHT;
	default:
		return key;
	}
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

void edit_line(char *text, size_t size_bytes, int key)
{
	size_t length = strlen(text);

	if (key == INPUT_ESCAPE) {
		length = 0;
	} else if (key == INPUT_BACKSPACE) {
		while (length && continues_character(text[--length]))
			;
	} else if (key >= ' ' && key < INPUT_UP && length + MOST_CHARACTER_BYTES < size_bytes) {
		length += (size_t)utf8proc_encode_char(key, (uint8_t *)text + length);
	}
	text[length] = '\0';
}
