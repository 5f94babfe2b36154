/*
 * The gate's statistics, as pure functions.
 *
 * A busy machine now and then makes one repeat several times slower, which
 * ruins a mean and its variance. So samples are summed up by their 20% trimmed
 * mean, and compared by Yuen's test: Welch's t test on trimmed means.
 */
#ifndef STORAGE_ANALYSIS_GATE_STATS_H
#define STORAGE_ANALYSIS_GATE_STATS_H

#include <stddef.h>

/* The smallest sample from which the trimming drops an outlier. */
#define STATS_MIN_REPEATS 5
#define STATS_MAX_REPEATS 1000

struct estimate {
	double value;
	double variance; /* of the value: its standard error, squared */
	double df;	 /* degrees of freedom; INFINITY when the variance is known */
};

/* Sorts `values`. A sample of one has no variance and no degrees of freedom. */
struct estimate stats_trimmed_mean(double *values, size_t count);
/* b - a, for independent estimates. */
struct estimate stats_difference(struct estimate a, struct estimate b);

/* The chance that Student's t exceeds `t`, and the inverse for a chance up to a half. */
double stats_t_tail(double t, double df);
double stats_t_critical(double tail, double df);

/* How far the truth may lie to one side of the value, but for a chance of `tail`. */
double stats_margin(struct estimate e, double tail);
/* The chance of so large a value when the truth is zero. */
double stats_p_above_zero(struct estimate e);

/*
 * Repeats on each side with which a true difference of `effect` is significant
 * four times in five, given the difference that `repeats` gave. More than
 * `repeats`, and at most STATS_MAX_REPEATS.
 */
size_t stats_repeats_needed(struct estimate difference, size_t repeats, double effect, double tail);

#endif
