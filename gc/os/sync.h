/* Clocks, futexes, locks and the collector's own threads. All keep errno. */
#ifndef GC_OS_SYNC_H
#define GC_OS_SYNC_H

#include "gc/os/base.h"
#include "gc/os/futex.h"

#define US 1000ULL
#define MS 1000000ULL

/* How many os_thread_start() has started. None of them ends. */
extern unsigned int os_own_threads;

/*
 * Before a fork: waits until each of them has called os_thread_ready(). Starting a thread
 * uses malloc(), and a child would inherit the lock of one that ignores forks, as ASan's does.
 */
void os_await_threads(uint64_t deadline_ns);
bool os_threads_starting(void);
/* In the child. */
void os_forget_threads(void);

uint64_t os_now_ns(void);
uint64_t os_thread_cpu_ns(void);

/* Sleeps while *word is `value`, until os_now_ns() reaches the deadline. May return early. */
void os_wait(const volatile int *word, int value, uint64_t deadline_ns);
void os_wake_all(const volatile int *word);

/* One turn of a spin loop. After the first few it lets other threads have the core. */
void os_relax(unsigned int *turns);

/* A counter to sleep on. Read it, test the condition, then wait with what was read. */
struct event {
	int count;
	int sleepers;
};

INLINE int event_read(const struct event *event)
{
	return SEQ_LOAD(event->count);
}

void event_wait(struct event *event, int seen, uint64_t deadline_ns);
void event_signal(struct event *event);

/* Unlike a pthread mutex, it is no cancellation point and a forked child may release it. */
struct lock {
	int state; /* 0 free, 1 held, 2 held and waited for */
};

INLINE bool lock_try(struct lock *lock)
{
	int unheld = 0;

	return __atomic_compare_exchange_n(&lock->state, &unheld, 1, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

void lock_take(struct lock *lock);
void lock_drop(struct lock *lock);

#endif
