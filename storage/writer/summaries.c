/* Records as additions to the summaries. Rows list their cells in the schema's order. */
#include <errno.h>
#include <stdlib.h>

#include "storage/text/escape.h"
#include "storage/writer/state.h"

static bool known(uint64_t figure)
{
	return figure != EV_UNKNOWN;
}

static uint64_t or_zero(uint64_t figure)
{
	return known(figure) ? figure : 0;
}

/* A key cannot be NULL. */
static struct cell key_or(uint64_t figure, int64_t unknown)
{
	return cell_integer(known(figure) ? (int64_t)figure : unknown);
}

/* While commits wait, time stands still for the summaries, so that they need no more memory. */
static int64_t slice_at(const struct writer *w, struct run *run, int64_t time_ns)
{
	int64_t slice_ns = time_ns / SLICE_NS * SLICE_NS;

	if (slice_ns > run->slice_ns && w->log_state != LOG_FULL)
		run->slice_ns = slice_ns;
	return slice_ns < run->slice_ns ? slice_ns : run->slice_ns;
}

/* Every other summary's slice is also in `slices`, through which roll-up finds it. */
static struct cell touch_slice(struct writer *w, struct run *run, int64_t time_ns)
{
	struct cell slice = cell_integer(slice_at(w, run, time_ns));

	writer_add(w, TABLE_SLICES, cell_integer(run->id), slice, cell_integer(time_ns), CELL_NULL,
		   CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL);
	return slice;
}

static uint64_t add(uint64_t a, uint64_t b)
{
	if (!known(a) || !known(b))
		return known(a) ? a : b;
	return a + b < INT64_MAX ? a + b : INT64_MAX;
}

/* Totals only grow, but a damaged stream may say otherwise. */
static uint64_t growth(uint64_t before, uint64_t after)
{
	return known(before) && known(after) && after >= before ? after - before : EV_UNKNOWN;
}

static void summarize_heap(struct writer *w, struct run *run, const struct ev_heap *h,
			   int64_t time_ns)
{
	uint64_t size = add(add(h->gen0_bytes, h->gen1_bytes), h->gen2_bytes), live = EV_UNKNOWN;
	uint64_t gaps = add(add(h->gen0_free_bytes, h->gen1_free_bytes),
			    add(h->gen2_free_bytes, h->loh_free_bytes));

	if (known(size))
		size = add(size, h->loh_bytes);
	if (or_zero(h->seq))
		live = growth(or_zero(gaps), size);
	writer_add(w, TABLE_SLICES, cell_integer(run->id), cell_integer(slice_at(w, run, time_ns)),
		   cell_integer(time_ns), cell_figure(size), cell_figure(live),
		   run->heap_generation == 2 ? cell_figure(live) : CELL_NULL,
		   cell_figure(h->rss_bytes), cell_figure(h->finalizer_queue),
		   cell_figure(h->finalizer_queue), cell_figure(h->loh_bytes),
		   cell_figure(h->loh_free_bytes));

	if (!run->stretch.has_totals)
		run->stretch.totals = *h;
	run->stretch.has_totals = run->stretch.has_records = true;
}

struct survival {
	struct cell examined, survived;
};

static struct survival survival_of(const struct ev_gc_end *c, unsigned int generation,
				   uint64_t before, uint64_t survived)
{
	if (!known(c->generation) || c->generation < generation ||
	    (or_zero(c->untraced) >> generation & 1) || !known(before) || !known(survived))
		return (struct survival){ CELL_NULL, CELL_NULL };
	return (struct survival){ cell_figure(before),
				  cell_figure(survived < before ? survived : before) };
}

static void summarize_collection(struct writer *w, struct run *run, const struct record *record)
{
	const struct ev_gc_end *c = &record->gc_end;
	struct survival gen0 = survival_of(c, 0, c->gen0_before_bytes, c->gen0_survived_bytes);
	struct survival gen1 = survival_of(c, 1, c->gen1_before_bytes, c->gen1_survived_bytes);
	struct survival gen2 = survival_of(c, 2, c->gen2_before_bytes, c->gen2_survived_bytes);
	struct survival loh = survival_of(c, 2, c->loh_before_bytes, c->loh_survived_bytes);
	struct cell id = cell_integer(run->id), generation = key_or(c->generation, -1);
	struct cell slice = touch_slice(w, run, collection_time(run, record));

	writer_add(w, TABLE_COLLECTION_TOTALS, id, slice, generation,
		   cell_text(event_reason_name(c->reason) ?: "unknown"), key_or(c->background, 0),
		   cell_integer(record->stack), cell_integer(1), cell_figure(c->pause_ns),
		   cell_figure(c->pause_ns), cell_figure(c->promoted_bytes),
		   cell_figure(c->dirty_cards), cell_figure(c->cpu_ns), cell_figure(c->stop_ns),
		   cell_figure(c->roots_ns), cell_figure(c->trace_ns), cell_figure(c->weak_ns),
		   cell_figure(c->sweep_ns), cell_figure(c->compact_ns),
		   cell_figure(c->concurrent_ns), cell_figure(c->pinned_objects),
		   cell_figure(c->pinned_bytes), gen0.examined, gen1.examined, gen2.examined,
		   loh.examined, gen0.survived, gen1.survived, gen2.survived, loh.survived,
		   cell_integer(or_zero(c->untraced) != 0));
	if (known(c->pause_ns))
		writer_add(w, TABLE_PAUSE_COUNTS, id, slice, generation,
			   cell_integer(
				   (int64_t)pause_bucket_start(pause_bucket((int64_t)c->pause_ns))),
			   cell_integer(1));
}

