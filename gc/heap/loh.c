#include "gc/heap/loh.h"

#include <string.h>

#include "gc/heap/cards.h"
#include "gc/os/memory.h"
#include "gc/trace/hooks.h"

#define OLD_CLEAN (2 | CARD_CLEAN)
#define BINS 256
#define TRIM_REGIONS 16

struct hole {
	uintptr_t start;
	size_t bytes;
	size_t next; /* in its bin; 0 ends it */
};

struct loh_sizes loh;

/* Holes are kept outside the heap, so that their pages can go back to the system. */
static struct {
	struct hole *all; /* from 1; a sweep never needs more than one for each object */
	size_t capacity, count;
	size_t bins[BINS];
	uint64_t filled[BINS / 64];
	size_t largest_bytes; /* 0 when not known */
} holes;

static uintptr_t heap_end(void)
{
	return heap.base + heap.bytes;
}

static uintptr_t floor_address(void)
{
	return heap_end() - loh.extent_bytes;
}

static size_t block_bytes_for(size_t object_bytes)
{
	return align_up(LARGE_OFFSET - HEADER_BYTES + object_bytes, LINE_BYTES);
}

static struct span block_span(uintptr_t object)
{
	uintptr_t start = (uintptr_t)block_of(object);

	return (struct span){ start, start + block_bytes_for(block_of(object)->object_bytes) };
}

/* Four bins for each power of two. */
static size_t bin_of(size_t bytes)
{
	size_t log = 63 - (size_t)__builtin_clzll(bytes);

	return log * 4 + (bytes >> (log - 2) & 3);
}

static void file_hole(size_t id)
{
	size_t bin = bin_of(holes.all[id].bytes);

	holes.all[id].next = holes.bins[bin];
	holes.bins[bin] = id;
	bit_set(holes.filled, bin);
}

/* The link to a hole that fits, or NULL. Its own bin is searched whole only as a last resort. */
static size_t *find_hole(size_t bytes)
{
	size_t bin = bin_of(bytes), above = bit_find(holes.filled, bin + 1, BINS, true);
	size_t tries = above < BINS ? 8 : SIZE_MAX;

	for (size_t *link = &holes.bins[bin]; *link && tries--; link = &holes.all[*link].next)
		if (holes.all[*link].bytes >= bytes)
			return link;
	return above < BINS ? &holes.bins[above] : NULL;
}

static void shrink_hole(size_t *link, size_t bytes)
{
	size_t id = *link, bin = bin_of(holes.all[id].bytes);

	*link = holes.all[id].next;
	if (!holes.bins[bin])
		bit_clear(holes.filled, bin);
	if (holes.all[id].bytes == holes.largest_bytes)
		holes.largest_bytes = 0;
	holes.all[id].bytes -= bytes;
	if (holes.all[id].bytes)
		file_hole(id);
}

size_t loh_largest_hole(void)
{
	size_t bin = bit_find_back(holes.filled, BINS - 1);

	if (!holes.largest_bytes && bin != NO_BIT)
		for (size_t id = holes.bins[bin]; id; id = holes.all[id].next)
			holes.largest_bytes = max_size(holes.largest_bytes, holes.all[id].bytes);
	return holes.largest_bytes;
}

static bool reserve_hole(void)
{
	size_t capacity = max_size(holes.capacity * 2, 512);
	struct hole *all;

	if (loh.objects + 2 < holes.capacity)
		return true;
	all = os_remap(holes.all, holes.capacity * sizeof(*all), capacity * sizeof(*all));
	if (!all)
		return false;
	holes.all = all;
	holes.capacity = capacity;
	return true;
}

/*
 * Takes regions down to `first`, from the small objects too where theirs are empty;
 * but not during marking, whose stack may still hold addresses in those.
 */
static bool extend(size_t first, bool marking)
{
	if (first >= heap.large_start)
		return true;
	if (!first || (marking && first < heap.small_end))
		return false;
	for (size_t index = first; index < heap.small_end; index++)
		if (heap.regions[index].pool != POOL_COLD)
			return false;
	if (!heap_commit(first, heap.large_start))
		return false;
	while (heap.small_end > first) {
		WRITE_ONCE(heap.small_end, heap.small_end - 1);
		bit_clear(heap.sets[POOL_COLD], heap.small_end);
		heap.regions[heap.small_end] = (struct region){ 0 };
	}
	memset(region_cards(first), OLD_CLEAN, (heap.large_start - first) * REGION_LINES);
	WRITE_ONCE(heap.large_start, first);
	return true;
}

