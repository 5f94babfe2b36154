/* What the public calls share. */
#ifndef GC_API_API_H
#define GC_API_API_H

#include "gc/thread/thread.h"

/* Where the function that uses this was called from. */
#define CALL_SITE()                                                        \
	((struct call_site){ .pc = (uintptr_t)__builtin_return_address(0), \
			     .sp = (uintptr_t)__builtin_dwarf_cfa(),       \
			     .fp = *(uintptr_t *)__builtin_frame_address(0) })

/* On a fiber the extent of the stack is not at hand, and the caller alone is reported. */
INLINE void call_site_bound(struct call_site *site, const struct thread *thread)
{
	bool own = site->sp - thread->stack.low < thread->stack.top - thread->stack.low;

	site->stack_top = own ? thread->stack.top : site->sp;
}

/* Starts the collector with the default settings, unless it has been started. */
int init_by_default(void);
struct thread *api_enter_slowly(void);

/* The way into any call that touches the heap. NULL and errno if the thread cannot attach. */
INLINE struct thread *api_enter(void)
{
	struct thread *thread = self;

	thread_enter();
	return likely(thread && !READ_ONCE(thread->frozen)) ? thread : api_enter_slowly();
}

/* api_enter() for a call that has no way to report a failure. */
INLINE struct thread *api_enter_or_die(void)
{
	struct thread *thread = api_enter();

	if (unlikely(!thread))
		die("%s", tn_error());
	return thread;
}

INLINE void api_leave(void)
{
	thread_leave();
	tn_safepoint();
}

/* Makes room in the barrier's log for `count` references, or ends the marking. May collect. */
void log_reserve(struct thread *thread, size_t count);

/* After log_reserve(), while heap.logging. */
INLINE void log_reference(struct thread *thread, uintptr_t object)
{
	struct block *log = thread->deleted;

	log->items[log->count] = object;
	IN_ORDER();
	log->count++;
}

int threads_init(void);
/* In a forked child, with the heap lock held. */
void threads_drop_others(void);

/* With the heap lock held. Does nothing when the thread is running. */
int finalizer_start(void);
/* In a forked child, with the heap lock held. True if there was a finalizer thread. */
bool finalizer_forget(void);
void finalizer_run_at_exit(void);
/* Waits for the queued finalizers. True if any has run since this thread last asked. */
bool finalizer_catch_up(void);

#endif
