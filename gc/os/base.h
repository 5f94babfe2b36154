/* Checks, errors and small helpers that every part of the collector uses. */
#ifndef GC_OS_BASE_H
#define GC_OS_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* For code that reads other code's stacks and globals. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

/* A variable that may hold a heap address and is no root: the scan of globals skips it. */
#define NOT_A_ROOT __attribute__((section("tenure_state")))

/* For a field that another thread touches meanwhile, where no order is needed. */
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define ATOMIC_ADD(x, value) __atomic_add_fetch(&(x), value, __ATOMIC_RELAXED)
/* Sequentially consistent, for two threads that each write one word and then read the other's. */
#define SEQ_LOAD(x) __atomic_load_n(&(x), __ATOMIC_SEQ_CST)
#define SEQ_STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_SEQ_CST)
#define SEQ_ADD(x, value) __atomic_add_fetch(&(x), value, __ATOMIC_SEQ_CST)
/* Keeps stores in program order for a signal handler, and for the child of another thread's fork.
 */
#define IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

INLINE size_t min_size(size_t a, size_t b)
{
	return a < b ? a : b;
}

INLINE size_t max_size(size_t a, size_t b)
{
	return a > b ? a : b;
}

/* `high` wins over `low`. */
INLINE size_t clamp_size(size_t value, size_t low, size_t high)
{
	return min_size(max_size(value, low), high);
}

/* a - b, or 0. */
INLINE size_t excess(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

INLINE size_t align_up(size_t value, size_t power_of_two)
{
	return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/* These three are safe with the world stopped: they use neither stdio's locks nor malloc(). */

/* Sets the text of tn_error(), and returns err. */
int fail(int err, const char *format, ...) PRINTF(2);
/* One line on stderr, with control characters replaced. */
void say(const char *format, ...) PRINTF(1);
void die(const char *format, ...) PRINTF(1) __attribute__((noreturn));

#define BUG_ON(condition, invariant)                                              \
	do {                                                                      \
		if (unlikely(condition))                                          \
			die("%s broken at %s:%d", invariant, __FILE__, __LINE__); \
	} while (0)

#endif
