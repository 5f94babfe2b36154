/* Buffers of 85 KB to 4 MB; seven in eight go to the few short-lived slots. */
#include "tests/bench/workloads/workload.h"

enum {
	OPERATIONS = 20000,
	SLOTS = 256,
	HOT_SLOTS = 16,
	MIN_BYTES = 85000,
	MAX_BYTES = 4 << 20,
	PAGE = 4096,
};

uint64_t large(struct stall_clock *clock)
{
	shim_refs *slots = *shim_add_root(shim_new_ref_array(SLOTS));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < OPERATIONS; i++) {
		tick(clock);

		uint64_t r = next(&state), s = next(&state);
		size_t length = MIN_BYTES + (below(r, MAX_BYTES - MIN_BYTES) >> below(r >> 32, 5));
		size_t slot = below(s, s >> 61 ? HOT_SLOTS : SLOTS);
		shim_bytes *old = slots->item[slot], *buffer;

		if (old)
			sum = sum * 31 + old->length + old->byte[PAGE];
		buffer = shim_new_bytes(length);
		for (size_t at = 0; at < length; at += PAGE)
			buffer->byte[at] = (uint8_t)r;
		sum += buffer->byte[PAGE + 1]; /* zero, unless memory came back dirty */
		store_item(slots, slot, buffer);
	}
	return sum;
}
