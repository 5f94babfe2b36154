#include <stdio.h>
#include <string.h>

#include "storage/db.h"
#include "tests/unit/storage/sample.h"

#define QUERY TENURE " query "

static void assert_csv(const char *arguments, const char *expected)
{
	assert_string_equal(strchr(run_ok(QUERY "--format csv %s", arguments), '\n') + 1, expected);
}

static void each_format_shows_numbers_text_null_and_blobs(void **state)
{
	const char *sql =
		"\"SELECT -1500000 AS n_bytes, 0.5 AS x, 'a,b' AS t, NULL AS z, x'00ff' AS b\"";

	(void)state;
	sample_write("h.db", "struct late");
	assert_string_equal(run_ok(QUERY "h.db %s", sql), " n_bytes    x  t    z     b\n"
							  "-1500000  0.5  a,b  NULL  00ff\n");
	assert_string_equal(run_ok(QUERY "h.db %s --format CSV", sql),
			    "n_bytes,x,t,z,b\n-1500000,0.5,\"a,b\",,00ff\n");
	assert_string_equal(
		run_ok(QUERY "h.db %s --format json", sql),
		"[\n  {\"n_bytes\": -1500000, \"x\": 0.5, \"t\": \"a,b\", \"z\": null, \"b\": \"00ff\"}\n]\n");
	assert_string_equal(run_ok(QUERY "h.db 'SELECT 1 WHERE 0' --format json"), "[]\n");
	assert_string_equal(run_ok(QUERY "h.db 'SELECT * FROM collections' | wc -l"), "1001\n");
}

static void add_empty_snapshot(const char *path)
{
	struct problem problem;
	sqlite3 *db;

	assert_int_equal(history_open_writable(path, &db, &problem), 0);
	assert_int_equal(db_exec(db,
				 "INSERT INTO snapshots (run_id, id, time_ns) VALUES (1, 1, 5e9)",
				 &problem),
			 0);
	sqlite3_close(db);
}

static void every_named_query_gives_rows_and_can_be_printed_and_run_again(void **state)
{
	const char *line = run_ok(QUERY "--list");
	int count = 0;

	(void)state;
	sample_write("h.db", "struct late");
	add_empty_snapshot("h.db");
	for (; *line; line = strchr(line, '\n') + 1, count++) {
		const char *name = text_of("%.*s", (int)strcspn(line, " "), line);
		const char *rows = run_ok(QUERY "h.db %s --format json", name);

		assert_contains(rows, "\"run\": 1");
		assert_string_equal(
			run_ok(QUERY "h.db \"$(" QUERY "--show %s)\" --format json", name), rows);
		assert_contains(run_ok(QUERY "h.db h.db %s --from 1s --format json", name),
				"\"run\": 2");
	}
	assert_true(count >= 12);
	assert_csv("h.db h.db 'SELECT run_id, id FROM snapshots'", "1,1\n2,2\n");
	assert_contains(run_ok(QUERY "h.db Worst_Pauses"), "1000  9.99 s");
	assert_csv("h.db phases",
		   "1,,5000000000,0,500000000,,500,125250000\n"
		   "1,struct late,5000000000,250,500000000,2000000.0,500,375250000\n");
	assert_refused(run(QUERY "h.db pausses"), "the nearest is 'pauses'");
}

static void sql_from_a_file_may_have_a_bom_comments_and_crlf(void **state)
{
	(void)state;
	sample_write("h.db", "struct late");
	run_ok("printf '\\357\\273\\277-- mine\\r\\n\\r\\nselect count(*)\\r\\nfrom runs;\\r\\n-- end\\r\\n' > q.sql");
	assert_csv("h.db - < q.sql", "1\n");
}

static void a_range_narrows_tables_summaries_and_views(void **state)
{
	(void)state;
	sample_write("h.db", "struct late");
	assert_csv("h.db --from 2.5s --to 3s 'SELECT min(seq), max(seq) FROM collections'",
		   "251,300\n");
	assert_csv("h.db --from 2.5s --to 3s 'SELECT sum(collections) FROM collection_totals'",
		   "100\n");
	assert_csv("h.db --from -2s 'SELECT type, bytes FROM allocations'",
		   "struct late,200000000\n");
	assert_csv("h.db --to 1s 'SELECT gen0_collections FROM last_heap'", "100\n");
	assert_csv("h.db --from 2023-11-14T22:13:29Z 'SELECT count(*) FROM collections'", "100\n");
	assert_csv("h.db --from 1h 'SELECT count(*) FROM runs'", "0\n");
	assert_refused(run(QUERY "h.db runs --from 5"), "--from takes a time");
	assert_refused(run(QUERY "h.db runs --from 5s --to 2s"), "before --to");

	sample_write("h.db", "struct other");
	assert_csv("h.db --run 2 'SELECT type FROM finalizers'", "struct other\n");
	assert_refused(run(QUERY "h.db runs --run 3"), "no run 3");
}

static void more_files_than_sqlite_attaches_read_as_one(void **state)
{
	(void)state;
	sample_write("a.db", "struct a");
	sample_write("b.db", "struct b1");
	sample_write("b.db", "struct b2");
	assert_csv("a.db b.db 'SELECT run_id, file, file_run_id, batch, type FROM finalizers"
		   " JOIN sources USING (run_id) JOIN runs ON id = run_id'",
		   "1,a.db,1,1,struct a\n2,b.db,1,2,struct b1\n3,b.db,2,3,struct b2\n");
	assert_csv("$(yes a.db | head -12) 'SELECT count(*), max(run_id) FROM collections'",
		   "12000,12\n");
	assert_refused(run(QUERY "a.db missing.db runs"), "missing.db: No such file");
}

