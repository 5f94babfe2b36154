/* What each view shows of a known history. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/tui/screen.h"
#include "tui/views/parts.h"

static struct screen *close_and_show(struct fixture *f)
{
	fixture_close(f);
	return screen_open("h.db");
}

static void overview_shows_sizes_rates_and_latest_collections_at_80x24(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen;
	const char *frame;

	(void)state;
	f->heap.loh_bytes = 8 * MB;
	f->heap.loh_free_bytes = 2 * MB;
	f->heap.loh_largest_free_bytes = 1500 * KB;
	f->heap.finalizer_queue = 1234;
	f->now_ns++;
	fixture_heap(f);
	screen = close_and_show(f);
	screen->width = 80;
	screen->height = 24;
	frame = screen_text(screen);
	assert_contains(line_with(frame, "tenure"), "program --work pid 4242 · shared ring");
	assert_contains(frame, "LOH fragmentation 25%");
	assert_contains(frame, "largest hole 1.50 MB");
	assert_contains(frame, "Finalizer queue 1,234");
	assert_contains(frame, "Allocation 10.0 MB/s");
	assert_contains(frame, "Promotion 40.0 KB/s");
	assert_contains(frame, "Dirty cards 10");
	assert_contains(line_with(frame, "0:09.500"), "10 0:09.500 gen0 alloc_small 109 us");
	assert_contains(line_with(frame, "gen2"), "▁");
	assert_contains(line_with(frame, "gen2"), "▇");
	screen_close(screen);
}

static void live_and_free_add_up_to_each_size_and_the_sizes_to_the_heap(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen;
	const char *frame;

	(void)state;
	f->heap.gen2_free_bytes = 7 * MB;
	f->heap.loh_bytes = 5 * MB;
	f->heap.loh_free_bytes = MB;
	f->now_ns++;
	fixture_heap(f);
	screen = close_and_show(f);
	frame = screen_text(screen);
	assert_contains(frame, "Heap 20.0 MB");
	assert_contains(line_with(frame, "gen0"), "gen0 3.00 MB 3.00 MB 0 B 9 ");
	assert_contains(line_with(frame, "gen1"), "gen1 2.00 MB 2.00 MB 0 B 0 ");
	assert_contains(line_with(frame, "gen2"), "gen2 10.0 MB 3.00 MB 7.00 MB 1 ");
	assert_contains(line_with(frame, "LOH   5"), "LOH 5.00 MB 4.00 MB 1.00 MB");
	screen_close(screen);
}

static void a_figure_that_the_runtime_lacks_is_not_shown_as_zero(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct screen *screen;
	struct record record;
	const char *frame;

	(void)state;
	f->info.runtime = "python";
	fixture_begin(f);
	record = fixture_record(f, EV_heap);
	record.heap.seq = 0;
	fixture_send(f, &record);
	screen = close_and_show(f);
	frame = screen_text(screen);
	assert_contains(line_with(frame, "tenure"), "python");
	assert_contains(frame, "Heap n/a");
	assert_contains(frame, "LOH fragmentation n/a");
	assert_contains(frame, "Finalizer queue n/a");
	assert_contains(line_with(frame, "gen1"), "gen1 n/a n/a n/a");
	assert_lacks(frame, "0 B");
	screen_close(screen);
}

static void collections_sort_filter_and_show_the_selected_ones_phases(void **state)
{
	struct screen *screen = close_and_show(write_busy_run("h.db"));
	const char *frame = screen_type(screen, "2");

	(void)state;
	assert_in_order(frame, "0:09.500", "0:03.500");
	assert_contains(frame, "Collection #10");
	assert_contains(line_with(frame, "65.5 us+"), "65.5 us+ 9 ■");
	assert_contains(line_with(frame, "16.8 ms+"), "16.8 ms+ 1 ■");
	assert_contains(frame, "max 30.0 ms");

	frame = screen_type(screen, "ssss");
	assert_contains(frame, "▼Pause");
	assert_in_order(frame, "0:03.500", "0:09.500");
	assert_contains(frame, "Collection #4");
	assert_contains(line_with(frame, "stopping"), "stopping 300 us");
	assert_contains(line_with(frame, "roots"), "roots 3.00 ms");
	assert_contains(screen_type(screen, "r"), "Collection #1 ");
	frame = screen_press(screen, INPUT_DOWN);
	assert_contains(frame, "Collection #2 ");
	assert_contains(frame, "PAUSED");

	frame = screen_type(screen, "/GEN2\n");
	assert_contains(frame, "0:03.500");
	assert_lacks(frame, "0:09.500");
	assert_contains(screen_press(screen, INPUT_ESCAPE), "0:09.500");
	assert_contains(screen_type(screen, "/' OR 1 --"), "Nothing matches");
	screen_close(screen);
}

static void a_collection_says_how_it_ran_and_who_asked_for_it(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct record thread = fixture_record(f, EV_thread), record = fixture_collection(f, 2, MS);
	struct screen *screen;
	const char *frame;

	(void)state;
	thread.thread.tid = 77;
	fixture_send_text(f, thread, "spinner");
	record.stack = fixture_site(f, "tidy_up", "cache.c", 31);
	record.gc_end.reason = EV_REASON_INDUCED;
	record.gc_end.background = record.gc_end.untraced = 1;
	record.gc_end.workers = 2;
	record.gc_end.slowest_tid = 77;
	fixture_finish(f, &record);
	screen = close_and_show(f);
	frame = screen_type(screen, "2");
	assert_contains(line_with(frame, "induced"), "n/a 10 background parallel untraced");
	assert_contains(frame, "tidy_up (cache.c:31)");
	assert_contains(frame, "spinner");
	assert_contains(frame, "4.00 MB promoted untraced");
	screen_close(screen);
}

static void allocation_is_marked_as_estimated_and_groups_by_type_or_site(void **state)
{
	struct screen *screen = close_and_show(write_busy_run("h.db"));
	const char *frame = screen_type(screen, "3");

	(void)state;
	assert_contains(line_with(frame, "struct node"), "parse (parser.c:70) ~75.0 MB");
	assert_contains(line_with(frame, "copy (text.c:12)"), "~20.0 MB");
	assert_contains(line_with(frame, "copy (text.c:12)"), "~10.0 MB");
	assert_contains(line_with(frame, "main.c"), "main main.c:1");
	assert_contains(line_with(screen_type(screen, "b"), "struct text"), "2 sites ~25.0 MB");
	assert_contains(line_with(screen_type(screen, "b"), "parse ("),
			"2 types parse (parser.c:70) ~80.0 MB");
	assert_contains(line_with(screen_type(screen, "g2.9\n"), "parse ("), "~24.0 MB");
	screen_close(screen);
}

static void the_loh_map_tells_objects_from_holes_and_marks_the_widest(void **state)
{
	static const char cells[] = { -1, 0, -1, 0, 0, 0, 60, -1 };
	struct fixture *f = write_busy_run("h.db");
	struct record record = fixture_record(f, EV_loh_map);
	struct screen *screen;
	int objects = 0, holes = 0, widest = 0;
	const char *frame;

	(void)state;
	record.loh_map = (struct ev_loh_map){ .cell_bytes = MB, .objects = 4, .holes = 2 };
	record.text = cells;
	record.text_bytes = sizeof(cells);
	fixture_send(f, &record);
	fixture_alloc(f, fixture_type(f, "struct image"), 1, MB, 4 * MB);
	f->heap.loh_bytes = 8 * MB;
	f->now_ns++;
	fixture_heap(f);
	screen = close_and_show(f);
	frame = screen_type(screen, "4");
	assert_contains(line_with(frame, "Map"), "objects 4 holes 2");
	assert_contains(frame, "struct image");
	assert_lacks(frame, "struct node");
	frame = strchr(strstr(frame, "Map"), '\n');
	for (const char *at = frame; at < strstr(frame, "▇ objects"); at++) {
		objects += !strncmp(at, "▇", strlen("▇"));
		holes += !strncmp(at, "·", strlen("·"));
		widest += *at == 'o';
	}
	assert_true(holes > 0);
	assert_int_equal(objects, 3 * holes);
	assert_int_equal(widest, 3 * holes);
	screen_close(screen);
}

static void finalizers_show_the_slowest_type_and_the_one_that_is_stuck(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	uint32_t port = fixture_type(f, "struct port"), lock = fixture_type(f, "struct lock");
	struct record record = fixture_record(f, EV_finalizer_run);
	struct screen *screen;
	const char *frame;

	(void)state;
	record.finalizer_run = (struct ev_finalizer_run){ port, 10, 50 * MS, 20 * MS };
	fixture_send(f, &record);
	record = fixture_record(f, EV_finalizer_busy);
	record.finalizer_busy = (struct ev_finalizer_busy){ lock, 7 * SECOND };
	fixture_send(f, &record);
	f->heap.finalizer_queue = 99;
	f->now_ns++;
	fixture_heap(f);
	screen = close_and_show(f);
	frame = screen_type(screen, "5");
	assert_contains(frame, "struct lock for 7.00 s, with 99 waiting");
	assert_contains(line_with(frame, "struct port"), "10 50.0 ms");
	assert_contains(line_with(frame, "struct port"), "5.00 ms 20.0 ms");

	frame = screen_type(screen, "7");
	assert_contains(line_with(frame, "culprit"), "struct lock");
	assert_contains(frame, "evidence");
	assert_contains(screen_type(screen, "1"), "struct lock");
	assert_lacks(screen_type(screen, "g2\n"), "struct lock");
	screen_close(screen);
}

static void a_growing_finalizer_queue_gives_its_wait_and_no_time_to_drain(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen;

	(void)state;
	f->now_ns += 2 * SECOND;
	f->heap.finalizers_run = 200;
	f->heap.finalizer_queue = 500;
	fixture_heap(f);
	screen = close_and_show(f);
	assert_contains(screen_type(screen, "5"), "the last in the queue waits 5.00 s");
	screen_close(screen);
}

static void cards_name_the_old_type(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct record record = fixture_record(f, EV_card_mark);
	struct screen *screen;

	(void)state;
	record.card_mark = (struct ev_card_mark){ fixture_type(f, "struct table"), 5000, 2 };
	fixture_send(f, &record);
	screen = close_and_show(f);
	assert_contains(line_with(screen_type(screen, "6"), "struct table"), "gen2 ~5,000");
	assert_contains(screen_type(screen, "/gen2"), "struct table");
	assert_lacks(screen_type(screen, "\033/gen1"), "struct table");
	screen_close(screen);
}

static void a_views_first_frame_offers_the_keys_of_its_table(void **state)
{
	struct screen *screen = close_and_show(write_busy_run("h.db"));

	(void)state;
	assert_lacks(screen_text(screen), "s sort");
	assert_contains(screen_type(screen, "2"), "s sort");
	screen_close(screen);
}

static void the_help_lists_every_key_and_view(void **state)
{
	struct screen *screen = close_and_show(write_busy_run("h.db"));
	const char *frame;

	(void)state;
	screen->width = 200;
	frame = screen_type(screen, "3?");
	for (const struct binding *binding = general_bindings; binding->keys[0]; binding++)
		assert_contains(frame, binding->help);
	assert_contains(frame, views[VIEW_allocation]->bindings->help);
	assert_contains(frame, views[VIEW_loh]->help);

	screen->width = 80;
	screen->height = 24;
	assert_lacks(screen_text(screen), "stopped by a signal");
	screen_press(screen, INPUT_PAGE_DOWN);
	assert_contains(screen_press(screen, INPUT_PAGE_DOWN), "stopped by a signal");
	assert_contains(screen_type(screen, "q"), "struct node");
	assert_false(screen->dashboard.quit);
	screen_close(screen);
}

static void ascii_frames_hold_only_ascii_and_lose_no_drawing(void **state)
{
	struct screen *screen = close_and_show(write_busy_run("h.db"));

	(void)state;
	screen->ascii = true;
	for (const char *key = "1234567"; *key; key++) {
		const char *frame = screen_press(screen, *key);

		for (const char *at = frame; *at; at++)
			assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
		assert_ptr_equal(strchr(frame, '?'), strstr(frame, "? help"));
	}
	screen_close(screen);
}

static void wide_and_combining_characters_keep_the_columns_aligned(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen;
	const char *frame, *wide, *plain;

	(void)state;
	fixture_alloc(f, fixture_type(f, "日本語e\u0301"), 1, 64, 99 * MB);
	screen = close_and_show(f);
	frame = screen_type(screen, "3");
	wide = strstr(frame, "日本語e\u0301");
	plain = strstr(frame, "struct node");
	assert_non_null(wide);
	assert_int_equal(strspn(wide + strlen("日本語e\u0301"), " ") + 7,
			 strspn(plain + strlen("struct node"), " ") + 11);
	screen_close(screen);
}

/* The sanitizers judge this one: no size and no order of keys may reach outside the canvas. */
static void random_keys_at_random_sizes_always_draw_a_frame(void **state)
{
	static const int keys[] = { '1',	 '2',		'3',
				    '4',	 '5',		'6',
				    '7',	 '8',		'0',
				    '?',	 ' ',		'+',
				    '-',	 ',',		'.',
				    'g',	 '[',		']',
				    's',	 '<',		'r',
				    '/',	 'b',		'#',
				    0x4e2d,	 INPUT_TAB,	INPUT_BACK_TAB,
				    INPUT_ENTER, INPUT_ENTER,	INPUT_ESCAPE,
				    INPUT_UP,	 INPUT_DOWN,	INPUT_LEFT,
				    INPUT_RIGHT, INPUT_PAGE_UP, INPUT_PAGE_DOWN,
				    INPUT_HOME,	 INPUT_END,	INPUT_BACKSPACE };
	struct screen *screen;
	unsigned int seed = 20;

	(void)state;
	fixture_close(write_busy_run("h.db"));
	screen = close_and_show(write_busy_run("h.db"));
	for (int i = 0; i < 400; i++) {
		const char *frame;

		screen->width = 1 + rand_r(&seed) % (i % 2 ? 220 : 90);
		screen->height = 1 + rand_r(&seed) % (i % 3 ? 30 : 70);
		screen_wait(screen, 100 * MS);
		frame = screen_press(screen, keys[rand_r(&seed) % (sizeof(keys) / sizeof(*keys))]);
		if (screen->width >= 40 && screen->height >= 10)
			assert_contains(frame, "tenure ");
		else
			assert_int_equal(frame[0], 'T');
	}
	screen_close(screen);
}

