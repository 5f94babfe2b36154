/* report, explain and export, on made-up histories. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/storage/sample.h"

static json_t *report(const char *options)
{
	return json_at(sample_json(run_ok(TENURE " report h.db --format json %s", options)),
		       "runs/0");
}

static void assert_at(json_t *json, const char *path, const char *expected)
{
	char *text = json_dumps(json_at(json, path), JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
	const char *copy = text_of("%s", text);

	free(text);
	if (strcmp(copy, expected) != 0)
		fail_msg("%s is %s, not %s", path, copy, expected);
}

static void figures_are_those_of_the_run(void **state)
{
	json_t *r;

	(void)state;
	sample_write("h.db", "struct late");
	r = report("");
	assert_at(
		r, "pauses/rows/3",
		"{\"kind\": \"all\", \"count\": 1000, \"total_ns\": 500500000, \"p50_ns\": 500000,"
		" \"p90_ns\": 900000, \"p99_ns\": 990000, \"p99.9_ns\": 999000, \"max_ns\": 1000000}");
	assert_at(r, "pauses/rows/2/p50_ns", "500000");
	assert_at(r, "pauses/quality", "\"exact\"");
	assert_at(r, "summary/time_in_gc_ratio", "{\"value\": 0.05005, \"quality\": \"exact\"}");
	assert_at(r, "summary/allocation_bytes_per_s/value", "100000000");
	assert_at(r, "survival/rows/0/survival_ratio", "0.01");
	assert_at(r, "top_sites/rows/0/site", "\"load (load.c:7)\"");
	assert_at(r, "top_types/quality", "\"estimate\"");
	assert_at(r, "top_types/rows/0/error_bytes",
		  "43824741"); /* 1.96 * sqrt(500 * 1e6 * 999900) */
	assert_at(r, "worst_pauses/rows/0/seq", "1000");
	assert_at(r, "findings/0/id", "\"stuck_finalizer\"");
}

static void memory_adds_up(void **state)
{
	json_t *r;

	(void)state;
	sample_write("h.db", "struct late");
	r = report("");
	assert_at(
		r, "heap_at_the_end/rows/2",
		"{\"part\": \"gen2\", \"live_bytes\": 5000000, \"free_bytes\": 3000000, \"size_bytes\": 8000000}");
	assert_at(
		r, "heap_at_the_end/rows/4",
		"{\"part\": \"all\", \"live_bytes\": 7000000, \"free_bytes\": 4000000, \"size_bytes\": 11000000}");
	assert_at(r, "memory_at_the_end/rss_bytes/value", "20000000");
	assert_at(r, "memory_at_the_end/live_bytes/value", "7000000");
	assert_at(r, "memory_at_the_end/free_bytes/value", "9000000");
	assert_at(
		r, "memory_at_the_end/outside_the_heap_bytes",
		"{\"value\": 4000000, \"quality\": \"estimate\", \"low\": 4000000, \"high\": 13000000}");
}

static void a_range_widens_to_whole_slices_and_says_so(void **state)
{
	json_t *r;

	(void)state;
	sample_write("h.db", "struct late");
	r = report("--from 6.5s --to 7.5s");
	assert_at(r, "run/from_ns", "6000000000");
	assert_at(r, "run/to_ns", "8000000000");
	assert_at(r, "summary/collections/value", "200");
	assert_at(r, "summary/allocated_bytes/value", "200000000");
	assert_at(r, "pauses/rows/3/p50_ns", "700000");
	assert_at(r, "top_types/rows/0/share_ratio", "1");
	assert_refused(run(TENURE " report h.db --from 1h"), "no run in that range");
}

static void a_range_says_that_its_phases_reach_outside_it(void **state)
{
	(void)state;
	sample_write("h.db", "struct late");
	assert_contains(run_ok(TENURE " report h.db --from 6s --to 7s"),
			"Phases: exact; each stretch in full");
	assert_contains(run_ok(TENURE " report h.db"), "Phases: exact\n");
}

