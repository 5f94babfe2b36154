/* The pacer against a simulated heap, whose objects die at a steady rate. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "gc/collect/pacer.h"

/* The collector has a fail() of its own, so cmocka's comes last. */
#include <cmocka.h>

#define GB (1024 * MB)
#define OBJECT_BYTES 48

struct program {
	double kept;	   /* share of allocation that outlives the moment */
	double live_bytes; /* in the steady state */
	double mark_speed; /* bytes marked in the background for each byte allocated */
};

struct simulation {
	struct pacer pacer;
	struct heap_sizes sizes;
	double live[3];
	bool marking;
	double unmarked_bytes, opening_bytes, opening_live;
	struct old_result result;

	size_t peak_bytes, most_traced_bytes, traced_bytes, untraced_bytes, assists,
		old_collections;
};

static void start(struct simulation *s, size_t limit_bytes, bool spare_core)
{
	*s = (struct simulation){
		.sizes = { .limit_bytes = limit_bytes,
			   .threads = 1,
			   .workers = 2,
			   .spare_core = spare_core },
	};
	pacer_init(&s->pacer);
}

static void forget_figures(struct simulation *s)
{
	s->peak_bytes = s->most_traced_bytes = s->traced_bytes = s->untraced_bytes = 0;
	s->assists = s->old_collections = 0;
}

static void allocate(struct simulation *s, const struct program *program, size_t bytes)
{
	double lifetimes = (double)bytes * program->kept / program->live_bytes;

	s->live[0] = program->live_bytes * -expm1(-lifetimes);
	s->live[1] *= exp(-lifetimes);
	s->live[2] *= exp(-lifetimes);
	s->unmarked_bytes -= (double)bytes * program->mark_speed;
	s->peak_bytes = max_size(s->peak_bytes, bytes + s->sizes.gen1_bytes + s->sizes.gen2_bytes);
}

/* Returns the bytes that move up. */
static size_t collect_one(struct simulation *s, unsigned int gen, size_t bytes, bool traces,
			  struct young_result *traced)
{
	if (!traces) {
		pacer_after_untraced(&s->pacer, gen, bytes);
		s->untraced_bytes += gen ? 0 : bytes;
		return bytes;
	}
	traced->generation = (unsigned int)max_size(traced->generation, gen);
	traced->before_bytes[gen] = bytes;
	traced->survived_bytes[gen] = (size_t)s->live[gen];
	traced->items += (size_t)s->live[gen] / OBJECT_BYTES;
	return (size_t)s->live[gen];
}

static void promote_gen1(struct simulation *s, size_t bytes)
{
	s->sizes.gen2_object_bytes = s->sizes.gen2_bytes += bytes;
	s->live[2] += s->live[1];
	s->live[1] = 0;
	s->sizes.gen1_bytes = 0;
}

static void collect_young(struct simulation *s, size_t gen0_bytes, bool gen1)
{
	bool traces[2] = { pacer_traces(&s->pacer, 0), pacer_traces(&s->pacer, 1) };
	struct young_result traced = { 0 };

	if (gen1)
		promote_gen1(s, collect_one(s, 1, s->sizes.gen1_bytes, traces[1], &traced));
	s->sizes.gen1_bytes += collect_one(s, 0, gen0_bytes, traces[0], &traced);
	s->live[1] += s->live[0];
	if (!traces[0])
		return;
	pacer_after_traced(&s->pacer, &s->sizes, &traced);
	s->traced_bytes += traced.items * OBJECT_BYTES;
	s->most_traced_bytes = max_size(s->most_traced_bytes, traced.items * OBJECT_BYTES);
}

static void open_marking(struct simulation *s, size_t gen0_bytes)
{
	s->result = (struct old_result){ 0 };
	for (unsigned int gen = 0; gen < 2; gen++) {
		if (pacer_traces(&s->pacer, gen))
			continue;
		s->result.untraced |= 1U << gen;
		s->result.untraced_bytes += gen ? s->sizes.gen1_bytes : gen0_bytes;
		s->result.proven_bytes += (size_t)s->live[gen];
	}
	collect_young(s, gen0_bytes, true);
	promote_gen1(s, s->sizes.gen1_bytes);
	s->opening_bytes = (double)s->sizes.gen2_bytes;
	s->unmarked_bytes = s->opening_live = s->live[2];
	s->marking = true;
}

