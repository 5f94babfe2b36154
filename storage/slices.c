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

int pause_bucket(int64_t pause_ns)
{
	int dropped_bits = 64 - __builtin_clzll((uint64_t)pause_ns | 1) - PAUSE_BITS;

	if (pause_ns < 0 || dropped_bits < 0)
		return pause_ns < 0 ? 0 : (int)pause_ns;
	return dropped_bits * PAUSE_BUCKETS_AN_OCTAVE + (int)(pause_ns >> dropped_bits);
}

double pause_bucket_start(int bucket)
{
	if (bucket < PAUSE_BUCKETS_AN_OCTAVE)
		return bucket;
	return ldexp(PAUSE_BUCKETS_AN_OCTAVE + bucket % PAUSE_BUCKETS_AN_OCTAVE,
		     bucket / PAUSE_BUCKETS_AN_OCTAVE - 1);
}
