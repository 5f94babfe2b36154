#include "gc/collect/collection.h"

#include "gc/collect/finalize.h"
#include "gc/collect/work.h"
#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/handles.h"
#include "gc/heap/loh.h"
#include "gc/thread/buffer.h"

#define CARD_SAMPLES 16

struct totals totals;

static uint64_t lap_ns, lap_cpu_ns;

static struct {
	uintptr_t slots[CARD_SAMPLES]; /* mutators race to write these, and any winner will do */
	unsigned int stride;
	struct ev_card_mark found[CARD_SAMPLES];
	size_t count;
} card_samples NOT_A_ROOT;

uint64_t totals_small_bytes(void)
{
	uint64_t bytes = totals.departed_bytes;

	for_each_thread(thread)
		bytes += buffer_allocated_bytes(thread);
	return bytes;
}

uint64_t totals_allocated_bytes(void)
{
	return totals_small_bytes() + totals.pinned_bytes + totals.large_bytes;
}

uint64_t totals_tenured_bytes(void)
{
	return totals.promoted_bytes + totals.pinned_bytes + totals.large_bytes;
}

void stats_read(struct tn_stats *stats)
{
	uint64_t small_bytes = totals_small_bytes();

	*stats = (struct tn_stats){
		.generation_bytes[0] = excess(small_bytes, totals.aged_bytes),
		.loh_bytes = loh.extent_bytes,
		.loh_free_bytes = loh.extent_bytes - loh.used_bytes,
		.loh_largest_free_bytes = loh_largest_hole(),
		.allocated_bytes = small_bytes + totals.pinned_bytes + totals.large_bytes,
		.loh_allocated_bytes = totals.large_bytes,
		.promoted_bytes = totals.promoted_bytes,
		.dirty_cards = totals.dirty_cards,
		.pause_ns = totals.pause_ns,
		.finalizer_queue = finalize_backlog(),
		.finalizers_run = READ_ONCE(finalization.runs),
		.committed_bytes = heap.resident_bytes,
		.limit_bytes = heap.limit_bytes,
		.handles = READ_ONCE(handles.count),
		.threads = thread_count,
	};
	for (size_t gen = 0; gen < GENERATIONS; gen++)
		stats->collections[gen] = totals.collections[gen];
	for (size_t gen = 1; gen < GENERATIONS; gen++) {
		const struct generation *sizes = &heap.gen[gen];

		/* Lines that pinned allocation is filling are not counted yet. */
		stats->generation_bytes[gen] =
			max_size(sizes->lines * LINE_BYTES, sizes->object_bytes);
		stats->gap_bytes[gen] = stats->generation_bytes[gen] - sizes->object_bytes;
	}
}

void collection_begin(struct collection *collection, unsigned int generation, enum ev_reason reason,
		      bool background)
{
	*collection = (struct collection){ .event = {
						   .seq = ++totals.seq,
						   .generation = generation,
						   .reason = reason,
						   .background = background,
						   .start_ns = os_now_ns(),
						   .workers = 1,
					   } };
	for (size_t gen = 0; gen <= generation; gen++)
		WRITE_ONCE(totals.collections[gen], totals.collections[gen] + 1);
	trace_on_gc_start(&(struct ev_gc_start){ .seq = totals.seq,
						 .generation = generation,
						 .reason = reason,
						 .background = background });
}

void collection_note_sizes(struct collection *collection)
{
	for (size_t gen = 0; gen < GENERATIONS; gen++)
		collection->before[gen] = collection->survived[gen] = heap.gen[gen].object_bytes;
	collection->event.loh_before_bytes = collection->event.loh_survived_bytes = loh.used_bytes;
}

unsigned int collection_sample_card(uintptr_t slot)
{
	uint64_t random = (slot + READ_ONCE(totals.collections[0])) * 0x9e3779b97f4a7c15 >> 32;

	WRITE_ONCE(card_samples.slots[random % CARD_SAMPLES], slot);
	return (unsigned int)(random / CARD_SAMPLES % (2 * READ_ONCE(card_samples.stride) + 1));
}

