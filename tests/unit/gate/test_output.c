#include <jansson.h>
#include <math.h>
#include <string.h>

#include "storage/analysis/gate/alerts.h"
#include "storage/db.h"
#include "tests/unit/gate/workload.h"

#define HOSTILE "a|b *c* <script>\"&\x1b]52;%n\n::error::\x9b"

static json_t *parsed(const char *text)
{
	json_t *document = json_loads(text, 0, NULL);

	assert_non_null(document);
	return document;
}

static double number_of(const json_t *document, const char *metric, const char *key)
{
	const json_t *figures = json_object_get(document, "figures"), *figure;
	size_t i;

	json_array_foreach(figures, i, figure) {
		const json_t *number = json_object_get(figure, key);

		if (!strcmp(json_string_value(json_object_get(figure, "metric")), metric))
			return json_is_null(number) ? NAN : json_number_value(number);
	}
	fail_msg("no %s", metric);
	return NAN;
}

static void every_figure_has_the_value_that_the_program_produced(void **state)
{
	static const struct {
		const char *metric;
		double value, tolerance;
	} expected[] = {
		{ "allocated", 100.2e6, 0 },   { "objects", 2000001, 0 },
		{ "loh_allocated", 200e3, 0 }, { "promoted", 42 * 40e3, 0 },
		{ "collections", 42, 0 },      { "gen0_collections", 40, 0 },
		{ "gen1_collections", 1, 0 },  { "gen2_collections", 1, 0 },
		{ "live_peak", 11e6, 0 },      { "live_final", 5e6, 0 },
		{ "rss_peak", 20e6, 0 },       { "loh_fragmentation", 0.25, 0 },
		{ "finalizer_queue", 77, 0 },  { "pause_p50", 1005e3, 0.02 },
		{ "pause_p90", 1175e3, 0.02 }, { "pause_p99", 7e6, 0.04 },
		{ "pause_max", 7e6, 0 },       { "pause_total", 50e6, 0 },
		{ "pause_cpu", 49.5e6, 0 },    { "time_in_gc", 50.0 / 452, 1e-6 },
	};
	struct fixture *f = fixture_open("head.db");
	json_t *document;

	(void)state;
	fixture_begin(f);
	workload_play(f, &(struct workload){ 0 }, 2);
	fixture_alloc(f, 1, 1, 200 * KB, 200 * KB);
	f->heap.loh_bytes = 4 * MB;
	f->heap.loh_free_bytes = MB;
	f->heap.finalizer_queue = 77;
	fixture_collect(f, 1, 3 * MS);
	f->heap.gen2_bytes = 2 * MB;
	f->heap.finalizer_queue = 0;
	fixture_collect(f, 2, 7 * MS);
	fixture_close(f);
	document = parsed(budget_gives(PASS, "allocated = 1 GB", "--format json"));
	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++) {
		double got = number_of(document, expected[i].metric, "head");

		if (!(fabs(got / expected[i].value - 1) <= expected[i].tolerance))
			fail_msg("%s is %.10g, not %.10g", expected[i].metric, got,
				 expected[i].value);
	}
	json_decref(document);
}

static void json_holds_the_verdict_the_interval_and_null_for_the_unknown(void **state)
{
	json_t *document;

	(void)state;
	RECORD("base.db", .repeats = 5, .counts_only = true);
	RECORD("head.db", .repeats = 5, .counts_only = true, .more_pause = 0.25);
	document = parsed(check_gives(REGRESSION, BASELINE " --format json"));
	assert_string_equal(json_string_value(json_object_get(document, "verdict")), "fail");
	assert_in_range(number_of(document, "pause_total", "change_low"), 5 * MS, 9 * MS);
	assert_in_range(number_of(document, "pause_total", "change_high"), 11 * MS, 15 * MS);
	assert_true(isnan(number_of(document, "allocated", "head")));
	json_decref(document);
}

static void each_format_carries_the_failure(void **state)
{
	const char *junit;

	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .more_token_mb = 41);
	assert_contains(check_gives(REGRESSION, BASELINE " --format markdown"),
			"| allocated | 100 MB | 141 MB | +41% | exact | +2.0% | FAIL |\n");
	junit = check_gives(REGRESSION, BASELINE " --format junit");
	assert_contains(junit, "failures=\"2\" errors=\"0\"");
	assert_contains(junit, "name=\"allocated\">\n      <failure message=\"allocated +41%: ");
	assert_contains(
		run("GITHUB_WORKSPACE=/src " TENURE " check head.db " BASELINE " --format github")
			.out,
		"::error file=lexer.c,line=120,title=tenure check%3A fail::allocated +41%25: 100%25 of");
}

static void an_error_is_in_the_report_too(void **state)
{
	(void)state;
	RECORD("head.db", 0);
	assert_contains(check_gives(ERROR, BASELINE " --format junit"), "errors=\"1\"");
	assert_contains(check_gives(ERROR, BASELINE " --format json"), "\"verdict\": \"error\"");
	assert_contains(check_gives(ERROR, BASELINE " --format github"), "::error ");
	assert_contains(check_gives(ERROR, BASELINE " --format markdown"), "**ERROR**");
}

