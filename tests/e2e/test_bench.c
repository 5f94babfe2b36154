/* The benchmark's machinery; nothing here depends on speed. */
#include "tests/e2e/harness.h"

#define OPTIONS "--build absent --warm-mb 0 --peers tenure --workloads trees"
#define COMPARE SOURCE_DIR "/tests/bench/compare " OPTIONS
#define RIGHT "c86fb3d1b3858480"

/* Each of three threads makes the 6,304 shapes that have from 1 to 128 words. */
static void back_end_takes_every_shape_from_any_thread(void **state)
{
	(void)state;
	assert_string_equal(run_ok("TENURE_VERIFY=1 " PROGRAM("shim_shapes")),
			    "18912 intact, some finalized\n");
}

static void runner_holds_ratios_against_the_targets(void **state)
{
	const char *report =
		run_ok(COMPARE " --peer 'tenure=sh -c \"echo " RIGHT " 2 100 5\"'"
			       " --peer 'dotnet=sh -c \"echo " RIGHT " 5 50 20\"' | tr -s ' '");

	(void)state;
	assert_contains(report,
			"| time: dotnet | 2.50 | 2.50 | mean >= 3: MISSED; each >= 2: met |");
	assert_contains(report, "| memory: dotnet | 0.50 | 0.50 | each >= 1: MISSED |");
	assert_contains(report, "ms | 4.00 | 4.00 | each >= 2: met |");
}

static void runner_fails_on_a_wrong_checksum(void **state)
{
	struct outcome outcome = run(COMPARE " --peer 'tenure=sh -c \"echo bad 2 100 5\"'");

	(void)state;
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.out, "checksum bad");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(back_end_takes_every_shape_from_any_thread),
		e2e_test(runner_holds_ratios_against_the_targets),
		e2e_test(runner_fails_on_a_wrong_checksum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
