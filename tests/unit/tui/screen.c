#include "tests/unit/tui/screen.h"

#include <stdlib.h>
#include <string.h>

struct screen *screen_open(const char *path)
{
	struct screen *screen = malloc(sizeof(*screen));
	struct problem problem;
	sqlite3 *db;

	if (!screen)
		abort();
	*screen = (struct screen){ .messages = MESSAGES_INITIALIZER, .width = 120, .height = 40 };
	if (history_open(path, &db, &problem))
		fail_msg("%s", problem.text);
	dashboard_init(&screen->dashboard, db, &screen->messages);
	screen_wait(screen, SECOND);
	return screen;
}

void screen_close(struct screen *screen)
{
	sqlite3 *db = screen->dashboard.model.db;

	dashboard_destroy(&screen->dashboard);
	/* This fails if a statement was left open, which would keep a live log from being reused.
	 */
	assert_int_equal(sqlite3_close(db), SQLITE_OK);
	canvas_destroy(&screen->canvas);
	free(screen);
}

void screen_wait(struct screen *screen, int64_t duration_ns)
{
	screen->now_ns += duration_ns;
	dashboard_update(&screen->dashboard, screen->now_ns);
}

const char *screen_text(struct screen *screen)
{
	struct model *model = &screen->dashboard.model;
	const char *kept;
	size_t size_bytes;
	char *text;
	FILE *out = open_memstream(&text, &size_bytes);

	assert_int_equal(
		canvas_reset(&screen->canvas, screen->width, screen->height, screen->ascii), 0);
	if (views[screen->dashboard.view]->shows_findings)
		model_judge(model);
	dashboard_draw(&screen->dashboard, &screen->canvas);
	if (model->err && !screen->may_fail)
		fail_msg("%s", model->problem.text);
	canvas_print(&screen->canvas, out);
	fclose(out);
	kept = text_of("%s", text);
	free(text);
	return kept;
}

const char *screen_press(struct screen *screen, int key)
{
	screen_text(screen);
	dashboard_press(&screen->dashboard, key);
	return screen_text(screen);
}

const char *screen_type(struct screen *screen, const char *keys)
{
	const char *frame = NULL;

	for (; *keys; keys++)
		frame = screen_press(screen, *keys);
	return frame;
}

const char *line_with(const char *frame, const char *part)
{
	const char *at = strstr(frame, part);
	char *line, *to;

	assert_contains(frame, part);
	while (at > frame && at[-1] != '\n')
		at--;
	line = to = (char *)text_of("%s", at);
	for (; *at && *at != '\n'; at++)
		if (*at != ' ' || at[1] != ' ')
			*to++ = *at;
	*to = '\0';
	return line;
}

void assert_lacks(const char *frame, const char *part)
{
	if (strstr(frame, part))
		fail_msg("did not expect \"%s\" in:\n%s", part, frame);
}

void assert_in_order(const char *frame, const char *first, const char *second)
{
	assert_contains(frame, first);
	assert_contains(frame, second);
	if (strstr(frame, first) > strstr(frame, second))
		fail_msg("expected \"%s\" before \"%s\" in:\n%s", first, second, frame);
}

struct fixture *write_busy_run(const char *path)
{
	struct fixture *f = fixture_open(path);
	uint32_t node, text, parse, copy;

	fixture_begin(f);
	node = fixture_type(f, "struct node");
	text = fixture_type(f, "struct text");
	parse = fixture_site(f, "parse", "parser.c", 70);
	copy = fixture_site(f, "copy", "text.c", 12);
	f->heap.gen0_bytes = 3 * MB;
	f->heap.gen1_bytes = 2 * MB;
	fixture_heap(f);
	for (int second = 0; second < 10; second++) {
		f->now_ns = second * SECOND + 500 * MS;
		fixture_alloc(f, node, parse, 50, 7500 * KB);
		fixture_alloc(f, text, parse, 100, 500 * KB);
		fixture_alloc(f, text, copy, 100, 2 * MB);
		fixture_promote(f, text, copy, 2, MB);
		f->heap.gen2_bytes += MB;
		fixture_collect(f, second == 3 ? 2 : 0,
				second == 3 ? 30 * MS : (100 + second) * US);
		f->now_ns = (second + 1) * SECOND;
		fixture_heap(f);
	}
	return f;
}
