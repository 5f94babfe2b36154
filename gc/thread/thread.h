/*
 * Attached threads, and stopping them.
 *
 * A thread is running or frozen. A frozen one has put its registers on its stack,
 * touches no reference, and thaws only while no pause is under way. It freezes
 * itself at a safepoint, in a native call and while it waits for the heap lock,
 * or the stop signal freezes it wherever it is.
 *
 * THREAD-BUSY  The signal never freezes a thread whose `busy` flag is set: one in
 *              the inline allocation, or between thread_enter() and thread_leave().
 * PAUSE-LOCK   Whoever stops the world holds the heap lock until it runs again.
 */
#ifndef GC_THREAD_THREAD_H
#define GC_THREAD_THREAD_H

#include "gc/heap/blocks.h"
#include "gc/heap/pool.h"
#include "gc/trace/hooks.h"

struct stack {
	uintptr_t low, top;
	uintptr_t parked_sp; /* while its code has switched to another fiber */
};

/* A thread's own, unless it is frozen and the world is stopped. */
struct thread {
	struct tn_buffer_ *buffer;
	uintptr_t buffer_end;	/* buffer->limit is lower when a sample is due */
	uintptr_t counted;	/* the part of the buffer below this is in small_bytes */
	uint64_t small_bytes;	/* allocated from buffers */
	uint64_t old_bytes;	/* allocated in gen2 and the LOH */
	unsigned int recount;	/* odd while `counted` and the cursor disagree */
	struct cursor *filling; /* where the buffer came from */
	struct alloc_sampler sampler;
	unsigned int stress_left;
	unsigned int needless_calls;   /* of the barrier, until one dirties its card all the same */
	unsigned int spare_cards;      /* how many it may dirty so before the next pause */
	struct block_list finalizable; /* registered since the last pause */
	struct block *deleted;	       /* references it overwrote during background marking */

	int frozen;		/* sequentially consistent against tn_heap_.stopping */
	int signalled;		/* likewise against `frozen`; a stop signal is on its way */
	bool interrupted;	/* the signal froze it */
	bool finalizes;		/* it is the finalizer thread */
	unsigned int callbacks; /* calls of tn_call_managed() from native code, under way */
	uintptr_t sp;
	void *fake_stack; /* AddressSanitizer's */
	struct stack stack;
	uintptr_t pointer;	/* the architecture's thread pointer */
	struct span static_tls; /* for all but the first thread, what lies above its stack */
	pthread_t id;
	int tid;

	/* The heap lock guards these. */
	struct thread *next, **link; /* `link` is the pointer to this one */
	bool stopped, straggler;
	const struct stack *running_on; /* set for each pause */
	struct {
		uintptr_t start;
		unsigned long long unloads;
	} checked_tls[8]; /* by module; see roots.c */

	struct cursor cursors[2];
};

/* The heap lock guards the list. */
extern struct thread *threads;
extern size_t thread_count;
extern __thread struct thread *self;

#define for_each_thread(thread) for (struct thread *thread = threads; thread; thread = thread->next)

int world_init(void);

struct stop_report {
	int slowest_tid;
	unsigned int interrupted;
};

/* The caller is frozen or not attached. */
void world_stop(struct stop_report *report);
void world_resume(void);

/* Calls fn with the calling thread frozen, if it is attached and not frozen yet. */
void thread_freeze(void (*fn)(void *), void *arg);
/* The reverse, inside thread_freeze(). */
void thread_thaw(void (*fn)(void *), void *arg);

/* For a thread whose native call will never return. */
void thread_thaw_for_good(void);

/* Calls fn with the registers on the stack, at or above `sp`. */
void with_registers_spilled(void (*fn)(void *arg, uintptr_t sp), void *arg);

INLINE void thread_enter(void)
{
	tn_buffer_.busy = 1;
	IN_ORDER();
}

INLINE void thread_leave(void)
{
	IN_ORDER();
	tn_buffer_.busy = 0;
}

/* True on the thread that walks the heap, which holds the heap lock and has stopped the world. */
extern __thread bool thread_walking;
void thread_die_if_walking(void);

/* An attached caller has entered. It may be frozen meanwhile, and collections may run. */
void heap_lock(void);
void heap_unlock(void);
/* For work that can wait: lets every other thread that wants the lock go first. */
void heap_lock_last(void);

#endif
