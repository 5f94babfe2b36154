#include "storage/analysis/gate/stats.h"

#include <math.h>
#include <stdlib.h>

#define TRIM_DIVISOR 5 /* a fifth goes from each end */
#define MISS_CHANCE 0.2

static int compare_doubles(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static size_t kept_by_trimming(size_t count)
{
	return count - 2 * (count / TRIM_DIVISOR);
}

static struct estimate trim(const double *sorted, size_t count, size_t kept)
{
	size_t cut = (count - kept) / 2;
	double low = sorted[cut], span = sorted[count - 1 - cut] - low;
	double sum = 0, winsorized_mean, squares = 0;

	/* Distances from the lowest kept value, so that equal values give exactly no variance. */
	for (size_t i = cut; i < count - cut; i++)
		sum += sorted[i] - low;
	winsorized_mean = (sum + (double)cut * span) / (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow(fmin(fmax(sorted[i] - low, 0), span) - winsorized_mean, 2);
	return (struct estimate){
		.value = low + sum / (double)kept,
		.variance = kept > 1 ? squares / (double)(kept * (kept - 1)) : 0,
		.df = (double)(kept - 1),
	};
}

struct estimate stats_trimmed_mean(double *values, size_t count)
{
	struct estimate e;

	qsort(values, count, sizeof(*values), compare_doubles);
	e = trim(values, count, kept_by_trimming(count));
	/* Counts such as 3 3 3 3 4 trim to a certainty that the sample does not have. */
	if (e.variance == 0)
		e.variance = trim(values, count, count).variance;
	return e;
}

static double df_term(struct estimate e)
{
	return e.variance > 0 ? e.variance * e.variance / e.df : 0;
}

struct estimate stats_difference(struct estimate a, struct estimate b)
{
	double variance = a.variance + b.variance, terms = df_term(a) + df_term(b);

	return (struct estimate){
		.value = b.value - a.value,
		.variance = variance,
		.df = terms > 0 ? variance * variance / terms : INFINITY, /* Welch-Satterthwaite */
	};
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
	const int depth = 100;
	double fraction = 1;

	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(1 - x, b, a);
	for (int m = depth; m >= 0; m--) {
		fraction =
			1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / fraction;
		if (m)
			fraction = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / fraction;
	}
	return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) /
	       (a * fraction);
}

/* From here on Student's t is taken as normal. */
#define NORMAL_DF 1e5

double stats_t_tail(double t, double df)
{
	if (t < 0)
		return 1 - stats_t_tail(-t, df);
	if (df > NORMAL_DF)
		return erfc(t / M_SQRT2) / 2;
	return incomplete_beta(df / (df + t * t), df / 2, 0.5) / 2;
}

double stats_t_critical(double tail, double df)
{
	double low = 0, high = 1;

	while (stats_t_tail(high, df) > tail)
		high *= 2;
	for (int i = 0; i < 40; i++) {
		double middle = (low + high) / 2;

		if (stats_t_tail(middle, df) > tail)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double stats_margin(struct estimate e, double tail)
{
	return e.variance > 0 ? stats_t_critical(tail, e.df) * sqrt(e.variance) : 0;
}

double stats_p_above_zero(struct estimate e)
{
	if (e.variance > 0)
		return stats_t_tail(e.value / sqrt(e.variance), e.df);
	return e.value > 0 ? 0 : 1;
}

size_t stats_repeats_needed(struct estimate difference, size_t repeats, double effect, double tail)
{
	size_t low = repeats + 1, high = STATS_MAX_REPEATS;

	while (low < high) {
		size_t n = (low + high) / 2;
		double growth = (double)n / (double)repeats;
		struct estimate then = {
			.variance = difference.variance / growth,
			.df = difference.df * growth,
		};

		if (stats_margin(then, tail) + stats_margin(then, MISS_CHANCE) <= effect)
			high = n;
		else
			low = n + 1;
	}
	return high;
}
