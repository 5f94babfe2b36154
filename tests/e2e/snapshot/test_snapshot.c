#include <stdlib.h>
#include <string.h>

#include "tests/e2e/snapshot/holder.h"
#include "tests/e2e/terminal.h"

static void snapshot(const struct child *holder, const char *history)
{
	assert_contains(run_ok(TENURE " snapshot -p %d -o %s", holder->pid, history),
			"live objects");
}

static const char *why(const char *arguments)
{
	return run_ok(TENURE " why %s", arguments);
}

static void blocked_program_is_snapshotted_and_goes_on(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	snapshot(&holder, "h.db");
	assert_contains(why("h.db 'struct session'"),
			"100% of struct session (1.00 MB): " SESSION_PATH("990") "\n");
	assert_contains(why("h.db"), "(1.00 MB): " SESSION_PATH("990"));
	assert_string_equal(holder_obey(&holder, "verify"), "0 \n");
	assert_int_equal(child_finish(&holder).status, 0);
	assert_int_equal(run("grep -q hunter2 h.db").status, 1);
}

static void every_kind_of_root_and_field_is_named(void **state)
{
	static const char *const expected[][2] = {
		{ "on_stack",
		  "): stack of thread keeper\n    only a conservative root holds them" },
		{ "thread_local", "): thread-local of thread holder\n" },
		{ "by_strong_handle", "): strong handle\n" },
		{ "by_dependent_handle",
		  "): strong handle -> by_strong_handle.<dependent handle>\n" },
		{ "by_pinned_handle", "): pinned handle\n    only a pinning root holds them" },
		{ "by_range", "): registered range\n" },
		{ "finalizable", "): f-reachable queue\n" },
		{ "held_twice", "g_twice\n    100% of them are also reached from strong handle\n" },
		{ "in_fixed_array", "): global g_maps -> map.spares[]\n" },
		{ "in_tagged_value", "): global g_maps -> map.pairs[].value\n" },
		{ "young", "): global g_newest\n" },
	};
	struct child holder = holder_start(HOLDER);

	(void)state;
	snapshot(&holder, "h.db");
	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++)
		assert_contains(why(text_of("h.db %s", expected[i][0])), expected[i][1]);
	assert_refused(run(TENURE " why h.db by_weak_handle"),
		       "no live object of type 'by_weak_handle'");
}

static void filters_choose_a_generation_or_the_loh(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	snapshot(&holder, "h.db");
	assert_contains(why("h.db --generation 0"), "100% of young in gen0");
	assert_null(strstr(why("h.db --generation 0"), "session"));
	assert_contains(why("-g 2 h.db session"), "100% of struct session in gen2");
	assert_contains(why("-g 1 h.db session"), "no such live objects in gen1");
	assert_contains(why("h.db --loh"), "100% of by_pinned_handle in the LOH (100 KB)");
	assert_null(strstr(why("h.db --loh"), "session"));
}

static void type_is_found_as_people_type_it(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	snapshot(&holder, "h.db");
	assert_string_equal(why("h.db ' Struct  SESSION '"), why("h.db session"));
	assert_string_equal(why("h.db struct session"), why("h.db session"));
	assert_contains(why("h.db 'odd  spaces '"), "100% of odd  spaces ");
	assert_refused(run(TENURE " why h.db sesion"), "the nearest name is session");
	assert_contains(why("h.db -n 100"), "\\x1b]52;c;<script>\\xff%n");
	assert_null(strchr(why("h.db -n 100"), '\033'));
}

static void graph_is_open_to_sql(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	snapshot(&holder, "h.db");
	/* Only its entry dominates a session, unless a stale word on a stack holds it as well. */
	assert_string_equal(
		run_ok(TENURE
		       " query h.db --format csv \"SELECT d.type AS holder, r.field, count(*) AS refs,"
		       " sum(o.dominator IS d.id OR o.id IN (SELECT target FROM refs WHERE source IN"
		       "  (SELECT id FROM snapshot_roots WHERE kind = 'stack'))) AS dominated"
		       " FROM objects o JOIN refs r ON r.target = o.id JOIN objects d ON d.id = r.source"
		       " WHERE o.type = 'struct session' GROUP BY 1, 2\""),
		"holder,field,refs,dominated\nstruct entry,value,1000,1000\n");
	assert_int_equal(
		query_int("h.db", "SELECT objects FROM snapshot_types WHERE type = 'struct entry'"),
		1000);
}

