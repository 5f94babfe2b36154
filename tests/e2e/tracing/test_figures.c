/* What a recording holds, against what the program did. */
#include <signal.h>
#include <stdlib.h>

#include "tests/e2e/tracing/subject.h"

#define WORK \
	"churn=30 keep=8 large=30 ports=20000 collect=1 dirty collect=0 drop collect=2 large=3 churn=1 settle"

static const char *record(void **state, const char *steps)
{
	return run_ok(RECORD " --transport %s -- " SUBJECT " %s", transport_of(state), steps);
}

static void exact_figures_equal_the_programs_own(void **state)
{
	assert_final_figures(HISTORY, record(state, WORK " figures"));
	assert_holds(
		"SELECT transport = '%s' AND runtime = 'tenure' AND ended = 'exit 0' AND"
		" lost_events = 0 AND NOT attached AND command LIKE '%%subject churn=30 %%' FROM runs",
		transport_of(state));
	assert_holds("SELECT min(seq) = 1 AND max(seq) = count(*) AND"
		     " (count(*), sum(generation >= 1), sum(generation = 2), sum(pause_ns),"
		     "  sum(promoted_bytes), sum(dirty_cards)) ="
		     " (SELECT gen0_collections, gen1_collections, gen2_collections, pause_ns,"
		     "  promoted_bytes, dirty_cards FROM last_heap) FROM collections");
	assert_holds("SELECT runs > 19000 AND runs = (SELECT finalizers_run FROM last_heap) AND"
		     " total_ns > 0 FROM finalizers WHERE type = 'struct port'");
	assert_holds("SELECT count(*) = count(rss_bytes) AND min(rss_bytes) > 0 FROM heap");
	assert_holds("SELECT count(*) FROM loh_maps");
}

static void both_transports_give_the_same_rows(void **state)
{
	const char *rows = "SELECT group_concat(c.seq || ' ' ||"
			   " reason || ' ' || c.pause_ns || ' ' || allocated_bytes)"
			   " FROM collections c JOIN heap h ON h.seq = c.seq";
	const char *types = "SELECT group_concat(type || site || bytes) FROM"
			    " (SELECT * FROM allocations ORDER BY type, site)";
	struct child subject, by_ring, by_probes, by_probes_too;

	(void)state;
	require_root();
	subject = subject_start("");
	by_ring = recorder_attach("shm.db", "shm", subject.pid);
	by_probes = recorder_attach("bpf.db", "bpf", subject.pid);
	by_probes_too = recorder_attach("too.db", "bpf", subject.pid);
	subject_do(&subject, WORK);
	child_finish(&subject);
	assert_int_equal(child_finish(&by_ring).status, 0);
	assert_int_equal(child_finish(&by_probes).status, 0);
	assert_int_equal(child_finish(&by_probes_too).status, 0);

	assert_contains(query_text("shm.db", "%s", rows), "induced");
	assert_string_equal(query_text("shm.db", "%s", rows), query_text("bpf.db", "%s", rows));
	assert_string_equal(query_text("shm.db", "%s", rows), query_text("too.db", "%s", rows));
	assert_string_equal(query_text("shm.db", "%s", types), query_text("bpf.db", "%s", types));
}

static void short_programs_are_seen_from_their_first_collection(void **state)
{
	static const char *const linkings[] = { "shared", "stripped" };

	for (int i = 0; i < 2; i++) {
		run_ok(RECORD " --transport %s -- " SUBJECT "-%s collect=0 large=1",
		       transport_of(state), linkings[i]);
		assert_holds("SELECT count(*) FROM collections WHERE run_id = %d AND seq = 1",
			     i + 1);
		assert_holds("SELECT objects = 1 FROM allocations WHERE run_id = %d", i + 1);
	}
	assert_holds("SELECT site LIKE 'large (subject.c:%%' FROM allocations WHERE run_id = 1");
	assert_holds("SELECT site LIKE 'subject-stripped+0x%%' FROM allocations WHERE run_id = 2");
}

static int line_of(const char *text)
{
	return (int)strtol(
		run_ok("grep -n \"%s\" " SOURCE_DIR "/tests/e2e/programs/subject.c", text), NULL,
		10);
}

