/* Lets a test step the background marker. tests/unit/collector.mk links with --wrap for these. */
#include "gc/collect/work.h"

/* Last, because cmocka's macro fail() would rename the collector's function. */
#include "tests/unit/gc/fixture.h"

static long rounds_left = MARKER_FREE;

__typeof__(work_gang_active) __real_work_gang_active, __wrap_work_gang_active;
__typeof__(work_yield_to_gang) __real_work_yield_to_gang, __wrap_work_yield_to_gang;

/* The marker asks this before each round, and puts its work down if so. */
bool __wrap_work_gang_active(void)
{
	long left = LOAD(rounds_left);

	if (left > 0)
		__atomic_compare_exchange_n(&rounds_left, &left, left - 1, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE);
	return !left || __real_work_gang_active();
}

void __wrap_work_yield_to_gang(void)
{
	if (!LOAD(rounds_left))
		usleep(100);
	__real_work_yield_to_gang();
}

void marker_allow(long rounds)
{
	STORE(rounds_left, rounds);
}

bool marker_is_waiting(void)
{
	return !LOAD(rounds_left);
}
