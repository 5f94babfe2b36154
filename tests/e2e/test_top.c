/* tenure top as a user meets it: in a terminal, in a pipe, live and on a file. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/terminal.h"
#include "tests/unit/tui/screen.h"

#define DOCCACHE BUILD_DIR "/doccache"
#define CORPUS SOURCE_DIR "/gc/examples/doccache"
#define FLIPPED "\u202e\u202c"
#define HOSTILE "\033]52;c;aGk=\a\2332J%n%s" FLIPPED

static void assert_plain_ascii(const char *text)
{
	for (; *text; text++)
		assert_true(*text == '\n' || *text == '\r' || (*text >= ' ' && *text <= '~'));
}

static void await_figure(const char *label)
{
	const char *at;

	await((at = strstr(tty_text(), label)) && strtod(at + strlen(label), NULL) > 0);
}

static void the_demo_moves_the_headline_figures_and_leaves_its_history(void **state)
{
	(void)state;
	tty_start(100, 30,
		  TENURE " top -o h.db -- " DOCCACHE
			 " --seconds 120 --leak --fragment --backlog --cards " CORPUS);
	tty_await("LIVE");
	await_figure("LOH fragmentation ");
	await_figure("Finalizer queue ");
	await_figure("Promotion ");
	await_figure("Dirty cards ");
	assert_lacks(tty_text(), "doccache: serving");
	assert_contains(tty_styled(), "\033[32m");
	tty_keys("3 / session Enter");
	tty_await("session.c:");
	tty_keys("9");
	tty_await("doccache: serving 7 files");
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
	assert_in_order(tty_text(), "doccache: serving 7 files", "cache hits");
	assert_string_equal(query_text("h.db", "SELECT ended FROM runs"), "exit 0");
	assert_int_not_equal(access("h.db-wal", F_OK), 0);
}

static void an_idle_process_shows_its_sizes_and_a_held_pause_shows_while_it_lasts(void **state)
{
	struct child program = start(PROGRAM("held_pause"));

	(void)state;
	child_await(&program, "ready");
	tty_start(120, 30, text_of("TMPDIR=. " TENURE " top -p %d", program.pid));
	tty_await("Heap 3.");
	await(strstr(tty_text(), "LOH fragmentation") &&
	      strstr(line_with(tty_text(), "LOH   "), "LOH 3."));
	child_send(&program, "\n");
	tty_await("(gen2) under way for");
	tty_await("the program is stopped");
	child_send(&program, "\n");
	tty_await("induced");
	await(!strstr(tty_text(), "under way"));
	tty_keys("2");
	tty_await("stopping");
	tty_await("deaf");
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
	assert_lacks(run_ok("ls"), "tenure-");
	assert_int_equal(child_finish(&program).status, 0);
}

static void a_snapshot_taken_while_paused_is_the_one_shown(void **state)
{
	(void)state;
	tty_start(100, 30, TENURE " top -- " DOCCACHE " --seconds 120 " CORPUS);
	tty_await("LIVE");
	tty_keys("S");
	tty_await("Heap snapshot #1 ");
	tty_keys("Home");
	tty_await("PAUSED");
	tty_keys("S");
	tty_await("Heap snapshot #2 ");
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
}

static void with_no_argument_it_offers_the_running_processes(void **state)
{
	struct child program = start(PROGRAM("held_pause"));

	(void)state;
	child_await(&program, "ready");
	tty_start(120, 30, TENURE " top");
	tty_await("Choose a process");
	/* The filter leaves only our own process to be picked. */
	tty_keys(text_of("/ '%d tenure %.60s'", program.pid, PROGRAM("held_pause")));
	tty_await(text_of("Filter: %d tenure %.60s", program.pid, PROGRAM("held_pause")));
	tty_await(text_of("%d  tenure ", program.pid));
	tty_keys("Enter");
	tty_await(text_of("pid %d", program.pid));
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
}

