#include <signal.h>
#include <string.h>

#include "tests/unit/gate/workload.h"

static void identical_builds_pass_with_one_repeat_and_a_note(void **state)
{
	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .more_pause = 0.6);
	assert_contains(check_gives(PASS, BASELINE),
			"NOTE not judged, because they vary and need 5 repeats");
}

static void identical_builds_pass_with_five_repeats_and_no_note(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 5);
	assert_null(strstr(check_gives(PASS, BASELINE), "NOTE"));
}

static void a_rise_in_allocation_names_its_type_and_line_though_lines_moved(void **state)
{
	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .more_token_mb = 38, .more_node_mb = 3, .lines_moved = 4);
	assert_contains(check_gives(REGRESSION, BASELINE),
			"FAIL allocated +41%: 93% of it is struct token at lexer.c:124\n");
}

static void a_fall_or_a_slight_rise_passes(void **state)
{
	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .more_token_mb = -20);
	check_gives(PASS, BASELINE);
	RECORD("head.db", .more_token_mb = 1);
	check_gives(PASS, BASELINE);
	assert_contains(budget_gives(REGRESSION, "allocated = +0%", BASELINE),
			"no type stands out");
}

static void a_renamed_type_is_no_regression(void **state)
{
	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .token_name = "struct lexeme");
	check_gives(PASS, BASELINE);
	assert_contains(budget_gives(REGRESSION, "[type *]\nallocated = +10%", BASELINE),
			"FAIL allocated of struct lexeme +40.0 MB");
}

static void work_that_varies_is_not_compared_directly(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 3, .token_mb_per_repeat = 5);
	RECORD("head.db", .repeats = 3, .token_mb_per_repeat = 5, .more_token_mb = 4);
	assert_contains(check_gives(PASS, BASELINE), "each side: allocated, objects");
	RECORD("head.db", .repeats = 3, .token_mb_per_repeat = 5, .more_token_mb = 150);
	check_gives(REGRESSION, BASELINE);
}

static void longer_pauses_fail_when_large_and_significant(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 5, .more_pause = 0.25);
	assert_contains(
		check_gives(REGRESSION, BASELINE),
		"FAIL pause_total +25%: 89% of the rise in pause time is marking and copying in gen0");
	RECORD("head.db", .repeats = 5, .more_pause = 0.1);
	check_gives(PASS, BASELINE);
	budget_gives(REGRESSION, "pause_total = +5%", BASELINE);
	budget_gives(PASS, "pause_total = +5%, +10ms", BASELINE);
}

static void a_busier_machine_fails_only_a_rule_of_the_users_own(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 5, .waiting = 0.5);
	assert_contains(check_gives(PASS, BASELINE), "NOTE pause_total +50% without more work");
	budget_gives(REGRESSION, "pause_total = +20%", BASELINE);
}

static void a_rise_within_the_noise_is_a_note_unless_the_budget_names_it(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5, .pause_spread = 0.4);
	RECORD("head.db", .repeats = 5, .pause_spread = 0.4, .more_pause = 0.25);
	assert_contains(check_gives(PASS, BASELINE),
			"NOTE pause_total +25%, which is within the noise; about ");
	budget_gives(INCONCLUSIVE, "pause_total = +10%", BASELINE);
}

static void significance_is_corrected_for_the_number_of_figures(void **state)
{
	(void)state;
	/* The one-sided p is 0.004: enough for one figure, and not for five. */
	RECORD("base.db", .repeats = 5, .pause_spread = 0.15);
	RECORD("head.db", .repeats = 5, .pause_spread = 0.15, .more_pause = 0.24);
	budget_gives(REGRESSION, "pause_total = +10%\n[gate]\ndefaults = off", BASELINE);
	budget_gives(INCONCLUSIVE, "pause_total = +10%", BASELINE);
}

