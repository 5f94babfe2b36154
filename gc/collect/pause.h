/* Stopping the world around a piece of the collector's work. */
#ifndef GC_COLLECT_PAUSE_H
#define GC_COLLECT_PAUSE_H

#include "gc/collect/collection.h"
#include "gc/collect/pacer.h"
#include "gc/heap/space.h"
#include "gc/thread/thread.h"

/* The heap lock guards these. */
extern struct pacer pacer;
extern enum tn_latency latency;
/* Where objects that never move are allocated. */
extern struct space fixed_space;

struct heap_sizes heap_sizes(void);

/*
 * With the heap lock held: calls fn with the world stopped and every buffer retired.
 * The time to stop and to start again is charged to `collection`.
 */
void pause_run(struct collection *collection, void (*fn)(void *), void *arg);
/* With the heap lock held: takes over all that a thread holds of the collector's. */
void pause_retire_thread(struct thread *thread);

#endif