static void a_replay_does_not_claim_that_the_program_was_silent(void **state)
{
	struct screen *screen = close_and_show(write_busy_run("h.db"));

	(void)state;
	screen->dashboard.view = VIEW_output;
	assert_contains(screen_text(screen), "Output is kept only");
	screen_close(screen);
}

static void a_programs_line_loses_its_colours_and_keeps_its_layout(void **state)
{
	struct canvas canvas = { 0 };
	char text[64] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	(void)state;
	assert_int_equal(canvas_reset(&canvas, 40, 1, false), 0);
	draw_program_line(canvas_area(&canvas),
			  "10% done so far, please wait\r\033[1;31mok\033(B\033[m\017\tx\033]0\r");
	canvas_print(&canvas, out);
	fclose(out);
	canvas_destroy(&canvas);
	assert_string_equal(text, "ok      x\\x1b]0\n");
}

static void fill_with_nonsense(sqlite3 *db, const char *value)
{
	sqlite3_stmt *updates;

	assert_int_equal(
		sqlite3_prepare_v2(
			db,
			"SELECT group_concat(printf('UPDATE OR IGNORE %s SET %s = %s;', t.name, c.name, ?1), '')"
			" FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND"
			" t.rootpage AND NOT c.pk",
			-1, &updates, NULL),
		SQLITE_OK);
	sqlite3_bind_text(updates, 1, value, -1, SQLITE_STATIC);
	assert_int_equal(sqlite3_step(updates), SQLITE_ROW);
	value = text_of("%s", sqlite3_column_text(updates, 0));
	sqlite3_finalize(updates);
	assert_int_equal(sqlite3_exec(db, text_of("BEGIN; %s COMMIT", value), NULL, NULL, NULL),
			 SQLITE_OK);
}