static void close_marking(struct simulation *s)
{
	s->result.floating_bytes = s->sizes.gen2_bytes - (size_t)s->opening_bytes;
	s->sizes.gen2_object_bytes = s->sizes.gen2_bytes =
		(size_t)s->opening_live + s->result.floating_bytes;
	pacer_after_old(&s->pacer, &s->sizes, &s->result);
	s->marking = false;
	s->old_collections++;
}

static void run(struct simulation *s, const struct program *program, size_t total_bytes)
{
	for (size_t done = 0, bytes; done < total_bytes; done += bytes) {
		uint64_t assist_ns;

		bytes = pacer_gen0_bytes(&s->pacer);
		allocate(s, program, bytes);
		if (s->marking && s->unmarked_bytes <= 0)
			close_marking(s);
		if (!s->marking && pacer_gen2_is_due(&s->pacer, &s->sizes))
			open_marking(s, bytes);
		else
			collect_young(s, bytes, pacer_gen1_is_due(&s->pacer, &s->sizes));
		assist_ns = s->marking ? pacer_assist_ns(&s->pacer, &s->sizes) : 0;
		/* Two workers mark an object each in 12 ns. */
		s->unmarked_bytes -= (double)assist_ns * 2 * OBJECT_BYTES / 12;
		s->assists += assist_ns != 0;
	}
}

static const struct program short_lived = { 1, 64 * KB, 4 };
static const struct program cache = { 1, 200 * MB, 4 };

static void nursery_stays_small_while_little_survives(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 16 * GB, true);
	run(&s, &short_lived, 4 * GB);
	assert_in_range(pacer_gen0_bytes(&s.pacer), 1 * MB, 16 * MB);
	assert_int_equal(s.untraced_bytes, 0);
	assert_int_equal(s.old_collections, 0);
}

static void survivors_are_not_copied_while_nearly_all_survive(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 16 * GB, true);
	run(&s, &cache, 4 * GB);
	assert_in_range(s.traced_bytes, 1, 4 * GB / 25);
	assert_in_range(s.most_traced_bytes, 1, 8 * MB);
}

static void marking_that_keeps_up_needs_no_help_and_bounds_the_heap(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 16 * GB, true);
	run(&s, &cache, 1 * GB);
	forget_figures(&s);
	run(&s, &cache, 8 * GB);
	assert_int_equal(s.assists, 0);
	assert_in_range(s.peak_bytes, 200 * MB, 500 * MB);
	assert_in_range(s.old_collections, 20, 80);
}

static void pauses_bound_the_heap_when_the_marker_never_runs(void **state)
{
	(void)state;
	for (int spare_core = 0; spare_core < 2; spare_core++) {
		struct simulation s;

		start(&s, 16 * GB, spare_core);
		run(&s, &(struct program){ 1, 200 * MB, 0 }, 8 * GB);
		assert_true(s.assists > 0);
		assert_in_range(s.peak_bytes, 200 * MB, 700 * MB);
	}
}

static void tracing_resumes_soon_after_the_program_stops_keeping_things(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 16 * GB, true);
	run(&s, &(struct program){ 1, 1000.0 * GB, 4 }, 2 * GB);
	assert_false(pacer_traces(&s.pacer, 1));
	forget_figures(&s);
	run(&s, &(struct program){ 0.01, 2.0 * GB, 4 }, 2 * GB);
	assert_in_range(s.untraced_bytes, 0, 160 * MB);
}

static void tracing_resumes_with_a_nursery_that_cannot_stall(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 16 * GB, true);
	run(&s, &cache, 1 * GB);
	/* The program drops everything just as a marking opens, and builds it up again. */
	pacer_after_old(&s.pacer, &s.sizes,
			&(struct old_result){ .untraced = 1, .untraced_bytes = 32 * MB });
	assert_true(pacer_traces(&s.pacer, 0));
	assert_in_range(pacer_gen0_bytes(&s.pacer), 1, 4 * MB);
}

