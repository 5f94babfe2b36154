/* Start-up: the configuration, the environment, and calls made too early. */
#include "tests/unit/gc/fixture.h"

#include <signal.h>
#include <stdio.h>

static void refuse_bad_values(void)
{
	static const char *const cases[][2] = {
		{ "TENURE_HEAP_LIMIT", "lots" },
		{ "TENURE_HEAP_LIMIT", "-1" },
		{ "TENURE_HEAP_LIMIT", "12X" },
		{ "TENURE_HEAP_LIMIT", "100" },
		{ "TENURE_HEAP_LIMIT", "99999999999999999999G" },
		{ "TENURE_HEAP_LIMIT", "17179869185G" },
		{ "TENURE_LOH_THRESHOLD", "128001" },
		{ "TENURE_GEN0_SIZE", "4M4" },
		{ "TENURE_WORKERS", "two" },
		{ "TENURE_WORKERS", "100000" },
		{ "TENURE_STRESS", "-3" },
		{ "TENURE_STRESS", "4294967297" },
		{ "TENURE_SIGNAL", "9" },
		{ "TENURE_SIGNAL", "1000" },
		{ "TENURE_LATENCY", "fast" },
		{ "TENURE_SERVER", "maybe" },
		{ "TENURE_VERIFY", "perhaps" },
		{ "TENURE_LOG", "/tmp/log" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		setenv(cases[i][0], cases[i][1], 1);
		if (tn_init(NULL) != -EINVAL)
			fail_msg("%s=%s was not refused", cases[i][0], cases[i][1]);
		assert_mentions(tn_error(), cases[i][0]);
		unsetenv(cases[i][0]);
	}
	assert_int_equal(tn_init(NULL), 0);
	assert_list(new_list(10), 10);
}

static void refuse_bad_configurations(void)
{
	static const struct {
		struct tn_config config;
		const char *culprit;
	} cases[] = {
		{ { .tags = { .mask = 8, .count = 1 } }, "tag" },
		{ { .tags = { .mask = 7, .count = TN_MAX_TAGS + 1 } }, "tag" },
		{ { .tags = { .mask = 1, .count = 1, .refs = { 2 } } }, "tag" },
		{ { .latency = TN_LATENCY_NO_GC }, "LATENCY" },
		{ { .stop_signal = SIGKILL }, "SIGNAL" },
		{ { .loh_threshold_bytes = MB }, "LOH_THRESHOLD" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(tn_init(&cases[i].config), -EINVAL);
		assert_non_null(strcasestr(tn_error(), cases[i].culprit));
	}
}

/* Also on stderr, for the programs that test the result of tn_init() and print nothing. */
static void assert_refusals_say(void (*refuse)(void), const char *part)
{
	char errors[4096];

	if (run_in_child(refuse, errors, sizeof(errors)))
		fail_msg("%s", errors);
	assert_mentions(errors, part);
}

static void bad_values_are_refused_by_name(void)
{
	assert_refusals_say(refuse_bad_values, "TENURE_LATENCY=fast");
}

static void bad_configurations_are_refused(void)
{
	assert_refusals_say(refuse_bad_configurations, "tags.mask");
}

static void limit_is_64_megabytes(void)
{
	if (tn_init(&(struct tn_config){ .heap_limit_bytes = 32 * MB }))
		fail_msg("%s", tn_error());
	assert_int_equal(stats_now().limit_bytes, 64 * MB);
}

static void environment_overrides_the_configuration_however_it_is_typed(void)
{
	static const char *const spellings[] = { "64M",	  "64m",    "64MB",  "64 MiB",
						 " 64M ", "65536K", "64M\r", "67108864" };

	setenv("TENURE_LATENCY", " Batch", 1);
	setenv("TENURE_VERIFY", "true", 1);
	setenv("TENURE_WORKERS", "", 1);
	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		setenv("TENURE_HEAP_LIMIT", spellings[i], 1);
		assert_int_equal(run_in_child(limit_is_64_megabytes, NULL, 0), 0);
	}
}

static void first_use_starts_the_collector_with_the_defaults(void)
{
	assert_int_equal(tn_generation(&finalized), -EINVAL);
	assert_int_equal(stats_now().allocated_bytes, 0);
	tn_safepoint();
	setenv("TENURE_WORKERS", "many", 1);
	assert_null(tn_new(&node_type));
	assert_mentions(tn_error(), "TENURE_WORKERS");
	unsetenv("TENURE_WORKERS");
	assert_list(new_list(10), 10);
}

static void settings_that_come_too_late_are_refused(void)
{
	struct node *list = new_list(10);

	assert_int_equal(tn_init(NULL), 0);
	assert_int_equal(tn_init(&(struct tn_config){ .server = true }), -EALREADY);
	collect_now(2);
	assert_list(list, 10);
}

static void *fail_differently(void *unused)
{
	assert_null(tn_new_array(&refs_type, SIZE_MAX));
	return unused;
}

static void each_thread_has_its_own_error(void)
{
	assert_null(tn_new_array(&bytes_type, SIZE_MAX));
	on_thread(fail_differently, NULL);
	assert_mentions(tn_error(), "struct bytes");
}

static void stress_collects_at_every_nth_allocation(void)
{
	assert_list(new_list(1000), 1000);
	assert_in_range(tn_collection_count(0), 99, 101);
}

static void gen0_size_fixes_the_budget(void)
{
	make_garbage(40 * MB);
	assert_in_range(tn_collection_count(0), 18, 21);
}

static void loh_threshold_is_set_for_the_heap_and_for_a_type(void)
{
	static struct tn_type early = { .name = "early", .element_size = 8 };

	early.loh_threshold_bytes = 8000 + ARRAY_OVERHEAD;
	assert_int_equal(tn_generation(tn_new_array(&bytes_type, 20000 - ARRAY_OVERHEAD - 1)), 0);
	assert_int_equal(tn_generation(tn_new_array(&bytes_type, 20000 - ARRAY_OVERHEAD)), 2);
	assert_int_equal(tn_generation(tn_new_array(&early, 999)), 0);
	assert_int_equal(tn_generation(tn_new_array(&early, 1000)), 2);
	assert_in_range(stats_now().loh_allocated_bytes, 28008, 29000);
}

static void collect_three_times(void)
{
	assert_int_equal(tn_init(NULL), 0);
	for (int generation = 0; generation <= 2; generation++)
		collect_now(generation);
}

static void log_has_one_line_for_each_collection(void)
{
	char text[4096], *line, *rest = text;

	assert_int_equal(run_in_child(collect_three_times, text, sizeof(text)), 0);
	assert_string_equal(text, "");
	setenv("TENURE_LOG", "1", 1);
	assert_int_equal(run_in_child(collect_three_times, text, sizeof(text)), 0);
	for (char name[] = "gen0"; name[3] <= '2'; name[3]++) {
		line = strsep(&rest, "\n");
		assert_mentions(line, name);
		assert_mentions(line, "induced");
	}
	assert_string_equal(rest, "");
}

static void assert_blames_the_setting(int err)
{
	assert_int_equal(err, -EINVAL);
	assert_mentions(tn_error(), "TENURE_WORKERS");
}

static void call_that_cannot_start_the_collector_says_why(void)
{
	pthread_t thread;

	setenv("TENURE_WORKERS", "many", 1);
	assert_blames_the_setting(tn_add_roots(&finalized, sizeof(finalized)));
	assert_blames_the_setting(tn_thread_create(&thread, NULL, fail_differently, NULL));
	assert_blames_the_setting(tn_type_register(&node_type));
	assert_blames_the_setting(tn_collect(0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_unstarted(bad_values_are_refused_by_name),
		gc_test_unstarted(bad_configurations_are_refused),
		gc_test_unstarted(environment_overrides_the_configuration_however_it_is_typed),
		gc_test_unstarted(first_use_starts_the_collector_with_the_defaults),
		gc_test(settings_that_come_too_late_are_refused),
		gc_test(each_thread_has_its_own_error),
		gc_test_with(stress_collects_at_every_nth_allocation, "TENURE_STRESS=10"),
		gc_test_with(gen0_size_fixes_the_budget, "TENURE_GEN0_SIZE=2M"),
		gc_test_with(loh_threshold_is_set_for_the_heap_and_for_a_type,
			     "TENURE_LOH_THRESHOLD=20000"),
		gc_test_unstarted(log_has_one_line_for_each_collection),
		gc_test_unstarted(call_that_cannot_start_the_collector_says_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
