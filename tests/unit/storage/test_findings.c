/* Each finding fires on a model of its fault, and not on the healthy program nearest to it. */
#include <stdlib.h>
#include <string.h>

#include "storage/analysis/findings.h"
#include "tests/unit/storage/fixture.h"

static struct findings findings;
static uint32_t type, site;

static struct fixture *begin(void)
{
	struct fixture *f;

	run_ok("rm -f h.db");
	f = fixture_open("h.db");
	fixture_begin(f);
	type = fixture_type(f, "struct session");
	site = fixture_site(f, "open_session", "server.c", 42);
	return f;
}

/* Gives the ids of those that fired. */
static const char *diagnose(int64_t from_ns, int64_t to_ns)
{
	const char *ids = "";
	struct problem problem;
	sqlite3 *db;

	assert_int_equal(history_open("h.db", &db, &problem), 0);
	if (findings_read(db, (struct scope){ 1, from_ns, to_ns }, &findings, &problem))
		fail_msg("%s", problem.text);
	sqlite3_close(db);
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *f = &findings.items[i];

		assert_true(*f->evidence && *f->culprit && *f->advice);
		assert_null(strstr(text_of("%s%s", f->evidence, f->culprit), "n/a"));
		ids = text_of("%s%s%s", ids, i ? " " : "", f->id);
	}
	return ids;
}

static void assert_found(struct fixture *f, const char *ids)
{
	fixture_close(f);
	assert_string_equal(diagnose(0, SCOPE_END), ids);
}

static void assert_first_says(const char *evidence, const char *culprit)
{
	assert_contains(findings.items[0].evidence, evidence);
	assert_contains(findings.items[0].culprit, culprit);
}

static const struct finding *finding_of(const char *id)
{
	size_t i = 0;

	while (strcmp(findings.items[i].id, id) != 0)
		i++;
	return &findings.items[i];
}

/* A second of a healthy program, up to its full collection. */
static void young_second(struct fixture *f)
{
	for (int i = 0; i < 10; i++) {
		f->now_ns += 100 * MS - 50 * US;
		fixture_collect(f, i == 5, 50 * US);
	}
}

static struct fixture *with_survivors(const int *megabytes, size_t count)
{
	struct fixture *f = begin();
	uint32_t churned = fixture_type(f, "struct reply");

	for (size_t i = 0; i < count; i++) {
		young_second(f);
		fixture_promote(f, type, site, 2, 10 * MB);
		fixture_promote(f, churned, site, 2, 90 * MB);
		f->heap.gen2_bytes = megabytes[i] * MB;
		fixture_death(f, churned, site, (struct ev_death){ 0, 64, 78 * MB, 2, 0, 1, 0 });
		fixture_collect(f, 2, MS);
	}
	return f;
}

#define WITH_SURVIVORS(...) \
	with_survivors((const int[]){ __VA_ARGS__ }, sizeof((int[]){ __VA_ARGS__ }) / sizeof(int))

static void steady_growth_is_a_leak_with_its_type_and_the_time_left(void **state)
{
	(void)state;
	assert_found(WITH_SURVIVORS(10, 20, 30, 40, 50, 60, 70, 80, 90, 100), "leak");
	assert_first_says("4.00 GB limit in about 6m30s",
			  "struct session at open_session (server.c:42)");
	assert_memory_equal(findings.items[0].culprit, "struct session", 14);
	assert_int_equal(findings.items[0].state, FINDING_CRITICAL);
	assert_string_equal(diagnose(0, 2 * SECOND), "");
	assert_int_equal(finding_of("leak")->state, FINDING_TOO_LITTLE_DATA);
}

static void three_full_collections_show_a_leak_if_they_span_long_enough(void **state)
{
	struct fixture *f = begin();

	(void)state;
	for (int64_t second = 1; second <= 24; second++) {
		young_second(f);
		f->heap.gen2_bytes = second * 2 * MB;
		if (second == 5 || second == 10 || second == 20)
			fixture_collect(f, 2, MS);
	}
	assert_found(f, "leak");
	assert_string_equal(diagnose(0, 15 * SECOND), "");
	assert_contains(finding_of("leak")->evidence, "saw 2. Gen2 grew by 14.0 MB");
	assert_found(WITH_SURVIVORS(10, 20, 30), "");
	assert_contains(finding_of("leak")->evidence, "as it does when a program loads");
}

