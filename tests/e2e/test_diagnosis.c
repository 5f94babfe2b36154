/* Real programs, recorded and then diagnosed. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/analysis/findings.h"
#include "tests/unit/storage/sample.h"

#define RECORD TENURE " record --transport shm "

static struct findings findings;

/* NULL unless it has fired. */
static const struct finding *look_for(const char *history, const char *id)
{
	struct problem problem;
	sqlite3 *db;

	findings.count = 0;
	if (!history_open(history, &db, &problem))
		findings_read(db, (struct scope){ 1, 0, SCOPE_END }, &findings, &problem);
	sqlite3_close(db);
	for (size_t i = 0; i < findings.count; i++)
		if (!strcmp(findings.items[i].id, id))
			return &findings.items[i];
	return NULL;
}

static bool blames(const char *history, const char *id, const char *culprit)
{
	const struct finding *finding = look_for(history, id);

	if (finding && strstr(finding->culprit, culprit))
		return true;
	usleep(50000); /* a commit comes no sooner, and the program needs the CPU */
	return false;
}

static struct child start_ailing(const char *mistake)
{
	return start(RECORD "-o %s.db -- " PROGRAM("ailing") " %s", mistake, mistake);
}

static void await_blame(struct child child, const char *mistake, const char *id,
			const char *culprit)
{
	const char *history = text_of("%s.db", mistake);

	await(blames(history, id, culprit));
	assert_int_equal(child_finish(&child).status, 0);
}

static void assert_blames(const char *mistake, const char *id, const char *culprit)
{
	await_blame(start_ailing(mistake), mistake, id, culprit);
}

/* These mostly wait, so they do it together. */
static void a_leak_a_backlog_and_fragmentation_are_told_apart(void **state)
{
	struct child leak = start_ailing("leak"), backlog = start_ailing("backlog");

	(void)state;
	assert_blames("fragment", "loh_fragmentation",
		      "left by struct buffer at fragment (ailing.c:");
	assert_contains(run_ok(TENURE " report fragment.db"), "[loh_fragmentation]");
	assert_null(look_for("fragment.db", "leak"));
	await_blame(backlog, "backlog", "finalizer_backlog", "struct port");
	await_blame(leak, "leak", "leak", "struct session at leak (ailing.c:");
	assert_null(look_for("leak.db", "loh_fragmentation"));
}

static void a_finalizer_that_blocked_before_the_attach_is_stuck(void **state)
{
	struct child program = start(PROGRAM("ailing") " stuck"), recorder;

	(void)state;
	child_await(&program, "blocked");
	recorder = start(RECORD "-o h.db -p %d", program.pid);
	await(blames("h.db", "stuck_finalizer", "struct port"));
	assert_contains(look_for("h.db", "stuck_finalizer")->evidence, "The backlog was ");
	assert_int_equal(child_finish(&program).status, 0);
	assert_int_equal(child_finish(&recorder).status, 0);
	assert_int_equal(look_for("h.db", "stuck_finalizer")->state, FINDING_CRITICAL);
}

static void short_lived_large_objects_are_named(void **state)
{
	(void)state;
	assert_blames("large", "short_lived_large", "struct buffer at drop_large (ailing.c:");
}

static void a_batch_that_outlives_gen1_dies_early(void **state)
{
	(void)state;
	await_blame(start("env TENURE_GEN0_SIZE=1m " RECORD
			  "-o batch.db -- " PROGRAM("ailing") " batch"),
		    "batch", "early_death", "struct job at batch_jobs (ailing.c:");
}

static void a_queue_dies_early_though_marking_never_rests(void **state)
{
	(void)state;
	await_blame(start("env TENURE_GEN0_SIZE=1m " RECORD
			  "-o queue.db -- " PROGRAM("ailing") " queue"),
		    "queue", "early_death", "struct job at queue_jobs (ailing.c:");
}

static void declared_pressure_causes_too_many_gen2_collections(void **state)
{
	(void)state;
	assert_blames("pressure", "frequent_gen2", "memory_pressure");
}

static void induced_collections_name_their_line(void **state)
{
	(void)state;
	assert_blames("induce", "induced_collections", "induce (ailing.c:");
}

