#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/db.h"
#include "tests/unit/storage/fixture.h"

static void write_one_run(const char *path)
{
	struct fixture *f = fixture_open(path);

	fixture_begin(f);
	for (int i = 0; i < 2000; i++)
		fixture_collect(f, 0, 50 * US);
	fixture_close(f);
}

static void assert_rows(const char *sql, const char *expected)
{
	assert_string_equal(query_text("h.db", "%s", sql) ?: "NULL", expected);
}

static void every_field_of_a_collection_and_of_the_heap_is_a_column(void **state)
{
	static const char *const tables[] = { [EV_gc_end] = "collections", [EV_heap] = "heap" };
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_begin(f);
	for (enum ev_id id = EV_gc_end; id <= EV_heap; id++) {
		const struct event *event = event_by_id(id);
		struct record record = fixture_record(f, id);

		for (size_t i = 0; i < event->field_count; i++)
			record.fields[i] = event->fields[i].unit <= EV_UNIT_NS ? 100 + i : 1;
		fixture_send(f, &record);
		fixture_commit(f);
		for (size_t i = 0; i < event->field_count; i++) {
			const char *name = event->fields[i].name;

			if (strcmp(name, "reason") != 0 && strcmp(name, "start_ns") != 0)
				assert_int_equal(
					query_int("h.db", "SELECT %s FROM %s", name, tables[id]),
					record.fields[i]);
		}
	}
	fixture_close(f);
	assert_rows("SELECT reason FROM collections", "alloc_large");
}

static void an_unknown_figure_is_null_in_rows_and_in_totals(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct record record;

	(void)state;
	fixture_begin(f);
	record = fixture_record(f, EV_gc_end);
	record.gc_end.seq = 7;
	fixture_send(f, &record);
	record = fixture_record(f, EV_heap);
	fixture_send(f, &record);
	fixture_close(f);
	assert_rows(
		"SELECT coalesce(generation, reason, pause_ns, dirty_cards, seq) FROM collections",
		"7");
	assert_rows(
		"SELECT coalesce(pause_ns, gen0_examined_bytes, collections) FROM collection_totals",
		"1");
	assert_rows(
		"SELECT coalesce(heap_bytes, live_bytes, allocated_bytes, 'none') FROM last_heap",
		"none");
	assert_rows("SELECT coalesce(max_heap_bytes, max_live_bytes, 'none') FROM slices", "none");
}

static void samples_add_up_by_type_and_site_across_commits(void **state)
{
	struct fixture *f = fixture_open("h.db");
	uint32_t type, site;

	(void)state;
	fixture_begin(f);
	type = fixture_type(f, "struct token");
	site = fixture_site(f, "next_token", "src/lexer.c", 120);
	for (int i = 0; i < 100; i++, f->now_ns += 100 * MS) {
		fixture_alloc(f, type, site, 100, 1000);
		if (i % 7 == 0)
			fixture_commit(f);
	}
	fixture_close(f);
	/* 1.96 * sqrt(100 * 1000 * 900) */
	assert_rows(
		"SELECT printf('%s|%s|%d|%d|%d', type, site, bytes, objects, error_bytes) FROM allocations",
		"struct token|next_token (lexer.c:120)|100000|1000|18594");
	assert_rows("SELECT count(*) || ' ' || sum(weight) FROM samples", "10 100000");
	assert_rows(
		"SELECT group_concat(name) FROM stack_frames s JOIN frames f ON f.id = frame_id",
		"next_token,main");
}

static void survival_counts_only_what_was_traced(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct record untraced;

	(void)state;
	fixture_begin(f);
	f->heap.gen1_bytes = MB;
	fixture_collect(f, 0, US);
	untraced = fixture_collection(f, 0, US);
	untraced.gc_end.untraced = 1;
	untraced.gc_end.gen0_survived_bytes = 4 * MB;
	fixture_finish(f, &untraced);
	fixture_close(f);
	assert_rows("SELECT printf('%d %d %Q %d', gen0_examined_bytes, gen0_survived_bytes,"
		    " gen1_examined_bytes, untraced_collections) FROM collection_totals",
		    "4000000 40000 NULL 1");
}