static void a_list_of_phases_that_is_cut_says_so(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	fixture_begin(f);
	for (int i = 0; i < 30; i++) {
		fixture_phase(f, text_of("step %d", i), 0);
		fixture_collect(f, 0, MS);
	}
	fixture_close(f);
	assert_contains(run_ok(TENURE " report h.db"), "Phases: exact; the first 20\n");
}

static void after_a_loss_totals_stay_exact_and_the_rest_says_incomplete(void **state)
{
	struct fixture *f = fixture_open("h.db");
	json_t *r;

	(void)state;
	fixture_begin(f);
	fixture_collect(f, 0, MS);
	f->heap.gen0_collections += 5;
	f->sink->lost(f->sink, f->run, 15);
	fixture_collect(f, 0, MS);
	fixture_close(f);
	r = report("");
	assert_at(r, "summary/collections", "{\"value\": 7, \"quality\": \"exact\"}");
	assert_at(r, "pauses/quality", "\"incomplete\"");
	assert_refused(run(TENURE " explain h.db 4"), "lost");
}

/* Another runtime's running totals are summed from its events. */
static json_t *report_on_a_jvm(uint64_t lost)
{
	struct fixture *f = fixture_open("h.db");

	f->info.runtime = "jvm";
	fixture_begin(f);
	f->heap.pause_ns += 2 * MS; /* in no collection */
	f->heap.allocated_bytes += MB;
	fixture_collect(f, 0, MS);
	f->sink->lost(f->sink, f->run, lost);
	fixture_close(f);
	return report("");
}

static void another_runtimes_totals_hold_every_pause_but_survive_no_loss(void **state)
{
	json_t *r;

	(void)state;
	assert_at(report_on_a_jvm(0), "summary/total_pause_ns",
		  "{\"value\": 3000000, \"quality\": \"exact\"}");
	r = report_on_a_jvm(1);
	assert_at(r, "summary/collections/quality", "\"incomplete\"");
	assert_at(r, "summary/allocated_bytes/quality", "\"incomplete\"");
}

static void after_a_late_attach_earlier_work_is_left_out_and_old_sizes_are_stale(void **state)
{
	struct fixture *f = fixture_open("h.db");
	json_t *r;

	(void)state;
	f->info.from_start = false;
	fixture_begin(f);
	f->heap.allocated_bytes = 900 * MB;
	fixture_heap(f);
	f->now_ns += SECOND;
	f->heap.allocated_bytes += MB;
	fixture_heap(f);
	f->now_ns += 30 * SECOND;
	fixture_close(f);
	r = report("");
	assert_at(
		r, "summary/allocated_bytes",
		"{\"value\": 1000000, \"quality\": \"stale\", \"note\": \"seen 30.0 s before the end\"}");
	assert_at(r, "heap_at_the_end/quality", "\"stale\"");
	assert_at(r, "not_checked/leak", "\"too little data: needs 3 full collections, saw 0\"");
}

static void a_figure_that_the_runtime_lacks_is_unavailable_and_never_zero(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct record end;
	json_t *r;

	(void)state;
	fixture_begin(f);
	f->now_ns = SECOND;
	end = fixture_record(f, EV_gc_end);
	end.gc_end.seq = 1;
	end.gc_end.pause_ns = MS;
	fixture_send(f, &end);
	fixture_close(f);
	r = report("");
	assert_at(r, "summary/allocated_bytes", "{\"value\": null, \"quality\": \"unavailable\"}");
	assert_at(r, "summary/time_in_gc_ratio/value", "0.001");
	assert_null(strstr(run_ok(TENURE " report h.db; " TENURE " explain h.db 1"), " 0 B"));
	assert_null(strstr(run_ok(TENURE " report h.db --format html"), "nan"));
}

static void a_killed_run_says_which_collection_was_under_way(void **state)
{
	struct fixture *f = fixture_open("h.db");
	struct record start;

	(void)state;
	fixture_begin(f);
	start = fixture_record(f, EV_gc_start);
	start.gc_start = (struct ev_gc_start){ .seq = 1, .generation = 2 };
	fixture_send(f, &start);
	fixture_end(f, RUN_KILLED, 9);
	fixture_close(f);
	assert_at(report(""), "run/under_way", "\"collection 1 (gen2)\"");
	assert_refused(run(TENURE " explain h.db 1"), "not seen to end");
}

