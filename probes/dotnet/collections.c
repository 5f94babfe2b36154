#include "probes/dotnet/collections.h"

#include "probes/dotnet/events.h"

#define MAX_OTHER_SUSPENDERS 1024
#define STATS_BYTES 92 /* in the event's first version */

static enum ev_reason reason_of(uint32_t clr_reason)
{
	/* The runtime's gc_reason. "Out of space" is a full segment, not a failed allocation. */
	switch (clr_reason) {
	case 0:	 /* alloc_soh */
	case 5:	 /* oos_soh */
	case 14: /* bgc_tuning_soh */
		return EV_REASON_ALLOC_SMALL;
	case 4:	 /* alloc_loh */
	case 6:	 /* oos_loh */
	case 15: /* bgc_tuning_loh */
		return EV_REASON_ALLOC_LARGE;
	case 1:	 /* induced */
	case 7:	 /* induced_noforce */
	case 10: /* induced_compacting */
	case 17: /* induced_aggressive */
		return EV_REASON_INDUCED;
	case 2:	 /* lowmemory */
	case 9:	 /* lowmemory_blocking */
	case 11: /* lowmemory_host */
	case 12: /* pm_full_gc: provisional mode, entered under a high memory load */
	case 13: /* lowmemory_host_blocking */
		return EV_REASON_LOW_MEMORY;
	case 8:
		return EV_REASON_STRESS;
	default:
		return EV_REASON_OTHER;
	}
}

static bool has_histories(const struct clr_collection *gc)
{
	return gc->heaps && gc->histories == gc->heaps;
}

/*
 * A history can be blank where the stats are not: for one heap of a background collection on a
 * busy server, and before .NET 5 for a generation that was not collected.
 */
static bool is_blank(const struct clr_generation *generation)
{
	return generation->after_bytes < generation->size_bytes - generation->size_bytes / 10;
}

static void fill_survival(struct clr_collection *gc)
{
	struct ev_gc_end *end = &gc->record.gc_end;
	uint64_t *before[] = { &end->gen0_before_bytes, &end->gen1_before_bytes,
			       &end->gen2_before_bytes, &end->loh_before_bytes };
	uint64_t *survived[] = { &end->gen0_survived_bytes, &end->gen1_survived_bytes,
				 &end->gen2_survived_bytes, &end->loh_survived_bytes };

	end->promoted_bytes = 0;
	for (uint64_t i = 0; i < CLR_GENERATIONS; i++) {
		const struct clr_generation *generation = &gc->generations[i];
		bool collected =
			i < 2 ? !end->background && i <= end->generation : end->generation == 2;

		*before[i] = *survived[i] = generation->before_bytes;
		if (collected && generation->survived_bytes < generation->before_bytes)
			*survived[i] = generation->survived_bytes;
		if (collected && i < 2)
			end->promoted_bytes += *survived[i];
		else if (collected && is_blank(generation))
			*before[i] = *survived[i] = EV_UNKNOWN;
	}
}

static void fill_heap(struct ev_heap *heap, const struct clr_collection *gc)
{
	uint64_t *sizes[] = { &heap->gen0_bytes, &heap->gen1_bytes, &heap->gen2_bytes,
			      &heap->loh_bytes };
	uint64_t *gaps[] = { &heap->gen0_free_bytes, &heap->gen1_free_bytes, &heap->gen2_free_bytes,
			     &heap->loh_free_bytes };

	for (size_t i = 0; i < CLR_GENERATIONS; i++) {
		const struct clr_generation *generation = &gc->generations[i];
		bool gaps_known = has_histories(gc) && !is_blank(generation) &&
				  generation->free_bytes <= generation->size_bytes;

		*sizes[i] = gc->has_stats ? generation->size_bytes : EV_UNKNOWN;
		*gaps[i] = gc->has_stats && gaps_known ? generation->free_bytes : EV_UNKNOWN;
	}
}

/* Emits a collection with what is known of it. One whose end was dropped is dropped too. */
static void retire(struct clr_collections *all, struct clr_collection *gc)
{
	if (gc->open && gc->ended) {
		if (has_histories(gc))
			fill_survival(gc);
		fill_heap(&all->ledger->heap, gc);
		ledger_close(all->ledger, &gc->record, gc->end_ns);
	}
	gc->open = false;
	if (all->pause.owner == gc)
		all->pause.owner = NULL;
	if (all->last_ended == gc)
		all->last_ended = NULL;
	if (all->described == gc)
		all->described = NULL;
}

static void retire_ended_background(struct clr_collections *all)
{
	if (all->background.open && all->background.ended)
		retire(all, &all->background);
}

static void charge_pause(struct clr_pause *pause, uint64_t time_ns)
{
	struct clr_collection *owner = pause->owner;

	if (!owner)
		return;
	collection_add_pause(&owner->record, excess(time_ns, pause->since_ns));
	total_add(&owner->record.gc_end.stop_ns, pause->stop_ns);
	owner->end_ns = time_ns;
	pause->since_ns = time_ns;
	pause->stop_ns = 0;
}