/* Returns how many of the block's bytes are in regions with no pages, and the longest run. */
static size_t find_cold(struct span block, struct span *longest)
{
	uintptr_t run = block.start;
	size_t bytes = 0;

	*longest = (struct span){ block.end, block.end };
	for (size_t index = region_index(block.start); region_start(index) < block.end; index++) {
		uintptr_t end = min_size(region_start(index + 1), block.end);

		if (index >= heap.large_start && heap.regions[index].resident) {
			run = end;
			continue;
		}
		bytes += REGION_BYTES;
		if (end - run > longest->end - longest->start)
			*longest = (struct span){ run, end };
	}
	return bytes;
}

static void enter_block(struct span block)
{
	bit_set(region_of(block.start)->chunks, line_of(block.start));
	for (size_t index = region_index(block.start); region_start(index) < block.end; index++) {
		heap_make_resident(&heap.regions[index]);
		if (region_start(index) > block.start)
			heap.regions[index].cover = block.start;
	}
}

static void remove_block(struct span block, bool has_slots)
{
	bit_clear(region_of(block.start)->chunks, line_of(block.start));
	for (size_t index = region_index(block.start); region_start(index) < block.end; index++) {
		heap.regions[index].used_tick = heap.tick;
		if (region_start(index) > block.start)
			heap.regions[index].cover = 0;
	}
	if (has_slots)
		memset(card_of(block.start), OLD_CLEAN, (block.end - block.start) / LINE_BYTES);
}

uintptr_t loh_allocate(size_t bytes, uint64_t header, bool marked, struct span *zero)
{
	bool reserved = reserve_hole();
	size_t size = block_bytes_for(bytes), *link = find_hole(size);
	uintptr_t end = link ? holes.all[*link].start + holes.all[*link].bytes : floor_address();
	struct span block = { end - size, end };
	uintptr_t object = block.start + LARGE_OFFSET;

	if (!reserved || size > end - heap.base || !heap_has_room(find_cold(block, zero), false) ||
	    !extend(region_index(block.start), marked))
		return 0;
	if (link)
		shrink_hole(link, size);
	else
		loh.extent_bytes += size;
	loh.used_bytes += size;
	loh.slot_bytes += header & H_SLOTS ? size : 0;
	loh.objects++;
	enter_block(block);
	*block_of(object) = (struct large_block){ .object_bytes = bytes, .marked = marked };
	*header_of(object) = header & ~H_SLOTS;
	return object;
}

uintptr_t loh_find(uintptr_t address)
{
	const struct region *region = region_of(address);
	size_t line = bit_find_back(region->chunks, line_of(address));
	uintptr_t start = line == NO_BIT ? region->cover : line_start(region_index(address), line);
	uintptr_t object = start + LARGE_OFFSET;

	if (!start || address - (object - HEADER_BYTES) >=
			      align_up(block_of(object)->object_bytes, WORD_BYTES))
		return 0;
	return object;
}

uintptr_t loh_next(uintptr_t address)
{
	uintptr_t from =
		max_size(align_up(excess(address + 1, LARGE_OFFSET), LINE_BYTES), floor_address());

	for (; from < heap_end(); from = region_start(region_index(from) + 1)) {
		size_t line = bit_find(region_of(from)->chunks, line_of(from), REGION_LINES, true);

		if (line < REGION_LINES)
			return line_start(region_index(from), line) + LARGE_OFFSET;
	}
	return 0;
}

/* The highest object whose block starts below `address`, or 0. */
static uintptr_t previous(uintptr_t address)
{
	for (; address > floor_address(); address = region_start(region_index(address - 1))) {
		size_t line = bit_find_back(region_of(address - 1)->chunks, line_of(address - 1));

		if (line != NO_BIT)
			return line_start(region_index(address - 1), line) + LARGE_OFFSET;
	}
	return 0;
}

/* Lists the holes afresh, and raises the floor to the lowest block. */
static void rebuild(void)
{
	uintptr_t object = loh_next(0), at = object ? (uintptr_t)block_of(object) : heap_end();

	loh = (struct loh_sizes){ .extent_bytes = heap_end() - at };
	memset(holes.bins, 0, sizeof(holes.bins));
	memset(holes.filled, 0, sizeof(holes.filled));
	holes.count = holes.largest_bytes = 0;
	for (;; object = loh_next(at)) {
		struct span block = object ? block_span(object) : (struct span){ heap_end(), 0 };

		if (block.start > at) {
			holes.all[++holes.count] = (struct hole){ at, block.start - at, 0 };
			file_hole(holes.count);
		}
		if (!object)
			return;
		loh.used_bytes += block.end - block.start;
		loh.slot_bytes += header_read(object) & H_SLOTS ? block.end - block.start : 0;
		loh.objects++;
		at = block.end;
	}
}