static void the_latest_recording_is_reported_and_others_are_mentioned(void **state)
{
	(void)state;
	sample_write("h.db", "first");
	sample_write("h.db", "second");
	assert_at(report(""), "run/command", "\"second\"");
	assert_at(report("--run 1"), "run/command", "\"first\"");
	assert_contains(run(TENURE " report h.db").err, "1 of the history's 2 runs");
	assert_string_equal(run_ok(TENURE " report h.db --run all | grep -c ^Findings"), "2\n");
}

static void of_many_runs_the_first_and_those_with_findings_are_reported(void **state)
{
	struct fixture *f = fixture_open("h.db");

	(void)state;
	for (int run = 1; run <= 40; run++) {
		struct record young;

		fixture_begin(f);
		young = fixture_collection(f, 0, SECOND);
		young.gc_end.cpu_ns /= run == 17 ? 100 : 1;
		fixture_finish(f, &young);
	}
	fixture_close(f);
	assert_string_equal(run_ok(TENURE " report h.db | sed -n 's/^  run  *//p' | xargs"),
			    "1 17 33 34 35 36 37 38 39 40\n");
}

static void explain_gives_the_reason_the_caller_and_the_parts(void **state)
{
	json_t *e;

	(void)state;
	sample_write("h.db", "serve");
	e = sample_json(run_ok(TENURE " explain h.db 1000 --format json"));
	assert_at(e, "collection/why", "\"The program asked for it.\"");
	assert_at(e, "asked_for_by/rows/0",
		  "{\"function\": \"serve\", \"source\": \"src/serve.c:9\"}");
	assert_at(
		e, "pause/time_to_stop_ns",
		"{\"value\": 110000, \"quality\": \"exact\", \"note\": \"last was thread serve (77)\"}");
	assert_at(e, "where_pause_time_went/rows/2/share_ratio", "0.89");
	assert_contains(run_ok(TENURE " explain h.db 1"), "taken in 4.00 MB");
	assert_refused(run(TENURE " explain h.db 1001"), "it has 1 to 1000");
}

static void the_timeline_export_has_a_span_for_each_collection_and_counters(void **state)
{
	int spans = 0, counters = 0;
	json_t *events, *event;
	size_t i;

	(void)state;
	sample_write("h.db", "serve");
	events = json_at(sample_json(run_ok(TENURE " export h.db --format perfetto")),
			 "traceEvents");
	json_array_foreach(events, i, event) {
		const char *kind = json_string_value(json_at(event, "ph"));

		counters += *kind == 'C';
		if (*kind == 'X' && ++spans == 100) {
			assert_at(event, "name", "\"gen2\"");
			assert_at(event, "ts", "990000.0");
			assert_at(event, "dur", "100.0");
			assert_at(event, "args/caller", "\"serve (serve.c:9)\"");
		}
	}
	assert_int_equal(spans, 1000 + 2); /* and the phase and the slow finalizer */
	assert_int_equal(counters, 7);	   /* which never change */
}

static void folded_stacks_run_from_main_to_the_type(void **state)
{
	(void)state;
	sample_write("h.db", "a;b");
	assert_string_equal(run_ok(TENURE " export h.db --format folded"),
			    "main;load;struct early 500000000\nmain;a:b;a:b 500000000\n");
	assert_string_equal(run_ok(TENURE " export h.db --format folded --to 2s"),
			    "main;load;struct early 200000000\n");
	assert_string_equal(run_ok(TENURE " export h.db --format folded --weight kept"),
			    "main;a:b;a:b 2000000\n");
	assert_refused(run(TENURE " export h.db --format folded --weight promoted --to 2s"),
		       "no such samples");
}

