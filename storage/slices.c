#include "storage/slices.h"

#include <math.h>

#define PAUSE_BITS 5 /* kept of each pause, so 16 buckets to an octave */

int64_t slice_of(struct slicing slicing, int64_t time_ns)
{
	int64_t span = SLICE_NS;

	if (!slicing.keep || time_ns < 0)
		return 0;
	while (span < INT64_MAX / SLICE_FACTOR) {
		int64_t wider = span * SLICE_FACTOR;

		if ((slicing.now_ns - time_ns / wider * wider) / span < SLICE_FACTOR + slicing.keep)
			break;
		span = wider;
	}
	return time_ns / span * span;
}

static int dropped_bits(int64_t pause_ns)
{
	int bits = 64 - __builtin_clzll((uint64_t)pause_ns | 1);

	return bits > PAUSE_BITS ? bits - PAUSE_BITS : 0;
}

int64_t pause_bucket_low(int64_t pause_ns)
{
	return pause_ns & (int64_t)(UINT64_MAX << dropped_bits(pause_ns));
}

double pause_bucket_high(int64_t pause_ns)
{
	return (double)pause_bucket_low(pause_ns) + ldexp(1, dropped_bits(pause_ns));
}
