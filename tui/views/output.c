/* The latest lines that the launched program wrote. */
#include "tui/output.h"

#include <string.h>
#include <sys/param.h>

#include "tui/views/parts.h"
#include "tui/widgets/widgets.h"

#define TAIL_BYTES 65536
#define TAB_WIDTH 8

/* Colours and cursor movements are dropped; the canvas spells out any other control character. */
static const char *skip_control_sequence(const char *at)
{
	at += strlen("\033[");
	at += strspn(at, "0123456789;:<=>?");
	return at + (*at >= '@' && *at <= '~');
}

void draw_program_line(struct area line, const char *text)
{
	struct area whole = line;

	while (*text) {
		int length = (int)strcspn(text, "\t\r\033\017");

		if (length) {
			put(&line, ROLE_PLAIN, "%.*s", length, text);
			text += length;
		} else if (*text == '\t') {
			take_left(&line, TAB_WIDTH - (line.x - whole.x) % TAB_WIDTH);
			text++;
		} else if (*text == '\r') {
			line = whole;
			if (*++text)
				fill(line, ROLE_PLAIN, ' ');
		} else if (*text == '\017') { /* this or the next is part of terminfo's reset */
			text++;
		} else if (text[1] == '(' && text[2] == 'B') {
			text += strlen("\033(B");
		} else if (text[1] == '[') {
			text = skip_control_sequence(text);
		} else {
			put(&line, ROLE_PLAIN, "%c", *text++);
		}
	}
}

/* Ends each line with a NUL in place of its newline. Gives their number. */
static int split_lines(char *text, size_t size_bytes)
{
	int count = size_bytes && text[size_bytes - 1] != '\n';

	text[size_bytes] = '\0';
	for (size_t i = 0; i < size_bytes; i++) {
		if (!text[i]) {
			text[i] = ' ';
		} else if (text[i] == '\n') {
			text[i] = '\0';
			count++;
		}
	}
	return count;
}

/* The list's selection counts back from the last line, so that it stays there as lines arrive. */
static void draw_output(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	const struct output *output = dashboard->host.output;
	struct area rule = draw_section(&area, "Output");
	char tail[TAIL_BYTES + 1];
	const char *line = tail;
	int count = split_lines(tail, output ? output_tail(output, tail, TAIL_BYTES) : 0);
	int first = MAX(0, count - area.height);

	if (!count) {
		draw_placeholder(
			area,
			output ? "The program has written nothing."
			       : "Output is kept only for a program launched behind the dashboard.");
		return;
	}
	put(&rule, ROLE_FAINT, "%s; all of it is printed when you quit ",
	    fmt_bytes(output_size_bytes(output)));
	state->list.page_rows = area.height;
	state->list.selected = MAX(-first, MIN(state->list.selected, 0));
	first += state->list.selected;
	for (int i = 0; i < count; i++, line += strlen(line) + 1)
		if (i >= first && area.height)
			draw_program_line(take_top(&area, 1), line);
}

static bool has_output(struct dashboard *dashboard)
{
	return dashboard->host.output;
}

const struct view output_view = {
	.key = '9',
	.name = "Output",
	.short_name = "Out",
	.help = "what the launched program has written",
	.offered = has_output,
	.draw = draw_output,
};
