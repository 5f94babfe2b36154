/*
 * The large object heap: blocks of whole lines from the top of the range down.
 * Whatever lies between two blocks is one hole, so holes need no coalescing.
 * The heap lock guards it.
 */
#ifndef GC_HEAP_LOH_H
#define GC_HEAP_LOH_H

#include "gc/heap/object.h"
#include "gc/heap/pool.h"

struct loh_sizes {
	size_t extent_bytes; /* blocks and holes */
	size_t used_bytes;   /* blocks */
	size_t slot_bytes;   /* blocks of objects that hold references */
	size_t objects;
};

extern struct loh_sizes loh;

/*
 * Returns an object of `bytes`, header included, or 0. It has `header` less
 * H_SLOTS, and only the part in `zero` is known to be zeroed.
 */
uintptr_t loh_allocate(size_t bytes, uint64_t header, bool marked, struct span *zero);
/* The object that holds `address`, or 0. */
uintptr_t loh_find(uintptr_t address);
/* The lowest object above `address`, or 0. */
uintptr_t loh_next(uintptr_t address);
size_t loh_largest_hole(void);

/* Frees the unmarked objects and unmarks the rest. */
void loh_sweep(void);
/* Gives every object a destination, sliding it up unless it is pinned. False if none moves. */
bool loh_plan(void);
/* Moves the objects, after all references were changed to their destinations. */
void loh_slide(void);
/* As pool_trim(), for regions that lie wholly in holes. */
bool loh_trim(uint32_t tick);

#endif
