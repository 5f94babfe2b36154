/* Bitmaps as arrays of 64-bit words. A range is [from, to). */
#ifndef GC_HEAP_BITS_H
#define GC_HEAP_BITS_H

#include "gc/os/base.h"

#define NO_BIT SIZE_MAX

INLINE uint64_t bit_mask(size_t bit)
{
	return (uint64_t)1 << bit % 64;
}

INLINE bool bit_test(const uint64_t *bits, size_t bit)
{
	return READ_ONCE(bits[bit / 64]) >> bit % 64 & 1;
}

INLINE void bit_set(uint64_t *bits, size_t bit)
{
	WRITE_ONCE(bits[bit / 64], READ_ONCE(bits[bit / 64]) | bit_mask(bit));
}

INLINE void bit_clear(uint64_t *bits, size_t bit)
{
	WRITE_ONCE(bits[bit / 64], READ_ONCE(bits[bit / 64]) & ~bit_mask(bit));
}

INLINE void bit_set_atomic(uint64_t *bits, size_t bit)
{
	uint64_t *word = &bits[bit / 64];

	if (!bit_test(bits, bit))
		__atomic_fetch_or(word, bit_mask(bit), __ATOMIC_RELAXED);
}

/* True for the one caller that cleared it. */
INLINE bool bit_clear_atomic(uint64_t *bits, size_t bit)
{
	uint64_t *word = &bits[bit / 64];

	return __atomic_fetch_and(word, ~bit_mask(bit), __ATOMIC_RELAXED) & bit_mask(bit);
}

/* The first bit of the range that equals `value`, or `to`. */
INLINE size_t bit_find(const uint64_t *bits, size_t from, size_t to, bool value)
{
	uint64_t flip = value ? 0 : UINT64_MAX, word;
	size_t index = from / 64;

	if (from >= to)
		return to;
	word = (READ_ONCE(bits[index]) ^ flip) & -bit_mask(from);
	while (!word) {
		if (++index * 64 >= to)
			return to;
		word = READ_ONCE(bits[index]) ^ flip;
	}
	return min_size(index * 64 + (size_t)__builtin_ctzll(word), to);
}

/* The last set bit at or before `bit`, or NO_BIT. */
INLINE size_t bit_find_back(const uint64_t *bits, size_t bit)
{
	size_t index = bit / 64;
	uint64_t word = __atomic_load_n(&bits[index], __ATOMIC_ACQUIRE) & (bit_mask(bit) * 2 - 1);

	while (!word) {
		if (!index--)
			return NO_BIT;
		word = __atomic_load_n(&bits[index], __ATOMIC_ACQUIRE);
	}
	return index * 64 + 63 - (size_t)__builtin_clzll(word);
}

INLINE void bits_fill(uint64_t *bits, size_t from, size_t to, bool value)
{
	while (from < to) {
		size_t end = min_size((from | 63) + 1, to);
		uint64_t mask = (bit_mask(end - 1) * 2 - 1) & -bit_mask(from);

		bits[from / 64] = value ? bits[from / 64] | mask : bits[from / 64] & ~mask;
		from = end;
	}
}

INLINE size_t bits_count(const uint64_t *bits, size_t words)
{
	size_t count = 0;

	for (size_t i = 0; i < words; i++)
		count += (size_t)__builtin_popcountll(bits[i]);
	return count;
}

#define for_each_bit(bit, bits, count)                                   \
	for (size_t bit = bit_find(bits, 0, count, true); bit < (count); \
	     bit = bit_find(bits, bit + 1, count, true))

/* Each maximal run [from, to) of set bits. */
#define for_each_run(from, to, bits, count)                                             \
	for (size_t from, to = 0; (from = bit_find(bits, to, count, true)) < (count) && \
				  (to = bit_find(bits, from, count, false));)

#endif
