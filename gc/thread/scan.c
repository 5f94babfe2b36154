#include "gc/thread/scan.h"

#include <string.h>

#include "gc/heap/cards.h"
#include "gc/heap/find.h"

#define SCAN_WORDS 16
/* Roots whose objects are being fetched into the cache while earlier ones are looked up. */
#define QUEUED_ROOTS 16

/* Most words are no heap address, so they are ruled out many at a time. */
static UNCHECKED bool any_in_heap(const uintptr_t *words, uintptr_t untag)
{
	typedef uintptr_t __attribute__((vector_size(16), aligned(8))) pair;
	pair any = { 0, 0 };

	for (size_t i = 0; i < SCAN_WORDS; i += 2) {
		pair offset = (*(const pair *)(words + i) & untag) - heap.base;

		any |= (offset - (heap.bytes + 1)) & ~offset;
	}
	return (any[0] | any[1]) >> 63;
}

struct candidate {
	const uintptr_t *where;
	uintptr_t address;
};

/* The first byte of a line may also be one past the end of an object in the line before. */
INLINE bool is_candidate(const struct scan *scan, uintptr_t address)
{
	if (address - heap.base > heap.bytes)
		return false;
	return !scan->young_only || address % LINE_BYTES == 0 || !generation_of(address);
}

static void look_up(struct scan *scan, struct candidate candidate)
{
	scan->source.where = candidate.where;
	scan->found(scan, candidate.address);
}

UNCHECKED void scan_range(struct scan *scan, uintptr_t from, uintptr_t to)
{
	const uintptr_t *word = (const uintptr_t *)align_up(from, WORD_BYTES);
	size_t left = excess(to, (uintptr_t)word) / WORD_BYTES, in = 0, out = 0;
	/* A low tag only makes the pointer an interior one. */
	uintptr_t untag = ~(settings.tags.mask & ~(uintptr_t)7);
	struct candidate queue[QUEUED_ROOTS];

	scan->bytes += left * WORD_BYTES;
	for (size_t count; left; left -= count, word += count) {
		count = min_size(left, SCAN_WORDS);
		if (count == SCAN_WORDS && !any_in_heap(word, untag))
			continue;
		for (size_t i = 0; i < count; i++) {
			uintptr_t address = *(const volatile uintptr_t *)&word[i] & untag;

			if (!is_candidate(scan, address))
				continue;
			find_prefetch(address);
			if (in - out == QUEUED_ROOTS)
				look_up(scan, queue[out++ % QUEUED_ROOTS]);
			queue[in++ % QUEUED_ROOTS] = (struct candidate){ &word[i], address };
		}
	}
	while (out < in)
		look_up(scan, queue[out++ % QUEUED_ROOTS]);
	/* Left on the stack, they could hold their objects in a later collection. */
	explicit_bzero(queue, min_size(in, QUEUED_ROOTS) * sizeof(*queue));
}

void scan_around(struct scan *scan, uintptr_t from, uintptr_t to, const void *skip, size_t bytes)
{
	if ((uintptr_t)skip - from < to - from) {
		scan_range(scan, from, (uintptr_t)skip);
		from = (uintptr_t)skip + bytes;
	}
	scan_range(scan, from, to);
}
