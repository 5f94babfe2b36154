/* How summaries divide time, and pauses, into buckets. */
#ifndef STORAGE_SLICES_H
#define STORAGE_SLICES_H

#include <stdint.h>

#define SLICE_NS 1000000000LL
#define SLICE_FACTOR 10

/* Going back from now_ns, slices grow tenfold after `keep` of each length. */
struct slicing {
	int64_t now_ns;
	int64_t keep; /* 0 puts everything in one slice */
};

/* The start of the slice that holds a time. */
int64_t slice_of(struct slicing slicing, int64_t time_ns);

#define PAUSE_BUCKETS_AN_OCTAVE 16
#define PAUSE_BUCKETS (60 * PAUSE_BUCKETS_AN_OCTAVE)

/* Buckets count from 0. Each ends where the next starts, at most a sixteenth further on. */
int pause_bucket(int64_t pause_ns);
double pause_bucket_start(int bucket);

#endif
