/* Whatever happens to one side, the other goes on and the history says what it lacks. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/tenure/page_view.h"
#include "tests/e2e/tracing/subject.h"

static unsigned int seed;

static void freeze(pid_t pid)
{
	kill(pid, SIGSTOP);
	assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
}

static void assert_sound(void)
{
	assert_string_equal(query_text(HISTORY, "PRAGMA integrity_check"), "ok");
}

static void a_stalled_recorder_counts_its_losses_and_keeps_the_totals(void **state)
{
	struct child subject = subject_start("");
	struct child recorder = start(RECORD " --transport %s --every-event -p %d",
				      transport_of(state), subject.pid);
	const char *output;

	await_query(HISTORY, "SELECT count(*) FROM heap");
	freeze(recorder.pid);
	subject_do(&subject, "churn=6 figures");
	output = child_finish(&subject).out;
	kill(recorder.pid, SIGCONT);
	assert_contains(child_finish(&recorder).err, " records lost");

	/* 93,750 allocations; the few other records were read or lost besides. */
	assert_holds(
		"SELECT lost_events > 10000 AND objects > 10000 AND"
		" lost_events + objects BETWEEN 93750 AND 93750 + 1000 FROM runs, allocations");
	assert_final_figures(HISTORY, output);
}

static bool asleep(pid_t pid)
{
	const char *command = text_of("grep ctxt /proc/%d/status", page_view_service_thread(pid));
	const char *before = run_ok("%s", command);

	usleep(250000); /* longer than a tick of its timer */
	return !strcmp(before, run_ok("%s", command));
}

static void a_killed_recorder_leaves_the_program_unwatched(void **state)
{
	struct child subject = subject_start("");
	struct child recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);

	subject_do(&subject, "collect=2");
	await_query(HISTORY, "SELECT count(*) FROM collections");
	kill(recorder.pid, SIGKILL);
	child_finish(&recorder);
	await(asleep(subject.pid));
	subject_do(&subject, "churn=10");
	assert_int_equal(child_finish(&subject).status, 0);
	assert_sound();
	assert_holds("SELECT ended IS NULL FROM runs");
}

static void a_program_killed_in_a_collection_shows_which(void **state)
{
	struct child subject = subject_start("collect=0 spinner=deaf");
	struct child recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);

	child_send(&subject, "collect=1\n");
	await_query(HISTORY, "SELECT count(*) FROM collection_busy");
	kill(subject.pid, SIGKILL);
	assert_int_equal(child_finish(&recorder).status, 0);
	assert_sound();
	assert_holds(
		"SELECT exit_signal = 9 AND seq = 2 AND generation = 1 FROM runs, collection_busy"
		" WHERE time_ns = duration_ns");
}

static void a_killed_program_loses_none_of_its_last_records(void **state)
{
	run(RECORD " --transport %s --every-event -- " SUBJECT " collections=50 large=3 die=9",
	    transport_of(state));
	assert_holds("SELECT count(*) = 50 FROM collections WHERE reason = 'induced'");
	assert_holds("SELECT objects = 3 AND lost_events = 0 AND exit_signal = 9"
		     " FROM allocations, runs WHERE type = 'struct blob'");
}

static void a_detach_takes_the_latest_collections_along(void **state)
{
	struct child subject = subject_start("");
	struct child recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);

	subject_do(&subject, "collections=50");
	kill(recorder.pid, SIGINT);
	assert_int_equal(child_finish(&recorder).status, 0);
	assert_holds("SELECT sum(collections) = 50 FROM collection_totals");
}

static void a_program_starts_although_its_launcher_has_died(void **state)
{
	struct child recorder =
		start(RECORD " -- sh -c 'echo started; read x; " SUBJECT " && touch ran'");

	(void)state;
	child_await(&recorder, "started");
	kill(recorder.pid, SIGKILL);
	child_send(&recorder, "\n");
	await(!access("ran", F_OK));
}