static void a_launched_programs_output_stays_off_the_screen_and_none_is_lost(void **state)
{
	(void)state;
	tty_start(100, 30,
		  TENURE " top -- sh -c 'trap : TERM; seq 30000; echo complaint >&2; " DOCCACHE
			 " --requests 10 " CORPUS "; exit 7' 2>errors");
	tty_await("exit 0");
	/* Output shows until a collector starts, and a capture can catch half a redraw. */
	await(!strstr(tty_text(), "30000"));
	tty_keys("9");
	tty_await("30000");
	tty_keys("q");
	assert_int_equal(tty_finish(), 7);
	await(strstr(file_text("bytes"), "[finished]"));
	assert_contains(file_text("bytes"), run_ok("seq 30000 | sed 's/$/\\r/'"));
	assert_contains(file_text("errors"), "complaint");
}

static void ctrl_c_ends_the_wait_for_a_program_that_stays(void **state)
{
	(void)state;
	tty_start(100, 30,
		  TENURE " top -- sh -c 'trap \"\" TERM; " DOCCACHE " --requests 10 " CORPUS
			 "; exec sleep 120'");
	tty_await("exit 0");
	tty_keys("q");
	tty_await("Ctrl-C interrupts it and stops waiting");
	tty_keys("C-c");
	assert_int_not_equal(tty_finish(), 0);
	assert_contains(tty_text(), "cache hits");
}

static void an_alert_reaches_the_screen_and_closing_the_terminal_ends_the_session(void **state)
{
	(void)state;
	run_ok("echo 'allocated = 1 MB' >budget.ini");
	tty_start(120, 30,
		  "exec " TENURE " top -o h.db --budget budget.ini -- " DOCCACHE
		  " --seconds 120 " CORPUS);
	tty_await("ALERT allocated is ");
	tty_hang_up();
	await_query("h.db", "SELECT ended = 'exit 0' FROM runs");
}

static void resizing_to_20x5_and_back_redraws_and_a_signal_restores_the_terminal(void **state)
{
	const char *before;

	(void)state;
	fixture_close(write_busy_run("h.db"));
	tty_start(200, 60, TENURE " top h.db");
	await(strstr(before = tty_text(), "q quit") && !strstr(before, "looking") &&
	      !strcmp(before, tty_text()));
	tty_resize(20, 5);
	tty_await("Too small");
	tty_resize(80, 24);
	tty_await("2 GCs");
	tty_resize(200, 60);
	await(!strcmp(tty_text(), before));
	tty_keys("Left");
	tty_await("PAUSED");
	tty_keys("C-c");
	assert_int_equal(tty_finish(), 0);
}

static void no_color_and_an_ascii_locale_are_respected(void **state)
{
	(void)state;
	fixture_close(write_busy_run("h.db"));
	tty_start(80, 24, "NO_COLOR=1 LC_ALL=C " TENURE " top h.db");
	assert_plain_ascii(tty_await("q quit"));
	assert_contains(tty_styled(), "\033[7m");
	assert_lacks(tty_styled(), "\033[32m");
	assert_lacks(tty_styled(), "\033[46m");
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
}

static void a_dumb_or_unknown_terminal_gets_one_plain_frame(void **state)
{
	(void)state;
	fixture_close(write_busy_run("h.db"));
	tty_start(80, 100,
		  "TERM=dumb " TENURE " top h.db && TERM=nonesuch " TENURE
		  " top --ascii --view cards h.db");
	assert_int_equal(tty_finish(), 0);
	assert_in_order(tty_text(), "Heap 15.0 MB", "Old type");
	await(strstr(file_text("bytes"), "[finished]"));
	assert_plain_ascii(file_text("bytes"));
}

static void a_pipe_gets_one_plain_frame_of_a_file_a_process_or_a_command(void **state)
{
	struct child program = start(PROGRAM("held_pause"));
	struct outcome outcome;

	(void)state;
	fixture_close(write_busy_run("h.db"));
	assert_contains(run_ok(TENURE " top h.db"), "Heap 15.0 MB");
	assert_lacks(run_ok(TENURE " top h.db"), "\033");
	assert_contains(run_ok(TENURE " top h.db --once --view collections --at '#4'"),
			"Collection #4 ");
	child_await(&program, "ready");
	assert_contains(run_ok(TENURE " top -p %d", program.pid), "Heap 3.");
	outcome = run(TENURE " top --transport shm -- sh -c '" DOCCACHE " --requests 500 " CORPUS
			     "; exit 3'");
	assert_int_equal(outcome.status, 3);
	assert_in_order(outcome.out, "500 requests", "shared ring");
}

