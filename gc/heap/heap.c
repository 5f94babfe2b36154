/* The reserved range and its side tables. */
#include "gc/heap/heap.h"

#include <string.h>
#include <sys/resource.h>

#include "gc/heap/cards.h"
#include "gc/os/memory.h"

#define BITMAP_BYTES (REGION_WORDS / 8)
/* After the heap, or the address of the card table would be one past the last object, and pin it.
 */
#define GAP_BYTES HUGE_PAGE_BYTES
#define MIN_RESERVE_BYTES (8 * MB)

struct heap heap NOT_A_ROOT;
struct tn_heap_ tn_heap_ __attribute__((aligned(64))) = { .cards = (const uint8_t[]){ 0 } };

/* The heap itself, then each table that has a part for every region. */
enum table { OBJECTS, CARDS, STARTS, MARKS, KEEPS, REGIONS, TABLES };

static const size_t bytes_per_region[TABLES] = {
	REGION_BYTES, REGION_LINES, BITMAP_BYTES, BITMAP_BYTES, BITMAP_BYTES, sizeof(struct region),
};
static char *tables[TABLES] NOT_A_ROOT;

static size_t table_bytes(enum table table, size_t regions)
{
	return align_up(regions * bytes_per_region[table], 64 * KB);
}

/*
 * The barrier finds a card by masking the slot's address, with no test of its range.
 * So the heap starts on a multiple of `span`, and the card table can be read for all of that.
 */
static bool reserve(size_t regions, size_t span)
{
	size_t set_bytes = align_up(regions, 512) / 8, total = GAP_BYTES + span / LINE_BYTES;
	char *next;

	for (enum table table = 0; table < TABLES; table++)
		total += table == CARDS ? 0 : table_bytes(table, regions);
	next = os_reserve(total + SET_COUNT * set_bytes, span);
	if (!next)
		return false;
	for (enum table table = 0; table < TABLES; table++) {
		tables[table] = next;
		next += table == CARDS ? span / LINE_BYTES : table_bytes(table, regions);
		next += table == OBJECTS ? GAP_BYTES : 0;
	}
	for (size_t set = 0; set < SET_COUNT; set++)
		heap.sets[set] = (uint64_t *)(next + set * set_bytes);
	if (os_make_readable(tables[CARDS], span / LINE_BYTES) &&
	    os_commit(next, SET_COUNT * set_bytes))
		return true;
	os_unmap(tables[OBJECTS], total + SET_COUNT * set_bytes);
	return false;
}

static size_t power_of_two_above(size_t bytes)
{
	return (size_t)2 << (63 - __builtin_clzll(bytes - 1));
}

/* A small heap leaves the first huge page of each table nearly unused, so that one stays small. */
static void choose_page_sizes(size_t regions)
{
	os_prefer_huge_pages(tables[OBJECTS], table_bytes(OBJECTS, regions));
	for (enum table table = CARDS; table < TABLES; table++)
		if (table != KEEPS && table_bytes(table, regions) > 4 * HUGE_PAGE_BYTES)
			os_prefer_huge_pages(tables[table] + HUGE_PAGE_BYTES,
					     table_bytes(table, regions) - 2 * HUGE_PAGE_BYTES);
}