struct sample {
	uint64_t type, size, weight, generation, large;
	bool early;
};

/*
 * An object of size s that is sampled with probability p weighs w = s/p, and adds
 * w * (w - s) to the variance of the total (Horvitz and Thompson's estimator).
 */
static void summarize_sample(struct writer *w, struct run *run, const struct record *record,
			     struct sample s)
{
	double weight = (double)s.weight, size = (double)or_zero(s.size);
	struct cell id = cell_integer(run->id);
	struct cell row[] = {
		id,
		touch_slice(w, run, run_time(run, record->time_ns)),
		cell_text(event_by_id(record->id)->name),
		cell_text(run->stretch.name ?: ""),
		key_or(s.type, 0),
		cell_integer(record->stack),
		key_or(s.generation, -1),
		key_or(s.large, 0),
		cell_integer(s.early),
		cell_integer(1),
		cell_figure(s.weight),
		size ? cell_real(weight / size) : CELL_NULL,
		cell_real(weight > size ? weight * (weight - size) : 0),
	};
	size_t count = sizeof(row) / sizeof(*row);

	if (!known(s.weight))
		return;
	writer_add_row(w, TABLE_SAMPLES, row, count);
	row[1] = id;
	writer_add_row(w, TABLE_SAMPLE_TOTALS, row + 1, count - 1);
}

/* Adds to the stretch's row what has happened since it was last stored. */
static void store_stretch(struct writer *w, struct run *run, int64_t end_ns, uint64_t operations)
{
	struct stretch *s = &run->stretch;
	struct cell start = cell_integer(s->start_ns);
	int64_t from_ns = s->stored ? s->stored_ns : s->start_ns;

	run->stretches += !s->stored;
	if (run->stretches > EXACT_STRETCHES)
		start = touch_slice(w, run, from_ns);
#define GROWTH(field) \
	cell_figure(run->heap.id ? growth(s->totals.field, run->heap.heap.field) : EV_UNKNOWN)
	writer_add(w, TABLE_PHASES, cell_integer(run->id), start, cell_text(s->name ?: ""),
		   cell_integer(end_ns), cell_figure(growth(s->operations, operations)),
		   GROWTH(allocated_bytes), GROWTH(loh_allocated_bytes), GROWTH(promoted_bytes),
		   GROWTH(dirty_cards), GROWTH(finalizers_run), GROWTH(gen0_collections),
		   GROWTH(gen1_collections), GROWTH(gen2_collections), GROWTH(pause_ns),
		   cell_integer(!s->stored), cell_integer(end_ns > from_ns ? end_ns - from_ns : 0));
#undef GROWTH
	s->stored = true;
	s->stored_ns = end_ns;
	if (run->heap.id)
		s->totals = run->heap.heap;
}

static void enter_phase(struct writer *w, struct run *run, const struct record *record)
{
	int64_t time_ns = run_time(run, record->time_ns);
	char *name = record->text_bytes ? text_clean(record->text, record->text_bytes) : NULL;

	if (record->text_bytes && !name)
		writer_fail(w, -ENOMEM);
	store_stretch(w, run, time_ns, record->phase.operations);
	free(run->stretch.name);
	run->stretch.name = name;
	run->stretch.start_ns = time_ns;
	run->stretch.operations = record->phase.operations;
	run->stretch.has_records = run->stretch.stored = false;
}

void summarize_open_stretch(struct writer *w, struct run *run)
{
	if (run->stretch.name || run->stretch.has_records)
		store_stretch(w, run, run->now_ns, EV_UNKNOWN);
}

void summarize(struct writer *w, struct run *run, const struct record *r)
{
	int64_t time_ns = run_time(run, r->time_ns);

	switch (r->id) {
	case EV_gc_end:
		summarize_collection(w, run, r);
		break;
	case EV_heap:
		summarize_heap(w, run, &r->heap, time_ns);
		break;
	case EV_alloc:
		summarize_sample(w, run, r,
				 (struct sample){ r->alloc.type, r->alloc.size_bytes,
						  r->alloc.weight_bytes, r->alloc.generation,
						  r->alloc.large, false });
		break;
	case EV_promote:
		summarize_sample(w, run, r,
				 (struct sample){ r->promote.type, r->promote.size_bytes,
						  r->promote.weight_bytes, r->promote.generation, 0,
						  false });
		break;
	case EV_death:
		/* Gen2 may grow by its live size, so even a queue's entries see one collection. */
		summarize_sample(w, run, r,
				 (struct sample){ r->death.type, r->death.size_bytes,
						  r->death.weight_bytes, r->death.generation,
						  r->death.large,
						  r->death.survived <= !r->death.large });
		break;
	case EV_card_mark:
		summarize_sample(w, run, r,
				 (struct sample){ r->card_mark.type, 1, r->card_mark.weight,
						  r->card_mark.generation, 0, false });
		break;
	case EV_finalizer_run:
		writer_add(w, TABLE_FINALIZER_TOTALS, cell_integer(run->id),
			   touch_slice(w, run, time_ns), key_or(r->finalizer_run.type, 0),
			   cell_figure(r->finalizer_run.runs),
			   cell_figure(r->finalizer_run.total_ns),
			   cell_figure(r->finalizer_run.max_ns));
		break;
	case EV_phase:
		enter_phase(w, run, r);
		break;
	default:
		break;
	}
}
