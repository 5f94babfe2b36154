#include "gc/heap/pool.h"

#include <string.h>

#include "gc/os/memory.h"

#define GROUP_REGIONS (HUGE_PAGE_BYTES / REGION_BYTES)

static enum region_set pool_for(size_t index)
{
	const struct region *region = &heap.regions[index];
	size_t lines;

	if (region->owned || bit_test(heap.sets[SET_SPENT], index) ||
	    bit_test(heap.sets[SET_UNSWEPT], index) || bit_test(heap.sets[SET_LEAVING], index))
		return SET_NONE;
	lines = bits_count(region->free, LINE_SET_WORDS);
	if (lines == REGION_LINES)
		return region->resident ? POOL_EMPTY : POOL_COLD;
	if (lines >= REGION_LINES / 8 * 7)
		return POOL_OPEN;
	if (lines >= REGION_LINES / 8 * 5)
		return POOL_ROOMY;
	if (lines >= REGION_LINES / 5)
		return POOL_HOLES;
	return lines ? POOL_SCRAPS : SET_NONE;
}

void pool_file(size_t index)
{
	struct region *region = &heap.regions[index];
	enum region_set pool = pool_for(index);

	if (pool == region->pool)
		return;
	if (region->pool)
		bit_clear(heap.sets[region->pool], index);
	if (pool)
		bit_set(heap.sets[pool], index);
	region->pool = (uint8_t)pool;
	region->used_tick = heap.tick;
}

void pool_file_spent(void)
{
	for_each_region(index, SET_SPENT) {
		bit_clear(heap.sets[SET_SPENT], index);
		pool_file(index);
	}
}

static size_t lowest(enum region_set pool)
{
	return bit_find(heap.sets[pool], 0, heap.small_end, true);
}

/* A region that has no pages yet, or heap.small_end. */
static size_t take_cold(bool collector)
{
	size_t index;

	if (!heap_has_room(REGION_BYTES, collector))
		return heap.small_end;
	index = lowest(POOL_COLD);
	if (index == heap.small_end && index < heap.large_start && heap_commit(index, index + 1)) {
		memset(heap.regions[index].free, 0xff, sizeof(heap.regions[index].free));
		WRITE_ONCE(heap.small_end, index + 1);
	}
	return index;
}

/* A resident region, or heap.small_end. */
static size_t take_resident(enum pool_wish wish)
{
	static const enum region_set orders[][6] = {
		[WISH_ROOMY] = { POOL_OPEN, POOL_ROOMY, POOL_EMPTY },
		[WISH_HOLES] = { POOL_ROOMY, POOL_OPEN, POOL_EMPTY, POOL_HOLES },
		[WISH_EMPTY] = { POOL_EMPTY },
		[WISH_SCRAPS] = { POOL_OPEN, POOL_ROOMY, POOL_HOLES, POOL_SCRAPS, POOL_EMPTY },
	};
	size_t index = heap.small_end;

	if (wish == WISH_OPEN) {
		index = lowest(POOL_EMPTY);
		return bit_find(heap.sets[POOL_OPEN], 0, index, true);
	}
	for (const enum region_set *pool = orders[wish]; *pool && index == heap.small_end; pool++)
		index = lowest(*pool);
	return index;
}

/* The highest open region has had the least use. Without it, each pin would cost a new one. */
static size_t take_roomier(const struct cursor *cursor)
{
	size_t index = cursor->fruitless == 1
			       ? bit_find_back(heap.sets[POOL_OPEN], heap.small_end - 1)
			       : NO_BIT;

	return index == NO_BIT ? take_resident(WISH_EMPTY) : index;
}

size_t cursor_acquire(struct cursor *cursor, enum pool_wish wish, enum pool_growth growth)
{
	size_t index = cursor->fruitless && wish != WISH_SCRAPS ? take_roomier(cursor)
								: take_resident(wish);
	struct region *region;

	if (index == heap.small_end && growth != GROW_NOT)
		index = take_cold(growth == GROW_FOR_COLLECTOR);
	if (index == heap.small_end)
		return 0;
	region = &heap.regions[index];
	heap_make_resident(region);
	region->owned = true;
	pool_file(index);
	*cursor =
		(struct cursor){ .region = region, .index = index, .fruitless = cursor->fruitless };
	return bits_count(region->free, LINE_SET_WORDS);
}

size_t cursor_release(struct cursor *cursor, unsigned int generation)
{
	struct region *region = cursor->region;
	uint64_t used[LINE_SET_WORDS];
	size_t lines;

	if (!region)
		return 0;
	memcpy(used, region->free, sizeof(used));
	bits_fill(used, cursor->line, REGION_LINES, false);
	for (size_t i = 0; i < LINE_SET_WORDS; i++)
		region->free[i] = (region->free[i] & ~used[i]) | cursor->skipped[i];
	lines = bits_count(used, LINE_SET_WORDS);
	ATOMIC_ADD(heap.gen[generation].lines, lines);
	if (generation < 2 && lines) {
		for (size_t i = 0; i < LINE_SET_WORDS; i++)
			region->young[generation][i] |= used[i];
		bit_set(heap.sets[SET_GEN0 + generation], cursor->index);
	}
	if (generation == 0)
		for (size_t i = 0; i < LINE_SET_WORDS; i++) {
			region->raw[i] |= used[i];
			/* A fork can catch a thread between starting a buffer and taking it. */
			region->chunks[i] &= ~region->free[i];
		}
	region->owned = false;
	bit_set(heap.sets[SET_SPENT], cursor->index);
	cursor->region = NULL;
	cursor->fruitless = lines ? 0 : cursor->fruitless + 1;
	return bits_count(region->free, LINE_SET_WORDS);
}

bool pool_trim(uint32_t tick)
{
	for_each_region(from, POOL_EMPTY) {
		size_t to = from;

		while (to < heap.small_end && heap.regions[to].pool == POOL_EMPTY &&
		       heap.regions[to].used_tick < tick && (to == from || to % GROUP_REGIONS))
			to++;
		if (to == from)
			continue;
		if (!heap_release(from, to))
			return false;
		for (size_t index = from; index < to; index++)
			pool_file(index);
		return true;
	}
	return false;
}
