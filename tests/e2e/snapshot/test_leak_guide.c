#include "tests/e2e/harness.h"

#define GUIDE SOURCE_DIR "/docs/leaks.md"

static void guides_commands_lead_to_the_line_at_fault(void **state)
{
	const char *guide = file_text(GUIDE), *output, *line;

	(void)state;
	run_ok("ln -s " BUILD_DIR " build && ln -s " SOURCE_DIR "/gc gc");
	run_ok("sed -n '/^```sh$/,/^```$/{/^```/!p}' " GUIDE " > guide.sh");
	output = run_ok("PATH=$PWD/build:$PATH sh -e guide.sh");
	assert_contains(output, "20.6 MB  struct session\n");
	assert_contains(
		output,
		"100% of struct session (20.6 MB): global open_sessions -> session.next (x10,186)");
	assert_contains(output, "), called by serve_request (server.c:");
	assert_contains(output, "struct session  previous  10186\n");
	assert_contains(output, "-20.6 MB      -10,187");

	line = run_ok("grep -n 'mistake behind --leak' gc/examples/doccache/server.c");
	assert_contains(output, line);
	assert_contains(guide, line);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(guides_commands_lead_to_the_line_at_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
