/* Small finalizable objects, every other one suppressed. */
#include <stdatomic.h>

#include "tests/bench/workloads/workload.h"

enum {
	OBJECTS = 6000000,
	SLOTS = 1024,
	/* The ring keeps some alive, and a conservative collector may keep a few more. */
	MOST_FINALIZED = (OBJECTS - SLOTS) / 2,
	FEWEST_FINALIZED = MOST_FINALIZED - 100,
};

struct resource {
	SHIM_HEADER uint64_t value, disposed;
};
static const shim_type resource_type = { sizeof(struct resource), 0 };
static atomic_long finalized;

static void resource_finalize(void *object)
{
	if (!((struct resource *)object)->disposed)
		finalized++;
}

uint64_t finalize(struct stall_clock *clock)
{
	shim_refs *ring = *shim_add_root(shim_new_ref_array(SLOTS));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < OBJECTS; i++) {
		struct resource *old, *fresh;

		if (i % 256 == 0)
			tick(clock);
		old = ring->item[i % SLOTS];
		if (old)
			sum += old->value;
		fresh = shim_new_finalizable(&resource_type, resource_finalize);
		fresh->value = next(&state);
		if (i & 1) {
			fresh->disposed = 1;
			shim_suppress_finalizer(fresh);
		}
		store_item(ring, i % SLOTS, fresh);
	}
	tick(clock);
	/* The final wait counts as time but not as a stall. */
	for (int round = 0; round < 3 && finalized < FEWEST_FINALIZED; round++)
		shim_collect_and_finalize();
	clock->last_ns = now_ns();
	return finalized >= FEWEST_FINALIZED && finalized <= MOST_FINALIZED ? sum : 0;
}
