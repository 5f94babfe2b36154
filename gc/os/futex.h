/* The futex calls, which keep errno. Inline, because the tool wakes words in the shared page too.
 */
#ifndef GC_OS_FUTEX_H
#define GC_OS_FUTEX_H

#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NO_DEADLINE UINT64_MAX

/* A wait and its wake must name the same one. */
enum futex_scope { ANY_PROCESS = 0, THIS_PROCESS = FUTEX_PRIVATE_FLAG };

static inline void futex(const volatile void *word, int op, uint32_t value,
			 const struct timespec *until)
{
	int saved = errno;

	syscall(SYS_futex, word, op, value, until, NULL, FUTEX_BITSET_MATCH_ANY);
	errno = saved;
}

/* Sleeps while the 32-bit word is `value`, until a time of CLOCK_MONOTONIC. May return early. */
static inline void futex_wait(const volatile void *word, enum futex_scope scope, uint32_t value,
			      uint64_t deadline_ns)
{
	struct timespec until = { (time_t)(deadline_ns / 1000000000),
				  (long)(deadline_ns % 1000000000) };

	futex(word, FUTEX_WAIT_BITSET | scope, value, deadline_ns == NO_DEADLINE ? NULL : &until);
}

static inline void futex_wake(const volatile void *word, enum futex_scope scope, uint32_t count)
{
	futex(word, FUTEX_WAKE | scope, count, NULL);
}

#endif
