/* A short round of tests/stress in each of its modes. */
#include "tests/unit/gc/fixture.h"

static void random_graphs_match_their_twins_in_every_mode(void)
{
	if (EMULATED)
		skip_because("make test-aarch64 runs the stress test itself");
	apply_settings("STRESS_SEED=1 STRESS_ROUNDS=15 STRESS_SECONDS=150");
	apply_settings(SANITIZED ? "STRESS_PERCENT=10" : "STRESS_PERCENT=30");
	execl(BUILD_DIR "/tests/stress/stress", "stress", NULL);
	fail_msg("cannot run it: %s", strerror(errno));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_unstarted(random_graphs_match_their_twins_in_every_mode),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
