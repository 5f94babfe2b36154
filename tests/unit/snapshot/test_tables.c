#include <stdio.h>
#include <string.h>

#include "tests/unit/snapshot/sketch.h"

#define LIST_LENGTH 40000 /* three chunks */

static sqlite3 *db;

static int append_row(void *out, int count, char **values, char **names)
{
	(void)names;
	for (int i = 0; i < count; i++)
		fprintf(out, "%s%s", values[i] ?: "-", i + 1 < count ? " " : ";");
	return 0;
}

/* The rows, or else the error. */
static const char *answer(const char *sql)
{
	static char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	*text = '\0';
	if (sqlite3_exec(db, sql, append_row, out, NULL))
		fputs(sqlite3_errmsg(db), out);
	fclose(out);
	return text;
}

/* Ids: the roots are 1 and 2, the table is 3, the buffer 4, and the list starts at 5. */
static int64_t store_heap(uint32_t length)
{
	struct sketch sketch = { 0 };
	uint32_t table =
		sketch_object(&sketch, sketch_type(&sketch, "table", "spare", "lists"), 48);
	uint32_t buffer = sketch_child(&sketch, table, 0,
				       sketch_type(&sketch, "buffer\033", "", NULL), 90000);
	uint32_t head =
		sketch_list(&sketch, sketch_type(&sketch, "node", "next", NULL), length, 16);
	int64_t id;

	sketch_object(&sketch, 1, 800);
	sketch_move(&sketch, buffer, SNAPSHOT_LOH);
	sketch_move(&sketch, head, SNAPSHOT_GEN0);
	sketch_refer(&sketch, table, 3, head);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g", table);
	sketch_root(&sketch, SNAPSHOT_ROOT_PINNED_HANDLE, NULL, buffer);
	id = sketch_store(&sketch, db, 0);
	sketch_destroy(&sketch);
	return id;
}

static int open_history(void **state)
{
	struct problem problem;

	(void)state;
	return history_open_temporary(&db, &problem) || store_heap(LIST_LENGTH) != 1;
}

static int close_history(void **state)
{
	(void)state;
	return sqlite3_close(db);
}

static void summaries_are_plain_tables(void **state)
{
	(void)state;
	sqlite3_drop_modules(db, NULL);
	assert_string_equal(
		answer("SELECT reason, complete, objects, bytes, garbage_bytes, refs FROM snapshots"),
		"call 1 40002 730048 800 40003;");
	assert_string_equal(answer("SELECT name, total_bytes, retained_bytes FROM snapshot_roots"),
			    "global g 730048 640048;pinned handle 0 0;");
	assert_string_equal(answer("SELECT type, objects, retained_bytes FROM snapshot_types"),
			    "buffer\\x1b 1 90000;node 40000 640000;table 1 640048;");
	assert_string_equal(answer("SELECT id, retained_bytes, dominator FROM snapshot_retainers"),
			    "3 640048 1;4 90000 -;5 640000 3;");
}

static void objects_and_references_read_as_tables(void **state)
{
	(void)state;
	assert_string_equal(
		answer("SELECT id, type, size_bytes, generation, large, retained_bytes, dominator FROM objects LIMIT 3"),
		"3 table 48 2 0 640048 1;4 buffer\\x1b 90000 2 1 90000 -;5 node 16 0 0 640000 3;");
	assert_string_equal(
		answer("SELECT count(*), sum(size_bytes), count(DISTINCT address) FROM objects"),
		"40002 730048 40002;");
	assert_string_equal(answer("SELECT * FROM refs WHERE source <= 3 ORDER BY 1, 4"),
			    "1 - - 3;2 - - 4;3 spare - 4;3 lists[] 2 5;");
	assert_string_equal(
		answer("SELECT path FROM objects o JOIN snapshot_paths p ON p.id = o.path_id WHERE o.id = 40004"),
		"global g -> table.lists[] -> node.next (x39,999);");
}

