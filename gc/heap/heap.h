/*
 * The heap's geometry and side tables.
 *
 * One reserved range is cut into regions, and a region into lines. Small
 * objects fill regions from the bottom of the range, large ones from the top.
 * A line is also a card, and is the unit that has a generation.
 *
 * LINE-WHOLE   All lines of an object are of one generation, and in one region
 *              unless it is large.
 * LINE-STARTS  In a used line that is not raw, a start bit is set for exactly
 *              the objects not yet found dead. Free and raw lines have none.
 *              Both are checked by verify_heap().
 */
#ifndef GC_HEAP_HEAP_H
#define GC_HEAP_HEAP_H

#include "gc/heap/bits.h"
#include "gc/os/sync.h"
#include "gc/tenure.h"

#define WORD_BYTES 8
#define LINE_SHIFT TN_CARD_SHIFT_
#define LINE_BYTES ((size_t)1 << LINE_SHIFT)
#define LINE_WORDS (LINE_BYTES / WORD_BYTES)
#define REGION_SHIFT 18
#define REGION_BYTES ((size_t)1 << REGION_SHIFT)
#define REGION_LINES (REGION_BYTES / LINE_BYTES)
#define REGION_WORDS (REGION_BYTES / WORD_BYTES)
#define LINE_SET_WORDS (REGION_LINES / 64)
#define GENERATIONS 3

/* The first eight fields are sets of the region's lines. */
struct region {
	uint64_t snapshot[LINE_SET_WORDS]; /* used when marking began, and not yet swept */
	uint64_t free[LINE_SET_WORDS];
	uint64_t young[2]
		      [LINE_SET_WORDS]; /* gen0 and gen1; in an evacuation, [0] is the condemned */
	uint64_t raw[LINE_SET_WORDS];	/* filled by a thread, and without start bits so far */
	uint64_t
		chunks[LINE_SET_WORDS]; /* raw lines where a buffer began; starts of large blocks */
	uint64_t referrers[LINE_SET_WORDS]; /* may point into a region that is to be emptied */
	uint64_t unproven[LINE_SET_WORDS];  /* promoted untraced just before the snapshot */
	uintptr_t cover;		    /* the large block that last reached in from below */
	uint32_t gap_bytes;		    /* dead bytes in used lines, at the last sweep */
	uint32_t used_tick;		    /* heap.tick when it last held anything */
	uint8_t pool;			    /* the set it is filed in, or 0 */
	bool resident;			    /* else it has no pages, and reads as zero */
	bool owned;			    /* by a cursor */
	bool kept;			    /* the evacuation has left an object here */
} __attribute__((aligned(64)));

/* Sets of regions. Each region that no one is using and that has free lines is in one pool. */
enum region_set {
	SET_NONE,
	POOL_COLD,   /* empty and not resident */
	POOL_EMPTY,  /* empty and resident */
	POOL_OPEN,   /* nearly empty */
	POOL_ROOMY,  /* mostly free */
	POOL_HOLES,  /* worth filling */
	POOL_SCRAPS, /* worth filling only when memory has run out */
	SET_GEN0,
	SET_GEN1,
	SET_SPENT, /* a cursor has passed through; filed again after the next collection */
	SET_DIRTY,
	SET_REMEMBERED,
	SET_REFERRERS,
	SET_UNSWEPT,
	SET_LEAVING, /* its gen2 lines are to be evacuated */
	SET_RESCAN_EVACUATE,
	SET_RESCAN_MARK,
	SET_COUNT,
};

struct generation {
	size_t lines;
	size_t object_bytes; /* for gen0, set when the threads' buffers are retired */
};

/*
 * The heap lock guards all that changes here, and the regions that no cursor
 * owns. Workers of one pause, whose leader holds it, take `pool_lock` as well.
 */
struct heap {
	uintptr_t base;
	size_t bytes;
	uint8_t *cards;	  /* a byte for each line; see cards.h */
	uint64_t *starts; /* a bit for each word: an object's header */
	uint64_t *marks;  /* a marked object's first and last word */
	uint64_t *keeps;  /* the header of an object that an evacuation left in place */
	struct region *regions;
	uint64_t *sets[SET_COUNT];
	size_t region_count;
	bool logging;	    /* background marking is under way; changes only in a pause */
	size_t small_end;   /* regions [1, small_end) are committed for small objects */
	size_t large_start; /* and [large_start, region_count) for large ones */

	struct lock lock __attribute__((aligned(64)));
	struct lock pool_lock;
	size_t resident_bytes;
	size_t limit_bytes;  /* on resident_bytes */
	size_t proven_bytes; /* live in the unproven lines swept so far */
	size_t unswept;	     /* regions */
	uint32_t tick;	     /* advanced by heap_trim() */
	struct generation gen[GENERATIONS];
};

extern struct heap heap;

int heap_init(size_t limit_bytes);
/* Makes regions [from, to), and their parts of the side tables, usable. */
bool heap_commit(size_t from, size_t to);
/* Gives back the pages of resident regions [from, to), which hold nothing. */
bool heap_release(size_t from, size_t to);
/* Whether `bytes` more may become resident. The last part of the limit is the collector's. */
bool heap_has_room(size_t bytes, bool collector);
void heap_make_resident(struct region *region);
void heap_clear_marks(void);

INLINE bool in_heap(uintptr_t address)
{
	return address - heap.base < heap.bytes;
}

INLINE size_t word_of(uintptr_t address)
{
	return (address - heap.base) / WORD_BYTES;
}

INLINE size_t region_index(uintptr_t address)
{
	return (address - heap.base) >> REGION_SHIFT;
}

INLINE struct region *region_of(uintptr_t address)
{
	return &heap.regions[region_index(address)];
}

INLINE uintptr_t region_start(size_t index)
{
	return heap.base + (index << REGION_SHIFT);
}

/* The line's number within its region. */
INLINE size_t line_of(uintptr_t address)
{
	return address >> LINE_SHIFT & (REGION_LINES - 1);
}

INLINE uintptr_t line_start(size_t index, size_t line)
{
	return region_start(index) + (line << LINE_SHIFT);
}

/* A region's part of one of the bitmaps that have a bit for each word. */
INLINE uint64_t *region_bits(uint64_t *bitmap, size_t index)
{
	return bitmap + index * (REGION_WORDS / 64);
}

/*
 * Writes only the line's own 16 bits, since another worker may fill the next one.
 * The release pairs with bit_find_back(), by which a third finds the header.
 */
INLINE void start_bit_set(uintptr_t header)
{
	uint16_t *starts = (uint16_t *)heap.starts + ((header - heap.base) >> LINE_SHIFT);

	__atomic_store_n(starts, *starts | 1 << header / WORD_BYTES % LINE_WORDS, __ATOMIC_RELEASE);
}

INLINE bool is_large_address(uintptr_t address)
{
	return region_index(address) >= READ_ONCE(heap.large_start);
}

/* Whether the address and its side tables may be read. */
INLINE bool is_committed(uintptr_t address)
{
	return in_heap(address) && region_index(address) &&
	       (region_index(address) < READ_ONCE(heap.small_end) || is_large_address(address));
}

/* The first member at or after `from`, or heap.region_count. */
size_t region_next(enum region_set set, size_t from);

#define for_each_region(index, set)                                         \
	for (size_t index = region_next(set, 0); index < heap.region_count; \
	     index = region_next(set, index + 1))

/* The region's gen2 lines. */
void region_old_lines(const struct region *region, uint64_t lines[LINE_SET_WORDS]);

#endif
