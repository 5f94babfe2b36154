/* The JVM and CPython, through their own probes. */
#include <unistd.h>

#include "tests/e2e/runtimes/runtimes.h"

#define RECORD TENURE " record -o " HISTORY

static void assert_jvm_figures(const char *out)
{
	assert_int_equal(query_int(HISTORY, "SELECT count(*) FROM collections WHERE pause_ns > 0"),
			 figure(out, "collections"));
	assert_int_equal(
		query_int(HISTORY, "SELECT gen2_bytes FROM heap WHERE seq ORDER BY time_ns DESC"),
		figure(out, "old_bytes"));
	assert_null(query_text(
		HISTORY,
		"SELECT coalesce(max(loh_bytes), max(finalizer_queue), max(gen2_free_bytes)) FROM heap"));
	assert_int_equal(query_int(HISTORY, "SELECT lost_events FROM runs WHERE runtime = 'jvm'"),
			 0);
}

static void stop_the_world_jvm_collectors_match_their_beans(void **state)
{
	static const char *const collectors[] = { "Serial", "Parallel", "G1" };

	(void)state;
	for (size_t i = 0; i < sizeof(collectors) / sizeof(collectors[0]); i++) {
		assert_jvm_figures(run_ok("rm -f " HISTORY " && " RECORD " -- %s",
					  java_command(collectors[i])));
		assert_string_equal(
			query_text(HISTORY,
				   "SELECT generation || reason FROM collections ORDER BY seq"),
			"0alloc_small");
		assert_string_equal(
			query_text(
				HISTORY,
				"SELECT generation || reason FROM collections ORDER BY seq DESC"),
			"2induced");
		/* What followed the last collection is unknown, so no verdict may rest on the
		 * total. */
		run_ok(TENURE " check " HISTORY " --baseline " HISTORY " | grep '^allocated *n/a'");
		/* 100,000 arrays of 1,016 bytes, and the runtime's own start. */
		assert_in_range(query_int(HISTORY, "SELECT max(allocated_bytes) FROM heap"),
				95000000, 115000000);
	}
}

/* Cycles go on after the program has read its count; the runtime's log numbers those too. */
static void concurrent_jvm_collectors_count_cycles_and_not_pauses(void **state)
{
	static const char *const collectors[] = { "Z", "Shenandoah" };

	(void)state;
	for (size_t i = 0; i < sizeof(collectors) / sizeof(collectors[0]); i++) {
		const char *out = run_ok(
			"rm -f " HISTORY
			" gc.log && JAVA_TOOL_OPTIONS='-Xlog:gc*:file=gc.log' " RECORD " -- %s",
			java_command(collectors[i]));
		const char *log =
			run_ok("echo \" begun=$(grep -o 'GC([0-9]*)' gc.log | sort -u | wc -l)\"");

		assert_in_range(query_int(HISTORY, "SELECT count(*) FROM collections"),
				figure(out, "collections"), figure(log, "begun"));
		assert_true(
			query_int(
				HISTORY,
				"SELECT count(*) FROM collections WHERE background AND pause_ns > longest_pause_ns AND concurrent_ns > 0") >
			0);
		assert_null(query_text(HISTORY, "SELECT max(allocated_bytes) FROM heap"));
	}
}

static void running_jvm_is_attached_to(void **state)
{
	struct child program = start_ready(text_of("%s wait", java_command("Serial")));
	struct child recorder = start_recorder("", program.pid);
	const char *out;

	(void)state;
	out = child_finish(&program).out;
	child_finish(&recorder);
	assert_jvm_figures(out);
}

static void assert_python_figures(const char *out)
{
	for (int i = 0; i < 3; i++)
		assert_int_equal(
			query_int(
				HISTORY,
				"SELECT count(*) FROM collections WHERE generation = %d AND pause_ns > 0",
				i),
			figure(out, text_of("gen%d", i)));
	assert_int_equal(query_int(HISTORY, "SELECT sum(freed_objects) FROM collections"),
			 figure(out, "freed"));
	assert_null(query_text(
		HISTORY,
		"SELECT coalesce(max(gen0_bytes), max(allocated_bytes), max(promoted_bytes)) FROM heap"));
}