static void diff_shows_growth_by_type_and_by_path(void **state)
{
	struct child holder = holder_start(HOLDER);
	const char *growth;

	(void)state;
	snapshot(&holder, "h.db");
	snapshot(&holder, "before.db");
	assert_refused(run(TENURE " diff --snapshots h.db"), "no complete snapshot of process");
	holder_obey(&holder, "sessions 500");
	snapshot(&holder, "h.db");
	growth = run_ok(TENURE " diff --snapshots h.db");
	assert_contains(growth, "+500 KB         +500    1.00 MB    1.50 MB  struct session\n");
	assert_contains(growth, "1.50 MB  struct session: " SESSION_PATH("1,490"));
	assert_string_equal(run_ok(TENURE " diff h.db@1 h.db@2"), growth);
	assert_string_equal(run_ok(TENURE " diff before.db h.db"), growth);
	assert_contains(run_ok(TENURE " diff h.db@2 h.db@1"), "-500 KB");
	assert_contains(run_ok(TENURE " diff --format json before.db h.db"),
			"\"growth_bytes\": 500000");
	assert_refused(run(TENURE " diff h.db@1 h.db@3"), "there is no snapshot 3");
	assert_refused(run(TENURE " diff --snapshots h.db@1"), "before snapshot 1:");
	assert_refused(run(TENURE " diff h.db@0 h.db@1"), "N in FILE@N");
	assert_refused(run(TENURE " why h.db@0"), "N in FILE@N");
	assert_contains(run(TENURE " why h.db@1 -s 2").err, "different snapshots");
}

static void diff_of_recordings_includes_their_snapshots(void **state)
{
	const char *output;

	(void)state;
	run_ok(TENURE " record -o a.db --snapshot-on exit -- " HOLDER " </dev/null");
	run_ok("echo sessions 100 | " TENURE " record -o b.db --snapshot-on exit -- " HOLDER);
	output = run_ok(TENURE " diff a.db b.db");
	assert_contains(output, "allocated");
	assert_contains(output, "struct session: " SESSION_PATH("1,090"));
}

static void diff_within_one_file_takes_the_snapshots_of_the_recordings_compared(void **state)
{
	(void)state;
	run_ok(TENURE " record -o h.db --snapshot-on exit -- " HOLDER " </dev/null");
	run_ok("echo sessions 100 | " TENURE " record -o h.db --snapshot-on exit -- " HOLDER);
	assert_contains(run_ok(TENURE " diff h.db h.db"), "struct session: " SESSION_PATH("1,090"));
}

/* Each container gives its program the same pid. */
static void launches_with_one_pid_are_different_processes(void **state)
{
	(void)state;
	run_ok(TENURE " record --repeat 3 -o h.db --snapshot-on exit -- " HOLDER " </dev/null");
	change_with_sql("h.db", "UPDATE runs SET pid = 7,"
				" started_at = datetime(id * 60, 'unixepoch');"
				"UPDATE snapshots SET bytes = id * 10000000");
	assert_null(strstr(run_ok(TENURE " report h.db"), "[leak]"));
	assert_refused(run(TENURE " diff --snapshots h.db"), "no complete snapshot of process");
}

static void program_saves_a_snapshot_itself(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	assert_string_equal(holder_obey(&holder, "snapshot a.heap"), "0 \n");
	holder_obey(&holder, "sessions 10");
	assert_string_equal(holder_obey(&holder, "snapshot b.heap"), "0 \n");
	assert_contains(holder_obey(&holder, "snapshot /dev/full"),
			"-28 cannot write the snapshot /dev/full");
	assert_contains(holder_obey(&holder, "snapshot"),
			"no recorder took the snapshot: run the program under `tenure record`");
	child_finish(&holder);
	assert_string_equal(run_ok("stat -c %%a a.heap"), "600\n");
	assert_int_equal(run("grep -q hunter2 a.heap").status, 1);
	assert_contains(why("a.heap session"), SESSION_PATH("990"));
	assert_contains(run_ok(TENURE " diff a.heap b.heap"), "+10.0 KB");
	run_ok(TENURE " import b.heap -o h.db");
	assert_contains(why("h.db session"), SESSION_PATH("1,000"));
}

