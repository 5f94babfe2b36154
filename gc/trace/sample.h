/* Sampled allocations and cards, and the sampled objects that are followed through their lives. */
#ifndef GC_TRACE_SAMPLE_H
#define GC_TRACE_SAMPLE_H

#include "gc/trace/hooks.h"

struct sample {
	void *object;
	uint64_t size_bytes, weight_bytes;
	uint64_t entered_seq; /* the latest collection begun when it entered its generation */
	uint32_t type;
	uint32_t survived; /* collections of its present generation */
	uint8_t generation, depth;
	bool large;
	uint64_t stack[EV_MAX_STACK];
};

/* A new watcher gets dense samples at first. */
void sample_restart(void);
void sample_tick(uint64_t now_ns);
/* Charges a promote or death record to the rate of allocation samples. */
void sample_count_sequel(void);

/* From a thread that cannot be stopped. */
void follow_add(const struct sample *sample);
/* In a forked child, whose run did not see the parent's objects allocated. */
void follow_forget(void);

#endif
