/* A chained hash table of about 200 MB whose entries are replaced at random. */
#include "tests/bench/workloads/workload.h"

enum { ENTRIES = 1000000, BUCKET_BITS = 20, OPERATIONS = 15000000 };

struct entry {
	SHIM_HEADER struct entry *next;
	shim_bytes *key, *value;
	uint64_t id;
};
static const shim_type entry_type = { sizeof(struct entry), 3 };

/* Puts a new entry for id first in its chain; unlinks and digests the old one. */
static uint64_t put(shim_refs *table, uint64_t id, uint64_t r)
{
	size_t bucket = id * 0x9E3779B97F4A7C15ull >> (64 - BUCKET_BITS);
	shim_bytes *key = text_new(16, id);
	shim_bytes *value = text_new(32 + below(r >> 32, 161), r);
	struct entry *fresh = shim_new_object(&entry_type);

	fresh->id = id;
	INIT(fresh, key, key);
	INIT(fresh, value, value);
	INIT(fresh, next, table->item[bucket]);
	store_item(table, bucket, fresh);
	for (struct entry *before = fresh, *old; (old = before->next); before = old) {
		if (old->id == id) {
			STORE(before, next, old->next);
			return old->key->byte[0] + text_digest(old->value);
		}
	}
	return 0;
}

uint64_t cache(struct stall_clock *clock)
{
	shim_refs *table = *shim_add_root(shim_new_ref_array(1 << BUCKET_BITS));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < ENTRIES + OPERATIONS; i++) {
		uint64_t r = next(&state);

		if (i % 256 == 0)
			tick(clock);
		sum = sum * 31 + put(table, i < ENTRIES ? i : below(r, ENTRIES), r);
	}
	return sum;
}