static void cut_file_is_marked_incomplete(void **state)
{
	(void)state;
	run_ok("echo snapshot a.heap | " HOLDER " && head -c -2000 a.heap > cut.heap");
	assert_contains(why("cut.heap"), "INCOMPLETE");
	assert_refused(run(TENURE " diff a.heap cut.heap"), "is incomplete");
	assert_refused(run("head -c 30 a.heap > cut.heap && " TENURE " why cut.heap"), "broke off");
}

static void symbols_of_another_build_are_not_used(void **state)
{
	(void)state;
	run_ok("cp " HOLDER " app && echo snapshot a.heap | ./app && cp " TENURE " app");
	assert_contains(why("a.heap session"), "): global app+0x");
}

static void walk_visits_each_live_object(void **state)
{
	(void)state;
	assert_contains(run_ok("echo walk | " HOLDER), "done 1: 1000 \n");
}

static void recorder_takes_the_programs_and_other_tools_snapshots(void **state)
{
	struct child recorder = holder_start(TENURE " record -o h.db -- " HOLDER);

	(void)state;
	assert_string_equal(holder_obey(&recorder, "snapshot"), "0 \n");
	assert_string_equal(holder_obey(&recorder, "fork"), "0 \n");
	await_query("h.db", "SELECT count(*) = 2 FROM snapshots");
	assert_contains(run_ok(TENURE " snapshot -p %s -o h.db",
			       query_text("h.db", "SELECT pid FROM runs")),
			"snapshot 3 ");
	assert_int_equal(child_finish(&recorder).status, 0);
	assert_string_equal(
		query_text(
			"h.db",
			"SELECT group_concat(run_id || reason) FROM (SELECT * FROM snapshots ORDER BY id)"),
		"1call,2call,1request");
	assert_contains(why("h.db session -s 2"), SESSION_PATH("995"));
	assert_contains(why("h.db@2 session"), SESSION_PATH("995"));
}

static void heap_size_triggers_again_when_it_has_doubled(void **state)
{
	struct child recorder =
		holder_start(TENURE " record -o h.db --snapshot-on 'Heap > 10 MB' -- " HOLDER);

	(void)state;
	holder_obey(&recorder, "sessions 11000");
	await_query("h.db", "SELECT count(*) = 1 FROM snapshots");
	holder_obey(&recorder, "collect");
	holder_obey(&recorder, "sessions 11000");
	await_query("h.db", "SELECT count(*) = 2 FROM snapshots");
	child_finish(&recorder);
	assert_string_equal(
		query_text(
			"h.db",
			"SELECT group_concat(substr(reason, 1, 9) || '/' || (bytes > id * 9e6)) FROM snapshots"),
		"heap of 1/1,heap of 2/1");
}

static void long_pause_triggers_a_snapshot(void **state)
{
	struct child recorder = holder_start(
		TENURE " record -o h.db --snapshot-on pause=1us,heap=1,000MB -- " HOLDER);

	(void)state;
	await_query("h.db", "SELECT reason LIKE 'pause of %%' FROM snapshots");
	assert_int_equal(child_finish(&recorder).status, 0);
}

static void full_heap_is_snapshotted_and_the_program_survives(void **state)
{
	(void)state;
	assert_contains(
		run_ok("printf 'nodes -1\\nnodes -1\\nverify\\n' | TENURE_HEAP_LIMIT=16M " TENURE
		       " record -o h.db --snapshot-on oom -- " HOLDER),
		"done 3: 0");
	assert_string_equal(
		query_text("h.db", "SELECT group_concat(reason || complete) FROM snapshots"),
		"out of memory1");
	assert_contains(why("h.db node"), "global g_list -> node.next (x");
}

static long status_kb(pid_t pid, const char *field)
{
	return strtol(run_ok("sed -n 's/^%s://p' /proc/%d/status", field, pid), NULL, 10);
}

/* The stream of these million objects is several times the bound. */
static void snapshot_at_the_heap_limit_needs_under_a_megabyte(void **state)
{
	struct child holder = holder_start("env TENURE_HEAP_LIMIT=20M " HOLDER);
	long before_kb;

	(void)state;
	holder_obey(&holder, "nodes -1");
	run_ok("echo 5 >/proc/%d/clear_refs", holder.pid); /* forgets the peak so far */
	before_kb = status_kb(holder.pid, "VmHWM");
	snapshot(&holder, "h.db");
	assert_in_range(status_kb(holder.pid, "VmHWM"), 1, before_kb + 1024);
	assert_true(query_int("h.db", "SELECT complete AND bytes > 0.95 * 20e6 FROM snapshots"));
	assert_string_equal(holder_obey(&holder, "verify"), "0 \n");
}