static void where_deaths_are_not_reported_allocation_is_not_blamed_for_a_leak(void **state)
{
	struct fixture *f = begin();

	(void)state;
	for (int i = 0; i < 10; i++) {
		young_second(f);
		fixture_alloc(f, type, 0, MB, 50 * MB);
		f->heap.gen2_bytes += 10 * MB;
		fixture_collect(f, 2, MS);
	}
	assert_found(f, "leak");
	assert_first_says("grew from", "Unknown");
}

static void a_slow_leak_shows_behind_warm_up_and_noise(void **state)
{
	int megabytes[200];

	(void)state;
	for (int i = 0; i < 200; i++)
		megabytes[i] = i < 10 ? 100 * i : 1000 + i + i * 7919 % 13;
	assert_found(with_survivors(megabytes, 200), "leak");
}

static void buffers_that_come_and_go_never_hide_a_trickle_of_small_objects(void **state)
{
	struct fixture *f = begin();

	(void)state;
	for (int64_t i = 1; i <= 40; i++) {
		young_second(f);
		f->heap.gen2_bytes = 3 * MB + i * 500 * KB;
		f->heap.loh_bytes = (8 + i * 7919 % 7) * MB;
		fixture_collect(f, 2, MS);
	}
	assert_found(f, "leak");
	assert_contains(findings.items[0].evidence, "leave in gen2 grew");
	for (int64_t second = 12; second < 40; second++)
		assert_string_equal(diagnose(0, second * SECOND), "leak");
}

static void a_leak_counts_the_time_since_its_last_full_collection(void **state)
{
	struct fixture *f = begin();

	(void)state;
	for (int64_t second = 1; second <= 15; second++) {
		young_second(f);
		f->heap.gen2_bytes = second * 5 * MB;
		if (second == 2 || second == 3 || second == 5 || second == 9)
			fixture_collect(f, 2, MS);
	}
	assert_found(f, "leak");
}

static void loading_a_step_and_noise_are_no_leak(void **state)
{
	struct fixture *f;

	(void)state;
	assert_found(WITH_SURVIVORS(10, 20, 40, 80, 160, 200, 201, 202, 203, 204), "");
	assert_found(WITH_SURVIVORS(50, 51, 52, 53, 54, 55, 300, 301, 302, 303), "");
	assert_found(WITH_SURVIVORS(50, 90, 40, 95, 60, 99, 80, 85, 100, 110), "");
	f = WITH_SURVIVORS(10, 20, 30, 40, 50, 60);
	for (int i = 0; i < 20; i++)
		young_second(f);
	assert_found(f, "");
	assert_int_equal(finding_of("leak")->state, FINDING_CLEAR);
}

/* Each round keeps 100 KB, and leaves a hole of 1 MB unless the holes are refilled. */
static struct fixture *with_holes(bool refilled, int64_t leaked_bytes)
{
	struct fixture *f = begin();
	uint32_t dropped = fixture_type(f, "struct bundle");

	for (int64_t i = 1; i <= 60; i++) {
		struct record full;

		young_second(f);
		fixture_alloc(f, type, site, 100 * KB, 100 * KB);
		fixture_alloc(f, dropped, site, MB, MB);
		fixture_death(f, dropped, site, (struct ev_death){ 0, MB, MB, 2, 1, 0, 0 });
		f->heap.loh_bytes = (refilled ? 60 : i) * 1100 * KB;
		f->heap.loh_free_bytes = (refilled ? 60 : i) * MB;
		f->heap.loh_largest_free_bytes = MB;
		f->heap.gen2_bytes += leaked_bytes;
		full = fixture_collection(f, 2, MS);
		full.gc_end.loh_before_bytes += refilled ? 55 * MB : MB;
		fixture_finish(f, &full);
	}
	return f;
}

static void holes_that_nothing_fits_are_fragmentation_and_no_leak(void **state)
{
	(void)state;
	assert_found(with_holes(false, 0), "loh_fragmentation");
	assert_first_says(
		"60.0 MB of the 66.0 MB LOH is free (91%), but the largest hole is 1.00 MB",
		"left by struct bundle");
	assert_contains(findings.items[0].culprit, "between them lives struct session");
	assert_found(with_holes(true, 0), "");
}

