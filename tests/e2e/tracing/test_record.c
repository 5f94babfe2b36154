/* `tenure record` and `tenure ps` as commands: what they follow, return and refuse. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/tracing/subject.h"

#define RECORD_SHM RECORD " --transport shm"

static void the_commands_status_is_passed_on_and_kept(void **state)
{
	(void)state;
	assert_int_equal(run(RECORD_SHM " -- " SUBJECT " exit=7").status, 7);
	assert_int_equal(run(RECORD_SHM " -- " SUBJECT " collect=0 die=9").status, 128 + 9);
	assert_int_equal(run(RECORD_SHM " -- sh -c '" SUBJECT "; exit 3'").status, 3);
	assert_string_equal(
		query_text(HISTORY,
			   "SELECT group_concat(ended || '/' || command_status) FROM runs"),
		"exit 7/7,signal 9 (SIGKILL)/137,exit 0/3");
	assert_holds("SELECT count(*) FROM collections WHERE run_id = 2");
}

static void repeats_are_runs_of_one_batch_and_stop_at_a_failure(void **state)
{
	(void)state;
	run_ok(RECORD_SHM " --repeat 3 -- " SUBJECT " churn=1");
	assert_int_equal(run(RECORD_SHM " --repeat 3 -- " SUBJECT " exit=1").status, 1);
	assert_string_equal(
		query_text(HISTORY, "SELECT group_concat(batch || '.' || repeat) FROM runs"),
		"1.1,1.2,1.3,2.1");
}

static void the_command_keeps_its_input_and_output(void **state)
{
	struct outcome outcome = run("echo say=hello | " RECORD_SHM " -- " SUBJECT " serve");

	(void)state;
	assert_string_equal(outcome.out, "ready\nhello\n");
	assert_string_equal(outcome.err, "tenure: recorded 1 run in h.db, with no records lost\n");
}

static void each_forked_child_is_a_run_of_its_own(void **state)
{
#define CHILD " fork=ports=1000,collect=2,settle"
	run_ok(RECORD " --transport %s -- " SUBJECT " worker churn=20" CHILD CHILD CHILD " reap",
	       transport_of(state));
	assert_holds("SELECT count(DISTINCT pid) = 4 AND sum(forked) = 3 AND"
		     " sum(ended = 'exit 0') = 4 FROM runs");
	assert_holds("SELECT count(DISTINCT run_id) = 3 FROM collections WHERE reason = 'induced'"
		     " AND run_id > 1");
	assert_holds("SELECT count(*) = 3 FROM finalizers"
		     " WHERE run_id > 1 AND type = 'struct port' AND runs > 900");
	assert_holds(
		"SELECT count(*) = 0 FROM collections WHERE reason = 'induced' AND run_id = 1");
}

static void a_daemon_is_followed_after_its_parent_has_gone(void **state)
{
	(void)state;
	run_ok(RECORD_SHM " -- " SUBJECT " fork=close,churn=50,collect=2");
	assert_holds("SELECT count(*) FROM collections WHERE run_id = 2 AND reason = 'induced'");
}

static void children_are_found_through_exec_and_closed_descriptors(void **state)
{
	(void)state;
	run_ok(RECORD_SHM " -- " SUBJECT " fork=exec=true reap close 'exec=exec " SUBJECT
			  " large=1'");
	assert_holds("SELECT count(*) = 2 AND count(DISTINCT pid) = 1 FROM runs WHERE NOT forked");
	assert_holds("SELECT ended = 'gone' FROM runs WHERE id = 1");
	assert_holds("SELECT command LIKE '%%subject large=1' AND ended = 'exit 0' FROM runs"
		     " ORDER BY id DESC");
}

static void an_attach_follows_children(void **state)
{
	struct child subject = subject_start("fork=worker,serve");
	struct child recorder = recorder_attach(HISTORY, "shm", subject.pid);

	(void)state;
	await_query(HISTORY,
		    "SELECT count(*) FROM collections JOIN runs ON id = run_id WHERE pid != %d",
		    subject.pid);
	child_finish(&subject);
	assert_int_equal(child_finish(&recorder).status, 0);
}

static void a_signal_reaches_the_command_and_its_end_is_recorded(void **state)
{
	struct child recorder = start(RECORD_SHM " --repeat 2 -- " SUBJECT " serve");

	(void)state;
	child_await(&recorder, "ready");
	kill(recorder.pid, SIGTERM);
	child_await(&recorder, "recorded 1 run");
	assert_int_equal(child_finish(&recorder).status, 128 + SIGTERM);
	assert_holds("SELECT exit_signal = %d FROM runs", SIGTERM);
}

static void a_process_outlives_its_main_thread(void **state)
{
	struct child subject = subject_start("serve_without_main"), recorder;
	const char *transport = transport_of(state);

	/* A later libbpf cannot attach here, and the tool has to fall back by itself. */
	if (!strcmp(transport, "bpf") && !run("pkg-config --atleast-version=1.3 libbpf").status)
		transport = "auto";
	await(strstr(run_ok("cat /proc/%d/stat", subject.pid), ") Z "));
	recorder = recorder_attach(HISTORY, transport, subject.pid);
	subject_do(&subject, "churn=20 collect=2");
	child_finish(&subject);
	child_finish(&recorder);
	assert_holds("SELECT count(*) FROM collections WHERE reason = 'induced'");
	assert_holds("SELECT site LIKE 'make_crumb%%' FROM allocations");
}