static void moderate_survival_is_traced_within_the_pause_goal(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 16 * GB, true);
	run(&s, &(struct program){ 0.25, 100 * MB, 4 }, 4 * GB);
	assert_int_equal(s.untraced_bytes, 0);
	assert_in_range(s.most_traced_bytes, 1, 32 * MB);
}

static size_t settled_budget(size_t attached, size_t signalled)
{
	struct young_result result = { .attached = attached, .signalled = signalled };
	struct simulation s;

	start(&s, 16 * GB, true);
	for (int i = 0; i < 20; i++) {
		result.before_bytes[0] = pacer_gen0_bytes(&s.pacer);
		pacer_after_traced(&s.pacer, &s.sizes, &result);
	}
	return pacer_gen0_bytes(&s.pacer);
}

static void threads_that_only_wait_make_collections_rarer(void **state)
{
	(void)state;
	assert_in_range(settled_budget(1, 0), 1 * MB, 4 * MB);
	assert_in_range(settled_budget(2, 1), 8 * MB, 16 * MB);
	assert_in_range(settled_budget(1000, 0), 24 * MB, 64 * MB);
	assert_int_equal(settled_budget(1000, 999), 128 * MB);
}

static void heap_stays_under_a_tight_limit(void **state)
{
	struct simulation s;

	(void)state;
	start(&s, 300 * MB, true);
	run(&s, &cache, 4 * GB);
	assert_in_range(s.peak_bytes, 200 * MB, 300 * MB);
}

static void compaction_is_planned_only_for_waste_that_will_not_be_reused(void **state)
{
	static const struct {
		struct old_shape shape;
		bool wanted;
	} cases[] = {
		{ { .live_bytes = 100 * MB, .gap_bytes = 30 * MB, .hole_bytes = 100 * MB }, false },
		{ { .live_bytes = 100 * MB, .gap_bytes = 200 * MB }, true },
		{ { .live_bytes = 10 * MB, .hole_bytes = 900 * MB }, true },
		{ { .live_bytes = 100 * KB, .gap_bytes = 700 * KB }, false },
	};
	struct pacer pacer;

	(void)state;
	pacer_init(&pacer);
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_int_equal(pacer_wants_compaction(&pacer, &cases[i].shape), cases[i].wanted);
}

static void compaction_rests_after_finding_most_things_pinned(void **state)
{
	const struct old_shape sparse = { .live_bytes = 100 * MB, .gap_bytes = 200 * MB };
	struct simulation s;
	int collections = 0;

	(void)state;
	start(&s, 16 * GB, true);
	pacer_after_compaction(&s.pacer, 8 * MB, 1 * MB);
	assert_true(pacer_wants_compaction(&s.pacer, &sparse));
	pacer_after_compaction(&s.pacer, 1 * MB, 8 * MB);
	for (; !pacer_wants_compaction(&s.pacer, &sparse) && collections < 100; collections++)
		pacer_after_old(&s.pacer, &s.sizes, &s.result);
	assert_int_equal(collections, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nursery_stays_small_while_little_survives),
		cmocka_unit_test(survivors_are_not_copied_while_nearly_all_survive),
		cmocka_unit_test(marking_that_keeps_up_needs_no_help_and_bounds_the_heap),
		cmocka_unit_test(pauses_bound_the_heap_when_the_marker_never_runs),
		cmocka_unit_test(tracing_resumes_soon_after_the_program_stops_keeping_things),
		cmocka_unit_test(tracing_resumes_with_a_nursery_that_cannot_stall),
		cmocka_unit_test(moderate_survival_is_traced_within_the_pause_goal),
		cmocka_unit_test(threads_that_only_wait_make_collections_rarer),
		cmocka_unit_test(heap_stays_under_a_tight_limit),
		cmocka_unit_test(compaction_is_planned_only_for_waste_that_will_not_be_reused),
		cmocka_unit_test(compaction_rests_after_finding_most_things_pinned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