static void sites_name_the_line_and_its_callers(void **state)
{
	record(state, "churn=2 collect=0");
	assert_string_equal(query_text(HISTORY, "SELECT site FROM allocations"),
			    text_of("make_crumb (subject.c:%d)", line_of("the crumbs' site")));
	assert_string_equal(
		query_text(HISTORY,
			   "SELECT group_concat(function, ' ') FROM (SELECT function FROM"
			   " stack_frames JOIN frames ON frames.id = frame_id WHERE stack_id ="
			   " (SELECT stack_id FROM sample_totals) ORDER BY depth)"),
		"make_crumb churn run_step main");
	assert_string_equal(
		query_text(HISTORY, "SELECT site FROM collections JOIN stacks"
				    " ON id = stack_id WHERE reason = 'induced'"),
		text_of("collect (subject.c:%d)", line_of("the induced collections' site")));
}

static void a_cycle_of_types_cannot_hide_from_sampling(void **state)
{
	record(state, "cycle=64");
	/* Within five standard deviations, by the history's own measure, which is of use. */
	for (int i = 0; i < 2; i++)
		assert_holds(
			"SELECT (sum(weight) - %d) * (sum(weight) - %d) < 25 * sum(variance) AND"
			" sum(variance) < 2.5e6 * 2.5e6 FROM named_samples"
			" WHERE event = 'alloc' AND type = '%s'",
			i ? 2000000 : 62000000, i ? 2000000 : 62000000,
			i ? "struct link" : "struct crumb");
}

static void survivors_are_followed_to_their_death(void **state)
{
	record(state, "keep=16 collect=1 collect=1 collect=2 dirty collect=0 drop collect=2");
	assert_holds("SELECT sum(bytes) BETWEEN 11e6 AND 21e6 FROM promotions"
		     " WHERE generation = 2 AND site LIKE 'keep %%'");
	assert_holds("SELECT sum(bytes) BETWEEN 11e6 AND 21e6 FROM deaths"
		     " WHERE generation = 2 AND site LIKE 'keep %%'");
	assert_holds(
		"SELECT sum(cards) * 1.0 / (SELECT dirty_cards FROM last_heap) BETWEEN 0.7 AND 1.3"
		" FROM card_marks WHERE type = 'struct link'");
}

static void pinned_objects_are_born_in_gen2_and_count_as_kept(void **state)
{
	record(state, "pinned=16 churn=16 collect=2");
	assert_holds("SELECT min(generation) = 2 FROM named_samples WHERE site LIKE 'pinned %%'");
	assert_contains(run_ok(TENURE " query " HISTORY " kept"), "pinned (subject.c");
}

static void every_event_is_exact(void **state)
{
	run_ok(RECORD " --transport %s --every-event -- " SUBJECT
		      " ports=300 named=big collect=0 settle ports=1",
	       transport_of(state));
	assert_holds("SELECT sum(objects) = 301 FROM allocations WHERE type = 'struct port'");
	assert_holds(
		"SELECT sum(bytes) = (SELECT allocated_bytes FROM last_heap) FROM allocations");
	assert_holds("SELECT runs = (SELECT finalizers_run FROM last_heap) FROM finalizers");
}

static void long_names_are_cut_and_a_full_table_leaves_numbers(void **state)
{
	record(state, "types=14000 named=late");
	assert_holds("SELECT count(*) > 13000 AND max(length(name)) = 255 FROM types");
	assert_holds("SELECT count(*) FROM allocations WHERE type LIKE 'type %%' AND large_bytes");
}

static void phases_divide_the_totals(void **state)
{
	record(state, "churn=1 phase=load churn=2 operations=5 phase=serve churn=4 operations=7");
	assert_holds(
		"SELECT allocated_bytes = 2e6 AND operations = 5 FROM phases WHERE name = 'load'");
	assert_holds(
		"SELECT allocated_bytes = 4e6 AND operations = 7 FROM phases WHERE name = 'serve'");
}

static void a_run_counts_no_operations_from_before_it_began(void **state)
{
	struct child subject, recorder;

	record(state, "operations=1 fork=operations=10 reap phase=serve operations=100"
		      " fork=operations=1000 reap");
	assert_string_equal(query_text(HISTORY,
				       "SELECT group_concat(n) FROM (SELECT sum(operations)"
				       " AS n FROM phases GROUP BY run_id)"),
			    "101,10,1000");

	subject = subject_start("phase=serve operations=5");
	recorder = recorder_attach("late.db", transport_of(state), subject.pid);
	subject_do(&subject, "operations=3 phase=rest operations=7");
	child_finish(&subject);
	child_finish(&recorder);
	assert_int_equal(query_int("late.db", "SELECT sum(operations) FROM phases"), 7);
}