static void buffers_that_await_a_collection_are_not_what_lives_between_the_holes(void **state)
{
	struct fixture *f = with_holes(false, 0);

	(void)state;
	/* Each neighbour went in the end, and the last buffers have met no collection. */
	fixture_death(f, type, site, (struct ev_death){ 0, 100 * KB, 5 * MB, 2, 1, 3, 0 });
	fixture_alloc(f, fixture_type(f, "struct bundle"), site, MB, 10 * MB);
	assert_found(f, "loh_fragmentation");
	assert_contains(findings.items[0].culprit, "between them lives struct session");
}

static void buffers_that_died_old_are_not_what_lives_between_their_holes(void **state)
{
	struct fixture *f = with_holes(false, 0);
	uint32_t original = fixture_type(f, "struct original");

	(void)state;
	fixture_alloc(f, original, site, MB, 50 * MB);
	fixture_death(f, original, site, (struct ev_death){ 0, MB, 50 * MB, 2, 1, 3, 0 });
	young_second(f);
	fixture_collect(f, 2, MS);
	assert_found(f, "loh_fragmentation");
	assert_contains(findings.items[0].culprit, "between them lives struct session");
}

static void neighbours_from_before_an_attach_are_not_guessed(void **state)
{
	struct fixture *f = with_holes(false, 0);

	(void)state;
	/* The samples account for 6 MB of what lives there. */
	f->heap.loh_bytes += 50 * MB;
	f->heap.loh_free_bytes += 10 * MB;
	fixture_collect(f, 2, MS);
	fixture_close(f);
	assert_contains(diagnose(0, SCOPE_END), "loh_fragmentation");
	assert_null(strstr(finding_of("loh_fragmentation")->culprit, "between them"));
}

static void advice_names_libtenure_only_to_its_programs(void **state)
{
	(void)state;
	fixture_close(with_holes(false, MB));
	diagnose(0, SCOPE_END);
	assert_contains(finding_of("leak")->advice, "tenure snapshot");
	assert_contains(finding_of("loh_fragmentation")->advice, "tn_compact_loh_once");

	change_with_sql("h.db", "UPDATE runs SET runtime = 'dotnet'");
	diagnose(0, SCOPE_END);
	assert_contains(finding_of("leak")->advice, "the runtime's own heap dump");
	assert_contains(finding_of("loh_fragmentation")->advice, "the LOH once takes");
}

static void growing_holes_do_not_hide_a_leak_in_gen2(void **state)
{
	(void)state;
	fixture_close(with_holes(false, MB));
	assert_contains(diagnose(0, SCOPE_END), "leak");
}

static struct fixture *with_large_garbage(int64_t pause_ns, uint64_t survived)
{
	struct fixture *f = begin();

	for (int i = 0; i < 50; i++) {
		struct record full;

		young_second(f);
		fixture_alloc(f, type, site, MB, 30 * MB);
		fixture_death(f, type, site,
			      (struct ev_death){ 0, MB, 30 * MB, 2, 1, survived, 0 });
		full = fixture_collection(f, 2, pause_ns);
		full.gc_end.reason = EV_REASON_ALLOC_LARGE;
		fixture_finish(f, &full);
	}
	return f;
}

static void short_lived_large_objects_are_found_when_they_cost(void **state)
{
	(void)state;
	assert_found(with_large_garbage(500 * MS, 0), "short_lived_large");
	assert_first_says("caused 50 full collections", "struct session at open_session");
	assert_found(with_large_garbage(MS, 0), "");
	assert_found(with_large_garbage(500 * MS, 3), "");
}

/* Ten seconds in which 2,000 objects a second are queued, and `pace` are finalized. */
static struct fixture *with_finalizers(uint64_t pace, bool timer)
{
	struct fixture *f = begin();

	for (int i = 0; i < 10; i++) {
		struct record batch;

		f->heap.finalizer_queue += 2000;
		fixture_collect(f, 0, 50 * US);
		f->now_ns += 500 * MS;
		batch = fixture_record(f, EV_finalizer_run);
		batch.finalizer_run = (struct ev_finalizer_run){ type, pace, pace * MS, MS };
		fixture_send(f, &batch);
		f->heap.finalizer_queue -= pace;
		f->heap.finalizers_run += pace;
		if (timer)
			fixture_heap(f);
		f->now_ns += 500 * MS;
	}
	return f;
}

