/*
 * Runs one collection.
 *
 *   young       evacuate.c copies the survivors, or young.c promotes a generation whole
 *   blocking    mark.c, then sweep.c, then compact.c if the plan finds it worth it
 *   background  see background.h
 *
 * Every function needs the heap lock.
 */
#ifndef GC_COLLECT_COLLECT_H
#define GC_COLLECT_COLLECT_H

#include "gc/collect/collection.h"

struct request {
	unsigned int generation;
	enum ev_reason reason;
	bool background;
	bool may_skip_tracing; /* the pacer decides; nobody waits for a particular object to die */
	bool compact, compact_loh;
	size_t budget_bytes, spent_bytes;
	const struct call_site *induced_by;
	/* Runs in the same pause, afterwards. */
	void (*then)(void *);
	void *then_arg;
};

/* The next blocking gen2 collection compacts the LOH. */
extern bool compact_loh_requested;

void collect(const struct request *request);
/* A pause for the background collection alone. NO_DEADLINE finishes it. */
void collect_help_background(uint64_t budget_ns);
/* Finishes it for the sake of its record. An unwatched program would not have paused for that. */
void collect_finish_at_exit(void *unused);
/* Calls fn with the world stopped, and no collection. */
void collect_nothing(void (*fn)(void *), void *arg);

#endif
