/* Moving through time and between runs, and following a history that grows. */
#include <errno.h>
#include <string.h>

#include "tests/unit/tui/screen.h"
#include "tui/widgets/widgets.h"

static struct screen *open_busy_run(void)
{
	fixture_close(write_busy_run("h.db"));
	return screen_open("h.db");
}

static void assert_gen2(const char *frame, const char *size)
{
	assert_contains(line_with(frame, "gen2 "), text_of("gen2 %s", size));
}

/* A run that the screen has seen grow, and so takes for live. */
static struct screen *follow(struct fixture *f)
{
	struct screen *screen;

	fixture_commit(f);
	screen = screen_open("h.db");
	f->now_ns += 200 * MS;
	fixture_heap(f);
	fixture_commit(f);
	screen_wait(screen, 200 * MS);
	return screen;
}

static void seeking_shows_the_state_of_that_moment(void **state)
{
	struct screen *screen = open_busy_run();
	const char *frame;

	(void)state;
	assert_gen2(screen_text(screen), "10.0 MB");
	frame = screen_press(screen, INPUT_LEFT);
	assert_gen2(frame, "9.00 MB");
	assert_contains(frame, "PAUSED");
	assert_lacks(frame, "0:09.500");
	assert_gen2(screen_type(screen, "g0:03\n"), "3.00 MB");
	assert_gen2(screen_type(screen, "l"), "4.00 MB");
	assert_gen2(screen_type(screen, "g#7\n"), "7.00 MB");
	assert_contains(screen_type(screen, "g#70\n"), "holds no collection #70");
	assert_contains(screen_type(screen, "g#1.5\n"), "is neither a time");
	assert_contains(screen_type(screen, "gsoon\n"), "'soon' is neither a time");
	screen_wait(screen, 10 * SECOND);
	assert_lacks(screen_text(screen), "neither a time");
	assert_gen2(screen_press(screen, INPUT_HOME), "0 B");
	assert_gen2(screen_press(screen, INPUT_END), "10.0 MB");
	screen_close(screen);
}

static void stepping_visits_each_collection_in_both_directions(void **state)
{
	struct screen *screen = open_busy_run();

	(void)state;
	screen_type(screen, "2");
	for (int seq = 10; seq >= 1; seq--)
		assert_contains(screen_type(screen, ","), text_of("Collection #%d ", seq));
	assert_contains(screen_type(screen, ","), "No collection");
	for (int seq = 1; seq <= 10; seq++)
		assert_contains(
			line_with(screen_type(screen, "."), text_of("Collection #%d ", seq)),
			text_of("Pauses %d ", seq));
	assert_contains(screen_type(screen, "g4.4\n"), "Pauses 4 ");
	assert_contains(screen_type(screen, "++++"), "Pauses 0 ");
	assert_contains(screen_type(screen, "-"), "max 30.0 ms");
	screen_close(screen);
}

static void a_replay_plays_in_real_time_pauses_and_stops_at_the_end(void **state)
{
	struct screen *screen = open_busy_run();

	(void)state;
	assert_contains(screen_type(screen, " "), "PLAYING");
	screen_wait(screen, 2 * SECOND);
	assert_gen2(screen_type(screen, " "), "2.00 MB");
	screen_wait(screen, 5 * SECOND);
	assert_gen2(screen_type(screen, " "), "2.00 MB");
	screen_wait(screen, 60 * SECOND);
	assert_gen2(screen_text(screen), "10.0 MB");
	assert_lacks(screen_text(screen), "PLAYING");
	screen_close(screen);
}

static void playing_from_the_start_drops_the_findings_of_the_end(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct record record = fixture_record(f, EV_finalizer_busy);
	struct screen *screen;

	(void)state;
	record.finalizer_busy =
		(struct ev_finalizer_busy){ fixture_type(f, "struct lock"), 7 * SECOND };
	fixture_send(f, &record);
	fixture_close(f);
	screen = screen_open("h.db");
	assert_contains(screen_text(screen), "struct lock");
	assert_lacks(screen_type(screen, " "), "struct lock");
	screen_close(screen);
}

static void zooming_narrows_the_window_and_widens_it_back_to_the_run(void **state)
{
	struct screen *screen = open_busy_run();
	const char *frame = screen_type(screen, "2++");

	(void)state;
	assert_contains(frame, "window 2.00 s");
	assert_contains(frame, "0:08.500");
	assert_lacks(frame, "0:07.500");
	frame = screen_type(screen, "------");
	assert_contains(frame, "window 10.0 s");
	assert_contains(frame, "0:00.500");
	screen_close(screen);
}

static void each_run_of_a_history_can_be_reached(void **state)
{
	struct fixture *f;
	struct screen *screen;

	(void)state;
	fixture_close(write_busy_run("h.db"));
	f = fixture_open("h.db");
	f->info.command = "second";
	fixture_begin(f);
	fixture_heap(f);
	fixture_close(f);
	screen = screen_open("h.db");
	assert_contains(line_with(screen_text(screen), "tenure"), "second run 2");
	assert_gen2(screen_type(screen, "["), "10.0 MB");
	assert_contains(line_with(screen_type(screen, "]]"), "tenure"), "run 2");
	assert_in_order(screen_type(screen, "0/o\n"), " second\n", "./program --work");
	screen_press(screen, INPUT_DOWN);
	assert_gen2(screen_type(screen, "\n"), "10.0 MB");
	screen_close(screen);
}

