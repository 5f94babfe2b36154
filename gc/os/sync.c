#include "gc/os/sync.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "gc/trace/hooks.h"

/* About 5 us: less than a sleep and a wake-up cost. */
#define SPIN_TURNS 200

unsigned int os_own_threads;
static int starting_threads;

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

uint64_t os_now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_thread_cpu_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void os_wait(const volatile int *word, int value, uint64_t deadline_ns)
{
	futex_wait(word, THIS_PROCESS, (uint32_t)value, deadline_ns);
}

void os_wake_all(const volatile int *word)
{
	futex_wake(word, THIS_PROCESS, INT_MAX);
}

void os_relax(unsigned int *turns)
{
	if (++*turns > SPIN_TURNS) {
		sched_yield();
		return;
	}
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	__asm__ volatile("isb");
#endif
}

void event_wait(struct event *event, int seen, uint64_t deadline_ns)
{
	for (unsigned int turns = 0; turns < SPIN_TURNS; os_relax(&turns))
		if (event_read(event) != seen)
			return;
	SEQ_ADD(event->sleepers, 1);
	os_wait(&event->count, seen, deadline_ns);
	SEQ_ADD(event->sleepers, -1);
}

void event_signal(struct event *event)
{
	SEQ_ADD(event->count, 1);
	if (SEQ_LOAD(event->sleepers))
		os_wake_all(&event->count);
}

void lock_take(struct lock *lock)
{
	/* Ever fewer looks, since each takes the cache line from a holder that may want it again.
	 */
	for (unsigned int turns = 0; turns < SPIN_TURNS; os_relax(&turns))
		if (turns % 32 == 0 && !READ_ONCE(lock->state) && lock_try(lock))
			return;
	while (__atomic_exchange_n(&lock->state, 2, __ATOMIC_ACQUIRE))
		os_wait(&lock->state, 2, NO_DEADLINE);
}

void lock_drop(struct lock *lock)
{
	if (__atomic_exchange_n(&lock->state, 0, __ATOMIC_RELEASE) == 2)
		futex_wake(&lock->state, THIS_PROCESS, 1);
}

int os_thread_start(const char *name, void *(*fn)(void *), void *arg)
{
	sigset_t all, saved;
	pthread_t thread;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	ATOMIC_ADD(starting_threads, 1);
	err = pthread_create(&thread, NULL, fn, arg);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (err) {
		os_thread_ready();
		return -err;
	}
	pthread_setname_np(thread, name);
	pthread_detach(thread);
	ATOMIC_ADD(os_own_threads, 1);
	return 0;
}

void os_thread_ready(void)
{
	if (!ATOMIC_ADD(starting_threads, -1))
		os_wake_all(&starting_threads);
}

void os_await_threads(uint64_t deadline_ns)
{
	for (int count; (count = READ_ONCE(starting_threads)) && os_now_ns() < deadline_ns;)
		os_wait(&starting_threads, count, deadline_ns);
}

bool os_threads_starting(void)
{
	return READ_ONCE(starting_threads);
}

void os_forget_threads(void)
{
	os_own_threads = 0;
	starting_threads = 0;
}
