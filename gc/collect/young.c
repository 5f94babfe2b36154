#include "gc/collect/young.h"

#include <string.h>

#include "gc/collect/evacuate.h"
#include "gc/collect/finalize.h"
#include "gc/collect/weak.h"
#include "gc/collect/work.h"
#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/handles.h"
#include "gc/heap/sweep.h"
#include "gc/thread/roots.h"

/* A handle is read in several passes, so it costs the pacer more than a slot. */
#define HANDLE_ITEMS 2

static void age_lists(unsigned int generation)
{
	handles_age(generation);
	finalize_age(generation);
}

/* Adds lines to the region's condemned set, which is the one that gen0 uses. */
static void condemn_lines(size_t index, const uint64_t *lines, uint8_t card)
{
	uint64_t *condemned = heap.regions[index].young[0];

	cards_update(index, lines, 0, card);
	for (size_t i = 0; i < LINE_SET_WORDS; i++)
		condemned[i] |= lines[i];
	bit_set(heap.sets[SET_GEN0], index);
}

static void condemn_gen1(void)
{
	for_each_region(index, SET_GEN1) {
		struct region *region = &heap.regions[index];

		condemn_lines(index, region->young[1], CARD_FROM_GEN1);
		memset(region->young[1], 0, sizeof(region->young[1]));
		bit_clear(heap.sets[SET_GEN1], index);
	}
	heap.gen[1] = (struct generation){ 0 };
	cards_remembered_to_dirty();
}

/* The region's gap_bytes will not do: it is as of the last sweep, and gen2's size is exact. */
static void add_if_old(uintptr_t object, void *bytes)
{
	if (generation_of(object - HEADER_BYTES) == 2)
		*(size_t *)bytes += object_bytes(object);
}

static void condemn_leaving(size_t budget_bytes)
{
	cards_drop_referrers(true);
	for_each_region(index, SET_LEAVING) {
		struct region *region = &heap.regions[index];
		uint64_t lines[LINE_SET_WORDS];
		size_t count, bytes = 0;

		sweep_region(index);
		region_old_lines(region, lines);
		count = bits_count(lines, LINE_SET_WORDS);
		find_each_in_region(index, add_if_old, &bytes);
		condemn_lines(index, lines, CARD_LEAVING);
		heap.gen[2].lines -= count;
		heap.gen[2].object_bytes -= bytes;
		region->gap_bytes = 0;
		/* It stays out of the pools until this evacuation is over. */
		bit_set(heap.sets[SET_SPENT], index);
		bit_clear(heap.sets[SET_LEAVING], index);
		if (bytes >= budget_bytes)
			break;
		budget_bytes -= bytes;
	}
}

static void pin(uintptr_t object, const struct root_source *source, void *arg)
{
	struct ev_gc_end *event = arg;
	size_t bytes = evacuate_pin(object);

	(void)source;
	event->pinned_objects += bytes != 0;
	event->pinned_bytes += bytes;
}

/* Only marking decides that an object of gen2 is dead, however weakly it is held. */
static void keep_if_old(uintptr_t *slot)
{
	if (is_object(*slot) && (*card_of(*slot) & CARD_LEAVING))
		evacuation.keep(slot);
}

static void trace_roots(struct collection *collection, const struct tracing *tracing, bool counted)
{
	struct ev_gc_end uncounted = { 0 }, *event = counted ? &collection->event : &uncounted;

	collection->root_bytes = roots_each(true, pin, event);
	for_each_handle_of(handle, tracing->generation, TN_HANDLE_PINNED)
		pin(handle->object, NULL, event);
	for_each_handle(handle, tracing->generation) {
		collection->items += HANDLE_ITEMS;
		if (handle->kind == TN_HANDLE_STRONG) {
			tracing->keep(&handle->object);
		} else if (tracing->generation == 2) {
			keep_if_old(&handle->object);
			keep_if_old(&handle->dependent);
		}
	}
	finalize_each_ready(tracing->generation, tracing->keep);
	if (tracing->generation == 2)
		finalize_each_registered(keep_if_old);
}

/* Gives the kept objects of a region their start bits, and their lines to the next generation. */
static void settle_kept(size_t index, uint64_t *kept_lines, size_t survived[GENERATIONS])
{
	struct region *region = &heap.regions[index];
	uint64_t *keeps = region_bits(heap.keeps, index);
	uint8_t *cards = region_cards(index);

	for_each_bit(word, keeps, REGION_WORDS)
		__builtin_prefetch((uint64_t *)region_start(index) + word, 1);
	for_each_bit(word, keeps, REGION_WORDS) {
		uintptr_t at = region_start(index) + word * WORD_BYTES;
		size_t bytes = header_bytes(*(uint64_t *)at &= ~H_KEPT);

		bit_clear(keeps, word);
		start_bit_set(at);
		bits_fill(kept_lines, line_of(at), line_of(at + bytes - 1) + 1, true);
		survived[card_source(cards[line_of(at)])] += bytes;
	}
	for_each_bit(line, kept_lines, REGION_LINES) {
		unsigned int generation = card_source(cards[line]) ? 2 : 1;

		cards[line] = (uint8_t)((cards[line] & CARD_REMEMBERED) | CARD_CLEAN | generation);
		heap.gen[generation].lines++;
		if (generation == 1) {
			bit_set(region->young[1], line);
			bit_set(heap.sets[SET_GEN1], index);
		}
	}
	region->kept = false;
}