static void a_growing_history_is_followed_unless_paused(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen = follow(f);

	(void)state;
	assert_contains(screen_text(screen), "LIVE");
	screen_type(screen, " ");
	f->now_ns += SECOND;
	f->heap.gen2_bytes = 50 * MB;
	fixture_heap(f);
	fixture_commit(f);
	screen_wait(screen, SECOND);
	assert_gen2(screen_text(screen), "10.0 MB");
	screen_type(screen, " ");
	screen_wait(screen, 0);
	assert_gen2(screen_text(screen), "50.0 MB");

	fixture_end(f, RUN_KILLED, 9);
	fixture_commit(f);
	screen_wait(screen, SECOND);
	assert_contains(line_with(screen_text(screen), "tenure"), "SIGKILL");
	screen_close(screen);
	fixture_close(f);
}

static void silence_marks_the_figures_stale_and_losses_are_counted(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen = follow(f);

	(void)state;
	assert_lacks(screen_text(screen), "STALE");
	assert_lacks(screen_text(screen), "LOST");
	f->sink->lost(f->sink, f->run, 1200);
	fixture_commit(f);
	screen_wait(screen, 5 * SECOND);
	assert_contains(screen_text(screen), "1,200 LOST");
	assert_contains(screen_text(screen), "STALE");
	assert_contains(screen_text(screen), "These figures are 5.00 s old");
	screen_close(screen);
	fixture_close(f);
}

static void a_recording_that_broke_off_is_not_called_live(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen;

	(void)state;
	fixture_end(f, RUN_CUT, 0);
	fixture_close(f);
	screen = screen_open("h.db");
	assert_contains(screen_text(screen), "recording cut");
	screen_close(screen);
}

static void a_six_second_pause_shows_while_it_lasts_and_then_as_one_row(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen = follow(f);
	struct record collection = fixture_collection(f, 2, 6 * SECOND), busy;
	const char *frame;

	(void)state;
	f->now_ns += 5 * SECOND;
	busy = fixture_record(f, EV_gc_busy);
	busy.gc_busy = (struct ev_gc_busy){ .seq = 11, .generation = 2, .running_ns = 5 * SECOND };
	fixture_send(f, &busy);
	fixture_commit(f);
	screen_wait(screen, 5 * SECOND);
	assert_contains(screen_text(screen), "Collection #11 (gen2) under way for 5.00 s");

	fixture_finish(f, &collection);
	fixture_commit(f);
	screen_wait(screen, SECOND);
	frame = screen_text(screen);
	assert_lacks(frame, "under way");
	assert_contains(line_with(frame, "0:10.200"), "11 0:10.200 gen2 alloc_small 6.00 s");
	assert_lacks(strchr(strstr(frame, "0:10.200"), '\n'), "0:10.200");
	assert_contains(screen_type(screen, "g15.3\n"), "under way for 5.10 s");
	screen_close(screen);
	fixture_close(f);
}

static void rolled_up_time_is_marked_and_still_counts_every_pause(void **state)
{
	struct fixture *f = fixture_open_limited("h.db", WRITER_LEAST_MAX_BYTES);
	struct screen *screen;

	(void)state;
	fixture_begin(f);
	for (int i = 0; i < 20000; i++) {
		f->now_ns = i * 10 * MS;
		fixture_collect(f, 0, i == 7 ? 9 * MS : 20 * US);
		if (i % 500 == 0)
			fixture_commit(f);
	}
	fixture_close(f);
	screen = screen_open("h.db");
	assert_contains(screen_type(screen, "2"), "THINNED");
	assert_contains(screen_text(screen), "Pauses 20,000 ");
	assert_contains(screen_type(screen, "ssss"), "Collection #8 ");
	assert_lacks(screen_type(screen, "+++++++"), "THINNED");
	screen_close(screen);
}

static void a_message_shows_for_a_while_and_stays_among_the_findings(void **state)
{
	struct screen *screen = open_busy_run();

	(void)state;
	messages_add(&screen->messages, true, "over budget");
	assert_contains(screen_text(screen), "over budget");
	screen_wait(screen, 20 * SECOND);
	assert_lacks(screen_text(screen), "over budget");
	assert_contains(screen_type(screen, "7"), "over budget");
	screen_close(screen);
}

static void times_read_as_they_are_shown_and_as_people_type_them(void **state)
{
	static const char *const ninety_seconds[] = { "1:30", " 90 ", "90s", "1m30s", "0:01:30.0" };
	static const char *const bad[] = { "", "1:", ":5", "-3", "nan", "1:30x" };
	int64_t time_ns;

	(void)state;
	for (size_t i = 0; i < sizeof(ninety_seconds) / sizeof(*ninety_seconds); i++) {
		assert_int_equal(clock_parse(ninety_seconds[i], &time_ns), 0);
		assert_int_equal(time_ns, 90 * SECOND);
	}
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_int_equal(clock_parse(bad[i], &time_ns), -EINVAL);
	assert_int_equal(clock_parse("1e30", &time_ns), -ERANGE);
	assert_string_equal(fmt_clock(3723 * SECOND + 45 * MS, 3), "1:02:03.045");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(seeking_shows_the_state_of_that_moment),
		e2e_test(stepping_visits_each_collection_in_both_directions),
		e2e_test(a_replay_plays_in_real_time_pauses_and_stops_at_the_end),
		e2e_test(playing_from_the_start_drops_the_findings_of_the_end),
		e2e_test(zooming_narrows_the_window_and_widens_it_back_to_the_run),
		e2e_test(each_run_of_a_history_can_be_reached),
		e2e_test(a_growing_history_is_followed_unless_paused),
		e2e_test(silence_marks_the_figures_stale_and_losses_are_counted),
		e2e_test(a_recording_that_broke_off_is_not_called_live),
		e2e_test(a_six_second_pause_shows_while_it_lasts_and_then_as_one_row),
		e2e_test(rolled_up_time_is_marked_and_still_counts_every_pause),
		e2e_test(a_message_shows_for_a_while_and_stays_among_the_findings),
		e2e_test(times_read_as_they_are_shown_and_as_people_type_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
