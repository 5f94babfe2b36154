/*
 * The finalization queue and the f-reachable queue, each split by generation as
 * the handles are. The heap lock guards them.
 */
#ifndef GC_COLLECT_FINALIZE_H
#define GC_COLLECT_FINALIZE_H

#include "gc/collect/tracing.h"
#include "gc/heap/blocks.h"
#include "gc/heap/heap.h"

enum finalize_class { ORDINARY, CRITICAL, CLASSES };

struct finalization {
	struct block_list registered[GENERATIONS];
	struct block_list ready[CLASSES][GENERATIONS];
	uint64_t queued[CLASSES];
	struct event filled;

	/* The finalizer thread writes these without the lock. */
	uint64_t finished[CLASSES]; /* run or skipped */
	uint64_t runs;
	struct block *running; /* its batch; it zeroes each item that it takes */
	struct event progressed;
};

extern struct finalization finalization;

/* Takes over a thread's registrations. */
void finalize_adopt(struct block_list *list);
/* Moves the dead to the f-reachable queue and keeps them. Returns how many. */
size_t finalize_find_dead(const struct tracing *tracing);
/* The f-reachable objects that may be of `generation` or younger. */
void finalize_each_ready(unsigned int generation, void (*visit)(uintptr_t *slot));
void finalize_each_registered(void (*visit)(uintptr_t *slot));
/* The objects of `generation` have moved up. */
void finalize_age(unsigned int generation);
/* The next batch to run, oldest first, or NULL. */
struct block *finalize_take_batch(enum finalize_class *order);
uint64_t finalize_backlog(void);

#endif
