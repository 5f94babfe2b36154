#include "gc/trace/pacer.h"

#define ROUND_RECORDS 64
#define LONG_ROUND_NS 200000000

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

uint64_t pacer_distance(const struct pacer *pacer, const struct pace *pace)
{
	uint64_t distance = LOAD(pacer->distance);

	return distance > pace->least_distance ? distance : pace->least_distance;
}

void pacer_count(struct pacer *pacer, const struct pace *pace, uint64_t weight, uint64_t now_ns)
{
	uint64_t total = __atomic_add_fetch(&pacer->total, weight, __ATOMIC_RELAXED);
	uint64_t records = __atomic_add_fetch(&pacer->round_records, 1, __ATOMIC_RELAXED);
	double elapsed_ns, distance, finest = (double)total / (double)pace->resolution;

	if (!weight || records < ROUND_RECORDS)
		return;
	/* The distance at which this round would have met the rate, approached by halves. */
	elapsed_ns = (double)(now_ns - LOAD(pacer->round_start_ns)) + 1;
	distance = (double)pacer_distance(pacer, pace);
	distance = (distance +
		    distance * (double)records * 1e9 / elapsed_ns / (double)pace->records_per_s) /
		   2;
	STORE(pacer->distance, (uint64_t)(distance < finest ? distance : finest));
	STORE(pacer->round_start_ns, now_ns);
	STORE(pacer->round_records, 0);
}

void pacer_relax(struct pacer *pacer, uint64_t now_ns)
{
	if (now_ns - LOAD(pacer->round_start_ns) > LONG_ROUND_NS)
		STORE(pacer->distance, LOAD(pacer->distance) / 4);
}
