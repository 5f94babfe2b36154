#include "gc/collect/compact.h"

#include <string.h>

#include "gc/collect/finalize.h"
#include "gc/collect/young.h"
#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/handles.h"
#include "gc/heap/loh.h"
#include "gc/thread/roots.h"

#define DENSITY_STEPS 32
#define STEP_BYTES (REGION_BYTES / DENSITY_STEPS)

/* Returns the bytes of the region's gen2 lines, and the live ones among them. */
static size_t old_bytes(size_t index, uint64_t lines[LINE_SET_WORDS], size_t *live_bytes)
{
	const struct region *region = &heap.regions[index];
	size_t bytes = 0;

	if (region->pool != POOL_EMPTY && region->pool != POOL_COLD) {
		region_old_lines(region, lines);
		bytes = bits_count(lines, LINE_SET_WORDS) * LINE_BYTES;
	}
	*live_bytes = excess(bytes, region->gap_bytes);
	return bytes;
}

struct old_shape compact_survey(void)
{
	struct old_shape shape = { 0 };
	uint64_t lines[LINE_SET_WORDS];

	for (size_t index = 1; index < heap.small_end; index++) {
		size_t live_bytes, bytes = old_bytes(index, lines, &live_bytes);

		shape.live_bytes += live_bytes;
		shape.gap_bytes += bytes - live_bytes;
		if (bytes)
			shape.hole_bytes +=
				bits_count(heap.regions[index].free, LINE_SET_WORDS) * LINE_BYTES;
	}
	return shape;
}

bool compact_choose(size_t live_bytes, bool thorough)
{
	size_t by_density[DENSITY_STEPS + 1] = { 0 }, live, last = 0;
	size_t densest = thorough ? DENSITY_STEPS * 7 / 8 : DENSITY_STEPS / 2;
	uint64_t lines[LINE_SET_WORDS];

	for (size_t index = 1; index < heap.small_end; index++)
		if (old_bytes(index, lines, &live))
			by_density[live / STEP_BYTES] += live;
	/* Every region below step `last` goes, and of that step what the budget still allows. */
	for (; last + 1 < densest && by_density[last] < live_bytes; last++)
		live_bytes -= by_density[last];
	for (size_t index = 1; index < heap.small_end; index++) {
		if (!old_bytes(index, lines, &live) || live / STEP_BYTES > last)
			continue;
		if (live / STEP_BYTES == last && live > live_bytes)
			continue;
		live_bytes -= live / STEP_BYTES == last ? live : 0;
		cards_update(index, lines, UINT8_MAX, CARD_LEAVING);
		bit_set(heap.sets[SET_LEAVING], index);
		pool_file(index);
	}
	return compact_pending();
}

bool compact_pending(void)
{
	return region_next(SET_LEAVING, 0) < heap.region_count;
}

static void update_all_cards(size_t index, uint8_t keep)
{
	uint64_t all[LINE_SET_WORDS];

	memset(all, 0xff, sizeof(all));
	cards_update(index, all, keep, 0);
}

void compact_cancel(void)
{
	for_each_region(index, SET_LEAVING) {
		update_all_cards(index, (uint8_t)~CARD_LEAVING);
		bit_clear(heap.sets[SET_LEAVING], index);
		pool_file(index);
	}
	cards_drop_referrers(false);
}

static void dirty_everything(void)
{
	for (size_t index = 1; index < heap.small_end; index++) {
		if (heap.regions[index].pool == POOL_EMPTY || heap.regions[index].pool == POOL_COLD)
			continue;
		update_all_cards(index, (uint8_t)~CARD_CLEAN);
		bit_set(heap.sets[SET_DIRTY], index);
	}
	for (uintptr_t object = loh_next(0); object; object = loh_next(object)) {
		uintptr_t end = object - HEADER_BYTES + object_bytes(object);

		if (header_read(object) & H_SLOTS)
			for (uintptr_t at = object - LARGE_OFFSET; at < end; at += LINE_BYTES)
				card_dirty(at);
	}
}

/* Empty regions, and an eighth of gen2 in new ones: compaction needs no second heap. */
static size_t room_for_round(void)
{
	size_t bytes = min_size(max_size(heap.gen[2].object_bytes / 8, 4 * MB),
				excess(heap.limit_bytes, heap.resident_bytes));

	for_each_region(index, POOL_EMPTY)
		bytes += REGION_BYTES;
	return max_size(excess(bytes, REGION_BYTES * settings.workers), 1);
}

void compact_now(struct collection *collection)
{
	struct evacuation_plan plan = { .marked = true };
	size_t last_room = 0;

	/* The first round reads every old slot, and notes those that later rounds need. */
	dirty_everything();
	do {
		size_t room = room_for_round();

		/* Each round reads all roots, so after one that freed nothing they get longer. */
		plan.leaving_bytes =
			room > last_room ? room : 2 * plan.leaving_bytes + REGION_BYTES;
		last_room = room;
		young_evacuate(collection, &plan);
	} while (compact_pending());
}

static bool is_large(uintptr_t object)
{
	return is_object(object) && is_large_address(object);
}

static void pin_large(uintptr_t object, const struct root_source *source, void *arg)
{
	(void)source, (void)arg;
	if (is_large(object))
		block_of(object)->pinned = true;
}

static void relocate_slot(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t object = slot_decode(*slot, tagged);

	(void)arg;
	if (is_large(object))
		*slot += block_of(object)->destination - object;
}

static void relocate_root(uintptr_t *slot)
{
	relocate_slot(slot, false, NULL);
}

static void relocate_object(uintptr_t object, void *arg)
{
	slots_of(object, header_read(object), relocate_slot, arg);
}

static void *sample_fate(void *object, unsigned int *generation)
{
	uintptr_t now = (uintptr_t)object;

	*generation = generation_of(now);
	relocate_root(&now);
	return (void *)now;
}

void compact_loh(struct collection *collection)
{
	roots_each(false, pin_large, NULL);
	for_each_handle_of(handle, 2, TN_HANDLE_PINNED)
		pin_large(handle->object, NULL, NULL);
	if (loh_plan()) {
		find_each_object(relocate_object, NULL);
		for_each_handle(handle, 2) {
			relocate_root(&handle->object);
			relocate_root(&handle->dependent);
		}
		finalize_each_ready(2, relocate_root);
		finalize_each_registered(relocate_root);
		trace_on_survivors(collection->event.seq, 2, false, sample_fate);
		loh_slide();
		collection->event.compacted = true;
	}
	lap_end(collection, &collection->event.compact_ns);
}
