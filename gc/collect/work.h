/*
 * Work stacks, and the gang of threads that empties them.
 *
 * Marking and evacuation are both jobs. A job starts on the collecting thread
 * alone, with no atomic instruction, and wakes helpers once it has proved big.
 * An idle worker takes the oldest part of a busy one's stack, which that worker
 * puts out between two rounds.
 */
#ifndef GC_COLLECT_WORK_H
#define GC_COLLECT_WORK_H

#include "gc/heap/blocks.h"
#include "gc/heap/space.h"

/* Items that are being fetched into the cache while older ones are dealt with. */
#define PREFETCH_DEPTH 32
#define ROUND_ITEMS 1024

struct tracer {
	uintptr_t *top, *floor, *ceiling; /* of the first block of `stack` */
	struct block *stack, *spare;
	struct block *reserve; /* for when no other block is to be had */
	bool parallel;
	size_t items; /* dealt with in this job */
	size_t marked_bytes;
	size_t dirty_cards;
	struct space spaces[GENERATIONS]; /* by the generation that a survivor leaves */
} __attribute__((aligned(128)));

struct job {
	void (*round)(struct tracer *tracer);
	/* Does one piece of work that is not on a stack. False when none is left. May be NULL. */
	bool (*task)(struct tracer *tracer);
	struct lock lock;
	struct block_list shared;
	size_t shared_blocks;
};

/* The first is the collecting thread's, and the one after the workers' is the background's. */
extern struct tracer *tracers;
/* How much of a block a stack uses, and whether it gets a second one. Tests force overflow. */
extern size_t work_stack_limit;

int work_init(void);
/* Outside a pause. Helpers that cannot be started are done without. */
void work_start_helpers(void);
/* In a forked child. */
void work_forget_helpers(void);

/* Runs the job until it is done, and returns true, or until the deadline. */
bool work_run(struct job *job, uint64_t deadline_ns);
/* The most threads that worked on one job, and the items they dealt with, since the last call. */
unsigned int work_take_width(void);
size_t work_take_items(void);
/* For the background thread, which leaves the cores to the gang. */
bool work_gang_active(void);
void work_yield_to_gang(void);

void job_give(struct job *job, struct block *block);
/* Gives the tracer something to do, if it has nothing. False when there is nothing. */
bool job_feed(struct job *job, struct tracer *tracer);
/* Moves the whole stack to the job. */
void job_take_back(struct job *job, struct tracer *tracer);

bool stack_grow(struct tracer *tracer);

/* False when there is no memory for it. */
INLINE bool stack_push(struct tracer *tracer, uintptr_t item)
{
	if (unlikely(tracer->top == tracer->ceiling) && !stack_grow(tracer))
		return false;
	*tracer->top++ = item;
	return true;
}

/* The loop of every round, inlined with its two steps. */
INLINE void stack_round(struct tracer *tracer, bool parallel, void (*prefetch)(uintptr_t item),
			void (*process)(struct tracer *tracer, uintptr_t item, bool parallel))
{
	uintptr_t queue[PREFETCH_DEPTH];
	size_t in = 0, out = 0;

	for (;;) {
		while (tracer->top != tracer->floor && in - out < PREFETCH_DEPTH &&
		       in < ROUND_ITEMS) {
			uintptr_t item = *--tracer->top;

			prefetch(item);
			queue[in++ % PREFETCH_DEPTH] = item;
		}
		if (in == out)
			break;
		process(tracer, queue[out++ % PREFETCH_DEPTH], parallel);
	}
	tracer->items += in;
}

#endif
