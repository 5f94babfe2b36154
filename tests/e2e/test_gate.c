/* The gate on real recordings. Its rules are tested in tests/unit/gate. */
#include <string.h>

#include "storage/analysis/gate/metric.h"
#include "tests/unit/gate/workload.h"

#define GATED PROGRAM("gated")
#define RECORD_TO(path) TENURE " record --transport shm -o " path
/* The gate may raise one false alarm in a hundred on a sampled figure; a test may not. */
#define PAST_CHANCE " = +50%\n"
#define GUIDE SOURCE_DIR "/docs/gate.md"

static void identical_builds_pass_and_five_percent_more_is_named(void **state)
{
	const char *text;

	(void)state;
	run_ok(RECORD_TO("base.db") " --label commit=old -- " GATED " 200000");
	run_ok(RECORD_TO("head.db") " -- " GATED " 200000");
	budget_gives(PASS, "objects" PAST_CHANCE, "--baseline base.db@commit=old");
	run_ok(RECORD_TO("head.db") " -- " GATED " 200000 5");
	assert_contains(check_gives(REGRESSION, BASELINE), "FAIL allocated +5.0%");
	/* So large a rise that no luck of the sampling can hide its type. */
	run_ok(RECORD_TO("head.db") " -- " GATED " 200000 41");
	text = check_gives(REGRESSION, BASELINE);
	assert_contains(text, "FAIL allocated +41%: ");
	assert_contains(text, "% of it is struct token at gated.c:");
}

static void warm_up_is_left_out_and_operations_are_counted(void **state)
{
	(void)state;
	run_ok(RECORD_TO("base.db") " -- " GATED " 100000 0 0 1000");
	run_ok(RECORD_TO("head.db") " --repeat 2 -- " GATED " 150000 0 0 90000");
	/* Twenty objects of 24 bytes, each with a header of 8. */
	budget_gives(PASS, "objects_per_op" PAST_CHANCE "allocated_per_op = 641, +0.1%", BASELINE);
	budget_gives(REGRESSION, "[phase steady]\nallocated_per_op = 639", "");
}

static void a_script_that_fails_after_a_good_run_never_passes(void **state)
{
	(void)state;
	assert_int_equal(run(RECORD_TO("head.db") " -- sh -c '" GATED " 1000; exit 7'").status, 7);
	assert_contains(budget_gives(ERROR, "allocated = 1 GB", ""), "failed: exit 7");
}

static void record_and_top_raise_alerts_from_a_budget(void **state)
{
	struct outcome outcome;

	(void)state;
	write_file("gc.ini", "allocated = 10 MB\ngen2_collections = 1M");
	outcome = run(RECORD_TO("head.db") " --budget gc.ini -- " GATED " 100000");
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.err, "ALERT allocated is ");
	assert_null(strstr(outcome.err, "gen2"));
	assert_contains(run_ok(TENURE " top --budget gc.ini -- " GATED " 100000 2>&1"),
			"ALERT allocated is ");
}

static void a_bad_budget_or_label_is_refused_before_the_program_starts(void **state)
{
	(void)state;
	write_file("gc.ini", "allocated = +3%");
	assert_refused(run(RECORD_TO("head.db") " --budget gc.ini -- touch started"),
		       "sets no limit");
	assert_refused(run(RECORD_TO("head.db") " --label main -- touch started"), "KEY=VALUE");
	assert_string_equal(run_ok("ls"), "gc.ini\n");
}

static void the_guide_lists_every_metric_and_its_budget_is_valid(void **state)
{
	const char *guide = file_text(GUIDE);

	(void)state;
	for (enum metric m = 0; m < METRIC_COUNT; m++)
		assert_contains(guide, text_of("`%s`", metrics[m].name));
	run_ok("sed -n '/^```ini/,/^```$/{/^```/!p}' " GUIDE " >gc.ini");
	RECORD("head.db", .operations = 1000000);
	assert_contains(check_gives(INCONCLUSIVE, "--budget gc.ini"), "needs --baseline");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(identical_builds_pass_and_five_percent_more_is_named),
		e2e_test(warm_up_is_left_out_and_operations_are_counted),
		e2e_test(a_script_that_fails_after_a_good_run_never_passes),
		e2e_test(record_and_top_raise_alerts_from_a_budget),
		e2e_test(a_bad_budget_or_label_is_refused_before_the_program_starts),
		e2e_test(the_guide_lists_every_metric_and_its_budget_is_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