static void phases_hold_what_happened_in_them(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_begin(f);
	fixture_alloc(f, 1, 0, 8, 100);
	f->now_ns += MS;
	fixture_phase(f, "serve", 5);
	fixture_alloc(f, 1, 0, 8, 700);
	fixture_collect(f, 0, MS);
	fixture_phase(f, "", 25);
	fixture_close(f);
	assert_rows("SELECT group_concat(printf('%s:%d:%d:%d', name, operations, allocated_bytes,"
		    " gen0_collections), ' ') FROM phases",
		    ":5:100:0 serve:20:700:1");
	assert_rows("SELECT weight FROM sample_totals WHERE phase = 'serve'", "700");
}

static void a_phase_for_each_request_takes_bounded_rows(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_begin(f);
	for (int i = 0; i < 10000; i++, f->now_ns += MS)
		fixture_phase(f, i % 2 ? "" : "request", (i + 1) / 2);
	fixture_close(f);
	assert_in_range(query_int("h.db", "SELECT count(*) FROM phases"), 1000, 1030);
	assert_rows(
		"SELECT sum(operations) || ' ' || sum(stretches) FROM phases WHERE name = 'request'",
		"5000 5000");
}

static void a_run_says_how_it_ended(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct record start;

	(void)state;
	writer_label(f->writer, "commit", "abc");
	fixture_begin(f);
	f->sink->lost(f->sink, f->run, 3);
	fixture_end(f, RUN_EXITED, 4);
	fixture_begin(f);
	start = fixture_record(f, EV_gc_start);
	start.gc_start = (struct ev_gc_start){ .seq = 1, .generation = 2 };
	fixture_send(f, &start);
	f->now_ns += 5 * MS;
	fixture_end(f, RUN_KILLED, SIGKILL);
	fixture_begin(f);
	fixture_end(f, RUN_CUT, 0);
	fixture_close(f);
	assert_rows(
		"SELECT group_concat(printf('%Q %Q %Q %d', ended, exit_code, exit_signal, lost_events)) FROM runs",
		"'exit 4' '4' NULL 3,'signal 9 (SIGKILL)' NULL '9' 0,NULL NULL NULL 0");
	assert_rows("SELECT run_id || ' ' || running_ns FROM collection_busy", "2 5000000");
	assert_rows("SELECT count(*) FROM labels WHERE key = 'commit' AND value = 'abc'", "3");
	assert_rows("SELECT started_at FROM runs", "2023-11-14T22:13:20.000Z");
}

static void recording_again_adds_a_run(void **state)
{
	(void)state;
	write_one_run("h.db");
	write_one_run("h.db");
	assert_rows("SELECT group_concat(id || ':' || batch) FROM runs", "1:1,2:2");
	assert_rows("SELECT count(*) FROM collections", "4000");
	assert_string_equal(run_ok("ls"), "h.db\n");
}

static void names_are_cleaned_on_the_way_in(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	f->info.command = "a\nb";
	fixture_begin(f);
	fixture_alloc(f, fixture_type(f, "\033]52;c;'\x9b"), fixture_site(f, "%n\a", "\xff.c", 1),
		      8, 8);
	fixture_close(f);
	assert_rows("SELECT command || type || site FROM runs, allocations",
		    "a\\x0ab\\x1b]52;c;'\\x9b%n\\x07 (\\xff.c:1)");
}

static void any_file_name_is_a_file_name(void **state)
{
	static const char *const names[] = { ":memory:", "file:x?mode=memory", "50% #1.db" };
	struct problem problem;
	sqlite3 *db;

	(void)state;
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		write_one_run(names[i]);
		assert_int_equal(history_open(names[i], &db, &problem), 0);
		assert_int_equal(db_integer(db, "SELECT count(*) FROM collections", 0), 2000);
		sqlite3_close(db);
	}
}

static void a_new_file_is_private_and_goes_away_if_it_gets_no_run(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_commit(f);
	assert_string_equal(run_ok("stat -c %%a h.db* | sort -u"), "600\n");
	fixture_close(f);
	assert_string_equal(run_ok("ls"), "");
}

