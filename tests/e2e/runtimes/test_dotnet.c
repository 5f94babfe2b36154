#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/runtimes/runtimes.h"

#define RECORD TENURE " record -o " HISTORY
#define STEPS 12 /* of Observed.cs */
#define TRACE_TO_FILE                                                           \
	"env DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath=app.nettrace " \
	"DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:"

static int64_t column(const char *table, const char *name, int64_t seq)
{
	return query_int(HISTORY, "SELECT %s FROM %s WHERE seq = %lld", name, table,
			 (long long)seq);
}

static void assert_step(const char *step)
{
	static const char *const generations[] = { "gen0", "gen1", "gen2", "loh" };
	int64_t seq = figure(step, "seq"), generation = figure(step, "generation");

	assert_int_equal(column("collections", "generation", seq), generation);
	assert_int_equal(column("collections", "background", seq),
			 !strncmp(step, "step background", 15));
	assert_int_equal(column("collections", "reason = 'induced'", seq),
			 strncmp(step, "step churn", 10) != 0);
	for (int i = 0; i < 4; i++) {
		assert_int_equal(column("heap", text_of("%s_bytes", generations[i]), seq),
				 figure(step, text_of("size%d", i)));
		assert_int_equal(column("heap", text_of("%s_free_bytes", generations[i]), seq),
				 figure(step, text_of("free%d", i)));
	}
	/* The runtime's own figure counts gen2's survivors as promoted too. */
	if (generation < 2)
		assert_int_equal(column("collections", "promoted_bytes", seq),
				 figure(step, "promoted"));
	/* The program counts the running finalizer as queued. */
	if (!strncmp(step, "step final", 10))
		assert_in_range(column("heap", "finalizer_queue", seq) + 1,
				figure(step, "least_queued"), figure(step, "most_queued") + 1);
}

/* Checks the history against all that Observed.cs printed, but the pauses. */
static void assert_figures(const char *out)
{
	const char *totals = strstr(out, "totals");
	int steps = 0;

	for (const char *step = out; (step = strstr(step, "step ")); step++, steps++)
		assert_step(step);
	assert_int_equal(steps, STEPS);
	for (int i = 0; i < 3; i++)
		assert_int_equal(
			query_int(HISTORY,
				  "SELECT count(*) FROM collections WHERE generation >= %d", i),
			figure(totals, text_of("gen%d", i)));
	assert_in_range(
		column("collections", "card_bytes", figure(strstr(out, "step cards"), "seq")),
		2048000, 2060000);
	assert_in_range(query_int(HISTORY, "SELECT max(allocated_bytes) FROM heap"),
			figure(totals, "allocated") - 1500000,
			figure(totals, "allocated") + 100000);
	assert_string_equal(query_text(HISTORY, "SELECT type FROM allocations ORDER BY bytes DESC"),
			    "System.Byte[]");
	assert_int_equal(
		query_int(
			HISTORY,
			"SELECT runs FROM finalizers WHERE type = 'Slow' AND total_ns >= runs * 2e6"),
		150);
	assert_null(query_text(HISTORY, "SELECT max(dirty_cards) FROM collections"));
	assert_null(query_text(HISTORY, "SELECT max(loh_largest_free_bytes) FROM heap"));
	assert_int_equal(query_int(HISTORY, "SELECT lost_events FROM runs"), 0);
}

/*
 * The runtime reads its clock some microseconds away from the events that bound a pause. On a
 * busy machine it can lose the CPU in between, which spoils that pause and no other.
 */
static void assert_most_pauses_agree(const char *out)
{
	int agreeing = 0;

	for (const char *step = out; (step = strstr(step, "step ")); step++) {
		int64_t own_ns = figure(step, "paused_ns");

		agreeing += llabs(column("collections", "pause_ns", figure(step, "seq")) -
				  own_ns) <= own_ns / 50 + 50000;
	}
	assert_in_range(agreeing, STEPS / 2, STEPS);
}

static void launch_records_the_programs_own_figures_without_privilege(void **state)
{
	const char *out = run_ok("%s " RECORD " -- %s", unprivileged(), dotnet_command("Observed"));

	(void)state;
	assert_figures(out);
	assert_most_pauses_agree(out);
	assert_int_equal(
		query_int(HISTORY,
			  "SELECT exit_code = 0 AND NOT attached AND runtime = 'dotnet' FROM runs"),
		1);
	assert_contains(run_ok(TENURE " report " HISTORY), "System.Byte[]");
}

