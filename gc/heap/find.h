/*
 * From addresses to objects, with the world stopped and the buffers retired.
 *
 * Allocation sets no start bits. The lines of a buffer stay raw until someone
 * asks about one; then that buffer alone is walked, header by header.
 */
#ifndef GC_HEAP_FIND_H
#define GC_HEAP_FIND_H

#include "gc/heap/object.h"

typedef void (*object_fn)(uintptr_t object, void *arg);

/* Gives start bits to the buffer that a raw line belongs to. */
void find_index_buffer(size_t index, size_t line);
/* Likewise for every buffer, but a damaged header is an error and does not abort. */
int find_index_all(void);
/* Sets tn_error() and returns -EFAULT. `before` is a sound object, or 0. */
int find_damage(uintptr_t header, uintptr_t before);

INLINE void find_index_line(size_t index, size_t line)
{
	if (unlikely(bit_test(heap.regions[index].raw, line)))
		find_index_buffer(index, line);
}

/* The small object whose header is the last one at or before `address` in its region, or 0. */
INLINE uintptr_t find_start_before(uintptr_t address)
{
	size_t index = region_index(address);
	size_t word =
		bit_find_back(region_bits(heap.starts, index), word_of(address) % REGION_WORDS);

	return word == NO_BIT ? 0 : region_start(index) + word * WORD_BYTES + HEADER_BYTES;
}

/* What find_object() will read. */
INLINE void find_prefetch(uintptr_t address)
{
	__builtin_prefetch((const void *)(address - HEADER_BYTES));
	__builtin_prefetch(&heap.starts[word_of(address) / 64]);
	__builtin_prefetch(&region_of(address)->free[line_of(address) / 64]);
	__builtin_prefetch(&region_of(address)->raw[line_of(address) / 64]);
}

/* The object that holds `address`, in its header or its content; or 0. Any address will do. */
uintptr_t find_object(uintptr_t address);
void find_each_in_region(size_t index, object_fn visit, void *arg);
/* In address order, so the large ones come last. */
void find_each_object(object_fn visit, void *arg);
/* Verify mode: overwrites whatever in these lines is not part of an object. */
void find_poison_dead(size_t index, const uint64_t *lines);

#endif
