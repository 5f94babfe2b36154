/*
 * What the collector tells the tracing side, and what that side may ask back.
 *
 * Unless a hook says otherwise it runs on a thread that cannot be stopped, or
 * with the world stopped: it takes no libc lock, calls no malloc() and never waits.
 */
#ifndef GC_TRACE_HOOKS_H
#define GC_TRACE_HOOKS_H

#include "gc/tenure.h"
#include "gc/trace/record.h"

/* Where the program called the library: its return address, and that call's frame. */
struct call_site {
	uintptr_t pc, sp, fp;
	uintptr_t stack_top; /* the stack may be read from sp up to here */
};

/* Last step of tn_init(), with no lock held; may wait for a launching tool. */
void trace_start(void);
/* In a forked child, likewise. */
void trace_start_child(void);
/* In exit(), on an ordinary thread with no lock held. */
void trace_stop(void);

/* Someone is listening. The collector skips work that only feeds records when not. */
bool trace_watched(void);

/* Calls are serialised. Ids count from 1 and stay below 65536. */
void trace_on_type(uint32_t id, const struct tn_type *type);

/*
 * Each thread counts down `*countdown` by the bytes it allocates, and calls this
 * for the object that takes it to zero or below. It starts at 0. The hook sets
 * the next distance, a long one when nobody listens; `state` is the thread's
 * own, zeroed at first.
 */
struct alloc_sampler {
	int64_t countdown;
	uint64_t state[4];
};
void trace_on_alloc(struct alloc_sampler *sampler, void *object, uint32_t type, size_t size_bytes,
		    bool large, const struct call_site *site);

/*
 * With the world stopped, after objects of generations up to `generation` may have
 * died or moved. fate() gives NULL for a dead object, else its address, and its
 * generation after this collection. `aged` is false when they have only moved.
 * Call it also when nobody listens.
 */
typedef void *(*trace_fate_fn)(void *object, unsigned int *generation);
void trace_on_survivors(uint64_t seq, unsigned int generation, bool aged, trace_fate_fn fate);

/* With the world stopped: how many of the dirty cards to report, then each of those.
 * The hook works out the weight. */
unsigned int trace_cards_wanted(uint64_t dirty_cards);
void trace_on_card(const struct ev_card_mark *card);

/* Serialised by the heap lock. A background collection starts and ends once. */
void trace_on_gc_start(const struct ev_gc_start *start);
void trace_on_gc_end(const struct ev_gc_end *end, const struct call_site *induced_by);
/* Around every pause, a background collection's included. */
void trace_on_pause(bool stopped);

/* On the finalizer thread, when the queue is empty. finalizers.h has its other hooks. */
void trace_on_finalizers_idle(void);

/*
 * Provided by the collector, besides tenure.h. stats_read() is tn_get_stats() for
 * a hook that already holds the heap lock; tn_get_stats() takes it, from any thread.
 */
void stats_read(struct tn_stats *stats);
/* With the heap lock held, as in trace_on_gc_end(). Fills `cells` with used shares. */
void loh_draw_map(struct ev_loh_map *map, uint8_t *cells, size_t count);
/* Runs fn with the heap lock held, from any thread. */
void heap_with_lock(void (*fn)(void *), void *arg);
/* Likewise, but returns false at once if the lock is held. */
bool heap_try_with_lock(void (*fn)(void *), void *arg);
/* Starts a detached, named thread with every signal blocked. It is not attached. */
int os_thread_start(const char *name, void *(*fn)(void *), void *arg);
/* That thread calls this when it is done with malloc(). */
void os_thread_ready(void);

#endif