void loh_sweep(void)
{
	for (uintptr_t object = loh_next(0); object;) {
		struct span block = block_span(object);

		if (block_of(object)->marked) {
			block_of(object)->marked = false;
		} else {
			remove_block(block, header_read(object) & H_SLOTS);
			if (settings.verify)
				memset((void *)block.start, POISON, block.end - block.start);
		}
		object = loh_next(block.end);
	}
	rebuild();
}

bool loh_plan(void)
{
	uintptr_t top = heap_end();
	bool moves = false;

	for (uintptr_t object = previous(top); object; object = previous(object - LARGE_OFFSET)) {
		struct large_block *block = block_of(object);

		if (block->pinned || (header_read(object) & H_FIXED))
			top = (uintptr_t)block;
		else
			top -= block_bytes_for(block->object_bytes);
		block->pinned = false;
		block->destination = top + LARGE_OFFSET;
		moves |= block->destination != object;
	}
	return moves;
}

void loh_slide(void)
{
	for (uintptr_t object = previous(heap_end()); object;
	     object = previous(object - LARGE_OFFSET)) {
		struct span from = block_span(object);
		size_t distance = block_of(object)->destination - object;
		struct span to = { from.start + distance, from.end + distance };
		bool has_slots = header_read(object) & H_SLOTS;

		if (!distance)
			continue;
		remove_block(from, has_slots);
		enter_block(to);
		memmove((void *)to.start, (void *)from.start, from.end - from.start);
		for (uintptr_t at = to.start; has_slots && at < to.end; at += LINE_BYTES)
			card_dirty(at);
		/* Near the limit, the pages that one object left pay for those the next one takes.
		 */
		while (!heap_has_room(1, false) && loh_trim(UINT32_MAX))
			continue;
	}
	rebuild();
}

static bool is_idle(size_t index, uint32_t tick)
{
	const struct region *region = &heap.regions[index];

	return region->resident && region->used_tick < tick && !region->cover &&
	       bit_find(region->chunks, 0, REGION_LINES, true) == REGION_LINES;
}

/* Hands the regions below the floor that have no pages back to the small objects. */
static void retreat(void)
{
	size_t first = heap.large_start;

	while (first < region_index(floor_address()) && !heap.regions[first].resident) {
		memset(region_cards(first), 0, REGION_LINES);
		heap.regions[first] = (struct region){ 0 };
		bit_clear(heap.sets[SET_DIRTY], first);
		bit_clear(heap.sets[SET_REMEMBERED], first);
		bit_clear(heap.sets[SET_REFERRERS], first);
		WRITE_ONCE(heap.large_start, ++first);
	}
}

bool loh_trim(uint32_t tick)
{
	for (size_t from = heap.large_start; from < heap.region_count; from++) {
		size_t to = from;

		while (to < heap.region_count && to - from < TRIM_REGIONS && is_idle(to, tick))
			to++;
		if (to > from)
			return heap_release(from, to);
	}
	if (heap.small_end == heap.large_start)
		retreat();
	return false;
}

void loh_draw_map(struct ev_loh_map *map, uint8_t *cells, size_t count)
{
	size_t cell_bytes =
		max_size(align_up((loh.extent_bytes + count - 1) / count, LINE_BYTES), LINE_BYTES);
	uintptr_t object = loh_next(0), floor = floor_address();

	*map = (struct ev_loh_map){ .cell_bytes = cell_bytes, .objects = loh.objects };
	for (size_t id = 1; id <= holes.count; id++)
		map->holes += holes.all[id].bytes != 0;
	for (size_t i = 0; i < count; i++) {
		uintptr_t from = floor + i * cell_bytes, to = from + cell_bytes;
		size_t used = 0;

		while (object && block_span(object).start < to) {
			struct span block = block_span(object);

			used += min_size(block.end, to) - max_size(block.start, from);
			if (block.end > to)
				break;
			object = loh_next(block.end);
		}
		cells[i] = (uint8_t)(used * 255 / cell_bytes);
	}
}