static void a_queue_that_never_drains_is_a_backlog(void **state)
{
	(void)state;
	assert_found(with_finalizers(500, true), "finalizer_backlog");
	assert_first_says("peaked at 15,500",
			  "struct session: 5,000 finalizers ran, taking 1.00 ms each");
	assert_found(with_finalizers(500, false), "finalizer_backlog");
	assert_found(with_finalizers(2000, true), "");
	assert_found(with_finalizers(2000, false), "");
}

static struct fixture *with_busy_finalizer(int64_t running_ns)
{
	struct fixture *f = begin();
	struct record busy = fixture_record(f, EV_finalizer_busy);

	f->heap.finalizer_queue = 77;
	fixture_heap(f);
	busy.finalizer_busy = (struct ev_finalizer_busy){ type, running_ns };
	fixture_send(f, &busy);
	return f;
}

static void a_stuck_finalizer_is_named_with_its_time_and_backlog(void **state)
{
	struct record pause;
	struct fixture *f;

	(void)state;
	assert_found(with_busy_finalizer(90 * SECOND), "stuck_finalizer");
	assert_first_says("running for 1m30s, and it was not seen to return. The backlog was 77",
			  "struct session");
	assert_int_equal(findings.items[0].state, FINDING_CRITICAL);
	f = with_busy_finalizer(90 * SECOND);
	f->now_ns += 5 * SECOND;
	fixture_heap(f);
	assert_found(f, "stuck_finalizer");
	assert_int_equal(findings.items[0].state, FINDING_WARNING);
	/* A slow exit is no sign that it returned. */
	f = with_busy_finalizer(90 * SECOND);
	f->now_ns += 5 * SECOND;
	assert_found(f, "stuck_finalizer");
	assert_int_equal(findings.items[0].state, FINDING_CRITICAL);
	assert_found(with_busy_finalizer(200 * MS), "");

	f = with_busy_finalizer(6 * SECOND);
	pause = fixture_record(f, EV_gc_busy);
	pause.gc_busy = (struct ev_gc_busy){ .seq = 1, .running_ns = 5900 * MS };
	fixture_send(f, &pause);
	assert_found(f, "");
}

static struct fixture *with_promoted_garbage(uint64_t survived)
{
	struct fixture *f = begin();

	for (int i = 0; i < 50; i++) {
		young_second(f);
		fixture_alloc(f, type, site, 64, 40 * MB);
		fixture_promote(f, type, site, 2, 36 * MB);
		fixture_death(f, type, site,
			      (struct ev_death){ 0, 64, 36 * MB, 2, 0, survived, 0 });
		fixture_collect(f, 2, 700 * MS);
	}
	return f;
}

static void objects_that_die_just_after_promotion_are_named(void **state)
{
	(void)state;
	assert_found(with_promoted_garbage(0), "early_death");
	assert_first_says("About 90% of all that was allocated reached gen2",
			  "struct session at open_session");
	assert_found(with_promoted_garbage(1), "early_death");
	assert_found(with_promoted_garbage(2), "");
}

/* Half of the collections are of gen2, and have the reason. */
static struct fixture *with_full_collections(enum ev_reason reason, int64_t pause_ns,
					     int64_t gap_ns)
{
	struct fixture *f = begin();

	for (int i = 0; i < 30; i++) {
		struct record full;

		f->now_ns += gap_ns;
		fixture_collect(f, 0, 50 * US);
		fixture_promote(f, type, site, 2, MB);
		full = fixture_collection(f, 2, pause_ns);
		full.gc_end.reason = reason;
		full.stack = reason == EV_REASON_INDUCED ? site : 0;
		fixture_finish(f, &full);
	}
	return f;
}

static void too_many_gen2_collections_are_traced_to_their_reason(void **state)
{
	(void)state;
	assert_found(with_full_collections(EV_REASON_ALLOC_SMALL, 50 * MS, 100 * MS),
		     "frequent_gen2");
	assert_first_says("30 : 0 : 30", "enters gen2 is struct session");
	assert_found(with_full_collections(EV_REASON_LOW_MEMORY, 50 * MS, 100 * MS),
		     "frequent_gen2");
	assert_contains(findings.items[0].advice, "Raise the limit");
	assert_found(with_full_collections(EV_REASON_ALLOC_SMALL, 2 * MS, 100 * MS), "");
	assert_found(with_full_collections(EV_REASON_ALLOC_SMALL, 100 * US, 100 * US), "");
}

