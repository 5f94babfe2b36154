#include "probes/foreign/ledger.h"

#include <string.h>

/* Collections may come thousands a second, and a program just started has no size yet. */
#define RSS_GAP_NS 20000000

static uint64_t advance_to(struct ledger *ledger, uint64_t time_ns)
{
	if (time_ns > ledger->latest_ns && time_ns <= INT64_MAX)
		ledger->latest_ns = time_ns;
	return ledger->latest_ns;
}

void ledger_begin(struct ledger *ledger, struct sink *sink, const struct run_info *info,
		  const struct process *process)
{
	struct ev_heap *heap = &ledger->heap;

	*ledger = (struct ledger){ .sink = sink, .process = process, .latest_ns = info->start_ns };
	ledger->from_start = info->from_start;
	ledger->rss_due_ns = info->from_start ? info->start_ns + RSS_GAP_NS : 0;
	memset(heap, 0xff, sizeof(*heap));
	heap->gen0_collections = heap->gen1_collections = heap->gen2_collections = 0;
	heap->pause_ns = 0;
	ledger->run = sink->begin(sink, info);
}

void ledger_lost(struct ledger *ledger, uint64_t count)
{
	if (count)
		ledger->sink->lost(ledger->sink, ledger->run, count);
}

void ledger_emit(struct ledger *ledger, struct record *record)
{
	record->time_ns = advance_to(ledger, record->time_ns);
	if (record_valid(record))
		ledger->sink->record(ledger->sink, ledger->run, record);
	else
		ledger_lost(ledger, 1);
}

static void emit_heap(struct ledger *ledger, uint64_t time_ns, uint64_t seq)
{
	struct record record;

	if (ledger->process && time_ns >= ledger->rss_due_ns) {
		uint64_t rss_bytes = process_rss_bytes(ledger->process);

		/* Events outlive their process; its last size stands for them. */
		if (rss_bytes != EV_UNKNOWN)
			ledger->heap.rss_bytes = rss_bytes;
		ledger->rss_due_ns = time_ns + RSS_GAP_NS;
	}
	record_init(&record, EV_heap, time_ns);
	record.heap = ledger->heap;
	record.heap.seq = seq;
	ledger_emit(ledger, &record);
}

void ledger_open(struct ledger *ledger, struct record *collection, uint64_t time_ns,
		 const struct ev_gc_start *start)
{
	struct ev_gc_end *gc = &collection->gc_end;
	struct record record;

	record_init(&record, EV_gc_start, time_ns);
	record.gc_start = *start;
	ledger->last_seq = start->seq;
	ledger_emit(ledger, &record);

	record_init(collection, EV_gc_end, time_ns);
	gc->seq = start->seq;
	gc->generation = start->generation;
	gc->reason = start->reason;
	gc->background = start->background;
	gc->start_ns = time_ns;
}

void collection_add_pause(struct record *collection, uint64_t pause_ns)
{
	struct ev_gc_end *gc = &collection->gc_end;

	total_add(&gc->pause_ns, pause_ns);
	if (gc->longest_pause_ns == EV_UNKNOWN || pause_ns > gc->longest_pause_ns)
		gc->longest_pause_ns = pause_ns;
}

void ledger_close(struct ledger *ledger, struct record *collection, uint64_t time_ns)
{
	struct ev_gc_end *gc = &collection->gc_end;
	struct ev_heap *heap = &ledger->heap;

	if (gc->background && gc->pause_ns != EV_UNKNOWN)
		gc->concurrent_ns = excess(time_ns, gc->start_ns + gc->pause_ns);
	collection->time_ns = time_ns;
	ledger_emit(ledger, collection);

	heap->gen0_collections++;
	heap->gen1_collections += gc->generation >= 1;
	heap->gen2_collections += gc->generation >= 2;
	total_add(&heap->pause_ns, gc->pause_ns);
	total_add(&heap->promoted_bytes, gc->promoted_bytes);
	emit_heap(ledger, time_ns, gc->seq);
}

bool ledger_tick(struct ledger *ledger, uint64_t now_ns, const struct record *open)
{
	struct record busy;

	if (now_ns < ledger->timer_ns)
		return false;
	ledger->timer_ns = now_ns + LEDGER_TIMER_NS;
	emit_heap(ledger, now_ns, 0);
	if (open && excess(now_ns, open->gc_end.start_ns) >= LEDGER_TIMER_NS) {
		record_init(&busy, EV_gc_busy, now_ns);
		busy.gc_busy.seq = open->gc_end.seq;
		busy.gc_busy.generation = open->gc_end.generation;
		busy.gc_busy.background = open->gc_end.background;
		busy.gc_busy.running_ns = now_ns - open->gc_end.start_ns;
		ledger_emit(ledger, &busy);
	}
	return true;
}

void ledger_end(struct ledger *ledger, const struct run_end *end)
{
	struct run_end last = *end;

	last.time_ns = advance_to(ledger, end->time_ns);
	if (ledger->allocation_lags)
		ledger->heap.allocated_bytes = EV_UNKNOWN;
	emit_heap(ledger, last.time_ns, 0);
	ledger->sink->end(ledger->sink, ledger->run, &last);
}
