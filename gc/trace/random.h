/* The chance that sampling needs, without libm. */
#ifndef GC_TRACE_RANDOM_H
#define GC_TRACE_RANDOM_H

#include <stdint.h>

/* Picks a sequence that no other process has. */
void random_seed(void);
/* Uniform in (0, 1), from any thread. */
double random_share(void);
/* Exponentially distributed, with mean 1. */
double random_gap(void);
/* The chance that such a gap is at most x: 1 - exp(-x). */
double random_gap_chance(double x);

#endif