static void end_pause(struct clr_collections *all, uint64_t time_ns)
{
	charge_pause(&all->pause, time_ns);
	all->pause = (struct clr_pause){ 0 };
	if (all->blocking.ended)
		retire(all, &all->blocking);
}

static void on_suspend_begin(struct clr_collections *all, const struct nettrace_event *event,
			     struct cursor *c)
{
	uint16_t cause = cursor_u16(c);

	if (cause != CLR_SUSPEND_FOR_GC && cause != CLR_SUSPEND_FOR_BACKGROUND_GC) {
		if (all->other_suspenders.count == MAX_OTHER_SUSPENDERS)
			id_map_clear(&all->other_suspenders);
		id_map_get(&all->other_suspenders, event->thread);
		return;
	}
	id_map_remove(&all->other_suspenders, event->thread);
	end_pause(all, event->time_ns); /* another thread may be slow to announce the restart */
	retire_ended_background(all);

	all->pause.open = true;
	all->pause.since_ns = event->time_ns;
	all->pause.stop_ns = EV_UNKNOWN;
	if (cause == CLR_SUSPEND_FOR_BACKGROUND_GC && all->background.open)
		all->pause.owner = &all->background;
}

/* Any thread may restart the world, but a profiler's suspension can overlap a collection's. */
static void on_suspension(struct clr_collections *all, const struct nettrace_event *event)
{
	struct clr_pause *pause = &all->pause;

	if (id_map_find(&all->other_suspenders, event->thread)) {
		if (event->id == CLR_RESTART_END)
			id_map_remove(&all->other_suspenders, event->thread);
	} else if (event->id == CLR_SUSPEND_END && pause->open) {
		pause->stopped = true;
		pause->stop_ns = excess(event->time_ns, pause->since_ns);
	} else if (pause->stopped || !pause->open) {
		end_pause(all, event->time_ns);
	}
}

static void on_start(struct clr_collections *all, struct cursor *c, uint64_t time_ns)
{
	enum { TYPE_BACKGROUND = 1 };
	struct clr_pause *pause = &all->pause;
	struct clr_collection *gc;
	struct ev_gc_start start;

	start.seq = cursor_u32(c);
	start.generation = cursor_u32(c);
	start.reason = reason_of(cursor_u32(c));
	start.background = cursor_u32(c) == TYPE_BACKGROUND;
	c->failed |= !start.seq || start.generation > 2;
	if (c->failed)
		return;
	if (all->ledger->from_start && !all->ledger->last_seq)
		ledger_lost(all->ledger, start.seq - 1); /* it collected before the trace began */
	else if (!all->ledger->last_seq && start.seq == 1)
		all->finalizers->settled = true; /* nothing is queued before the first collection */

	charge_pause(pause, time_ns);
	retire(all, &all->blocking);
	retire_ended_background(all);
	gc = start.background ? &all->background : &all->blocking;
	retire(all, gc);
	*gc = (struct clr_collection){ .open = true };
	ledger_open(all->ledger, &gc->record, pause->open ? pause->since_ns : time_ns, &start);
	if (start.background)
		all->finalizers->count_is_due = true;
	if (pause->open) {
		pause->owner = gc;
		pause->stopped = true;
	}
}

static void on_end(struct clr_collections *all, struct cursor *c, uint64_t time_ns)
{
	uint32_t seq = cursor_u32(c);
	struct clr_collection *gc = &all->blocking;

	if (!gc->open || gc->record.gc_end.seq != seq)
		gc = &all->background;
	all->last_ended = gc->open && gc->record.gc_end.seq == seq ? gc : NULL;
	if (all->last_ended) {
		gc->ended = true;
		gc->end_ns = time_ns;
	}
}

static void on_stats(struct clr_collections *all, struct cursor *c)
{
	struct clr_collection *gc = all->last_ended;
	struct ev_gc_end *end;

	c->failed |= cursor_left(c) < STATS_BYTES;
	if (c->failed || !gc || gc->has_stats)
		return;
	end = &gc->record.gc_end;
	for (size_t i = 0; i < CLR_GENERATIONS; i++) {
		gc->generations[i].size_bytes = cursor_u64(c);
		cursor_skip(c, 8); /* survivors, which are stale after a background collection */
	}
	cursor_skip(c, 8); /* bytes kept for finalization */
	end->finalizers_queued = cursor_u64(c);
	end->pinned_objects = cursor_u32(c);
	cursor_skip(c, 4); /* sync blocks */
	all->ledger->heap.handles = cursor_u32(c);
	gc->has_stats = true;

	if (end->background)
		all->finalizers->count_is_due = false;
	finalizers_queued(all->finalizers, end->finalizers_queued);
}