static void snapshot_during_a_background_collection_is_whole(void **state)
{
	(void)state;
	run_ok("printf 'nodes 500000\\nbackground\\nsnapshot a.heap\\n' | " HOLDER);
	assert_contains(why("a.heap node"), "global g_list -> node.next (x499,999)");
}

static void key_in_top_takes_a_snapshot_and_shows_it(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	tty_start(100, 30, text_of(TENURE " top -p %d", holder.pid));
	tty_await("LIVE");
	tty_keys("S");
	tty_await("global g_cache");
	tty_keys("q");
	assert_int_equal(tty_finish(), 0);
}

static void thread_id_is_answered_with_its_process(void **state)
{
	struct child holder = holder_start(HOLDER);
	const char *thread = run_ok("ls /proc/%d/task | grep -vxm1 %d", holder.pid, holder.pid);
	const char *advice = text_of("is a thread; give its process, %d", holder.pid);

	(void)state;
	assert_refused(run(TENURE " snapshot -p %s", thread), advice);
	assert_refused(run(TENURE " record -p %s", thread), advice);
}

static void labels_choose_the_snapshots_to_compare(void **state)
{
	(void)state;
	run_ok(TENURE " record -o h.db --label v=1 --snapshot-on exit -- " HOLDER " </dev/null");
	run_ok("echo sessions 100 | " TENURE
	       " record -o h.db --label v=2 --snapshot-on exit -- " HOLDER);
	run_ok(TENURE " record -o h.db --label v=3 -- " HOLDER " </dev/null");
	assert_string_equal(run_ok(TENURE " diff --snapshots h.db@v=2 h.db@v=1"),
			    run_ok(TENURE " diff h.db@2 h.db@1"));
	assert_refused(run(TENURE " diff h.db@1 h.db@v=3"), "h.db@v=3 holds no heap snapshot");
	assert_refused(run(TENURE " diff h.db@1 h.db@v=4"), "no run labelled v=4");
}

static void bad_requests_get_one_line(void **state)
{
	struct child other = start("cat");

	(void)state;
	assert_refused(run(TENURE " snapshot"), "-p PID");
	assert_refused(run(TENURE " snapshot -p %d", other.pid), text_of("%d", other.pid));
	assert_int_not_equal(run("test -e tenure.db").status, 0);
	assert_refused(run(TENURE " record --snapshot-on never -- true"),
		       "heap=SIZE, pause=TIME, exit or oom");
	assert_refused(run(TENURE " record --snapshot-on pause=5 -- true"), "pause=50ms");
	assert_refused(run(TENURE " why " HOLDER), "not a tenure history");
	run_ok(TENURE " record -o h.db -- " HOLDER " </dev/null");
	assert_refused(run(TENURE " why h.db"), "holds no heap snapshot");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(blocked_program_is_snapshotted_and_goes_on),
		e2e_test(every_kind_of_root_and_field_is_named),
		e2e_test(filters_choose_a_generation_or_the_loh),
		e2e_test(type_is_found_as_people_type_it),
		e2e_test(graph_is_open_to_sql),
		e2e_test(diff_shows_growth_by_type_and_by_path),
		e2e_test(diff_of_recordings_includes_their_snapshots),
		e2e_test(diff_within_one_file_takes_the_snapshots_of_the_recordings_compared),
		e2e_test(launches_with_one_pid_are_different_processes),
		e2e_test(program_saves_a_snapshot_itself),
		e2e_test(cut_file_is_marked_incomplete),
		e2e_test(symbols_of_another_build_are_not_used),
		e2e_test(walk_visits_each_live_object),
		e2e_test(recorder_takes_the_programs_and_other_tools_snapshots),
		e2e_test(heap_size_triggers_again_when_it_has_doubled),
		e2e_test(long_pause_triggers_a_snapshot),
		e2e_test(full_heap_is_snapshotted_and_the_program_survives),
		e2e_test(snapshot_at_the_heap_limit_needs_under_a_megabyte),
		e2e_test(snapshot_during_a_background_collection_is_whole),
		e2e_test(key_in_top_takes_a_snapshot_and_shows_it),
		e2e_test(thread_id_is_answered_with_its_process),
		e2e_test(labels_choose_the_snapshots_to_compare),
		e2e_test(bad_requests_get_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
