/*
 * Chooses the mean distance between samples, in bytes or cards, so that their cost
 * stays a small share of the program's time. It starts dense, for short programs.
 *
 * Threads update a spacing without a lock. A race only blurs the rate: each sample
 * is weighed by the distance that was in force when it was drawn.
 */
#ifndef GC_TRACE_SPACING_H
#define GC_TRACE_SPACING_H

#include <stdint.h>

struct pace {
	uint64_t least_distance;
	uint64_t records_per_s;
	/* The rate gives way until a sample stands for this share (1/n) of all so far. */
	uint64_t resolution;
};

struct spacing {
	uint64_t distance;
	uint64_t total; /* of the weights so far */
	uint64_t round_start_ns, round_records;
};

uint64_t spacing_distance(const struct spacing *spacing, const struct pace *pace);
/* Counts one record; `weight` is 0 for one that is a consequence of an earlier sample. */
void spacing_count(struct spacing *spacing, const struct pace *pace, uint64_t weight,
		   uint64_t now_ns);
/* On a timer, so that the distance shrinks when samples have stopped coming. */
void spacing_relax(struct spacing *spacing, uint64_t now_ns);

#endif