int heap_init(size_t limit_bytes)
{
	/* Small and large objects grow towards each other, and either may need the whole limit. */
	size_t bytes = 2 * limit_bytes + 2 * HUGE_PAGE_BYTES;
	struct rlimit space;

	if (!getrlimit(RLIMIT_AS, &space))
		bytes = min_size(bytes, space.rlim_cur / 2);
	for (;; bytes /= 2) {
		bytes &= ~(HUGE_PAGE_BYTES - 1);
		if (bytes < MIN_RESERVE_BYTES)
			return fail(-ENOMEM,
				    "cannot reserve address space for the heap; raise ulimit -v");
		if (reserve(bytes / REGION_BYTES, power_of_two_above(bytes)))
			break;
	}
	heap.base = (uintptr_t)tables[OBJECTS];
	heap.bytes = bytes;
	heap.cards = (uint8_t *)tables[CARDS];
	heap.starts = (uint64_t *)tables[STARTS];
	heap.marks = (uint64_t *)tables[MARKS];
	heap.keeps = (uint64_t *)tables[KEEPS];
	heap.regions = (struct region *)tables[REGIONS];
	heap.region_count = heap.large_start = bytes / REGION_BYTES;
	/* Region 0 stays unused, so that the copy of the base in the program's data pins nothing.
	 */
	heap.small_end = 1;
	heap.limit_bytes = min_size(limit_bytes, bytes - HUGE_PAGE_BYTES);
	choose_page_sizes(heap.region_count);

	tn_heap_.base = heap.base;
	tn_heap_.cards = heap.cards;
	IN_ORDER();
	tn_heap_.card_mask = power_of_two_above(bytes) / LINE_BYTES - 1;
	return 0;
}

bool heap_commit(size_t from, size_t to)
{
	for (enum table table = 0; table < TABLES; table++) {
		uintptr_t start = (uintptr_t)tables[table] + from * bytes_per_region[table];
		uintptr_t end = start + (to - from) * bytes_per_region[table];
		/* The kernel gives a huge page only where all of it is usable. */
		uintptr_t first =
			max_size(start & ~(HUGE_PAGE_BYTES - 1), (uintptr_t)tables[table]);
		uintptr_t last =
			min_size(align_up(end, HUGE_PAGE_BYTES),
				 (uintptr_t)tables[table] + table_bytes(table, heap.region_count));
		bool below = from > 1 && from == heap.small_end;
		bool above = to < heap.region_count && to == heap.large_start;

		/* The neighbours may have brought the whole range with them. */
		if ((below && align_up(start, HUGE_PAGE_BYTES) >= end) ||
		    (above && (end & ~(HUGE_PAGE_BYTES - 1)) <= start))
			continue;
		if (!os_commit((void *)first, last - first))
			return false;
	}
	return true;
}

bool heap_release(size_t from, size_t to)
{
	if (!os_release((void *)region_start(from), (to - from) * REGION_BYTES))
		return false;
	for (enum table table = STARTS; table <= KEEPS; table++)
		os_release(tables[table] + from * BITMAP_BYTES, (to - from) * BITMAP_BYTES);
	for (size_t index = from; index < to; index++)
		heap.regions[index].resident = false;
	heap.resident_bytes -= (to - from) * REGION_BYTES;
	return true;
}

bool heap_has_room(size_t bytes, bool collector)
{
	size_t reserve_bytes = collector ? 0 : max_size(heap.limit_bytes / 32, 2 * REGION_BYTES);

	return bytes <= excess(heap.limit_bytes - reserve_bytes, heap.resident_bytes);
}

void heap_make_resident(struct region *region)
{
	if (!region->resident)
		heap.resident_bytes += REGION_BYTES;
	region->resident = true;
}

/* By dropping their pages, which in a forked child also spares it a copy of each. */
void heap_clear_marks(void)
{
	if (!os_release(heap.marks, table_bytes(MARKS, heap.small_end)))
		memset(heap.marks + BITMAP_BYTES / 8, 0, (heap.small_end - 1) * BITMAP_BYTES);
}

size_t region_next(enum region_set set, size_t from)
{
	size_t small_end = READ_ONCE(heap.small_end);
	size_t index = bit_find(heap.sets[set], from, small_end, true);

	if (index < small_end)
		return index;
	return bit_find(heap.sets[set], max_size(from, READ_ONCE(heap.large_start)),
			heap.region_count, true);
}

void region_old_lines(const struct region *region, uint64_t lines[LINE_SET_WORDS])
{
	for (size_t i = 0; i < LINE_SET_WORDS; i++)
		lines[i] = ~(region->free[i] | region->young[0][i] | region->young[1][i]);
}