static void python_script_is_recorded_from_its_first_collection(void **state)
{
	(void)state;
	require_root();
	python_command();
	run_ok("(echo '#!/usr/bin/env python3'; cat " RUNTIME_SOURCES
	       "collects.py) >script && chmod +x script");
	assert_python_figures(run_ok("PATH=/usr/bin " RECORD " -- ./script"));
	assert_string_equal(query_text(HISTORY, "SELECT command || runtime || attached FROM runs"),
			    "./scriptpython0");
	run_ok(TENURE " report " HISTORY);
}

static void running_python_is_attached_to_and_its_twin_is_not(void **state)
{
	const char *command = text_of("%s wait", python_command());
	struct child program, twin, recorder;
	const char *out;

	(void)state;
	require_root();
	program = start_ready(command);
	twin = start_ready(command);
	recorder = start_recorder("", program.pid);
	child_finish(&twin);
	out = child_finish(&program).out;
	child_finish(&recorder);
	assert_python_figures(out);
}

static void collections_during_an_attach_are_not_half_seen(void **state)
{
	struct child program, recorder;

	(void)state;
	require_root();
	python_command();
	program = start_ready("/usr/bin/python3 -c 'import gc, select\n"
			      "print(\"ready\", flush=True)\n"
			      "while not select.select([0], [], [], 0)[0]: gc.collect(0)'");
	recorder = start_recorder("", program.pid);
	await_query(HISTORY, "SELECT count(*) FROM collections");
	child_finish(&program);
	child_finish(&recorder);
	/* Each start whose end went unseen would take a number, and count as lost. */
	assert_int_equal(query_int(HISTORY, "SELECT min(seq) FROM collections"), 1);
}

static void python_behind_a_wrapper_is_followed(void **state)
{
	struct child recorder;

	(void)state;
	require_root();
	python_command();
	recorder = start(RECORD
			 " -- sh -c \"/usr/bin/python3 -c 'import gc, select\n"
			 "while not select.select([0], [], [], 0.01)[0]: gc.collect(1)'; exit 7\"");
	await_query(HISTORY, "SELECT count(*) FROM collections WHERE generation = 1");
	assert_int_equal(child_finish(&recorder).status, 7);
	assert_string_equal(
		query_text(HISTORY, "SELECT group_concat(runtime || attached) FROM runs"),
		"python1");
}

static void build_without_probes_is_named_as_the_cause(void **state)
{
	struct child program;

	(void)state;
	python_command();
	/* Renaming the provider leaves a working interpreter with none of CPython's probes. */
	run_ok("mkdir bin && ln -s /usr/lib lib && "
	       "perl -0777 -pe 's/python\\0gc__/nohtyp\\0gc__/g; s/python(\\0(function|import|line|audit))/nohtyp$1/g' /usr/bin/python3 >bin/python3 && chmod +x bin/python3");
	program = start_ready("bin/python3 " RUNTIME_SOURCES "collects.py wait");
	assert_refused(run(RECORD " -p %d", program.pid), "CPython built without USDT probes");
	assert_contains(run(RECORD " -- bin/python3 -c pass").err,
			"CPython built without USDT probes");
	run_ok("printf '#!/bin/sh\\nexec bin/python3 -c pass' >python3 && chmod +x python3");
	assert_contains(run(RECORD " -- ./python3").err, "USDT probes");
}

static void lack_of_privilege_is_named_as_the_cause(void **state)
{
	struct child program = start_ready(text_of("%s %s wait", unprivileged(), python_command()));

	(void)state;
	assert_refused(run("%s " RECORD " -p %d", unprivileged(), program.pid), "root");
	assert_int_not_equal(access(HISTORY, F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(stop_the_world_jvm_collectors_match_their_beans),
		e2e_test(concurrent_jvm_collectors_count_cycles_and_not_pauses),
		e2e_test(running_jvm_is_attached_to),
		e2e_test(python_script_is_recorded_from_its_first_collection),
		e2e_test(running_python_is_attached_to_and_its_twin_is_not),
		e2e_test(collections_during_an_attach_are_not_half_seen),
		e2e_test(python_behind_a_wrapper_is_followed),
		e2e_test(build_without_probes_is_named_as_the_cause),
		e2e_test(lack_of_privilege_is_named_as_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