void collection_resolve_cards(void)
{
	bool watched = trace_watched();

	card_samples.count = 0;
	for (size_t i = 0; i < CARD_SAMPLES; i++) {
		uintptr_t slot = card_samples.slots[i], object = watched ? find_object(slot) : 0;

		card_samples.slots[i] = 0;
		if (object)
			card_samples.found[card_samples.count++] = (struct ev_card_mark){
				.type = header_type(header_read(object)),
				.generation = generation_of(object),
			};
	}
}

static void report_cards(uint64_t dirty_cards)
{
	size_t wanted;

	WRITE_ONCE(card_samples.stride, (unsigned int)(dirty_cards / CARD_SAMPLES));
	if (!card_samples.count)
		return;
	wanted = trace_cards_wanted(dirty_cards);
	for (size_t i = 0; i < wanted; i++)
		trace_on_card(&card_samples.found[(totals.seq + i) % card_samples.count]);
	card_samples.count = 0;
}

static void log_collection(const struct collection *collection)
{
	static const char *const reasons[] = {
		"allocation", "large allocation", "induced",
		"low memory", "memory pressure",  "out of memory",
		"stress",     "no-GC region",	  "snapshot",
		"idle",
	};
	const struct ev_gc_end *event = &collection->event;

	say("gc %zu gen%zu%s%s (%s): pause %zu us, gen0 %zu->%zu%s KB, gen1 %zu->%zu%s KB, gen2 %zu->%zu KB, LOH %zu->%zu KB, %zu cards, %zu workers, heap %zu KB",
	    event->seq, event->generation, event->background ? " background" : "",
	    event->compacted ? " compacting" : "", reasons[event->reason],
	    (size_t)(event->pause_ns / US), collection->before[0] / KB,
	    collection->survived[0] / KB, event->untraced & 1 ? "?" : "",
	    collection->before[1] / KB, collection->survived[1] / KB,
	    event->untraced & 2 ? "?" : "", collection->before[2] / KB,
	    collection->survived[2] / KB, event->loh_before_bytes / KB,
	    event->loh_survived_bytes / KB, event->dirty_cards, event->workers,
	    heap.resident_bytes / KB);
}

void collection_end(struct collection *collection)
{
	struct ev_gc_end *event = &collection->event;

	event->gen0_before_bytes = collection->before[0];
	event->gen1_before_bytes = collection->before[1];
	event->gen2_before_bytes = collection->before[2];
	event->gen0_survived_bytes = collection->survived[0];
	event->gen1_survived_bytes = collection->survived[1];
	event->gen2_survived_bytes = collection->survived[2];
	event->promoted_bytes =
		collection->survived[0] + (event->generation ? collection->survived[1] : 0);
	totals.promoted_bytes += event->promoted_bytes;
	totals.dirty_cards += event->dirty_cards;
	totals.pause_ns += event->pause_ns;
	if (event->generation == 2 &&
	    (event->reason == EV_REASON_IDLE || event->reason == EV_REASON_INDUCED))
		totals.settled_bytes = totals_tenured_bytes();
	report_cards(event->dirty_cards);
	if (settings.log)
		log_collection(collection);
	trace_on_gc_end(event, collection->induced_by);
}

void lap_start(void)
{
	lap_ns = os_now_ns();
}

void lap_end(struct collection *collection, uint64_t *phase_ns)
{
	struct ev_gc_end *event = &collection->event;
	uint64_t started_ns = lap_ns;

	lap_start();
	if (collection->exiting) {
		event->concurrent_ns += lap_ns - started_ns;
		return;
	}
	*phase_ns += lap_ns - started_ns;
	event->pause_ns += lap_ns - started_ns;
	collection->this_pause_ns += lap_ns - started_ns;
	event->longest_pause_ns = max_size(event->longest_pause_ns, collection->this_pause_ns);
	event->workers = max_size(event->workers, work_take_width());
	collection->items += work_take_items();
}

void lap_start_cpu(void)
{
	lap_cpu_ns = trace_watched() ? os_thread_cpu_ns() : 0;
}

void lap_end_cpu(struct collection *collection)
{
	uint64_t started_ns = lap_cpu_ns;

	lap_start_cpu();
	if (collection->exiting)
		return;
	if (started_ns && lap_cpu_ns && collection->event.cpu_ns != EV_UNKNOWN)
		collection->event.cpu_ns += lap_cpu_ns - started_ns;
	else
		collection->event.cpu_ns = EV_UNKNOWN;
}