static void too_few_repeats_are_inconclusive_only_for_a_named_rise(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 4);
	check_gives(PASS, BASELINE);
	assert_contains(budget_gives(INCONCLUSIVE, "pause_p99 = +10%", BASELINE),
			"pause_p99 varies from run to run, and needs 5 repeats");
}

static void a_full_collection_that_the_program_asks_for_is_traced_to_its_line(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 5, .induced = 6);
	assert_contains(
		check_gives(REGRESSION, BASELINE),
		"FAIL gen2_collections +6: 100% of it is gen2 collections (induced) at cache.c:9");
}

static void the_final_size_is_gated_only_after_a_full_collection(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 5, .more_live_mb = 2);
	check_gives(PASS, BASELINE);
	RECORD("base.db", .repeats = 5, .induced = 1);
	RECORD("head.db", .repeats = 5, .induced = 1, .more_live_mb = 2);
	assert_contains(check_gives(REGRESSION, BASELINE), "FAIL live_final +25%");
}

static void limits_need_no_baseline_and_no_repeats(void **state)
{
	(void)state;
	RECORD("head.db", 0);
	budget_gives(PASS,
		     "allocated = 100 MB\npause_max = 5ms\nlive_peak = 8 MB\ntime_in_gc = 10%", "");
	assert_contains(
		budget_gives(REGRESSION, "allocated = 90MB", ""),
		"FAIL allocated is 100 MB, 10.0 MB over its limit of 90.0 MB: 60% of it is struct node at parser.c:33");
	budget_gives(REGRESSION, "pause_max = 1ms", "");
	budget_gives(REGRESSION, "time_in_gc = 8%", "");
	budget_gives(REGRESSION, "[type struct token]\nallocated = 30 MB", "");
	budget_gives(INCONCLUSIVE, "[type struct token]\nallocated = 39.5 MB", "");
	budget_gives(PASS, "[type *]\nallocated = 50 MB\n[type struct node]\nallocated = 70 MB",
		     "");
}

static void with_no_collection_every_limit_on_pauses_holds(void **state)
{
	struct fixture *f = fixture_open("head.db");

	(void)state;
	fixture_begin(f);
	fixture_alloc(f, fixture_type(f, "struct node"), 0, 64, MB);
	f->now_ns += MS;
	fixture_heap(f);
	fixture_close(f);
	budget_gives(PASS, "pause_max = 1ms\npause_total = 1ms\npause_cpu = 1ms", "");
}

static void a_rule_can_be_loosened_or_switched_off(void **state)
{
	(void)state;
	RECORD("base.db", .operations = 100);
	RECORD("head.db", .operations = 100, .more_token_mb = 5);
	check_gives(REGRESSION, BASELINE);
	budget_gives(REGRESSION, "allocated = 1 GB", BASELINE);
	budget_gives(PASS, "allocated = 6%", BASELINE);
	budget_gives(PASS, "allocated_per_op = +6%", BASELINE);
	budget_gives(PASS, "allocated = off", BASELINE);
	budget_gives(PASS, "allocated = 1 GB\n[gate]\ndefaults = off", BASELINE);
}

static void a_mistyped_type_or_phase_does_not_pass(void **state)
{
	(void)state;
	RECORD("head.db", .operations = 10);
	assert_contains(budget_gives(INCONCLUSIVE, "[type token]\nallocated = 1 GB", ""),
			"no such type; did you mean 'struct token'?");
	assert_contains(budget_gives(INCONCLUSIVE, "[phase stedy]\nallocated = 0", ""),
			"did you mean 'steady'?");
	budget_gives(PASS, "[type struct banned]\nallocated = 0", "");
}

static void one_sample_breaks_a_limit_of_zero(void **state)
{
	struct fixture *f = fixture_open("head.db");

	(void)state;
	fixture_begin(f);
	fixture_alloc(f, fixture_type(f, "struct banned"), fixture_site(f, "old", "old.c", 5), 64,
		      50 * KB);
	workload_play(f, &(struct workload){ 0 }, 0);
	fixture_close(f);
	assert_contains(budget_gives(REGRESSION, "[type struct banned]\nallocated = 0", ""),
			"at old.c:5");
}

