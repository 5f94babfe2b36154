/* Boxes of 16 bytes and arrays of 24 to 256 that die young in a ring. */
#include "tests/bench/workloads/workload.h"

enum { PAIRS = 100000000, SLOTS = 1024 };

struct box {
	SHIM_HEADER uint64_t value;
};
static const shim_type box_type = { sizeof(struct box), 0 };

uint64_t churn(struct stall_clock *clock)
{
	shim_refs *ring = *shim_add_root(shim_new_ref_array(SLOTS));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < PAIRS; i++) {
		if (i % 1024 == 0)
			tick(clock);

		uint64_t r = next(&state);
		size_t slot = 2 * i % SLOTS;
		struct box *box = ring->item[slot];
		shim_bytes *array = ring->item[slot + 1];

		if (box)
			sum += box->value + text_digest(array) + array->byte[array->length - 1];
		box = shim_new_object(&box_type);
		box->value = r;
		store_item(ring, slot, box);
		store_item(ring, slot + 1, text_new(8 + 8 * below(r, 30), r >> 40));
	}
	return sum;
}