static void induced_collections_name_their_caller(void **state)
{
	(void)state;
	assert_found(with_full_collections(EV_REASON_INDUCED, 50 * MS, 100 * MS),
		     "induced_collections");
	assert_first_says("asked for 30 of its 60", "open_session (server.c:42)");
	assert_found(with_full_collections(EV_REASON_INDUCED, 60 * US, 100 * MS), "");
}

static struct fixture *with_pins(uint64_t handles, uint64_t gap_bytes)
{
	struct fixture *f = begin();

	f->heap.handles = handles;
	f->heap.gen2_bytes = 20 * MB;
	f->heap.gen2_free_bytes = gap_bytes;
	for (int i = 0; i < 20; i++, f->now_ns += 100 * MS) {
		struct record young = fixture_collection(f, 0, 50 * US);

		young.gc_end.pinned_objects = 5000;
		fixture_finish(f, &young);
	}
	return f;
}

static void heavy_pinning_is_found_by_its_handles_or_its_gaps(void **state)
{
	(void)state;
	assert_found(with_pins(5000, 0), "pinning");
	assert_first_says("5,000 objects pinned", "pinned handles");
	assert_contains(findings.items[0].culprit, "of all kinds are in use), or else stacks");
	assert_found(with_pins(0, 10 * MB), "pinning");
	assert_first_says("Gaps take 10.0 MB", "Stacks");
	assert_found(with_pins(0, 0), "");
}

static struct fixture *with_stragglers(int threads)
{
	struct fixture *f = begin();
	struct record name = fixture_record(f, EV_thread);

	name.thread.tid = 100;
	fixture_send_text(f, name, "spinner");
	for (int i = 0; i < 40; i++, f->now_ns += 20 * MS) {
		struct record young = fixture_collection(f, 0, 2 * MS);

		young.gc_end.stop_ns = 1900 * US;
		young.gc_end.cpu_ns = 100 * US;
		young.gc_end.hijacked = 1;
		young.gc_end.slowest_tid = 100 + i % threads;
		fixture_finish(f, &young);
	}
	return f;
}

static void one_thread_that_is_always_last_to_stop_is_named(void **state)
{
	(void)state;
	assert_found(with_stragglers(1), "slow_stop");
	assert_first_says("76.0 ms went on waiting for threads to stop and 4.00 ms on collecting",
			  "spinner (100)");
	assert_found(with_stragglers(4), "");
}

static struct fixture *with_long_pause(int64_t cpu_ns)
{
	struct fixture *f = begin();
	struct record young = fixture_collection(f, 0, 400 * MS);

	young.gc_end.cpu_ns = cpu_ns;
	fixture_finish(f, &young);
	return f;
}

static void a_long_pause_with_little_cpu_time_blames_the_system(void **state)
{
	(void)state;
	assert_found(with_long_pause(6 * MS), "off_cpu");
	assert_first_says("off CPU for 390 ms", "The system");
	assert_found(with_long_pause(380 * MS), "");
}

static void no_finding_rests_on_a_figure_that_the_runtime_lacks(void **state)
{
	struct fixture *f = begin();

	(void)state;
	for (int i = 1; i <= 100; i++, f->now_ns += 100 * MS) {
		struct record end = fixture_record(f, EV_gc_end);

		end.gc_end.seq = i;
		end.gc_end.generation = 2;
		end.gc_end.pause_ns = 90 * MS;
		fixture_send(f, &end);
	}
	assert_found(f, "");
	for (size_t i = 0; i < FINDING_KINDS; i++)
		if (findings.items[i].state != FINDING_UNAVAILABLE)
			fail_msg("%s was checked", findings.items[i].id);
}

static void garbage_promoted_since_the_last_full_collection_is_not_blamed_for_a_leak(void **state)
{
	struct fixture *f = WITH_SURVIVORS(10, 20, 30, 40, 50, 60, 70, 80, 90, 100);

	(void)state;
	young_second(f);
	young_second(f);
	fixture_promote(f, fixture_type(f, "struct cached"), site, 2, 200 * MB);
	assert_found(f, "leak");
	assert_memory_equal(findings.items[0].culprit, "struct session", 14);
	assert_null(strstr(findings.items[0].culprit, "struct cached"));
}

static void a_second_suspect_must_outweigh_its_error(void **state)
{
	(void)state;
	assert_found(WITH_SURVIVORS(10, 20, 30, 40, 50, 60, 70, 80, 90, 100), "leak");
	change_with_sql("h.db", "UPDATE samples SET variance = 0");
	diagnose(0, SCOPE_END);
	assert_contains(findings.items[0].culprit, "Then struct reply");
	change_with_sql("h.db", "UPDATE samples SET variance = 1e15");
	diagnose(0, SCOPE_END);
	assert_null(strstr(findings.items[0].culprit, "struct reply"));
}