static void names_stay_text_in_every_format(void **state)
{
	static const char *const formats[][2] = {
		{ "text", "a|b *c* <script>\"&\\x1b]52;%n" },
		{ "markdown", "a\\|b \\*c\\* \\<script\\>\"\\&\\\\x1b\\]52" },
		{ "json", "<script>\\\"&\\\\x1b" },
		{ "junit", "&lt;script&gt;&quot;&amp;\\x1b" },
		{ "github", "]52;%25n" },
	};

	(void)state;
	RECORD("base.db", .token_name = HOSTILE, .commit = HOSTILE);
	RECORD("head.db", .token_name = HOSTILE, .more_token_mb = 41);
	for (size_t i = 0; i < sizeof(formats) / sizeof(*formats); i++) {
		const char *text =
			check_gives(REGRESSION, text_of(BASELINE " --format %s", formats[i][0]));

		assert_contains(text, formats[i][1]);
		assert_null(strpbrk(text, "\x1b\x9b"));
		assert_null(strstr(text, "\n::error::"));
	}
	assert_null(strpbrk(run_ok(TENURE " diff --trend base.db"), "\x1b\x9b"));
}

static void diff_compares_and_gives_no_verdict(void **state)
{
	const char *text;

	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .more_token_mb = 41, .exit_code = 1);
	text = run_ok(TENURE " diff base.db head.db");
	assert_contains(text, "+41%");
	assert_contains(text, "objects of struct token");
	assert_contains(text, "NOTE the workload in head.db failed");
	assert_null(strstr(text, "FAIL"));
	assert_null(strstr(run_ok(TENURE " diff base.db head.db --format json"), "verdict"));
}

static void a_trend_shows_each_recording_and_its_drift(void **state)
{
	json_t *points;

	(void)state;
	RECORD("a@b=c.db", .commit = "first");
	RECORD("a@b=c.db", .commit = "broken", .cut = true);
	RECORD("a@b=c.db", .commit = "third", .more_token_mb = 7, .repeats = 2);
	assert_contains(
		run_ok(TENURE " diff --trend a@b=c.db --metric allocated --format markdown"),
		"| commit=third | 2 | 107 MB | +7.0% |\n");
	assert_contains(run_ok(TENURE " diff --trend a@b=c.db"), "incomplete");
	points = parsed(run_ok(TENURE " diff --trend a@b=c.db@commit=first --format json"));
	assert_int_equal(json_array_size(points), 1);
	json_decref(points);
	assert_refused(run(TENURE " diff --trend a@b=c.db --metric aloc"), "did you mean");
}

static void a_written_budget_passes_its_recording_and_fails_a_worse_one(void **state)
{
	static const char *const names[] = { "System.Byte[]", "\"quoted\"", " odd ", HOSTILE };

	(void)state;
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		RECORD("head.db", .token_name = names[i], .warmup_mb = 5,
		       .operations = 3000000 * (int)i);
		run_ok(TENURE " check head.db --write-budget - > gc.ini");
		check_gives(PASS, "--budget gc.ini");
		RECORD("head.db", .token_name = names[i], .more_token_mb = 7, .warmup_mb = 5,
		       .operations = 3000000 * (int)i);
		check_gives(REGRESSION, "--budget gc.ini");
	}
}

static void a_budget_is_not_written_over_a_file_or_from_a_cut_recording(void **state)
{
	(void)state;
	RECORD("head.db", 0);
	check_gives(PASS, "--write-budget gc.ini");
	assert_contains(file_text("gc.ini"), "[type struct token]\nallocated = ");
	assert_refused(run(TENURE " check head.db --write-budget gc.ini"), "File exists");
	RECORD("head.db", .cut = true);
	assert_refused(run(TENURE " check head.db --write-budget new.ini"), "cut short");
}

static void log_alert(void *log, const char *text)
{
	*(const char **)log = text_of("%s%s\n", *(const char **)log, text);
}

static void judge_now(struct alerts *alerts, struct fixture *f)
{
	struct problem problem;

	fixture_commit(f);
	assert_int_equal(alerts_update(alerts, writer_db(f->writer), f->run, true, &problem), 0);
}

static void an_alert_is_raised_once_while_the_program_runs_and_not_in_warm_up(void **state)
{
	struct fixture *f = fixture_open("live.db");
	const char *log = "";
	struct problem problem;
	struct alerts *alerts;

	(void)state;
	write_file("gc.ini", "allocated = +1%\npause_max = 5ms\n[phase serve]\nlive_final = 1 MB");
	assert_int_equal(alerts_open(&alerts, "gc.ini", log_alert, (void *)&log, &problem), 0);
	fixture_begin(f);
	fixture_phase(f, "warmup", 0);
	fixture_collect(f, 0, 9 * MS);
	judge_now(alerts, f);
	assert_string_equal(log, "");

	f->now_ns += MS;
	fixture_phase(f, "serve", 0);
	f->heap.gen2_bytes = 3 * MB;
	fixture_collect(f, 0, 6 * MS);
	judge_now(alerts, f);
	assert_contains(log, "live_final in phase serve is 3.00 MB");
	assert_contains(log, "pause_max is 6.00 ms, 1.00 ms over its limit of 5.00 ms");

	log = "";
	fixture_collect(f, 0, 7 * MS);
	judge_now(alerts, f);
	assert_string_equal(log, "");
	alerts_close(alerts);
	fixture_close(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(every_figure_has_the_value_that_the_program_produced),
		e2e_test(json_holds_the_verdict_the_interval_and_null_for_the_unknown),
		e2e_test(each_format_carries_the_failure),
		e2e_test(an_error_is_in_the_report_too),
		e2e_test(names_stay_text_in_every_format),
		e2e_test(diff_compares_and_gives_no_verdict),
		e2e_test(a_trend_shows_each_recording_and_its_drift),
		e2e_test(a_written_budget_passes_its_recording_and_fails_a_worse_one),
		e2e_test(a_budget_is_not_written_over_a_file_or_from_a_cut_recording),
		e2e_test(an_alert_is_raised_once_while_the_program_runs_and_not_in_warm_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