static void warm_up_is_left_out(void **state)
{
	(void)state;
	RECORD("base.db", .warmup_mb = 10);
	RECORD("head.db", .warmup_mb = 50);
	budget_gives(PASS, "allocated = 100 MB\npause_max = 2ms\ngen1_collections = 0", BASELINE);
	budget_gives(PASS, "[type struct node]\nallocated = 61 MB", "");
	budget_gives(REGRESSION, "[phase warmup]\npause_max = 2ms", "");
	budget_gives(PASS, "[phase steady]\npause_max = 2ms", "");
	budget_gives(REGRESSION, "[gate]\nskip_phases =", BASELINE);
	assert_contains(budget_gives(REGRESSION, "[gate]\nskip_phases = wamrup", BASELINE),
			"no phase 'wamrup' to skip");
	budget_gives(PASS, "allocated = 50 MB\n[gate]\nskip_phases = steady", "");
}

static void a_rule_for_every_phase_leaves_out_the_skipped_ones(void **state)
{
	(void)state;
	RECORD("head.db", .warmup_mb = 200);
	budget_gives(PASS, "[phase *]\nallocated = 150 MB\npause_max = 2ms", "");
	budget_gives(REGRESSION, "[phase *]\nallocated = 150 MB\n[gate]\nskip_phases =", "");
	budget_gives(REGRESSION, "[phase warmup]\nallocated = 150 MB", "");
}

static void induce(struct fixture *f, int count, const char *file)
{
	uint32_t site = fixture_site(f, "flush", file, 9);

	for (int i = 0; i < count; i++) {
		struct record collection = fixture_collection(f, 2, MS);

		collection.gc_end.reason = EV_REASON_INDUCED;
		collection.stack = site;
		fixture_finish(f, &collection);
	}
}

static void finalize(struct fixture *f, const char *type, int64_t length_ns)
{
	struct record record = fixture_record(f, EV_finalizer_run);

	record.finalizer_run.type = fixture_type(f, type);
	record.finalizer_run.runs = 1;
	record.finalizer_run.total_ns = record.finalizer_run.max_ns = length_ns;
	fixture_send(f, &record);
}

static void a_cause_comes_from_the_phases_that_were_judged(void **state)
{
	struct fixture *f = fixture_open("head.db");

	(void)state;
	fixture_begin(f);
	f->now_ns += MS;
	fixture_phase(f, "warmup", 0);
	induce(f, 30, "load.c");
	finalize(f, "struct file", 100 * MS);
	f->now_ns += MS;
	fixture_phase(f, "steady", 0);
	f->heap.finalizer_queue = 500;
	induce(f, 3, "serve.c");
	f->now_ns += SECOND;
	finalize(f, "struct socket", MS);
	f->now_ns += MS;
	fixture_phase(f, "", 0);
	fixture_close(f);
	assert_contains(budget_gives(REGRESSION, "gen2_collections = 1", ""), "at serve.c:9");
	assert_contains(budget_gives(REGRESSION, "[phase steady]\npause_total = 1ms", ""),
			"at serve.c:9");
	assert_contains(budget_gives(REGRESSION, "[phase warmup]\ncollections = 1", ""),
			"100% of it is gen2 collections (induced) at load.c:9");
	assert_contains(budget_gives(REGRESSION, "finalizer_queue = 100", ""),
			"100% of finalizer time is struct socket");
}