static void runs_of_several_files_keep_their_numbers_when_narrowed(void **state)
{
	(void)state;
	sample_write("a.db", "struct a");
	sample_write("b.db", "struct b1");
	sample_write("b.db", "struct b2");
	assert_csv("a.db b.db --run 1 'SELECT * FROM sources'", "1,a.db,1\n");
	assert_csv("a.db b.db --run 3 'SELECT run_id, file, file_run_id, type FROM finalizers"
		   " JOIN sources USING (run_id)'",
		   "3,b.db,2,struct b2\n");
	assert_refused(run(QUERY "a.db b.db --run 4 runs"), "no run 4");
}

static void a_query_cannot_write(void **state)
{
	static const char *const attempts[] = {
		"DELETE FROM runs",	     "DELETE FROM runs RETURNING id",
		"PRAGMA user_version = 9",   "PRAGMA wal_checkpoint(TRUNCATE)",
		"PRAGMA journal_mode = WAL", "VACUUM INTO 'copy.db'",
		"ATTACH 'new.db' AS new",
	};
	const char *before;

	(void)state;
	sample_write("h.db", "struct late");
	before = run_ok("cksum *");
	for (size_t i = 0; i < sizeof(attempts) / sizeof(*attempts); i++)
		assert_refused(run(QUERY "h.db \"%s\"", attempts[i]), "read-only");
	assert_refused(run(QUERY "h.db 'SELECT 1; DELETE FROM runs'"), "one SQL statement");
	assert_refused(run(QUERY "h.db runs -o h.db"), "is a history");
	assert_string_equal(run_ok("cksum *"), before);
}

static void a_bad_or_endless_query_gets_one_line(void **state)
{
	(void)state;
	sample_write("h.db", "struct late");
	assert_refused(run(QUERY "h.db 'SELECT nope FROM runs'"), "no such column: nope");
	assert_refused(run(QUERY "h.db ''"), "empty");
	assert_refused(run(QUERY "h.db"), "give a history");
	assert_refused(run(QUERY "h.db --timeout 20ms 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL"
				 " SELECT i FROM n) SELECT count(*) FROM n'"),
		       "stopped after 20.0 ms");
	assert_refused(run(QUERY "h.db runs -o /dev/full"), "No space left");
}

static void a_failed_command_leaves_an_earlier_output_file_alone(void **state)
{
	(void)state;
	sample_write("h.db", "struct late");
	run_ok("echo precious > out.txt");
	assert_refused(run(QUERY "missing.db runs -o out.txt"), "missing.db");
	assert_refused(run(QUERY "h.db 'SELECT nope' -o out.txt"), "nope");
	assert_refused(run(TENURE " explain h.db 5000 -o out.txt"), "no collection");
	assert_string_equal(file_text("out.txt"), "precious\n");
}

static void a_history_is_readable_while_it_is_written(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_begin(f);
	for (int i = 1; i <= 2; i++) {
		fixture_collect(f, 0, MS);
		fixture_commit(f);
		assert_csv("h.db 'SELECT count(*) FROM collections'", text_of("%d\n", i));
		assert_contains(run_ok(TENURE " report h.db"), "still going");
	}
	fixture_close(f);
}

static void the_manuals_examples_run(void **state)
{
	const char *text = file_text(SOURCE_DIR "/docs/history.md"), *start;
	int count = 0;

	(void)state;
	sample_write("app.db", "struct late");
	sample_write("old.db", "struct late");
	for (; (start = strstr(text, "```sql\n")); count++) {
		FILE *file = fopen("example.sql", "w");

		start += strlen("```sql\n");
		text = strstr(start, "```");
		fwrite(start, 1, text - start, file);
		fclose(file);
		assert_contains(run_ok(QUERY "app.db - --format json < example.sql"), "{");
	}
	assert_true(count >= 4);
	run_ok("grep -h '^tenure ' " SOURCE_DIR "/docs/history.md " SOURCE_DIR
	       "/docs/report.md > commands");
	assert_contains(run_ok("PATH=" BUILD_DIR ":$PATH sh -e commands"), "Findings");
}

static void the_manual_names_every_table_and_view(void **state)
{
	const char *manual = file_text(SOURCE_DIR "/docs/history.md"), *name;

	(void)state;
	sample_write("h.db", "struct late");
	name = query_text("h.db",
			  "SELECT group_concat('`' || name || '` ', '') FROM sqlite_schema"
			  " WHERE type IN ('table', 'view') AND name NOT LIKE 'snapshot%%'");
	for (; *name; name = strchr(name, ' ') + 1)
		assert_contains(manual, text_of("%.*s", (int)strcspn(name, " "), name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(each_format_shows_numbers_text_null_and_blobs),
		e2e_test(every_named_query_gives_rows_and_can_be_printed_and_run_again),
		e2e_test(sql_from_a_file_may_have_a_bom_comments_and_crlf),
		e2e_test(a_range_narrows_tables_summaries_and_views),
		e2e_test(more_files_than_sqlite_attaches_read_as_one),
		e2e_test(runs_of_several_files_keep_their_numbers_when_narrowed),
		e2e_test(a_query_cannot_write),
		e2e_test(a_bad_or_endless_query_gets_one_line),
		e2e_test(a_failed_command_leaves_an_earlier_output_file_alone),
		e2e_test(a_history_is_readable_while_it_is_written),
		e2e_test(the_manuals_examples_run),
		e2e_test(the_manual_names_every_table_and_view),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