/* A history may come from anywhere. A query may fail on one, and the status line then says why. */
static void nonsense_in_every_column_still_draws_every_view(void **state)
{
	static const char *const values[] = {
		"NULL",	 "0",	   "-1",     "9223372036854775807", "-9223372036854775808",
		"1e999", "'text'", "x'ff00'"
	};
	sqlite3 *db;

	(void)state;
	fixture_close(write_busy_run("h.db"));
	assert_int_equal(sqlite3_open("h.db", &db), SQLITE_OK);
	for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++) {
		struct screen *screen;

		fill_with_nonsense(db, values[i]);
		if (strcmp(values[i], "1e999") != 0)
			sqlite3_exec(db, "UPDATE runs SET duration_ns = 10000000000", NULL, NULL,
				     NULL);
		screen = screen_open("h.db");
		screen->may_fail = true;
		for (const char *key = "1234567,2.-+ 1"; *key; key++)
			assert_contains(screen_press(screen, *key), "q quit");
		screen_close(screen);
	}
	sqlite3_close(db);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(overview_shows_sizes_rates_and_latest_collections_at_80x24),
		e2e_test(live_and_free_add_up_to_each_size_and_the_sizes_to_the_heap),
		e2e_test(a_figure_that_the_runtime_lacks_is_not_shown_as_zero),
		e2e_test(collections_sort_filter_and_show_the_selected_ones_phases),
		e2e_test(a_collection_says_how_it_ran_and_who_asked_for_it),
		e2e_test(allocation_is_marked_as_estimated_and_groups_by_type_or_site),
		e2e_test(the_loh_map_tells_objects_from_holes_and_marks_the_widest),
		e2e_test(finalizers_show_the_slowest_type_and_the_one_that_is_stuck),
		e2e_test(a_growing_finalizer_queue_gives_its_wait_and_no_time_to_drain),
		e2e_test(cards_name_the_old_type),
		e2e_test(a_views_first_frame_offers_the_keys_of_its_table),
		e2e_test(the_help_lists_every_key_and_view),
		e2e_test(ascii_frames_hold_only_ascii_and_lose_no_drawing),
		e2e_test(wide_and_combining_characters_keep_the_columns_aligned),
		e2e_test(random_keys_at_random_sizes_always_draw_a_frame),
		e2e_test(a_replay_does_not_claim_that_the_program_was_silent),
		e2e_test(a_programs_line_loses_its_colours_and_keeps_its_layout),
		e2e_test(nonsense_in_every_column_still_draws_every_view),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
