/* Snapshots stay within a history's size limit, with its log. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/unit/snapshot/sketch.h"
#include "tests/unit/storage/fixture.h"

#define LIMIT_BYTES (2 * MB)

static struct problem problem;

/* A log's file keeps its largest size until the next commit, so this sees the peak. */
static void assert_within_limit(void)
{
	static const char *const paths[] = { "h.db", "h.db-wal", "h.db-shm" };
	struct stat info;
	int64_t total = 0;

	for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++)
		total += stat(paths[i], &info) ? 0 : info.st_size;
	assert_in_range(total, 0, LIMIT_BYTES);
}

static void collect(struct fixture *f, int count)
{
	for (; count; count--)
		fixture_collect(f, 0, 20 * US);
	fixture_commit(f);
	assert_within_limit();
}

static struct fixture *begin(void)
{
	struct fixture *f = fixture_open_limited("h.db", LIMIT_BYTES);

	fixture_begin(f);
	fixture_commit(f);
	return f;
}

/* Random sizes keep the graph from packing well. Each of the roots makes paths of its own. */
static int64_t store(struct fixture *f, uint32_t objects, uint32_t roots)
{
	struct sketch sketch = { 0 };
	uint32_t type = sketch_type(&sketch, "node", "next", NULL);
	uint32_t last = sketch_object(&sketch, type, 16);
	unsigned int seed = 1;
	char name[16];
	int64_t id;

	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g", last);
	for (uint32_t i = 1; i < objects; i++)
		last = sketch_child(&sketch, last, 0, type, 16 + rand_r(&seed) % 4000 * 8);
	for (uint32_t i = 0; i < roots; i++) {
		snprintf(name, sizeof(name), "type%u", i);
		sketch_root(&sketch, SNAPSHOT_ROOT_STRONG_HANDLE, NULL,
			    sketch_object(&sketch, sketch_type(&sketch, name, "", NULL), 16));
	}
	sketch_analyse(&sketch);
	id = snapshot_store(writer_db(f->writer), &sketch.snapshot,
			    &(struct snapshot_place){ .writer = f->writer, .run = f->run },
			    &problem);
	sketch_destroy(&sketch);
	assert_within_limit();
	return id;
}

static const char *with_graphs(void)
{
	assert_int_equal(query_int("h.db", "SELECT count(*) FROM snapshots WHERE graph_bytes <>"
					   " (SELECT total(length(data)) FROM snapshot_columns"
					   " WHERE snapshot_id = id)"),
			 0);
	return query_text("h.db", "SELECT group_concat(id) FROM snapshots WHERE graph_bytes") ?: "";
}

static void detail_and_old_graphs_make_room_and_summaries_stay(void **state)
{
	struct fixture *f = begin();

	(void)state;
	collect(f, 6000);
	assert_int_equal(store(f, 75000, 0), 1);
	collect(f, 500);
	assert_int_equal(store(f, 75000, 0), 2);
	assert_int_equal(store(f, 160000, 0), 3);
	collect(f, 500);
	fixture_close(f);
	assert_string_equal(with_graphs(), "2");
	assert_int_equal(query_int("h.db", "SELECT count(*) FROM snapshot_types"), 3);
	assert_contains(run_ok(TENURE " query h.db 'SELECT count(*) FROM objects(2)'"), "75000");
	assert_int_equal(query_int("h.db", "SELECT sum(collections) FROM collection_totals"), 7000);
	assert_refused(run(TENURE " query h.db 'SELECT * FROM objects(1)'"), "--max-size");
}

static void summaries_that_cannot_fit_are_refused_and_recording_goes_on(void **state)
{
	struct fixture *f = begin();

	(void)state;
	assert_int_equal(store(f, 10, 0), 1);
	assert_int_equal(store(f, 10, 5000), -EFBIG);
	assert_contains(problem.text, "raise --max-size");
	collect(f, 10);
	fixture_close(f);
	assert_string_equal(with_graphs(), "1");
}

static void a_reader_that_holds_the_log_costs_the_graph_alone(void **state)
{
	struct fixture *f = begin();
	sqlite3 *reader;

	(void)state;
	assert_int_equal(history_open("h.db", &reader, &problem), 0);
	assert_int_equal(db_exec(reader, "BEGIN; SELECT * FROM runs", &problem), 0);
	collect(f, 1000);
	assert_int_equal(store(f, 75000, 0), 1);
	history_close(reader);
	fixture_close(f);
	assert_string_equal(with_graphs(), "");
	assert_int_equal(query_int("h.db", "SELECT objects FROM snapshot_types"), 75000);
}

static void what_a_killed_recorder_left_of_a_snapshot_is_cleared(void **state)
{
	struct fixture *f = begin();

	(void)state;
	assert_int_equal(store(f, 10, 0), 1);
	assert_int_equal(db_exec(writer_db(f->writer), "DELETE FROM snapshots", &problem), 0);
	assert_int_equal(store(f, 20, 0), 1);
	fixture_close(f);
	assert_int_equal(query_int("h.db", "SELECT objects FROM snapshot_types"), 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(detail_and_old_graphs_make_room_and_summaries_stay),
		e2e_test(summaries_that_cannot_fit_are_refused_and_recording_goes_on),
		e2e_test(a_reader_that_holds_the_log_costs_the_graph_alone),
		e2e_test(what_a_killed_recorder_left_of_a_snapshot_is_cleared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
