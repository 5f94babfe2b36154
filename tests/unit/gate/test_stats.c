/* Expected values come from SciPy 1.10: t.sf, t.isf, and ttest_ind with trim=0.2. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "storage/analysis/gate/stats.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static void assert_close(double got, double want)
{
	if (!(fabs(got - want) <= 1e-7 * fabs(want)))
		fail_msg("%.12g is not %.12g", got, want);
}

static void t_tail_matches_scipy(void **state)
{
	static const double cases[][3] = {
		{ 0, 3, 0.5 },
		{ 0.5, 1, 0.35241638235 },
		{ 2, 2, 0.0917517095361 },
		{ -1.3, 4.7, 0.873151352068 },
		{ 7.6, 4, 0.000804141063258 },
		{ 4.2, 9.31, 0.00107014668888 },
		{ 1.7, 1200, 0.0446950308575 },
		{ 1.75, 90000, 0.0400608606915 },
		{ 3.3, 50000, 0.000483762155317 },
		{ 40, 2.5, 7.09781714525e-05 },
		{ 3, INFINITY, 0.00134989803163 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_close(stats_t_tail(cases[i][0], cases[i][1]), cases[i][2]);
}

static void t_critical_matches_scipy(void **state)
{
	static const double cases[][3] = {
		{ 0.025, 1, 12.7062047364 },	    { 0.025, 10, 2.22813885196 },
		{ 0.001, 2, 22.32712477 },	    { 0.0008, 3.6, 8.57980148039 },
		{ 0.2, 7, 0.896029644314 },	    { 1e-06, 30, 5.87111712042 },
		{ 0.005, INFINITY, 2.57582930355 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_close(stats_t_critical(cases[i][0], cases[i][1]), cases[i][2]);
}

static void yuen_test_matches_scipy(void **state)
{
	struct {
		double a[12], b[12];
		size_t a_count, b_count;
		double difference, t, p;
	} cases[] = {
		{ { 10.2, 9.8, 10.5, 31, 10.1 },
		  { 12.4, 12.9, 12.1, 13.3, 12.6 },
		  5,
		  5,
		  2.36666666667,
		  8.94515919455,
		  0.000516445587918 },
		{ { 101, 98, 105, 99, 250, 103, 97, 102, 100, 104 },
		  { 126, 119, 131, 124, 128, 90, 122, 135, 127, 125, 410, 123 },
		  10,
		  12,
		  24.25,
		  12.1978234776,
		  2.32800807178e-08 },
		{ { 5, 7, 6, 9, 8, 4, 6 },
		  { 6, 5, 8, 7, 4 },
		  7,
		  5,
		  -0.4,
		  -0.372616391489,
		  0.637216274886 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct estimate d =
			stats_difference(stats_trimmed_mean(cases[i].a, cases[i].a_count),
					 stats_trimmed_mean(cases[i].b, cases[i].b_count));

		assert_close(d.value, cases[i].difference);
		assert_close(d.value / sqrt(d.variance), cases[i].t);
		assert_close(stats_p_above_zero(d), cases[i].p);
	}
}

static void interval_ends_at_zero_where_p_is_its_tail(void **state)
{
	struct estimate d = { .value = 3, .variance = 0.7, .df = 6.5 };

	(void)state;
	assert_close(stats_margin(d, stats_p_above_zero(d)), d.value);
}

static void ties_do_not_fake_certainty(void **state)
{
	double nearly[] = { 3, 3, 4, 3, 3 }, equal[] = { 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1 };

	(void)state;
	assert_close(stats_trimmed_mean(nearly, COUNT(nearly)).variance, 0.04);
	assert_true(stats_trimmed_mean(equal, COUNT(equal)).variance == 0);
}

/* Noise as times have it: a few percent, and one repeat in twenty far slower. */
static struct estimate noisy_sample(unsigned short seed[3], size_t count, double centre)
{
	double values[STATS_MAX_REPEATS];

	for (size_t i = 0; i < count; i++) {
		double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));

		values[i] = centre * exp(0.05 * normal) * (erand48(seed) < 0.05 ? 3 : 1);
	}
	return stats_trimmed_mean(values, count);
}

static double share_significant(size_t repeats, double ratio, double tail)
{
	unsigned short seed[3] = { 1, 2, 3 };
	const int tries = 4000;
	int found = 0;

	for (int i = 0; i < tries; i++) {
		struct estimate a = noisy_sample(seed, repeats, 1);
		struct estimate b = noisy_sample(seed, repeats, ratio);

		found += stats_p_above_zero(stats_difference(a, b)) < tail;
	}
	return (double)found / tries;
}

static void outliers_neither_raise_alarms_nor_hide_a_rise(void **state)
{
	(void)state;
	assert_true(share_significant(5, 1, 0.01) < 0.015);
	assert_true(share_significant(10, 1, 0.01) < 0.015);
	assert_true(share_significant(10, 1.25, 0.001) > 0.9);
}

static void repeats_needed_follow_the_power_formula(void **state)
{
	/* One run a side with a standard deviation of 1: n = 2 (1.960 + 0.842)^2 / 0.5^2 = 62.8 */
	struct estimate d = { .variance = 2, .df = INFINITY };

	(void)state;
	assert_int_equal(stats_repeats_needed(d, 1, 0.5, 0.025), 63);
	assert_int_equal(stats_repeats_needed(d, 1, 1e-9, 0.025), STATS_MAX_REPEATS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(t_tail_matches_scipy),
		cmocka_unit_test(t_critical_matches_scipy),
		cmocka_unit_test(yuen_test_matches_scipy),
		cmocka_unit_test(interval_ends_at_zero_where_p_is_its_tail),
		cmocka_unit_test(ties_do_not_fake_certainty),
		cmocka_unit_test(outliers_neither_raise_alarms_nor_hide_a_rise),
		cmocka_unit_test(repeats_needed_follow_the_power_formula),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