static void server_collector_in_a_container_is_attached_to(void **state)
{
	const char *command = dotnet_command("Observed");
	struct child program, recorder;
	pid_t pid;

	(void)state;
	require_root();
	/* The socket is on a file system that only the container sees, and is named for process 1.
	 */
	program = start_ready(text_of(
		"DOTNET_gcServer=1 DOTNET_GCDynamicAdaptationMode=0 DOTNET_GCgen0size=400000 "
		"unshare --pid --fork --mount-proc sh -c \"mkdir own && mount -t tmpfs none own && TMPDIR=$PWD/own exec %s wait\"",
		command));
	pid = (pid_t)strtol(run_ok("cat /proc/%d/task/*/children", program.pid), NULL, 10);
	recorder = start_recorder("", pid);
	child_send(&program, "\n");
	child_await(&program, "totals");

	/* Detaching fetches the events that the runtime still holds. */
	kill(recorder.pid, SIGINT);
	child_finish(&recorder);
	assert_figures(child_finish(&program).out);
	assert_non_null(
		query_text(HISTORY, "SELECT ended FROM runs WHERE attached AND pid = %d", pid));
}

static void runtime_behind_a_wrapper_is_followed(void **state)
{
	const char *command = dotnet_command("Troubled");
	struct child recorder = start(RECORD " -- sh -c \"%s finalize 10; exit 7\"", command);

	(void)state;
	await_query(HISTORY, "SELECT count(*) FROM runs");
	assert_int_equal(child_finish(&recorder).status, 7);
	assert_int_equal(query_int(HISTORY, "SELECT runs FROM finalizers WHERE type = 'Brief'"),
			 10);
}

static void children_do_not_inherit_the_wait_at_start_up(void **state)
{
	(void)state;
	assert_contains(run_ok(RECORD " -- %s spawn printenv DOTNET_DefaultDiagnosticPortSuspend",
			       dotnet_command("Troubled")),
			"ready\n0\n");
}

static void stuck_finalizer_is_named_and_a_kill_is_recorded(void **state)
{
	struct child program = start_ready(text_of("%s stuck", dotnet_command("Troubled")));
	struct child recorder = start_recorder("", program.pid);

	(void)state;
	await_query(HISTORY,
		    "SELECT count(*) FROM heap WHERE rss_bytes > 0 AND gen2_bytes IS NULL");
	child_send(&program, "\n");
	await_query(
		HISTORY,
		"SELECT count(*) FROM finalizer_busy JOIN types ON id = type_id WHERE name = 'Stuck'");
	assert_in_range(
		query_int(HISTORY, "SELECT finalizer_queue FROM heap ORDER BY time_ns DESC"), 499,
		530);
	kill(program.pid, SIGKILL);
	child_finish(&recorder);
	assert_int_equal(query_int(HISTORY, "SELECT exit_signal FROM runs"), SIGKILL);
	/* What the runtime had not sent yet died with it. */
	assert_int_equal(query_int(HISTORY, "SELECT lost_events FROM runs"), 1);
}

static void events_dropped_behind_a_stopped_recorder_are_counted(void **state)
{
	struct child program =
		start_ready(text_of("%s finalize 1500000", dotnet_command("Troubled")));
	struct child recorder = start_recorder("", program.pid);
	int64_t lost;

	(void)state;
	kill(recorder.pid, SIGSTOP);
	child_send(&program, "\n");
	child_await(&program, "done");
	kill(recorder.pid, SIGCONT);
	assert_int_equal(child_finish(&program).status, 0);
	child_finish(&recorder);
	lost = query_int(HISTORY, "SELECT lost_events FROM runs");
	assert_true(lost > 0);
	assert_in_range(lost + query_int(HISTORY, "SELECT sum(runs) FROM finalizers"), 1500000 - 1,
			1501000);
}

static void program_outlives_a_killed_recorder(void **state)
{
	struct child program = start_ready(text_of("%s churn 1000000", dotnet_command("Troubled")));
	struct child recorder = start_recorder("", program.pid);

	(void)state;
	kill(recorder.pid, SIGKILL);
	child_finish(&recorder);
	assert_int_equal(child_finish(&program).status, 0);
}

