/* One collection's record, and the totals of them all. The heap lock guards everything here. */
#ifndef GC_COLLECT_COLLECTION_H
#define GC_COLLECT_COLLECTION_H

#include "gc/heap/heap.h"
#include "gc/trace/hooks.h"

struct collection {
	struct ev_gc_end event;
	const struct call_site *induced_by;
	size_t before[GENERATIONS], survived[GENERATIONS];
	size_t root_bytes, items;	   /* the work done, for the pacer */
	size_t moved_bytes, unmoved_bytes; /* of gen2, by compaction */
	bool exiting; /* only its record needs the rest, so that counts as no pause */
	uint64_t this_pause_ns;
};

struct totals {
	uint64_t seq, collections[GENERATIONS];
	uint64_t promoted_bytes, dirty_cards, pause_ns;
	uint64_t departed_bytes; /* what threads that have detached took from buffers */
	uint64_t aged_bytes;	 /* how much of all that was taken from buffers has left gen0 */
	uint64_t pinned_bytes, large_bytes;
	uint64_t settled_bytes; /* totals_tenured_bytes() at the last idle or induced gen2 */
};

extern struct totals totals;

/* What all threads have taken from buffers. */
uint64_t totals_small_bytes(void);
uint64_t totals_allocated_bytes(void);
/* What has been promoted, or allocated outside gen0. */
uint64_t totals_tenured_bytes(void);

void collection_begin(struct collection *collection, unsigned int generation, enum ev_reason reason,
		      bool background);
/* With the buffers retired. */
void collection_note_sizes(struct collection *collection);
void collection_end(struct collection *collection);

/* A pause is cut into laps, each of which goes to one phase of one collection. */
void lap_start(void);
void lap_end(struct collection *collection, uint64_t *phase_ns);
/* Reading the thread's CPU clock is a system call, so it is done only around whole stretches. */
void lap_start_cpu(void);
void lap_end_cpu(struct collection *collection);

/* The barrier names some of the slots whose cards it dirties. Returns how many to pass over next.
 */
unsigned int collection_sample_card(uintptr_t slot);
/* With the world stopped, before anything moves: finds out whose slots those are. */
void collection_resolve_cards(void);

#endif