static void a_process_in_a_container_is_watched_from_outside(void **state)
{
	struct child container, recorder;
	pid_t pid;

	require_root();
	run_ok("mkdir inside");
	container = start(
		"unshare --pid --mount --fork --kill-child sh -c 'mount -t tmpfs none inside &&"
		" cp " SUBJECT "-shared " BUILD_DIR "/libtenure.so.0 inside &&"
		" LD_LIBRARY_PATH=$PWD/inside exec inside/subject-shared serve'");
	child_await(&container, "ready");
	pid = (pid_t)strtol(run_ok("pgrep -P %d", container.pid), NULL, 10);
	assert_contains(run_ok("cat /proc/%d/maps", pid), "inside/libtenure.so.0");
	await(strstr(run_ok(TENURE " ps"), text_of("%7d  tenure ", pid)));
	recorder = recorder_attach(HISTORY, transport_of(state), pid);
	subject_do(&container, "churn=20 collect=2");
	child_finish(&container);
	child_finish(&recorder);
	assert_holds("SELECT count(*) FROM collections WHERE reason = 'induced'");
	assert_holds("SELECT site LIKE 'make_crumb%%' FROM allocations");
}

/* Started by the loader, the program is a library to /proc, which only /proc/PID/root reaches. */
static void assert_user_gets_sites_inside(const char *enter)
{
	struct child container, recorder;

	share_with_nobody();
	container =
		start("unshare --mount sh -c 'mkdir inside && mount -t tmpfs none inside &&"
		      " cp -p subject inside && %s " AS_NOBODY " ld.so $PWD/inside/subject serve'",
		      enter);
	child_await(&container, "ready");
	recorder = start(AS_NOBODY " ./tenure record -o " HISTORY " -p %d", container.pid);
	await_query(HISTORY, "SELECT count(*) FROM heap");
	subject_do(&container, "churn=20 collect=2");
	child_finish(&container);
	child_finish(&recorder);
	assert_holds("SELECT site LIKE 'make_crumb%%' FROM allocations");
}

static void a_user_gets_the_sites_of_a_file_that_only_the_container_sees(void **state)
{
	(void)state;
	assert_user_gets_sites_inside("exec");
}

static void a_user_gets_the_sites_of_a_process_under_chroot(void **state)
{
	(void)state;
	assert_user_gets_sites_inside("mkdir jail && mount --rbind / jail && exec chroot jail");
}

static void a_launch_reaches_into_other_namespaces(void **state)
{
	require_root();
	run_ok(RECORD " --transport %s -- unshare --pid --net --time --monotonic=-9 --fork " SUBJECT
		      " collect=0",
	       transport_of(state));
	assert_holds("SELECT count(*) = 1 AND pid > 1 AND end_ns - time_ns >= pause_ns AND"
		     " duration_ns < 1000e9 FROM collections, runs");
}

static void auto_takes_ebpf_as_root_and_else_says_why_not(void **state)
{
	(void)state;
	share_with_nobody();
	assert_contains(run(TENURE " record -o root.db -- ./subject").err, "through eBPF");
	assert_contains(run(AS_NOBODY " ./tenure record -o " HISTORY " -- ./subject churn=1").err,
			"through shared memory, as eBPF needs root");
	assert_holds(
		"SELECT transport = 'shm' AND site LIKE 'make_crumb%%' FROM runs, allocations");
	assert_refused(run(AS_NOBODY " ./tenure record --transport bpf -- ./subject"),
		       "eBPF needs root");
	assert_int_equal(run(AS_NOBODY " --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon"
				       " ./tenure record -o capable.db -- ./subject collect=0")
				 .status,
			 0);
	assert_int_equal(query_int("capable.db", "SELECT count(*) FROM collections"), 1);
}

