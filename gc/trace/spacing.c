#include "gc/trace/spacing.h"

#include "gc/os/base.h"

#define ROUND_RECORDS 64
#define LONG_ROUND_NS 200000000

uint64_t spacing_distance(const struct spacing *spacing, const struct pace *pace)
{
	uint64_t distance = READ_ONCE(spacing->distance);

	return distance > pace->least_distance ? distance : pace->least_distance;
}

void spacing_count(struct spacing *spacing, const struct pace *pace, uint64_t weight,
		   uint64_t now_ns)
{
	uint64_t total = ATOMIC_ADD(spacing->total, weight);
	uint64_t records = ATOMIC_ADD(spacing->round_records, 1);
	double elapsed_ns, distance, finest = (double)total / (double)pace->resolution;

	if (!weight || records < ROUND_RECORDS)
		return;
	/* The distance at which this round would have met the rate, approached by halves. */
	elapsed_ns = (double)(now_ns - READ_ONCE(spacing->round_start_ns)) + 1;
	distance = (double)spacing_distance(spacing, pace);
	distance = (distance +
		    distance * (double)records * 1e9 / elapsed_ns / (double)pace->records_per_s) /
		   2;
	WRITE_ONCE(spacing->distance, (uint64_t)(distance < finest ? distance : finest));
	WRITE_ONCE(spacing->round_start_ns, now_ns);
	WRITE_ONCE(spacing->round_records, 0);
}

void spacing_relax(struct spacing *spacing, uint64_t now_ns)
{
	if (now_ns - READ_ONCE(spacing->round_start_ns) > LONG_ROUND_NS)
		WRITE_ONCE(spacing->distance, READ_ONCE(spacing->distance) / 4);
}
