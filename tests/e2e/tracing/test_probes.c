/* The USDT probes as other tools meet them. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "gc/trace/decode.h"
#include "tests/e2e/tracing/subject.h"

static void each_probe_has_one_site_a_semaphore_and_plain_arguments(void **state)
{
	static const char *const files[] = { SUBJECT, SUBJECT "-stripped",
					     BUILD_DIR "/libtenure.so" };

	(void)state;
	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		const char *notes = run_ok("readelf -n %s | tee notes", files[i]);

		for (unsigned int id = 1; event_by_id(id); id++) {
			const char *line = text_of("Name: %s\n", event_by_id(id)->name);

			assert_contains(notes, line);
			assert_null(strstr(strstr(notes, line) + 1, line));
		}
		assert_null(strstr(notes, "Semaphore: 0x0000000000000000"));
		assert_string_equal(run("grep Arguments: notes | grep '[([:]..*[([:]'").out, "");
	}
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
		e2e_test(the_manuals_one_liners_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
