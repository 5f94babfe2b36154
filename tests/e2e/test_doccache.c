/* The demo: its fixed work repeats exactly, and each switch causes the trouble it names. */
#include <string.h>

#include "tests/e2e/harness.h"

#define DOCCACHE BUILD_DIR "/doccache"
#define CORPUS SOURCE_DIR "/gc/examples/doccache"

static void record(const char *history, const char *options)
{
	run_ok(TENURE " record -o %s -- " DOCCACHE " --requests 40000 %s " CORPUS, history,
	       options);
}

static int64_t last(const char *history, const char *column)
{
	return query_int(history, "SELECT %s FROM last_heap", column);
}

static void fixed_work_gives_the_same_answer_and_allocates_the_same_bytes(void **state)
{
	const char *first = run_ok(DOCCACHE " --requests 2001 " CORPUS);

	(void)state;
	assert_contains(first, "2001 requests");
	assert_contains(first, " 0 sessions left open");
	assert_string_equal(run_ok("TENURE_VERIFY=1 TENURE_GEN0_SIZE=262144 " DOCCACHE
				   " --requests 2001 --fragment --cards " CORPUS),
			    first);
	record("a.db", "");
	record("b.db", "");
	assert_int_equal(last("a.db", "allocated_bytes"), last("b.db", "allocated_bytes"));
}

static void json_is_served_by_its_values_and_not_its_layout(void **state)
{
	(void)state;
	run_ok("mkdir tight loose other && echo '{\"a\":[1,true,\"x\"]}' >tight/d.json && "
	       "printf '\\357\\273\\277{ \"a\": [\\r\\n 1, true, \"x\" ] }' >loose/d.json && "
	       "echo '{\"b\":[1,true,\"x\"]}' >other/d.json");
	assert_string_equal(run_ok(DOCCACHE " --requests 20 tight"),
			    run_ok(DOCCACHE " --requests 20 loose"));
	assert_string_not_equal(run_ok(DOCCACHE " --requests 20 tight"),
				run_ok(DOCCACHE " --requests 20 other"));
	assert_refused(run(DOCCACHE " missing"), "missing");
	assert_refused(run("mkdir empty; " DOCCACHE " empty"), "no text or JSON file");
	assert_refused(run(DOCCACHE " --threads 0"), "--threads");
}

static void each_switch_moves_its_own_figure(void **state)
{
	static const char *const cases[][2] = {
		{ "--leak", "SELECT sum(bytes) FROM promotions WHERE type = 'struct session'" },
		{ "--fragment", "SELECT max(loh_free_bytes) FROM heap" },
		{ "--backlog", "SELECT max(finalizer_queue) FROM heap" },
		{ "--cards", "SELECT max(dirty_cards) FROM heap" },
	};

	(void)state;
	record("healthy.db", "");
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const char *history = text_of("%zu.db", i);

		record(history, cases[i][0]);
		assert_in_range(
			query_int(history, "%s", cases[i][1]),
			1 + 3 * query_int("healthy.db", "SELECT ifnull((%s), 0)", cases[i][1]),
			INT64_MAX);
	}
}

static void make_demo_with_no_terminal_prints_a_frame_and_leaves_its_history(void **state)
{
	const char *out = run_ok("MAKEFLAGS= make -s -C " SOURCE_DIR " demo BUILD=" BUILD_DIR
				 " -o " TENURE " -o " DOCCACHE " DEMO_HISTORY=$PWD/demo.db");

	(void)state;
	assert_contains(out, "LOH fragmentation");
	assert_contains(out, "Finalizer queue");
	assert_string_equal(query_text("demo.db", "SELECT ended FROM runs"), "exit 0");
}

static void a_stop_does_not_wait_for_the_next_request(void **state)
{
	(void)state;
	/* Each worker's second connection is due after 256 s. */
	assert_contains(
		run_ok("timeout -s KILL 60 " DOCCACHE " --threads 64 --rate 1 --seconds 1 " CORPUS),
		"cache hits");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(fixed_work_gives_the_same_answer_and_allocates_the_same_bytes),
		e2e_test(json_is_served_by_its_values_and_not_its_layout),
		e2e_test(each_switch_moves_its_own_figure),
		e2e_test(make_demo_with_no_terminal_prints_a_frame_and_leaves_its_history),
		e2e_test(a_stop_does_not_wait_for_the_next_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
