/* Questions about one object. The caller's pointer to it keeps it in place meanwhile. */
#include "gc/heap/object.h"

#include "gc/heap/cards.h"

#define HASH_MASK ((1U << H_HASH_BITS) - 1)

struct tn_type *tn_type_of(const void *object)
{
	return layout_of(header_read((uintptr_t)object))->type;
}

size_t tn_length(const void *array)
{
	return object_length((uintptr_t)array, header_read((uintptr_t)array));
}

size_t tn_size(const void *object)
{
	return object_bytes((uintptr_t)object);
}

int tn_generation(const void *object)
{
	uintptr_t address = (uintptr_t)object;

	if (!is_committed(address))
		return fail(-EINVAL, "%p is not in the heap", object);
	return (int)generation_of(address);
}

/* The same in every run of a single-threaded program, which keeps its hash tables repeatable. */
static uint32_t next_hash(void)
{
	static uint64_t streams;
	static __thread uint64_t state;
	uint64_t mixed;

	if (!state)
		state = ATOMIC_ADD(streams, 1) << 48;
	mixed = (state += 0x9e3779b97f4a7c15);
	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	return (uint32_t)(mixed >> 32) % HASH_MASK + 1;
}

uint32_t tn_hash(const void *object)
{
	uint64_t *word = header_of((uintptr_t)object), header = READ_ONCE(*word);

	while (!(header >> H_HASH_SHIFT)) {
		uint64_t hashed = header | (uint64_t)next_hash() << H_HASH_SHIFT;

		if (__atomic_compare_exchange_n(word, &header, hashed, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			header = hashed;
	}
	return (uint32_t)(header >> H_HASH_SHIFT);
}