static void a_full_collection_in_a_skipped_last_phase_gates_no_final_size(void **state)
{
	(void)state;
	for (int head = 0; head <= 1; head++) {
		struct fixture *f = fixture_open(head ? "head.db" : "base.db");

		for (int repeat = 0; repeat < 5; repeat++) {
			fixture_begin(f);
			workload_play(f, &(struct workload){ .more_live_mb = 2 * head }, repeat);
			f->now_ns += MS;
			fixture_phase(f, "teardown", 0);
			f->heap.gen2_bytes = MB;
			induce(f, 1, "main.c");
			f->now_ns += MS;
			fixture_phase(f, "teardown", 0);
		}
		fixture_close(f);
	}
	budget_gives(PASS, "[gate]\nskip_phases = teardown", BASELINE);
}

static void totals_are_compared_per_operation_when_the_counts_differ(void **state)
{
	(void)state;
	RECORD("base.db", .operations = 1000);
	RECORD("head.db", .operations = 1500, .more_token_mb = 20, .more_node_mb = 30);
	check_gives(PASS, BASELINE);
	budget_gives(PASS, "[phase steady]\nallocated_per_op = 100 KB", "");
	budget_gives(REGRESSION, "[phase steady]\nallocated_per_op = 99 KB", "");
	RECORD("head.db", .operations = 500, .more_token_mb = -5, .more_node_mb = -30);
	assert_contains(check_gives(REGRESSION, BASELINE),
			"FAIL allocated_per_op +30%: 100% of it is struct token");
	RECORD("head.db", 0);
	assert_contains(budget_gives(INCONCLUSIVE, "allocated_per_op = 1 MB", ""),
			"counts no operations");
}

static void a_missing_baseline_never_passes(void **state)
{
	(void)state;
	RECORD("head.db", 0);
	assert_refused(run(TENURE " check head.db " BASELINE), "base.db");
	check_gives(ERROR, BASELINE);
	assert_contains(check_gives(ERROR, ""), "nothing to check");
	assert_contains(budget_gives(INCONCLUSIVE, "allocated = 1 GB, +3%", ""),
			"needs --baseline");
	assert_contains(check_gives(ERROR, "--baseline head.db@commit=abc"),
			"no run labelled commit=abc");
	write_file("base.db", "not a history\n");
	check_gives(ERROR, BASELINE);
}

static void an_empty_cut_or_failed_recording_never_passes(void **state)
{
	struct fixture *f = fixture_open("head.db");

	(void)state;
	RECORD("base.db", 0);
	fixture_begin(f);
	fixture_heap(f);
	fixture_close(f);
	assert_contains(check_gives(ERROR, BASELINE), "head.db is empty");
	RECORD("head.db", .cut = true);
	assert_contains(check_gives(INCONCLUSIVE, BASELINE), "head.db was cut short");
	RECORD("head.db", .exit_code = 4);
	assert_contains(check_gives(ERROR, BASELINE), "the workload in head.db failed: exit 4");
	RECORD("head.db", 0);
	RECORD("base.db", .cut = true);
	check_gives(INCONCLUSIVE, BASELINE);
}

static void a_program_that_outlived_its_recorder_never_passes(void **state)
{
	struct fixture *f = fixture_open("head.db");

	(void)state;
	fixture_begin(f);
	workload_play(f, &(struct workload){ 0 }, 0);
	fixture_end(f, RUN_DETACHED, 0);
	fixture_close(f);
	budget_gives(INCONCLUSIVE, "allocated = 1 GB", "");
}

static void lost_records_leave_only_running_totals_to_judge(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5);
	RECORD("head.db", .repeats = 5, .lost = 3);
	assert_contains(check_gives(INCONCLUSIVE, BASELINE), "because records were lost: objects");
	budget_gives(INCONCLUSIVE, "pause_max = 1s", "");
	budget_gives(PASS, "allocated = +1%\n[gate]\ndefaults = off", BASELINE);
	RECORD("head.db", .lost = 3, .more_token_mb = 10);
	check_gives(REGRESSION, BASELINE);
	RECORD("head.db", .lost = 3, .counts_only = true);
	budget_gives(INCONCLUSIVE, "collections = 100", "");
}

