#ifndef BENCH_MEDIAN_H
#define BENCH_MEDIAN_H

#include <stdlib.h>

static inline int median_order(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Sorts the values; `count` is odd. */
static inline double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), median_order);
	return values[count / 2];
}

#endif