static void write_hostile_names(void)
{
	struct fixture *f = fixture_open("h.db");
	struct record record;
	uint32_t type;

	f->info.command = "run" HOSTILE;
	fixture_begin(f);
	type = fixture_type(f, "type" HOSTILE);
	fixture_alloc(f, type, fixture_site(f, "site" HOSTILE, "file" HOSTILE, 1), MB, MB);
	record = fixture_record(f, EV_finalizer_busy);
	record.finalizer_busy = (struct ev_finalizer_busy){ type, 60 * SECOND };
	fixture_send(f, &record);
	fixture_heap(f);
	fixture_close(f);
}

static void assert_harmless(const char *bytes)
{
	assert_lacks(bytes, "\033]52");
	assert_lacks(bytes, "\2332J");
	assert_lacks(bytes, FLIPPED);
}

static void hostile_names_stay_text_on_the_screen_and_in_a_pipe(void **state)
{
	(void)state;
	write_hostile_names();
	/* The writer cleans names, but a history may come from anywhere. */
	change_with_sql("h.db", "UPDATE types SET name = 'type" HOSTILE
				"'; UPDATE runs SET command = 'run" HOSTILE "'");

	tty_start(200, 40, TENURE " top h.db");
	tty_await("run\\x1b]52;c;aGk=\\x07\\x9b2J%n%s\\u202e");
	tty_keys("3");
	tty_await("Heaviest stack");
	tty_await("type\\x1b]52");
	tty_keys("5");
	await(strstr(tty_text(), "Running now") && !strstr(tty_text(), "Heaviest stack"));
	tty_await("type\\x1b]52");
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
	await(strstr(file_text("bytes"), "[finished]"));
	assert_harmless(file_text("bytes"));
	assert_harmless(run_ok(TENURE " top h.db --view allocation"));
}

static void bad_input_gets_one_line_and_damages_nothing(void **state)
{
	(void)state;
	fixture_close(write_busy_run("h.db"));
	run_ok("echo notes >notes.txt");
	assert_refused(run(TENURE " top notes.txt"), "not a tenure history");
	assert_refused(run(TENURE " top -o notes.txt -- true"), "not a tenure history");
	assert_string_equal(file_text("notes.txt"), "notes\n");
	assert_refused(run(TENURE " top missing.db"), "missing.db");
	assert_refused(run(TENURE " top -o no/such/folder.db -- true"), "no/such");
	assert_refused(run(TENURE " top -p %d", getpid()), text_of("%d", getpid()));
	assert_refused(run(TENURE " top -- true"), "started no collector");
	assert_refused(run(TENURE " top"), "-p PID");
	assert_refused(run(TENURE " top h.db -p 1"), "only one");
	assert_refused(run(TENURE " top h.db -o other.db"), "do not apply");
	assert_refused(run(TENURE " top h.db --run 9"), "no run 9");
	assert_refused(run(TENURE " top h.db --at noon"), "'noon'");

	tty_start(100, 30, TENURE " top -- ./nonesuch; " TENURE " top -- echo alone");
	assert_int_equal(tty_finish(), 2);
	assert_contains(tty_text(), "nonesuch");
	assert_in_order(tty_text(), "alone\n", "started no collector");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(the_demo_moves_the_headline_figures_and_leaves_its_history),
		e2e_test(an_idle_process_shows_its_sizes_and_a_held_pause_shows_while_it_lasts),
		e2e_test(a_snapshot_taken_while_paused_is_the_one_shown),
		e2e_test(with_no_argument_it_offers_the_running_processes),
		e2e_test(a_launched_programs_output_stays_off_the_screen_and_none_is_lost),
		e2e_test(ctrl_c_ends_the_wait_for_a_program_that_stays),
		e2e_test(an_alert_reaches_the_screen_and_closing_the_terminal_ends_the_session),
		e2e_test(resizing_to_20x5_and_back_redraws_and_a_signal_restores_the_terminal),
		e2e_test(no_color_and_an_ascii_locale_are_respected),
		e2e_test(a_dumb_or_unknown_terminal_gets_one_plain_frame),
		e2e_test(a_pipe_gets_one_plain_frame_of_a_file_a_process_or_a_command),
		e2e_test(hostile_names_stay_text_on_the_screen_and_in_a_pipe),
		e2e_test(bad_input_gets_one_line_and_damages_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