static void totals_of_an_attached_run_are_not_compared(void **state)
{
	(void)state;
	RECORD("base.db", 0);
	RECORD("head.db", .attached = true);
	assert_contains(check_gives(INCONCLUSIVE, BASELINE), "totals need the whole program");
	budget_gives(PASS, "pause_max = 5ms", "");
}

static void no_verdict_rests_on_a_figure_that_the_runtime_lacks(void **state)
{
	(void)state;
	RECORD("base.db", .repeats = 5, .counts_only = true);
	RECORD("head.db", .repeats = 5, .counts_only = true);
	check_gives(PASS, BASELINE);
	assert_contains(budget_gives(INCONCLUSIVE, "allocated = 1 GB", ""),
			"allocated is not available");
	budget_gives(INCONCLUSIVE, "live_peak = +5%", BASELINE);
	budget_gives(INCONCLUSIVE, "[type *]\nallocated = 0", "");
	RECORD("head.db", .repeats = 5, .counts_only = true, .more_pause = 0.5);
	check_gives(REGRESSION, BASELINE);
	RECORD("head.db", .repeats = 5);
	check_gives(INCONCLUSIVE, BASELINE);
	RECORD("head.db", .counts_only = true);
	assert_contains(check_gives(INCONCLUSIVE, BASELINE), "no figure could be judged");
}

static void bytes_that_are_counted_in_steps_are_not_exact(void **state)
{
	(void)state;
	RECORD("base.db", .dotnet = true);
	RECORD("head.db", .dotnet = true);
	assert_null(strstr(check_gives(PASS, BASELINE), "exact"));
	assert_contains(run_ok(TENURE " report head.db"),
			"100 MB  estimate; counted in steps of 100 KB");
	RECORD("head.db", .dotnet = true, .more_token_mb = 3);
	check_gives(REGRESSION, BASELINE);
}

static void a_forked_child_adds_only_its_own_work_and_may_be_killed(void **state)
{
	struct fixture *f = fixture_open("head.db");
	struct ev_heap parent;

	(void)state;
	fixture_begin(f);
	workload_play(f, &(struct workload){ 0 }, 0);
	parent = f->heap;
	f->info.repeat = 0;
	f->info.forked = true;
	fixture_begin(f);
	f->heap = parent;
	workload_play(f, &(struct workload){ 0 }, 0);
	fixture_end(f, RUN_KILLED, 15);
	fixture_close(f);
	assert_contains(budget_gives(REGRESSION, "allocated = 150 MB\ncollections = 80", ""),
			"allocated is 200 MB");
}

/* A command that succeeded, and a process of it that was found late and ended by `signal`. */
static void record_late_worker(int signal)
{
	struct fixture *f = fixture_open("head.db");

	f->info.runtime = "python";
	fixture_begin(f);
	workload_play(f, &(struct workload){ .counts_only = true }, 0);
	f->info.repeat = 0;
	f->info.from_start = false;
	fixture_begin(f);
	workload_play(f, &(struct workload){ .counts_only = true }, 0);
	fixture_end(f, signal ? RUN_KILLED : RUN_EXITED, signal);
	writer_end_launch(f->writer, 1, 0);
	fixture_close(f);
}

static void a_pool_may_terminate_its_workers_but_they_may_not_crash(void **state)
{
	(void)state;
	record_late_worker(SIGTERM);
	budget_gives(PASS, "pause_max = 5ms", "");
	record_late_worker(SIGSEGV);
	assert_contains(budget_gives(ERROR, "pause_max = 5ms", ""), "failed: signal 11");
}

static void a_total_that_lacks_the_start_of_a_worker_passes_no_limit(void **state)
{
	(void)state;
	record_late_worker(0);
	assert_contains(budget_gives(INCONCLUSIVE, "collections = 100", ""), "found late");
	budget_gives(REGRESSION, "collections = 70", "");
	assert_null(strstr(check_gives(INCONCLUSIVE, "--baseline head.db"), "record with --"));
}