static void another_user_can_neither_list_nor_watch_a_process(void **state)
{
	struct child subject;

	(void)state;
	share_with_nobody();
	subject = subject_start("");
	assert_refused(run(AS_NOBODY " ./tenure record -p %d", subject.pid), "no permission");
	assert_null(strstr(run_ok(AS_NOBODY " ./tenure ps"), text_of(" %d  ", subject.pid)));
	assert_int_equal(access("tenure.db", F_OK), -1);
}

static void a_set_uid_program_ignores_the_launching_tool(void **state)
{
	(void)state;
	share_with_nobody();
	run_ok("chown 65534 subject && chmod u+s subject");
	require(run("findmnt -no OPTIONS -T . | grep -q nosuid").status, "a TMPDIR without nosuid");
	assert_refused(run(RECORD_SHM " -- ./subject collect=0"), "nothing was recorded");
}

static void bad_requests_get_one_line_and_leave_files_alone(void **state)
{
	struct child plain = start("cat");

	(void)state;
	assert_refused(run(RECORD " -p 2000000000"), "no process has the id");
	assert_refused(run(RECORD " -p %d", plain.pid), "runs no collector");
	assert_refused(run(RECORD " -- ./absent"), "cannot run ./absent: No such file");
	assert_refused(run(RECORD " -- true"), "true started no collector");
	assert_refused(run(RECORD), "either -p PID or a command");
	assert_refused(run(RECORD " -p 12x"), "whole number");
	assert_refused(run(RECORD " --transport pigeon -- true"), "auto, bpf or shm");
	assert_refused(run(RECORD " --max-size 1kb -- true"), "at least");
	assert_refused(run(RECORD " --colour -- true"), "unknown option --colour");
	assert_refused(run(TENURE " recrod"), "'record'");
	assert_int_equal(access(HISTORY, F_OK), -1);

	assert_refused(run(TENURE " record -o absent/h.db -- touch ran"),
		       "cannot write absent/h.db");
	assert_refused(run("echo notes > " HISTORY "; " RECORD " -- touch ran"), HISTORY);
	assert_string_equal(file_text(HISTORY), "notes\n");
	assert_int_equal(access("ran", F_OK), -1);
}

static void ps_lists_watchable_processes_and_keeps_their_text_inert(void **state)
{
	struct child subject = subject_start("'phase=\033]52;c;%n\a'");
	struct child recorder = recorder_attach(HISTORY, "shm", subject.pid);
	const char *listing = run_ok(TENURE " ps");

	(void)state;
	assert_contains(listing, text_of("%7d  tenure ", subject.pid));
	assert_contains(listing, "phase=\\x1b]52;c;%n\\x07 serve\n");
	assert_null(strstr(listing, text_of("%7d  tenure ", recorder.pid)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(the_commands_status_is_passed_on_and_kept),
		e2e_test(repeats_are_runs_of_one_batch_and_stop_at_a_failure),
		e2e_test(the_command_keeps_its_input_and_output),
		by_each_transport(each_forked_child_is_a_run_of_its_own),
		e2e_test(a_daemon_is_followed_after_its_parent_has_gone),
		e2e_test(children_are_found_through_exec_and_closed_descriptors),
		e2e_test(an_attach_follows_children),
		e2e_test(a_signal_reaches_the_command_and_its_end_is_recorded),
		by_each_transport(a_process_outlives_its_main_thread),
		by_each_transport(a_process_in_a_container_is_watched_from_outside),
		e2e_test(a_user_gets_the_sites_of_a_file_that_only_the_container_sees),
		e2e_test(a_user_gets_the_sites_of_a_process_under_chroot),
		by_each_transport(a_launch_reaches_into_other_namespaces),
		e2e_test(auto_takes_ebpf_as_root_and_else_says_why_not),
		e2e_test(another_user_can_neither_list_nor_watch_a_process),
		e2e_test(a_set_uid_program_ignores_the_launching_tool),
		e2e_test(bad_requests_get_one_line_and_leave_files_alone),
		e2e_test(ps_lists_watchable_processes_and_keeps_their_text_inert),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