static void the_page_has_charts_and_needs_nothing_else(void **state)
{
	(void)state;
	sample_write("h.db", "serve");
	run_ok(TENURE " report h.db --format html -o page.html");
	assert_string_equal(run_ok("stat -c %%a page.html; grep -c '<svg' page.html"), "600\n5\n");
	assert_contains(file_text("page.html"), "A finalizer is stuck");
	assert_int_equal(run("grep -E 'https?:|src=|href=|<script|url\\(' page.html").status, 1);
}

/* Written with SQL, as by someone who hands over a history: the writer would clean it. */
static void plant_raw_name(void)
{
	char *sql = sqlite3_mprintf("UPDATE types SET name = %Q; UPDATE stacks SET site = %Q;"
				    "UPDATE frames SET name = %Q; UPDATE threads SET name = %Q;"
				    "UPDATE runs SET command = %Q, ended = %Q",
				    HOSTILE_NAME, HOSTILE_NAME, HOSTILE_NAME, HOSTILE_NAME,
				    HOSTILE_NAME, HOSTILE_NAME);

	change_with_sql("h.db", sql);
	sqlite3_free(sql);
}

static void names_stay_text_in_every_output(void **state)
{
	static const char *const commands[] = {
		"report h.db",
		"report h.db --format json",
		"report h.db --format html",
		"explain h.db 100",
		"explain h.db 100 --format json",
		"export h.db --format perfetto",
		"export h.db --format folded",
		"query h.db sites",
		"query h.db sites --format csv",
		"query h.db sites --format json",
	};

	(void)state;
	sample_write("h.db", HOSTILE_NAME);
	plant_raw_name();
	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
		const char *out = run_ok(TENURE " %s", commands[i]);

		assert_contains(out, "\\x9b%n");
		assert_null(strpbrk(out, "\033\a\x9b"));
		if (strstr(commands[i], "json") || strstr(commands[i], "perfetto"))
			sample_json(out);
		if (strstr(commands[i], "html"))
			assert_null(strstr(out, "<script"));
		if (strstr(commands[i], "csv"))
			assert_true(!strstr(out, ",=") && !strstr(out, ",\"="));
	}
}

static void a_file_that_is_no_sound_history_gets_one_line(void **state)
{
	static const char *const commands[] = { "report %s", "explain %s 1", "export %s",
						"query %s pauses" };

	(void)state;
	sample_write("h.db", "serve");
	run_ok("echo text > text.db; : > empty.db; mkfifo pipe.db; head -c 90000 h.db > cut.db");
	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
		const char *command = text_of(TENURE " %s", commands[i]);

		assert_refused(run(command, "missing.db"), "No such file");
		assert_refused(run(command, "text.db"), "not a tenure history");
		assert_refused(run(command, "empty.db"), "not a tenure history");
		assert_refused(run(command, "pipe.db"), "not a tenure history");
		assert_refused(run(command, "cut.db"), "damaged");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(figures_are_those_of_the_run),
		e2e_test(memory_adds_up),
		e2e_test(a_range_widens_to_whole_slices_and_says_so),
		e2e_test(a_range_says_that_its_phases_reach_outside_it),
		e2e_test(a_list_of_phases_that_is_cut_says_so),
		e2e_test(another_runtimes_totals_hold_every_pause_but_survive_no_loss),
		e2e_test(after_a_loss_totals_stay_exact_and_the_rest_says_incomplete),
		e2e_test(after_a_late_attach_earlier_work_is_left_out_and_old_sizes_are_stale),
		e2e_test(a_figure_that_the_runtime_lacks_is_unavailable_and_never_zero),
		e2e_test(a_killed_run_says_which_collection_was_under_way),
		e2e_test(the_latest_recording_is_reported_and_others_are_mentioned),
		e2e_test(of_many_runs_the_first_and_those_with_findings_are_reported),
		e2e_test(explain_gives_the_reason_the_caller_and_the_parts),
		e2e_test(the_timeline_export_has_a_span_for_each_collection_and_counters),
		e2e_test(folded_stacks_run_from_main_to_the_type),
		e2e_test(the_page_has_charts_and_needs_nothing_else),
		e2e_test(names_stay_text_in_every_output),
		e2e_test(a_file_that_is_no_sound_history_gets_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
