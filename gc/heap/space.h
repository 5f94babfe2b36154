/* Where the collector puts objects: survivors, and those that are born in gen2. */
#ifndef GC_HEAP_SPACE_H
#define GC_HEAP_SPACE_H

#include "gc/heap/object.h"
#include "gc/heap/pool.h"

/* One thread's. Its lines are not zeroed, and have start bits from the first. */
struct space {
	uintptr_t at, end;
	uintptr_t start;	/* of the current span */
	struct cursor *filling; /* where that came from */
	size_t bytes;		/* in spans that have been closed */
	unsigned int generation;
	bool exhausted;
	struct cursor cursors[2];
};

/* Makes room for `bytes` at space->at. */
bool space_refill(struct space *space, size_t bytes, enum pool_growth growth);
/* Takes room for an object, aligned as its header asks. Returns the header's address, or 0. */
uintptr_t space_take(struct space *space, uint64_t header, enum pool_growth growth);
/* Lets its regions go, and returns the bytes put there since the last call. */
size_t space_close(struct space *space);

#endif
