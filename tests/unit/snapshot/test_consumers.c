/* What the dashboard and the leak finding make of stored snapshots. */
#include <string.h>

#include "tests/unit/snapshot/sketch.h"
#include "tests/unit/tui/screen.h"

/* Ids: the roots are 1 and 2, the index is 3, the table 4, and then come entries and sessions. */
static void add_snapshot(struct fixture *f, uint32_t sessions)
{
	struct sketch sketch = { 0 };
	uint32_t index =
		sketch_object(&sketch, sketch_type(&sketch, "struct index", "", NULL), 5 * MB);
	uint32_t table =
		sketch_object(&sketch, sketch_type(&sketch, "struct table", "", "buckets"), 800);
	uint32_t head = sketch_list(
		&sketch, sketch_type(&sketch, "struct entry", "next value", NULL), sessions, 24);
	uint32_t session = sketch_type(&sketch, "struct session", "", NULL);

	for (uint32_t i = 0; i < sessions; i++)
		sketch_child(&sketch, head + i, 1, session, 10 * KB);
	sketch_refer(&sketch, table, 7, head);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g_index", index);
	sketch_root(&sketch, SNAPSHOT_ROOT_GLOBAL, "g_cache", table);
	fixture_commit(f);
	sketch_store(&sketch, writer_db(f->writer), f->now_ns);
	sketch_destroy(&sketch);
}

static struct screen *open_heap_view(void)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen;

	add_snapshot(f, 1000);
	fixture_close(f);
	screen = screen_open("h.db");
	screen_press(screen, '8');
	return screen;
}

static void heap_view_follows_paths_down_and_back(void **state)
{
	struct screen *screen = open_heap_view();
	const char *frame = screen_text(screen);

	(void)state;
	assert_contains(line_with(frame, "Heap snapshot"), "15.0 MB");
	assert_in_order(frame, "global g_cache", "global g_index");
	frame = screen_type(screen, "\n\n\n");
	assert_contains(line_with(frame, "struct session"),
			"entry.value struct session 1,000 10.0 MB");
	assert_contains(frame,
			"global g_cache -> table.buckets[] -> entry.next (x999) -> entry.value");
	assert_contains(screen_type(screen, "\n"), "leads no further");
	assert_contains(screen_type(screen, "uuuu"), "global g_index");
	screen_close(screen);
}

static void heap_view_lists_types_and_their_paths(void **state)
{
	struct screen *screen = open_heap_view();

	(void)state;
	assert_contains(line_with(screen_type(screen, "b"), "struct entry"),
			"1,000 24.0 KB 10.0 MB");
	assert_contains(line_with(screen_type(screen, "/index\n\n"), "global g_index"),
			"1 5.00 MB 5.00 MB");
	screen_close(screen);
}

static void heap_view_walks_objects_references_and_dominators(void **state)
{
	struct screen *screen = open_heap_view();
	const char *frame = screen_type(screen, "bb\n");

	(void)state;
	assert_contains(frame, "#4 struct table");
	assert_contains(line_with(frame, "dominated by"), "2 global g_cache");
	assert_contains(line_with(frame, "to buckets[] 7"), "5 struct entry 24 B 10.0 MB");
	frame = screen_type(screen, "/dominates\n\n");
	assert_contains(line_with(frame, "from buckets[] 7"), "4 struct table");
	assert_contains(line_with(frame, "to value"), "struct session 10.0 KB");
	screen_type(screen, "/to next\n");
	for (int i = 0; i < 100; i++)
		frame = screen_type(screen, "\n/to next\n");
	assert_contains(frame, "#105 struct entry");
	screen_close(screen);
}

static void heap_view_shows_the_snapshot_at_the_cursor(void **state)
{
	struct fixture *f = write_busy_run("h.db");
	struct screen *screen = screen_open("h.db");

	(void)state;
	assert_lacks(screen_press(screen, '8'), "Heap snapshot");
	add_snapshot(f, 10);
	f->now_ns += 10 * SECOND;
	fixture_heap(f);
	add_snapshot(f, 20);
	fixture_close(f);
	screen_wait(screen, SECOND);
	assert_contains(line_with(screen_press(screen, '8'), "Heap snapshot"), "#2");
	assert_contains(line_with(screen_type(screen, "g15s\n"), "Heap snapshot"), "#1");
	screen_close(screen);
}

static const char *leak_culprit(struct fixture *f)
{
	struct findings findings;
	struct problem problem;

	fixture_commit(f);
	assert_int_equal(findings_read(writer_db(f->writer), (struct scope){ f->run, 0, SCOPE_END },
				       &findings, &problem),
			 0);
	assert_string_equal(findings.items[0].id, "leak");
	return text_of("%s", findings.items[0].culprit);
}

/* The index is the largest thing in the heap, and is not what leaks. */
static void leak_finding_names_the_path_that_snapshots_show(void **state)
{
	struct fixture *f = fixture_open("h.db");
	uint32_t type, site;

	(void)state;
	fixture_begin(f);
	type = fixture_type(f, "struct session");
	site = fixture_site(f, "session_open", "session.c", 20);
	for (int i = 0; i < 30; i++) {
		f->now_ns += SECOND;
		f->heap.gen2_bytes += MB;
		fixture_promote(f, type, site, 2, MB);
		fixture_collect(f, 2, MS);
	}
	assert_lacks(leak_culprit(f), "g_cache");
	add_snapshot(f, 100);
	assert_contains(leak_culprit(f),
			"of struct session (1.00 MB) is held by global g_cache -> table.buckets[]");
	add_snapshot(f, 300);
	assert_contains(leak_culprit(f),
			"struct session grew by 2.00 MB under global g_cache -> table.buckets[]");
	fixture_close(f);
}

static enum finding_state leak_state(struct fixture *f)
{
	struct findings findings;
	struct problem problem;
	const struct finding *finding = findings.items;

	fixture_commit(f);
	assert_int_equal(findings_read(writer_db(f->writer), (struct scope){ f->run, 0, SCOPE_END },
				       &findings, &problem),
			 0);
	while (strcmp(finding->id, "leak") != 0)
		finding++;
	return finding->state;
}

static void snapshot_later(struct fixture *f, uint32_t sessions)
{
	f->now_ns += 10 * SECOND;
	fixture_heap(f);
	add_snapshot(f, sessions);
}

static void snapshots_alone_show_a_leak_until_it_levels_off(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_begin(f);
	snapshot_later(f, 100);
	snapshot_later(f, 600);
	assert_int_equal(leak_state(f), FINDING_TOO_LITTLE_DATA);
	snapshot_later(f, 1100);
	assert_contains(leak_culprit(f), "From snapshot 2 to 3, struct session grew by 5.00 MB");
	snapshot_later(f, 1300);
	snapshot_later(f, 1300);
	assert_int_equal(leak_state(f), FINDING_TOO_LITTLE_DATA);
	snapshot_later(f, 3000);
	assert_int_equal(leak_state(f), FINDING_TOO_LITTLE_DATA);
	fixture_close(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(heap_view_follows_paths_down_and_back),
		e2e_test(heap_view_lists_types_and_their_paths),
		e2e_test(heap_view_walks_objects_references_and_dominators),
		e2e_test(heap_view_shows_the_snapshot_at_the_cursor),
		e2e_test(leak_finding_names_the_path_that_snapshots_show),
		e2e_test(snapshots_alone_show_a_leak_until_it_levels_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
