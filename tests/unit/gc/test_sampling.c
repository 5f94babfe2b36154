/* What allocation sampling rests on: its chances, its pace and its stacks. */
#include <alloca.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "gc/os/base.h"
#include "gc/trace/random.h"
#include "gc/trace/spacing.h"
#include "gc/trace/unwind.h"

/* Last, because its macro fail() would rename the collector's function. */
#include <cmocka.h>

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))
#define NO_TAIL_CALL() __asm__ volatile("")

/* random_seed() is not called, so the sequence is always the same. */
static void gaps_are_exponential_and_their_chance_is_right(void **state)
{
	static const double limits[] = { 0.001, 0.1, 1, 3, 8 };
	const int draws = 200000;

	(void)state;
	for (size_t i = 0; i < sizeof(limits) / sizeof(*limits); i++) {
		double chance = -expm1(-limits[i]), hits = 0;

		assert_true(fabs(random_gap_chance(limits[i]) / chance - 1) < 1e-5);
		for (int draw = 0; draw < draws; draw++)
			hits += random_gap() <= limits[i];
		assert_true(fabs(hits - draws * chance) < 4 * sqrt(draws * chance * (1 - chance)));
	}
}

static const struct pace pace = { .least_distance = 1000,
				  .records_per_s = 5000,
				  .resolution = 100 };

/* Simulates one second of a program, and gives its samples. */
static int samples_in_a_second(struct spacing *spacing, uint64_t *now_ns, uint64_t bytes_per_s)
{
	uint64_t end_ns = *now_ns + 1000000000;
	int samples = 0;

	for (; *now_ns < end_ns; samples++) {
		uint64_t distance = spacing_distance(spacing, &pace);

		*now_ns += distance * 1000000000 / bytes_per_s;
		spacing_count(spacing, &pace, distance, *now_ns);
		spacing_relax(spacing, *now_ns);
	}
	return samples;
}

static void the_rate_is_capped_and_sampling_grows_dense_again(void **state)
{
	struct spacing spacing = { 0 };
	uint64_t now_ns = 0;

	(void)state;
	assert_in_range(samples_in_a_second(&spacing, &now_ns, 10000000000), 5000, 6500);
	assert_in_range(samples_in_a_second(&spacing, &now_ns, 10000000000), 4900, 5100);
	for (int second = 0; second < 4; second++)
		samples_in_a_second(&spacing, &now_ns, 1000000);
	assert_int_equal(spacing_distance(&spacing, &pace), pace.least_distance);
}

static uint64_t found[EV_MAX_STACK], expected[4];
static size_t depth;
static uintptr_t stack_top;

static NOINLINE void capture(void)
{
	struct call_site site = { .pc = RETURN_ADDRESS,
				  .sp = (uintptr_t)__builtin_dwarf_cfa(),
				  .fp = *(uintptr_t *)__builtin_frame_address(0),
				  .stack_top = stack_top };

	expected[0] = site.pc;
	depth = unwind(&site, found);
}

/* alloca() makes the compiler find this frame through the frame pointer. */
static NOINLINE void with_frame_pointer(size_t bytes)
{
	char *room = alloca(bytes);

	expected[1] = RETURN_ADDRESS;
	capture();
	__asm__ volatile("" : : "r"(room));
}

static NOINLINE void recurse(int levels)
{
	static volatile size_t bytes = 100;

	if (levels == 10)
		expected[2] = RETURN_ADDRESS;
	if (levels)
		recurse(levels - 1);
	else
		with_frame_pointer(bytes);
	NO_TAIL_CALL();
}

static void stacks_need_no_frame_pointers_and_fold_recursion(void **state)
{
	static volatile int levels = 10;

	stack_top = (uintptr_t)__builtin_dwarf_cfa();
	expected[3] = RETURN_ADDRESS;
	/* The second time, the rules come from the cache. */
	for (int i = 0; i < 2; i++) {
		recurse(levels);
		assert_int_equal(depth, 4);
		assert_memory_equal(found, expected, sizeof(expected));
	}
	(void)state;
}

static void a_walk_reads_nothing_past_the_stacks_top(void **state)
{
	(void)state;
	stack_top = 0;
	recurse(10);
	assert_int_equal(depth, 1);
	assert_int_equal(found[0], expected[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gaps_are_exponential_and_their_chance_is_right),
		cmocka_unit_test(the_rate_is_capped_and_sampling_grows_dense_again),
		cmocka_unit_test(stacks_need_no_frame_pointers_and_fold_recursion),
		cmocka_unit_test(a_walk_reads_nothing_past_the_stacks_top),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