static void on_mark(struct clr_collections *all, struct cursor *c)
{
	enum { ROOT_OLDER_GENERATION = 3 };
	uint64_t bytes;
	uint32_t root;

	cursor_skip(c, 6); /* heap and runtime instance */
	root = cursor_u32(c);
	bytes = cursor_u64(c);
	if (!c->failed && all->blocking.open && root == ROOT_OLDER_GENERATION)
		total_add(&all->blocking.record.gc_end.card_bytes, bytes);
}

/* One that was announced as a background collection may be done in its first pause after all. */
static void turn_blocking(struct clr_collections *all)
{
	retire(all, &all->blocking);
	all->blocking = all->background;
	all->blocking.record.gc_end.background = false;
	all->background.open = false;
	all->finalizers->count_is_due = false;
	if (all->pause.open)
		all->pause.owner = &all->blocking;
}

static void on_global_history(struct clr_collections *all, struct cursor *c)
{
	enum { CONCURRENT = 1, COMPACTING = 2 };
	struct clr_collection *gc;
	uint32_t heaps, generation, mechanisms;

	cursor_skip(c, 8); /* gen0's next budget */
	heaps = cursor_u32(c);
	generation = cursor_u32(c);
	cursor_skip(c, 8); /* reduction count and reason */
	mechanisms = cursor_u32(c);
	if (generation == 2 && !(mechanisms & CONCURRENT) && all->pause.owner == &all->background)
		turn_blocking(all);
	gc = mechanisms & CONCURRENT ? &all->background : &all->blocking;
	all->described = !c->failed && gc->open && !gc->heaps ? gc : NULL;
	if (!all->described)
		return;
	gc->heaps = heaps;
	gc->record.gc_end.workers = heaps;
	gc->record.gc_end.compacted = (mechanisms & COMPACTING) && generation == 2;
}

static void on_heap_history(struct clr_collections *all, struct cursor *c)
{
	enum {
		BEFORE,
		LISTED_BEFORE,
		LOOSE_BEFORE,
		AFTER,
		LISTED_AFTER,
		LOOSE_AFTER,
		IN,
		PINNED,
		UNPINNED,
		BUDGET,
		COLUMNS
	};
	struct clr_collection *gc = all->described;
	unsigned int word = all->pointer_bytes;

	cursor_skip(c, 2 + 7 * word + 6 * 4); /* the planner's figures */
	if (!gc || cursor_u32(c) < CLR_GENERATIONS)
		return;
	for (size_t i = 0; i < CLR_GENERATIONS; i++) {
		struct clr_generation *generation = &gc->generations[i];
		uint64_t row[COLUMNS];

		for (size_t column = 0; column < COLUMNS; column++)
			row[column] = cursor_uint(c, word);
		generation->before_bytes +=
			excess(row[BEFORE], row[LISTED_BEFORE] + row[LOOSE_BEFORE]);
		generation->after_bytes += row[AFTER];
		generation->free_bytes += row[LISTED_AFTER] + row[LOOSE_AFTER];
		generation->survived_bytes += row[PINNED] + row[UNPINNED];
		if (!gc->record.gc_end.background)
			total_add(&gc->record.gc_end.pinned_bytes, row[PINNED]);
	}
	gc->histories += !c->failed;
}

void collections_event(struct clr_collections *all, const struct nettrace_event *event,
		       struct cursor *payload)
{
	switch (event->id) {
	case CLR_SUSPEND_BEGIN:
		on_suspend_begin(all, event, payload);
		break;
	case CLR_SUSPEND_END:
	case CLR_RESTART_END:
		on_suspension(all, event);
		break;
	case CLR_GC_START:
		on_start(all, payload, event->time_ns);
		break;
	case CLR_GC_END:
		on_end(all, payload, event->time_ns);
		break;
	case CLR_HEAP_STATS:
		on_stats(all, payload);
		break;
	case CLR_MARK_WITH_TYPE:
		on_mark(all, payload);
		break;
	case CLR_GLOBAL_HISTORY:
		on_global_history(all, payload);
		break;
	case CLR_HEAP_HISTORY:
		on_heap_history(all, payload);
		break;
	default:
		break;
	}
	/* A short background collection can end before its last pause's restart is announced. */
	if (all->background.has_stats && has_histories(&all->background) &&
	    all->pause.owner != &all->background)
		retire_ended_background(all);
}

void collections_interrupt(struct clr_collections *all)
{
	all->pause = (struct clr_pause){ 0 };
	retire(all, &all->blocking);
	all->last_ended = all->described = NULL;
	id_map_clear(&all->other_suspenders);
}

const struct record *collections_under_way(const struct clr_collections *all)
{
	if (all->blocking.open)
		return &all->blocking.record;
	return all->background.open && !all->background.ended ? &all->background.record : NULL;
}

void collections_finish(struct clr_collections *all)
{
	collections_interrupt(all);
	retire(all, &all->background);
}