static void lookups_find_what_a_scan_finds(void **state)
{
	static const char *const keys[] = { "4", "'4'",	  "4.0",   "4.5",  "0",	 "-1",
					    "1", "40004", "40005", "NULL", "'x'" };
	static const char *const columns[][2] = { { "objects", "id" },
						  { "objects", "dominator" },
						  { "refs", "source" },
						  { "refs", "target" } };
	char sql[256], expected[1024];

	(void)state;
	for (size_t c = 0; c < sizeof(columns) / sizeof(*columns); c++) {
		for (size_t k = 0; k < sizeof(keys) / sizeof(*keys); k++) {
			snprintf(sql, sizeof(sql),
				 "SELECT * FROM %s WHERE CAST(%s AS INTEGER) = %s", columns[c][0],
				 columns[c][1], keys[k]);
			snprintf(expected, sizeof(expected), "%s", answer(sql));
			snprintf(sql, sizeof(sql), "SELECT * FROM %s WHERE %s = %s", columns[c][0],
				 columns[c][1], keys[k]);
			assert_string_equal(answer(sql), expected);
		}
	}
}

/* With a scan for each step, these would take 1.6 billion. */
static void joins_and_recursion_use_the_lookups(void **state)
{
	(void)state;
	assert_string_equal(
		answer("WITH RECURSIVE up(id) AS (SELECT 40004 UNION ALL SELECT dominator FROM objects JOIN up USING (id)) SELECT count(*), min(id) FROM up"),
		"40002 1;");
	assert_string_equal(
		answer("WITH RECURSIVE up(id) AS (SELECT 40004 UNION SELECT source FROM refs JOIN up ON target = id) SELECT count(*) FROM up"),
		"40002;");
}

static void argument_chooses_the_snapshot(void **state)
{
	(void)state;
	assert_int_equal(store_heap(10), 2);
	assert_string_equal(answer("SELECT count(*) FROM objects"), "12;");
	assert_string_equal(answer("SELECT count(*) FROM refs(1)"), "40003;");
	assert_string_equal(
		answer("SELECT s.id, count(*) FROM objects o, snapshots s WHERE o.snapshot_id = s.id GROUP BY 1"),
		"1 40002;2 12;");
	assert_non_null(strstr(answer("SELECT * FROM objects(3)"), "there is no snapshot 3"));
}

static void damaged_graph_is_an_error(void **state)
{
	static const char *const damages[] = {
		"UPDATE snapshot_columns SET data = substr(data, 1, length(data) - 1)",
		"UPDATE snapshot_columns SET data = NULL",
		"DELETE FROM snapshot_columns WHERE chunk = 1",
		"UPDATE snapshots SET objects = 4000000000",
		"UPDATE snapshots SET objects = -1",
		"UPDATE snapshots SET objects = 5",
	};

	(void)state;
	for (size_t i = 0; i < sizeof(damages) / sizeof(*damages); i++) {
		answer("BEGIN");
		answer(damages[i]);
		assert_string_equal(answer("SELECT count(*) FROM refs WHERE target = 4"),
				    "the graph of snapshot 1 is damaged");
		answer("ROLLBACK");
	}
}

static void full_disk_stores_no_part_of_a_snapshot(void **state)
{
	struct sketch sketch = { 0 };
	struct problem problem;
	char name[16];

	(void)state;
	for (uint32_t i = 0; i < 1000; i++) {
		snprintf(name, sizeof(name), "type%u", i);
		sketch_root(&sketch, SNAPSHOT_ROOT_STRONG_HANDLE, NULL,
			    sketch_object(&sketch, sketch_type(&sketch, name, "", NULL), 16));
	}
	sketch_analyse(&sketch);
	answer("PRAGMA max_page_count = 1");
	assert_true(snapshot_store(db, &sketch.snapshot, &(struct snapshot_place){ .run = 1 },
				   &problem) < 0);
	assert_non_null(strstr(problem.text, "full"));
	assert_string_equal(
		answer("SELECT max(snapshot_id), (SELECT max(id) FROM snapshots) FROM snapshot_paths"),
		"1 1;");
	sketch_destroy(&sketch);
}

#define history_test(test) cmocka_unit_test_setup_teardown(test, open_history, close_history)

int main(void)
{
	const struct CMUnitTest tests[] = {
		history_test(summaries_are_plain_tables),
		history_test(objects_and_references_read_as_tables),
		history_test(lookups_find_what_a_scan_finds),
		history_test(joins_and_recursion_use_the_lookups),
		history_test(argument_chooses_the_snapshot),
		history_test(damaged_graph_is_an_error),
		history_test(full_disk_stores_no_part_of_a_snapshot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