static void slow_drift_fails_against_the_pinned_baseline(void **state)
{
	(void)state;
	for (int i = 0; i < 4; i++)
		RECORD("head.db", .more_token_mb = i, .commit = text_of("c%d", i));
	assert_contains(check_gives(PASS, "--baseline head.db"), "(commit=c2)");
	assert_contains(check_gives(REGRESSION, "--baseline head.db --pinned head.db@commit=c0"),
			"FAIL allocated +3.0% since the pinned baseline");
}

static void in_one_file_the_baseline_comes_before_a_labelled_head(void **state)
{
	struct outcome outcome;

	(void)state;
	for (int i = 0; i < 3; i++)
		RECORD("head.db", .more_token_mb = 10 * i, .commit = text_of("c%d", i));
	outcome = run(TENURE " check head.db@commit=c1 --baseline head.db");
	assert_contains(outcome.out, "(commit=c0)");
	assert_int_equal(outcome.status, REGRESSION);
	assert_contains(run_ok(TENURE " check head.db@commit=c1 --baseline head.db@commit=c2"),
			"(commit=c2)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(identical_builds_pass_with_one_repeat_and_a_note),
		e2e_test(identical_builds_pass_with_five_repeats_and_no_note),
		e2e_test(a_rise_in_allocation_names_its_type_and_line_though_lines_moved),
		e2e_test(a_fall_or_a_slight_rise_passes),
		e2e_test(a_renamed_type_is_no_regression),
		e2e_test(work_that_varies_is_not_compared_directly),
		e2e_test(longer_pauses_fail_when_large_and_significant),
		e2e_test(a_busier_machine_fails_only_a_rule_of_the_users_own),
		e2e_test(a_rise_within_the_noise_is_a_note_unless_the_budget_names_it),
		e2e_test(significance_is_corrected_for_the_number_of_figures),
		e2e_test(too_few_repeats_are_inconclusive_only_for_a_named_rise),
		e2e_test(a_full_collection_that_the_program_asks_for_is_traced_to_its_line),
		e2e_test(the_final_size_is_gated_only_after_a_full_collection),
		e2e_test(limits_need_no_baseline_and_no_repeats),
		e2e_test(with_no_collection_every_limit_on_pauses_holds),
		e2e_test(a_rule_can_be_loosened_or_switched_off),
		e2e_test(a_mistyped_type_or_phase_does_not_pass),
		e2e_test(one_sample_breaks_a_limit_of_zero),
		e2e_test(warm_up_is_left_out),
		e2e_test(a_rule_for_every_phase_leaves_out_the_skipped_ones),
		e2e_test(a_cause_comes_from_the_phases_that_were_judged),
		e2e_test(a_full_collection_in_a_skipped_last_phase_gates_no_final_size),
		e2e_test(totals_are_compared_per_operation_when_the_counts_differ),
		e2e_test(a_missing_baseline_never_passes),
		e2e_test(an_empty_cut_or_failed_recording_never_passes),
		e2e_test(a_program_that_outlived_its_recorder_never_passes),
		e2e_test(lost_records_leave_only_running_totals_to_judge),
		e2e_test(totals_of_an_attached_run_are_not_compared),
		e2e_test(no_verdict_rests_on_a_figure_that_the_runtime_lacks),
		e2e_test(bytes_that_are_counted_in_steps_are_not_exact),
		e2e_test(a_forked_child_adds_only_its_own_work_and_may_be_killed),
		e2e_test(a_pool_may_terminate_its_workers_but_they_may_not_crash),
		e2e_test(a_total_that_lacks_the_start_of_a_worker_passes_no_limit),
		e2e_test(slow_drift_fails_against_the_pinned_baseline),
		e2e_test(in_one_file_the_baseline_comes_before_a_labelled_head),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