static void under_sudo_the_file_belongs_to_the_caller(void **state)
{
	struct fixture *f;

	(void)state;
	require_root();
	setenv("SUDO_UID", "1234", 1);
	setenv("SUDO_GID", "4321", 1);
	f = fixture_open("h.db");
	unsetenv("SUDO_UID");
	unsetenv("SUDO_GID");
	fixture_begin(f);
	fixture_commit(f);
	assert_string_equal(run_ok("stat -c %%u:%%g h.db h.db-wal h.db-shm | sort -u"),
			    "1234:4321\n");
	fixture_close(f);
}

static void the_last_reader_to_go_leaves_one_plain_file(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct problem problem;
	sqlite3 *reader;

	(void)state;
	fixture_begin(f);
	fixture_commit(f);
	assert_int_equal(history_open("h.db", &reader, &problem), 0);
	fixture_close(f);
	sqlite3_close(reader);
	assert_string_equal(run_ok("ls | xargs"), "h.db h.db-shm h.db-wal\n");

	run_ok(TENURE " top h.db --once");
	assert_string_equal(run_ok("ls"), "h.db\n");
	assert_rows("PRAGMA journal_mode", "delete");
	assert_rows("SELECT ended FROM runs", "exit 0");
}

static void a_second_writer_is_refused(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct problem problem;
	struct writer *second;

	(void)state;
	fixture_begin(f);
	assert_int_equal(writer_open("h.db", 0, &second, &problem), -EBUSY);
	assert_contains(problem.text, "another tenure is recording to h.db");
	fixture_close(f);
	assert_rows("SELECT ended FROM runs", "exit 0");
}

static void assert_refused_untouched(const char *why, bool reader_too)
{
	const char *before = run_ok("ls; cksum h.db");
	struct problem problem;
	struct writer *writer;
	sqlite3 *db;

	assert_true(writer_open("h.db", 0, &writer, &problem) < 0);
	assert_contains(problem.text, why);
	if (reader_too) {
		assert_true(history_open("h.db", &db, &problem) < 0);
		assert_contains(problem.text, why);
	}
	assert_string_equal(run_ok("ls; cksum h.db"), before);
	unlink("h.db");
}

static void foreign_damaged_and_newer_files_are_refused_untouched(void **state)
{
	(void)state;
	run_ok("seq 1000 > h.db");
	assert_refused_untouched("h.db is not a tenure history", true);

	change_with_sql("h.db", "PRAGMA journal_mode = WAL; CREATE TABLE runs (id)");
	assert_refused_untouched("another SQLite database", true);

	write_one_run("h.db");
	change_with_sql("h.db", "PRAGMA user_version = 2");
	assert_refused_untouched("use a newer tenure", true);

	write_one_run("h.db");
	run_ok("truncate -s -40960 h.db");
	assert_refused_untouched("is damaged", true);

	write_one_run("h.db");
	run_ok("dd if=/dev/zero of=h.db bs=4096 seek=70 count=9 conv=notrunc");
	assert_refused_untouched("is damaged", false);

	write_one_run("h.db");
	change_with_sql("h.db", "DROP TABLE slices");
	assert_refused_untouched("no table slices", false);
}

static void an_unwritable_path_is_named(void **state)
{
	static const char *const paths[] = { "missing/h.db", ".", "/dev/null" };
	struct problem problem;
	struct writer *writer;

	(void)state;
	for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++) {
		assert_true(writer_open(paths[i], 0, &writer, &problem) < 0);
		assert_contains(problem.text, paths[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(every_field_of_a_collection_and_of_the_heap_is_a_column),
		e2e_test(an_unknown_figure_is_null_in_rows_and_in_totals),
		e2e_test(samples_add_up_by_type_and_site_across_commits),
		e2e_test(survival_counts_only_what_was_traced),
		e2e_test(phases_hold_what_happened_in_them),
		e2e_test(a_phase_for_each_request_takes_bounded_rows),
		e2e_test(a_run_says_how_it_ended),
		e2e_test(recording_again_adds_a_run),
		e2e_test(names_are_cleaned_on_the_way_in),
		e2e_test(any_file_name_is_a_file_name),
		e2e_test(a_new_file_is_private_and_goes_away_if_it_gets_no_run),
		e2e_test(under_sudo_the_file_belongs_to_the_caller),
		e2e_test(the_last_reader_to_go_leaves_one_plain_file),
		e2e_test(a_second_writer_is_refused),
		e2e_test(foreign_damaged_and_newer_files_are_refused_untouched),
		e2e_test(an_unwritable_path_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
