/*
 * Pools of regions with free lines, and the cursors that hand those lines out.
 *
 * A cursor owns one region and passes over its free lines once, with no lock.
 * What it handed out is entered in the region's line sets only when it lets go.
 */
#ifndef GC_HEAP_POOL_H
#define GC_HEAP_POOL_H

#include "gc/heap/heap.h"

enum pool_wish {
	WISH_OPEN,   /* long runs, and the same ones as last time, which are in cache */
	WISH_ROOMY,  /* as WISH_HOLES, but only long ones: short holes make the program wait for
			memory */
	WISH_HOLES,  /* what will stay alive goes between other survivors */
	WISH_EMPTY,  /* room for any small object */
	WISH_SCRAPS, /* anything, now that memory has run out */
};

/* Who asks for a region decides whether the heap may grow for it, and how far. */
enum pool_growth { GROW_NOT, GROW_FOR_PROGRAM, GROW_FOR_COLLECTOR };

struct cursor {
	struct region *region; /* or NULL */
	size_t index;
	size_t line;			  /* free lines below this one have been handed out */
	unsigned int fruitless;		  /* regions in a row with no run that was long enough */
	uint64_t skipped[LINE_SET_WORDS]; /* too short; out of region->free meanwhile */
};

struct span {
	uintptr_t start, end;
};

/* An object of up to this many lines passes over holes that are too short, which wastes little. */
#define SMALL_LINES 2

INLINE size_t lines_for(size_t bytes)
{
	return (bytes + LINE_BYTES - 1) >> LINE_SHIFT;
}

/*
 * Finds the next run of at least `need` free lines, and cuts it to `want`. Without
 * `skip` it looks at the next run only. cursor_advance() then takes it.
 */
INLINE bool cursor_find(struct cursor *cursor, size_t need, size_t want, bool skip,
			struct span *span)
{
	struct region *region = cursor->region;

	while (region) {
		size_t from = bit_find(region->free, cursor->line, REGION_LINES, true);
		size_t to =
			bit_find(region->free, from, min_size(from + want, REGION_LINES), false);

		if (to - from >= need) {
			span->start = line_start(cursor->index, from);
			span->end = line_start(cursor->index, to);
			return true;
		}
		if (from == REGION_LINES || !skip)
			break;
		bits_fill(region->free, from, to, false);
		bits_fill(cursor->skipped, from, to, true);
	}
	return false;
}

/*
 * Cursors work in pairs, so that a bigger object does not make the small ones lose
 * their holes. Returns the one that has the span; or NULL, and then the region of
 * cursors_for() is used up.
 */
INLINE struct cursor *cursors_find(struct cursor pair[2], size_t need, size_t want,
				   struct span *span)
{
	want = max_size(need, want);
	if (cursor_find(&pair[0], need, want, need <= SMALL_LINES, span))
		return &pair[0];
	return need > SMALL_LINES && cursor_find(&pair[1], need, want, true, span) ? &pair[1]
										   : NULL;
}

INLINE struct cursor *cursors_for(struct cursor pair[2], size_t need)
{
	return &pair[need > SMALL_LINES];
}

/* Everything up to `end` is handed out. A smaller `end` than before gives whole lines back. */
INLINE void cursor_advance(struct cursor *cursor, uintptr_t end)
{
	cursor->line = lines_for(end - region_start(cursor->index));
}

/* These need the heap lock, and in a pause's workers the pool lock. */

/* Gives the cursor, which has none, a region. Returns its free lines, or 0 if there is none. */
size_t cursor_acquire(struct cursor *cursor, enum pool_wish wish, enum pool_growth growth);
/* Enters what was handed out as `generation`, and lets the region go. Returns the lines left. */
size_t cursor_release(struct cursor *cursor, unsigned int generation);
/* Puts a region in the pool that suits it, or in none while it is spoken for. */
void pool_file(size_t index);
/* Files the regions that cursors have let go. */
void pool_file_spent(void);
/* Gives back empty regions unused since before `tick`, a few at a time. False when none is left. */
bool pool_trim(uint32_t tick);

#endif