static void runtime_held_at_start_up_outlives_a_killed_recorder(void **state)
{
	const char *command = dotnet_command("Troubled");
	struct child recorder;

	(void)state;
	/* A shell that passes for an application's host, and starts the runtime when told. */
	run_ok("cp /bin/sh host && touch host.runtimeconfig.json out");
	recorder = start(RECORD " -- ./host -c \"echo started; read go; exec %s churn 1 >out\"",
			 command);
	child_await(&recorder, "started");
	kill(recorder.pid, SIGKILL);
	child_finish(&recorder);
	await(strstr(file_text("out"), "done"));
}

static void diagnostics_turned_off_are_named_as_the_cause(void **state)
{
	const char *command = text_of("%s churn 1", dotnet_command("Troubled"));
	struct child program = start_ready(text_of("DOTNET_EnableDiagnostics=0 %s", command));

	(void)state;
	assert_refused(run(RECORD " -p %d", program.pid), "diagnostics are off");
	assert_contains(run("DOTNET_EnableDiagnostics=0 " RECORD " -- %s", command).err,
			"diagnostics are off");
}

static void socket_of_another_process_is_not_spoken_to(void **state)
{
	const char *command = text_of("%s churn 1", dotnet_command("Troubled"));
	struct child program = start_ready(command), other = start_ready(command);

	(void)state;
	run_ok("mv dotnet-diagnostic-%d-* dotnet-diagnostic-%d-*", other.pid, program.pid);
	assert_refused(run(RECORD " -p %d", program.pid), "belongs to another process");
}

static void imported_trace_holds_the_programs_own_figures(void **state)
{
	const char *out = run_ok(TRACE_TO_FILE "0x1080001:5 %s", dotnet_command("Observed"));
	struct outcome cut;

	(void)state;
	run_ok(TENURE " import app.nettrace -o " HISTORY);
	assert_figures(out);
	assert_int_equal(
		query_int(
			HISTORY,
			"SELECT ended NOT NULL AND abs(unixepoch() - unixepoch(started_at)) < 600 FROM runs"),
		1);

	assert_int_equal(query_int(HISTORY, "SELECT attached FROM runs"), 0);
	assert_contains(run_ok(TENURE " check " HISTORY " --baseline " HISTORY), "%  ok\n");

	/* The events come in blocks of 100 KB, and the runtime's rundown follows them. */
	cut = run("head -c -1000 app.nettrace | " TENURE " import - -o " HISTORY);
	assert_int_equal(cut.status, 0);
	assert_contains(cut.err, "incomplete");
	assert_null(query_text(HISTORY, "SELECT ended FROM runs WHERE id = 2"));
	assert_int_equal(query_int(HISTORY, "SELECT count(*) FROM collections WHERE run_id = 2"),
			 figure(out, "gen0"));
}

static void import_refuses_what_has_no_collections_and_leaves_no_file(void **state)
{
	const char *import = TENURE " import -o " HISTORY;

	(void)state;
	assert_refused(run("%s missing", import), "No such file");
	assert_refused(run("%s /dev/null", import), "is empty");
	assert_refused(run("%s .", import), "directory");
	assert_refused(run("%s " TENURE, import), "is not a .nettrace file");
	run_ok(TRACE_TO_FILE "0x10:4 %s churn 1", dotnet_command("Troubled"));
	assert_refused(run("%s app.nettrace", import), "holds no GC events");
	assert_int_not_equal(access(HISTORY, F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(launch_records_the_programs_own_figures_without_privilege),
		e2e_test(server_collector_in_a_container_is_attached_to),
		e2e_test(runtime_behind_a_wrapper_is_followed),
		e2e_test(children_do_not_inherit_the_wait_at_start_up),
		e2e_test(stuck_finalizer_is_named_and_a_kill_is_recorded),
		e2e_test(events_dropped_behind_a_stopped_recorder_are_counted),
		e2e_test(program_outlives_a_killed_recorder),
		e2e_test(runtime_held_at_start_up_outlives_a_killed_recorder),
		e2e_test(diagnostics_turned_off_are_named_as_the_cause),
		e2e_test(socket_of_another_process_is_not_spoken_to),
		e2e_test(imported_trace_holds_the_programs_own_figures),
		e2e_test(import_refuses_what_has_no_collections_and_leaves_no_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
