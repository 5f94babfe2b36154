#include <stdlib.h>
#include <string.h>

#include "storage/export/prometheus.h"
#include "tests/e2e/harness.h"

#define LABELS "pid=\"7\",runtime=\"jvm\",program=\"shop.jar\""

static struct fleet *fleet;

static int setup(void **state)
{
	fleet = fleet_new();
	return e2e_setup(state);
}

static int teardown(void **state)
{
	fleet_free(fleet);
	return e2e_teardown(state);
}

static bool join(int64_t run_id, int pid, const char *command)
{
	return fleet_begin(fleet, run_id,
			   &(struct run_info){ .pid = pid, .runtime = "jvm", .command = command });
}

static const char *scrape(uint64_t now_ns)
{
	FILE *out = fopen("metrics", "w");

	fleet_write(fleet, out, now_ns);
	fclose(out);
	return file_text("metrics");
}

static void collect(uint64_t seq, uint64_t generation, uint64_t pause_ns, uint64_t gen2_bytes)
{
	struct record record;

	record_init(&record, EV_gc_end, seq);
	record.gc_end.seq = seq;
	record.gc_end.generation = generation;
	record.gc_end.pause_ns = pause_ns;
	fleet_record(fleet, 1, &record);
	record_init(&record, EV_heap, seq);
	record.heap.seq = seq;
	record.heap.gen2_bytes = gen2_bytes;
	fleet_record(fleet, 1, &record);
}

static void histogram_is_cumulative_and_in_seconds(void **state)
{
	const char *text;

	(void)state;
	join(1, 7, "/usr/bin/java -Dpassword=secret.jar -jar /srv/shop.jar");
	collect(1, 2, 1000000, 500);
	collect(2, 0, 1000001, 900);
	collect(3, 0, 60000000000, 900);
	text = scrape(0);
	assert_contains(text, "tenure_gc_pause_seconds_bucket{" LABELS ",le=\"0.001\"} 1\n");
	assert_contains(text, "tenure_gc_pause_seconds_bucket{" LABELS ",le=\"10\"} 2\n");
	assert_contains(text, "tenure_gc_pause_seconds_bucket{" LABELS ",le=\"+Inf\"} 3\n");
	assert_contains(text, "tenure_gc_pause_seconds_sum{" LABELS "} 60.002000001\n");
	assert_contains(text, "tenure_heap_live_bytes{" LABELS "} 500\n");
	assert_null(strstr(text, "secret"));
}

static void unknown_figure_has_no_series(void **state)
{
	const char *text;

	(void)state;
	join(1, 7, "java -jar shop.jar");
	collect(1, 0, 5, 900);
	text = scrape(0);
	assert_contains(text, "tenure_heap_size_bytes{" LABELS ",generation=\"2\"} 900\n");
	assert_null(strstr(text, "generation=\"loh\""));
	assert_null(strstr(text, "tenure_finalizer_queue_objects{"));
	assert_null(strstr(text, "tenure_finalizer_running_seconds{"));
	assert_null(strstr(text, "tenure_gc_triggers_total{"));
}

static void collection_under_way_shows_until_it_ends(void **state)
{
	struct record busy;

	(void)state;
	join(1, 7, "java -jar shop.jar");
	record_init(&busy, EV_gc_busy, 1);
	busy.gc_busy = (struct ev_gc_busy){ .running_ns = 6000000000 };
	fleet_record(fleet, 1, &busy);
	assert_contains(scrape(0), "tenure_gc_running_seconds{" LABELS "} 6.0");
	collect(1, 2, 5, 0);
	assert_contains(scrape(0), "tenure_gc_running_seconds{" LABELS "} 0.0");
}

static void program_is_what_runs_and_not_a_library_or_an_argument(void **state)
{
	static const char *const cases[][2] = {
		{ "java -cp app.jar:lib/guava.jar Main secret.jar", "java" },
		{ "java -cp guava.jar -jar shop.jar secret.jar", "shop.jar" },
		{ "python3 -m worker secret.py", "python3" },
		{ "python3 -mworker secret.py", "python3" },
		{ "python3 -u -X dev -Wignore::DeprecationWarning shop.py secret.py", "shop.py" },
		{ "python3 /usr/bin/pytest secret.py", "python3" },
		{ "dotnet exec --depsfile shop.deps.json /srv/shop.dll secret.dll", "shop.dll" },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		join(1, 7, cases[i][0]);
		assert_contains(scrape(0), text_of("program=\"%s\"", cases[i][1]));
	}
}

static void program_name_stays_inside_its_label(void **state)
{
	(void)state;
	join(1, 7, "a\"}\\\n\x1b\xff");
	assert_contains(scrape(0), "program=\"a\\\"}\\\\\\\\x0a\\\\x1b\\\\xff\"} 1\n");
}

static void ended_process_lingers_and_yields_its_id(void **state)
{
	(void)state;
	join(1, 7, "java -jar shop.jar");
	fleet_end(fleet, 1, 100);
	assert_contains(scrape(100 + FLEET_LINGER_NS), "tenure_process_up{" LABELS "} 0\n");
	join(2, 7, "java -jar shop.jar");
	assert_null(strstr(scrape(100), "tenure_process_up{" LABELS "} 0\n"));
	fleet_end(fleet, 2, 100);
	assert_null(strstr(scrape(101 + FLEET_LINGER_NS), LABELS));
}

static void fleet_is_bounded_and_prefers_the_living(void **state)
{
	(void)state;
	for (int pid = 1; pid <= FLEET_MAX_PROCESSES; pid++)
		assert_true(join(pid, pid, "java"));
	assert_false(join(5000, 5000, "java"));
	fleet_lost(fleet, 5000, 1);
	fleet_end(fleet, 3, 0);
	assert_true(join(5001, 5001, "java"));
}

#define fleet_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		fleet_test(histogram_is_cumulative_and_in_seconds),
		fleet_test(unknown_figure_has_no_series),
		fleet_test(collection_under_way_shows_until_it_ends),
		fleet_test(program_is_what_runs_and_not_a_library_or_an_argument),
		fleet_test(program_name_stays_inside_its_label),
		fleet_test(ended_process_lingers_and_yields_its_id),
		fleet_test(fleet_is_bounded_and_prefers_the_living),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