static void a_backlog_behind_one_finalizer_is_not_blamed_on_the_quick_ones(void **state)
{
	struct fixture *f = with_finalizers(5, true);
	struct record busy = fixture_record(f, EV_finalizer_busy);

	(void)state;
	busy.finalizer_busy =
		(struct ev_finalizer_busy){ fixture_type(f, "struct file"), 9 * SECOND };
	fixture_send(f, &busy);
	young_second(f);
	assert_found(f, "stuck_finalizer finalizer_backlog");
	assert_contains(finding_of("finalizer_backlog")->culprit, "struct file");
	assert_null(strstr(finding_of("finalizer_backlog")->evidence, "a wait of"));
}

static void a_leak_says_when_the_finalizer_queue_grew_with_it(void **state)
{
	(void)state;
	for (uint64_t queued = 0; queued <= 5000; queued += 5000) {
		struct fixture *f = begin();

		for (int i = 0; i < 10; i++) {
			young_second(f);
			f->heap.gen2_bytes += 10 * MB;
			f->heap.finalizer_queue += queued;
			fixture_collect(f, 2, MS);
		}
		assert_found(f, queued ? "leak finalizer_backlog" : "leak");
		assert_int_equal(
			!!strstr(finding_of("leak")->evidence, "queue grew from 15,000 to 50,000"),
			!!queued);
	}
}

static void a_heap_that_thrashes_at_its_limit_is_found_among_many_young_collections(void **state)
{
	struct fixture *f = with_full_collections(EV_REASON_LOW_MEMORY, 50 * MS, 100 * MS);

	(void)state;
	for (int i = 0; i < 300; i++)
		fixture_collect(f, 0, 50 * US);
	assert_found(f, "frequent_gen2");
	assert_contains(findings.items[0].advice, "Raise the limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(steady_growth_is_a_leak_with_its_type_and_the_time_left),
		e2e_test(three_full_collections_show_a_leak_if_they_span_long_enough),
		e2e_test(where_deaths_are_not_reported_allocation_is_not_blamed_for_a_leak),
		e2e_test(a_slow_leak_shows_behind_warm_up_and_noise),
		e2e_test(buffers_that_come_and_go_never_hide_a_trickle_of_small_objects),
		e2e_test(a_leak_counts_the_time_since_its_last_full_collection),
		e2e_test(loading_a_step_and_noise_are_no_leak),
		e2e_test(holes_that_nothing_fits_are_fragmentation_and_no_leak),
		e2e_test(buffers_that_await_a_collection_are_not_what_lives_between_the_holes),
		e2e_test(buffers_that_died_old_are_not_what_lives_between_their_holes),
		e2e_test(growing_holes_do_not_hide_a_leak_in_gen2),
		e2e_test(advice_names_libtenure_only_to_its_programs),
		e2e_test(neighbours_from_before_an_attach_are_not_guessed),
		e2e_test(short_lived_large_objects_are_found_when_they_cost),
		e2e_test(a_queue_that_never_drains_is_a_backlog),
		e2e_test(a_stuck_finalizer_is_named_with_its_time_and_backlog),
		e2e_test(objects_that_die_just_after_promotion_are_named),
		e2e_test(too_many_gen2_collections_are_traced_to_their_reason),
		e2e_test(induced_collections_name_their_caller),
		e2e_test(heavy_pinning_is_found_by_its_handles_or_its_gaps),
		e2e_test(one_thread_that_is_always_last_to_stop_is_named),
		e2e_test(a_long_pause_with_little_cpu_time_blames_the_system),
		e2e_test(no_finding_rests_on_a_figure_that_the_runtime_lacks),
		e2e_test(garbage_promoted_since_the_last_full_collection_is_not_blamed_for_a_leak),
		e2e_test(a_second_suspect_must_outweigh_its_error),
		e2e_test(a_backlog_behind_one_finalizer_is_not_blamed_on_the_quick_ones),
		e2e_test(a_leak_says_when_the_finalizer_queue_grew_with_it),
		e2e_test(a_heap_that_thrashes_at_its_limit_is_found_among_many_young_collections),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