static void one_slow_finalizer_shows_among_many_fast_ones(void **state)
{
	record(state, "ports=5000 slow_port=50 ports=5000 collect=2 settle");
	assert_holds("SELECT max_ns >= 45e6 AND total_ns >= max_ns FROM finalizers");
}

static void an_idle_process_shows_its_sizes_and_types(void **state)
{
	struct child subject = subject_start("phase=waiting ports=1000 large=1 figures");

	for (int run = 1; run <= 2; run++) {
		struct child recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);

		kill(recorder.pid, run == 1 ? SIGINT : SIGTERM);
		assert_int_equal(child_finish(&recorder).status, 0);
		assert_string_equal(query_text(HISTORY, "PRAGMA integrity_check"), "ok");
		assert_holds("SELECT ended = 'detached' AND attached FROM runs WHERE id = %d", run);
		assert_holds(
			"SELECT min(gen0_bytes) >= 16000 AND max(gen0_collections) = 0 FROM heap"
			" WHERE run_id = %d",
			run);
		assert_holds(
			"SELECT count(*) FROM types WHERE run_id = %d AND name = 'struct port'",
			run);
		assert_holds("SELECT count(*) FROM phases WHERE run_id = %d AND name = 'waiting'",
			     run);
	}
	assert_final_figures(HISTORY, child_finish(&subject).out);
}

static void a_process_that_has_never_collected_shows_its_growth(void **state)
{
	struct child subject = subject_start("ports=10");

	recorder_attach(HISTORY, transport_of(state), subject.pid);
	assert_holds("SELECT min(allocated_bytes) = 160 AND min(gen0_bytes) >= 160 FROM heap");
	subject_do(&subject, "ports=10");
	await_query(HISTORY, "SELECT allocated_bytes = 320 AND gen0_bytes >= 320 AND"
			     " gen0_collections = 0 FROM last_heap");
}

static void a_finalizer_that_blocked_before_the_attach_is_named(void **state)
{
	struct child subject = subject_start("slow_port=-1 collect=2 ports=500 churn=1 collect=2");
	struct child recorder;

	child_await(&subject, "blocked");
	recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);
	await_query(HISTORY, "SELECT count(*) FROM finalizer_busy JOIN types ON id = type_id"
			     " WHERE name = 'struct port' AND running_ns > time_ns");
	assert_holds("SELECT finalizer_queue > 490 FROM last_heap");
	assert_int_equal(child_finish(&subject).status, 0);
	child_finish(&recorder);
}

static void a_long_pause_shows_while_it_lasts(void **state)
{
	struct child subject = subject_start("spinner=deaf");
	struct child recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);

	child_send(&subject, "collect=0\n");
	await_query(HISTORY, "SELECT count(*) FROM collection_busy"
			     " WHERE seq = 1 AND NOT background AND running_ns >= 1e8");
	kill(subject.pid, SIGUSR1);
	child_finish(&subject);
	child_finish(&recorder);
	assert_holds("SELECT count(*) = 1 AND stop_ns >= 1e8 AND name = 'spinner'"
		     " FROM collections JOIN threads ON tid = slowest_tid");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		by_each_transport(exact_figures_equal_the_programs_own),
		e2e_test(both_transports_give_the_same_rows),
		by_each_transport(short_programs_are_seen_from_their_first_collection),
		by_shm(sites_name_the_line_and_its_callers),
		by_shm(a_cycle_of_types_cannot_hide_from_sampling),
		by_each_transport(survivors_are_followed_to_their_death),
		by_each_transport(pinned_objects_are_born_in_gen2_and_count_as_kept),
		by_each_transport(every_event_is_exact),
		by_shm(long_names_are_cut_and_a_full_table_leaves_numbers),
		by_shm(phases_divide_the_totals),
		by_shm(a_run_counts_no_operations_from_before_it_began),
		by_shm(one_slow_finalizer_shows_among_many_fast_ones),
		by_each_transport(an_idle_process_shows_its_sizes_and_types),
		by_shm(a_process_that_has_never_collected_shows_its_growth),
		by_each_transport(a_finalizer_that_blocked_before_the_attach_is_named),
		by_each_transport(a_long_pause_shows_while_it_lasts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