static void pinned_handles_are_heavy_pinning(void **state)
{
	(void)state;
	assert_blames("pin", "pinning", "pinned handles");
}

static void a_thread_that_spins_is_named_as_slow_to_stop(void **state)
{
	(void)state;
	assert_blames("spin", "slow_stop", "Thread spinner");
}

static void a_process_stopped_in_a_pause_was_off_cpu(void **state)
{
	struct child child = start_ailing("restless");
	pid_t pid = (pid_t)strtol(strstr(child_await(&child, "pid "), "pid ") + 4, NULL, 10);

	(void)state;
	for (int tries = 0; !blames("restless.db", "off_cpu", "The system"); tries++) {
		assert_true(tries < 300);
		kill(pid, SIGSTOP);
		usleep(150000);
		kill(pid, SIGCONT);
	}
	assert_int_equal(child_finish(&child).status, 0);
}

/* `make bench-findings` does the same for every workload. */
static void healthy_programs_raise_no_alarm(void **state)
{
	(void)state;
	/* On a slow machine finalizers truly fall behind, and `large` truly spends its time in
	 * gen2. */
	run_ok(SOURCE_DIR "/tests/bench/history/alarms " BUILD_DIR " trees churn doccache"
			  " finalize:finalizer_backlog large:frequent_gen2,short_lived_large");
}

static void survival_of_large_objects_matches_the_programs_own_count(void **state)
{
	const char *kept = run_ok(RECORD "-o h.db -- " PROGRAM("census") " large");

	(void)state;
	assert_true(query_int("h.db", "SELECT sum(background) FROM collections") > 1);
	assert_int_equal(
		query_int(
			"h.db",
			"SELECT count(*) FROM collections WHERE loh_survived_bytes > loh_before_bytes"),
		0);
	/* Each of the 48 takes whole lines of 128 bytes. */
	assert_in_range(
		query_int("h.db", "SELECT loh_survived_bytes FROM collections ORDER BY seq DESC") -
			strtoll(kept, NULL, 10),
		0, 48 * 256);
	assert_int_equal(query_int("h.db",
				   "SELECT sum(loh_survived_bytes) / total(loh_examined_bytes)"
				   " BETWEEN 0.01 AND 0.99 FROM collection_totals"),
			 1);
}

static void live_and_free_make_up_a_fragmented_gen2(void **state)
{
	const char *kept = run_ok(RECORD "-o h.db -- " PROGRAM("census") " small");
	json_t *rows = json_at(sample_json(run_ok(TENURE " report h.db --format json")),
			       "runs/0/heap_at_the_end/rows");
	json_int_t sum_bytes = 0;

	(void)state;
	for (int i = 0; i < 5; i++) {
		json_int_t size_bytes =
			json_integer_value(json_at(rows, text_of("%d/size_bytes", i)));

		assert_int_equal(
			json_integer_value(json_at(rows, text_of("%d/live_bytes", i))) +
				json_integer_value(json_at(rows, text_of("%d/free_bytes", i))),
			size_bytes);
		sum_bytes += i < 4 ? size_bytes : -size_bytes;
	}
	assert_int_equal(sum_bytes, 0);
	assert_true(json_integer_value(json_at(rows, "2/free_bytes")) > 0);
	assert_int_equal(json_integer_value(json_at(rows, "2/live_bytes")),
			 strtoll(kept, NULL, 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(a_leak_a_backlog_and_fragmentation_are_told_apart),
		e2e_test(a_finalizer_that_blocked_before_the_attach_is_stuck),
		e2e_test(short_lived_large_objects_are_named),
		e2e_test(a_batch_that_outlives_gen1_dies_early),
		e2e_test(a_queue_dies_early_though_marking_never_rests),
		e2e_test(declared_pressure_causes_too_many_gen2_collections),
		e2e_test(induced_collections_name_their_line),
		e2e_test(pinned_handles_are_heavy_pinning),
		e2e_test(a_thread_that_spins_is_named_as_slow_to_stop),
		e2e_test(a_process_stopped_in_a_pause_was_off_cpu),
		e2e_test(healthy_programs_raise_no_alarm),
		e2e_test(survival_of_large_objects_matches_the_programs_own_count),
		e2e_test(live_and_free_make_up_a_fragmented_gen2),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
