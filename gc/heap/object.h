/*
 * An object is the address just past its one-word header:
 *
 *   63 forwarded | 62..40 hash | 39..24 type | 23..17 flags | 16..0 exact size
 *
 * The size counts the header, and is 0 for a large object. A forwarded header
 * holds the new address instead. A zero word is no header.
 */
#ifndef GC_HEAP_OBJECT_H
#define GC_HEAP_OBJECT_H

#include "gc/heap/heap.h"
#include "gc/os/settings.h"

#define HEADER_BYTES 8
#define MAX_ALIGN 64

#define H_SIZE 0x1ffffULL
#define H_SLOTS (1ULL << 17)	  /* its type has references */
#define H_KEPT (1ULL << 18)	  /* this evacuation leaves it in place */
#define H_FIXED (1ULL << 19)	  /* every evacuation does */
#define H_KEYED (1ULL << 20)	  /* a dependent handle waits for it to be reached */
#define H_ALIGNED (1ULL << 21)	  /* to more than a word */
#define H_SUPPRESSED (1ULL << 22) /* its finalizer is to be skipped once */
#define H_FINALIZED (1ULL << 23)  /* its finalizer has run since it was last registered */
#define H_TYPE_SHIFT 24
#define H_HASH_SHIFT 40
#define H_HASH_BITS 23
#define H_FORWARDED (1ULL << 63)

#define MAX_TYPES 65535
/* What verify mode fills freed memory with. */
#define POISON 0xdb

/* Where a type keeps its references. */
struct slot_run {
	size_t offset, count;
	bool tagged;
};

enum shape {
	SHAPE_MASK,  /* untagged slots in the first 64 words, and no others */
	SHAPE_ARRAY, /* the same, and then an array of untagged references */
	SHAPE_RUNS,
};

struct layout {
	uint64_t mask;
	size_t fixed_bytes, element_bytes;
	size_t overhead_bytes; /* the header, and a word of padding if there is no fixed part */
	enum shape shape;
	uint32_t fixed_runs, element_runs;
	const struct slot_run *runs; /* those of the fixed part, then those of one element */
	struct tn_type *type;	     /* which the program may free once it has no objects */
	size_t large_bytes;	     /* its LOH threshold */
	const struct tn_type *copy;  /* of the descriptor, with its names and fields */
};

/* By type number; an entry never changes. Type 0 is padding. */
extern struct layout *layouts;
extern uint32_t type_count;

/* What precedes the header of a large object, which thereby lands on a multiple of 64. */
struct large_block {
	size_t object_bytes;
	uintptr_t destination; /* of the object, during a compaction */
	bool marked, pinned;
};

#define LARGE_OFFSET 64

INLINE uint64_t *header_of(uintptr_t object)
{
	return (uint64_t *)(object - HEADER_BYTES);
}

INLINE uint64_t header_read(uintptr_t object)
{
	return READ_ONCE(*header_of(object));
}

INLINE uint32_t header_type(uint64_t header)
{
	return (uint16_t)(header >> H_TYPE_SHIFT);
}

INLINE const struct layout *layout_of(uint64_t header)
{
	return &layouts[header_type(header)];
}

/* The space a small object takes. */
INLINE size_t header_bytes(uint64_t header)
{
	return ((header & H_SIZE) + 7) & ~(size_t)7;
}

INLINE struct large_block *block_of(uintptr_t object)
{
	return (struct large_block *)(object - LARGE_OFFSET);
}

/* The size as it was asked for, with the header. */
INLINE size_t object_exact_bytes(uintptr_t object, uint64_t header)
{
	return likely(header & H_SIZE) ? header & H_SIZE : block_of(object)->object_bytes;
}

INLINE size_t content_bytes(uintptr_t object, uint64_t header)
{
	return object_exact_bytes(object, header) - layout_of(header)->overhead_bytes;
}

INLINE size_t object_bytes(uintptr_t object)
{
	return align_up(object_exact_bytes(object, header_read(object)), WORD_BYTES);
}

/* The padding that aligns an object whose header would otherwise be at `at`. */
INLINE size_t padding_at(uintptr_t at, uint64_t header)
{
	return header & H_ALIGNED ? -(at + HEADER_BYTES) & (layout_of(header)->type->align - 1) : 0;
}

/* The address in a slot's word; it may lie outside the heap. 0 for a value that holds none. */
INLINE uintptr_t slot_decode(uintptr_t word, bool tagged)
{
	if (!tagged)
		return word;
	for (unsigned int i = 0; i < settings.tags.count; i++)
		if ((word & settings.tags.mask) == settings.tags.refs[i])
			return word & ~settings.tags.mask;
	return 0;
}

/* Whether a decoded address is an object. One that is not on a word is a tagged integer. */
INLINE bool is_object(uintptr_t address)
{
	uintptr_t offset = address - heap.base;

	return (offset >> 3 | offset << 61) < heap.bytes >> 3;
}

typedef void (*slot_fn)(uintptr_t *slot, bool tagged, void *arg);

void slots_by_runs(uintptr_t object, uint64_t header, uintptr_t from, uintptr_t to, slot_fn visit,
		   void *arg);

/* Visits the object's slots that lie in [from, to). Inlined, so that `visit` is too. */
INLINE void slots_between(uintptr_t object, uint64_t header, uintptr_t from, uintptr_t to,
			  slot_fn visit, void *arg)
{
	const struct layout *layout = layout_of(header);
	bool whole = from == 0 && to == UINTPTR_MAX;

	if (unlikely(layout->shape == SHAPE_RUNS)) {
		slots_by_runs(object, header, from, to, visit, arg);
		return;
	}
	for (uint64_t mask = layout->mask; mask; mask &= mask - 1) {
		uintptr_t *slot = (uintptr_t *)object + __builtin_ctzll(mask);

		if (whole || (uintptr_t)slot - from < to - from)
			visit(slot, false, arg);
	}
	if (layout->shape == SHAPE_ARRAY) {
		uintptr_t first = object + layout->fixed_bytes;
		uintptr_t end = min_size(object + content_bytes(object, header), to);

		for (uintptr_t at = whole ? first : max_size(first, from); at < end;
		     at += WORD_BYTES)
			visit((uintptr_t *)at, false, arg);
	}
}

INLINE void slots_of(uintptr_t object, uint64_t header, slot_fn visit, void *arg)
{
	if (header & H_SLOTS)
		slots_between(object, header, 0, UINTPTR_MAX, visit, arg);
}

size_t object_length(uintptr_t object, uint64_t header);

#endif
