/* Any bytes, as a name, a program's output or a typed time, stay inside their area and printable.
 */
#include <stdlib.h>
#include <string.h>

#include "tui/views/parts.h"
#include "tui/widgets/widgets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_cells(const struct canvas *canvas)
{
	for (int y = 0; y < canvas->height; y++) {
		const struct cell *row = canvas_row(canvas, y);

		if (row[0].chars[0] != ' ' || row[canvas->width - 1].chars[0] != ' ')
			abort();
		for (int x = 0; x < canvas->width; x++) {
			int32_t first = row[x].chars[0];

			if (row[x].width &&
			    (first < ' ' || (first > '~' && (canvas->ascii || first < 0xa0))))
				abort();
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct canvas canvas = { 0 };
	struct area area, line;
	int64_t time_ns;

	if (!text || canvas_reset(&canvas, 2 + (int)(size % 23), 6, size % 2))
		abort();
	area = canvas_area(&canvas);
	take_left(&area, 1);
	take_right(&area, 1);
	draw_program_line(take_top(&area, 1), text);
	line = take_top(&area, 1);
	put_right(&line, ROLE_PLAIN, "%s", text);
	put_wrapped(&area, ROLE_PLAIN, text);
	check_cells(&canvas);
	if (!clock_parse(text, &time_ns) && (time_ns < 0 || !*fmt_clock(time_ns, 3)))
		abort();
	canvas_destroy(&canvas);
	free(text);
	return 0;
}