static void free_condemned(size_t index, bool cards_set, size_t survived[GENERATIONS])
{
	struct region *region = &heap.regions[index];
	uint64_t *condemned = region->young[0], lines[LINE_SET_WORDS];

	for (size_t i = 0; i < LINE_SET_WORDS; i++) {
		lines[i] = condemned[i] & ~region->raw[i];
		region->raw[i] &= ~condemned[i];
		region->chunks[i] &= ~condemned[i];
	}
	for_each_run(from, to, lines, REGION_LINES)
		memset((uint16_t *)region_bits(heap.starts, index) + from, 0,
		       (to - from) * sizeof(uint16_t));
	memset(lines, 0, sizeof(lines));
	if (region->kept)
		settle_kept(index, lines, survived);
	if (settings.verify)
		find_poison_dead(index, condemned);
	for (size_t i = 0; i < LINE_SET_WORDS; i++) {
		lines[i] = condemned[i] & ~lines[i];
		region->free[i] |= lines[i];
		condemned[i] = 0;
	}
	if (cards_set)
		cards_update(index, lines, 0, 0);
	bit_clear(heap.sets[SET_GEN0], index);
	bit_set(heap.sets[SET_SPENT], index);
}

static void *sample_fate(void *object, unsigned int *generation)
{
	uintptr_t now = evacuation.fate((uintptr_t)object);
	uint8_t card = now ? *card_of(now) : 0;

	*generation = card & CARD_GEN ? card & CARD_GEN : card_source(card) ? 2 : 1;
	return (void *)now;
}

static void *sample_in_place(void *object, unsigned int *generation)
{
	*generation = generation_of((uintptr_t)object);
	return object;
}

void young_report_whole(const struct collection *collection, unsigned int generation)
{
	trace_on_survivors(collection->event.seq, generation, true, sample_in_place);
}

static void finish(struct collection *collection, const struct evacuation_plan *plan)
{
	size_t survived[GENERATIONS] = { 0 }, moved_bytes;

	for (struct tracer *tracer = tracers; tracer < tracers + settings.workers; tracer++) {
		for (size_t from = 0; from < GENERATIONS; from++)
			survived[from] += space_close(&tracer->spaces[from]);
		if (!plan->marked)
			collection->event.dirty_cards += tracer->dirty_cards;
		tracer->dirty_cards = 0;
	}
	moved_bytes = survived[2];
	heap.gen[0] = (struct generation){ 0 };
	for_each_region(index, SET_GEN0)
		free_condemned(index, plan->generation || plan->leaving_bytes, survived);
	pool_file_spent();
	collection->moved_bytes += moved_bytes;
	collection->unmoved_bytes += survived[2] - moved_bytes;
	heap.gen[1].object_bytes += survived[0];
	heap.gen[2].object_bytes += survived[1] + survived[2];
	for (unsigned int gen = 0; gen <= plan->generation && !plan->marked; gen++)
		collection->survived[gen] = survived[gen];
}

void young_evacuate(struct collection *collection, const struct evacuation_plan *plan)
{
	struct ev_gc_end *event = &collection->event;
	uint64_t *moving_ns =
		plan->marked && plan->leaving_bytes ? &event->compact_ns : &event->trace_ns;
	struct tracing tracing = evacuation;

	tracing.generation = plan->leaving_bytes ? 2 : plan->generation;
	if (plan->leaving_bytes)
		condemn_leaving(plan->leaving_bytes);
	if (plan->generation)
		condemn_gen1();
	trace_roots(collection, &tracing, !plan->marked);
	lap_end(collection, &event->roots_ns);

	evacuate_from_cards();
	tracing.drain();
	lap_end(collection, moving_ns);

	event->finalizers_queued += weak_resolve(&tracing);
	if (!plan->marked)
		trace_on_survivors(event->seq, plan->generation, true, sample_fate);
	if (plan->marked || plan->leaving_bytes)
		trace_on_survivors(event->seq, 2, false, sample_fate);
	lap_end(collection, &event->weak_ns);

	finish(collection, plan);
	for (unsigned int gen = plan->generation + 1; gen--;)
		age_lists(gen);
	event->compacted |= plan->leaving_bytes != 0;
	lap_end(collection, &event->sweep_ns);
}

void young_promote_whole(unsigned int generation)
{
	if (generation)
		cards_forget_remembered();
	for_each_region(index, SET_GEN0 + generation) {
		struct region *region = &heap.regions[index];

		if (generation) {
			cards_update(index, region->young[1], CARD_CLEAN, 2);
		} else {
			cards_update(index, region->young[0], 0, 1 | CARD_CLEAN);
			for (size_t i = 0; i < LINE_SET_WORDS; i++)
				region->young[1][i] |= region->young[0][i];
			bit_set(heap.sets[SET_GEN1], index);
		}
		memset(region->young[generation], 0, sizeof(region->young[0]));
		bit_clear(heap.sets[SET_GEN0 + generation], index);
	}
	heap.gen[generation + 1].lines += heap.gen[generation].lines;
	heap.gen[generation + 1].object_bytes += heap.gen[generation].object_bytes;
	heap.gen[generation] = (struct generation){ 0 };
	age_lists(generation);
}