static void a_full_disk_stops_the_recording_and_not_the_program(void **state)
{
	struct outcome outcome;
	struct child recorder;

	(void)state;
	require_root();
	run_ok("mkdir small");
	recorder = start("unshare --mount sh -c 'mount -t tmpfs -o size=400k none small; " TENURE
			 " record --transport shm -o small/h.db -- " SUBJECT
			 " worker serve; status=$?; cp small/* .; exit $status'");
	child_await(&recorder, "full");
	subject_do(&recorder, "collect=2");
	outcome = child_finish(&recorder);
	assert_refused(outcome, "full");
	assert_sound();
}

static void garbage_in_the_page_harms_neither_side(void **state)
{
	struct child subject = subject_start("worker");
	struct child recorder = recorder_attach(HISTORY, transport_of(state), subject.pid);
	struct problem problem;
	struct page_view view;
	uint32_t *words;

	assert_int_equal(page_view_open(&view, subject.pid, &problem), 0);
	assert_int_equal(ftruncate(view.fd, 0), -1);
	words = (uint32_t *)view.page;
	for (size_t i = 0; i < sizeof(*view.page) / sizeof(*words); i++)
		words[i] = (uint32_t)rand_r(&seed) * 3;
	page_view_ring_doorbell(&view);
	page_view_close(&view);

	subject_do(&subject, "large=3 phase=after fork=collect=2 reap collect=2");
	assert_refused(run(TENURE " record -o other.db -p %d", subject.pid), "damaged shared page");
	assert_int_equal(child_finish(&subject).status, 0);
	assert_int_equal(child_finish(&recorder).status, 0);
	assert_sound();
	assert_holds("SELECT ended = 'exit 0' FROM runs WHERE id = 1");
}

static void a_program_runs_where_it_can_have_no_page(void **state)
{
	(void)state;
	assert_string_equal(
		run_ok("ulimit -f 100; " SUBJECT " churn=10 phase=x fork=collect=0 reap say=ok"),
		"ok\n");
}

static void random_kills_leave_a_sound_history(void **state)
{
	long kills = strtol(getenv("KILLS") ?: "6", NULL, 10);

	(void)state;
	for (long i = 0; i < kills; i++) {
		const char *transport = !geteuid() && rand_r(&seed) % 4 == 0 ? "bpf" : "shm";
		struct child subject = subject_start("worker keep=4");
		struct child recorder = start(RECORD " --max-size 4MB --transport %s -p %d",
					      transport, subject.pid);
		bool kill_recorder = rand_r(&seed) % 2;

		usleep((useconds_t)rand_r(&seed) % 300000);
		kill(kill_recorder ? recorder.pid : subject.pid, SIGKILL);
		child_finish(&recorder);
		if (kill_recorder)
			subject_do(&subject, "collect=2");
		assert_int_equal(child_finish(&subject).status, kill_recorder ? 0 : 128 + SIGKILL);
		run_ok(RECORD " --transport shm -- " SUBJECT);
		assert_sound();
	}
}

int main(void)
{
	const char *chosen = getenv("SEED");
	const struct CMUnitTest tests[] = {
		by_each_transport(a_stalled_recorder_counts_its_losses_and_keeps_the_totals),
		by_each_transport(a_killed_recorder_leaves_the_program_unwatched),
		by_shm(a_program_killed_in_a_collection_shows_which),
		by_each_transport(a_killed_program_loses_none_of_its_last_records),
		by_each_transport(a_detach_takes_the_latest_collections_along),
		e2e_test(a_program_starts_although_its_launcher_has_died),
		e2e_test(a_full_disk_stops_the_recording_and_not_the_program),
		by_each_transport(garbage_in_the_page_harms_neither_side),
		e2e_test(a_program_runs_where_it_can_have_no_page),
		e2e_test(random_kills_leave_a_sound_history),
	};

	seed = chosen ? (unsigned int)strtoul(chosen, NULL, 10) : (unsigned int)getpid();
	print_message("SEED=%u\n", seed);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
