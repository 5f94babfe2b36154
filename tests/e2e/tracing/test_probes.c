/* The USDT probes as other tools meet them. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "gc/trace/decode.h"
#include "tests/e2e/tracing/subject.h"

static void assert_plain_probes(const char *file)
{
	const char *notes = run_ok("readelf -n %s | tee notes", file);

	for (unsigned int id = 1; event_by_id(id); id++) {
		const char *line = text_of("Name: %s\n", event_by_id(id)->name);

		assert_contains(notes, line);
		assert_null(strstr(strstr(notes, line) + 1, line));
	}
	assert_null(strstr(notes, "Semaphore: 0x0000000000000000"));
	/* Each is a register or a constant, on x86-64 or aarch64. */
	assert_string_equal(
		run_ok("sed -nE 's/ -?[1248]@[%%$]?[a-z0-9]+//g; s/ *Arguments:/:/p' notes | uniq"),
		":\n");
}

static void each_probe_has_one_site_a_semaphore_and_plain_arguments(void **state)
{
	(void)state;
	assert_plain_probes(SUBJECT);
	assert_plain_probes(SUBJECT "-stripped");
	assert_plain_probes(BUILD_DIR "/libtenure.so");
}

static void probes_stay_plain_with_either_compiler_and_any_flags(void **state)
{
	static const char *const builds[] = { "CC=gcc CFLAGS=-O0", "CC=gcc CFLAGS='-O3 -flto'",
					      "CC=clang CFLAGS=-O0",
					      "CC=clang CFLAGS='-O3 -flto'" };

	(void)state;
	for (size_t i = 0; i < sizeof(builds) / sizeof(*builds); i++) {
		run_ok("MAKEFLAGS= make -sB -C " SOURCE_DIR
		       " BUILD=$PWD %s $PWD/obj/gc/trace/emit.o"
		       " && gcc -shared -o emit.so obj/gc/trace/emit.o -Wl,--unresolved-symbols=ignore-all",
		       builds[i]);
		assert_plain_probes("emit.so");
	}
}

/* eBPF cannot read a page that is not mapped in yet. */
static void names_on_untouched_pages_arrive_and_an_unreadable_record_is_counted(void **state)
{
	(void)state;
	require_root();
	run_ok("printf 'far away' >name && " RECORD
	       " --transport bpf -- " PROGRAM("untouched") " name");
	assert_holds("SELECT count(*) FROM types WHERE name = 'far away'");
	assert_holds("SELECT count(*) FROM phases WHERE name = 'far away'");
	assert_holds("SELECT lost_events = 1 FROM runs");
}

/* Every one-liner of the manual runs at once, on one process. */
static void the_manuals_one_liners_work(void **state)
{
	static const char *const outputs[] = { "@pause_ns[2]:", "struct crumb]:", "@cards[",
					       "@runs[" };
	const size_t count = sizeof(outputs) / sizeof(*outputs);
	struct child subject, tracers[sizeof(outputs) / sizeof(*outputs)];

	(void)state;
	require_root();
	require(!run("command -v bpftrace").status, "bpftrace");
	run_ok("grep '^sudo bpftrace' " SOURCE_DIR "/docs/tracing.md | cut -c6- > lines");
	assert_int_equal(strtol(run_ok("wc -l < lines"), NULL, 10), count);
	subject = subject_start("");
	for (size_t i = 0; i < count; i++)
		tracers[i] =
			start("env PID=%d sh -c \"exec $(sed -n %zup lines)\"", subject.pid, i + 1);
	/* It polls for output once its probes are attached. */
	for (size_t i = 0; i < count; i++)
		await(strstr(run_ok("cat /proc/%d/wchan", tracers[i].pid), "poll"));
	subject_do(&subject, "churn=9 keep=1 ports=100 collect=2 collect=2 dirty collect=0 settle");
	child_finish(&subject);
	for (size_t i = 0; i < count; i++) {
		kill(tracers[i].pid, SIGINT);
		assert_contains(child_finish(&tracers[i]).out, outputs[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(each_probe_has_one_site_a_semaphore_and_plain_arguments),
		e2e_test(probes_stay_plain_with_either_compiler_and_any_flags),
		e2e_test(names_on_untouched_pages_arrive_and_an_unreadable_record_is_counted),
		e2e_test(the_manuals_one_liners_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
