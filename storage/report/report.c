#include "storage/report/report.h"

#include <math.h>

#include "storage/analysis/findings.h"
#include "storage/embedded.h"
#include "storage/text/units.h"

#define STALE_AFTER_NS 1e9
#define TOP_ROWS 8
#define MAX_PHASES 20

struct rows report_query(struct reader *reader, const char *name)
{
	return reader_query(reader, embedded_sql("storage/report/report.sql", name));
}

const char *report_quality(const struct overview *o)
{
	return o->lost_events ? INCOMPLETE : EXACT;
}

static void add_run(struct reader *reader, const struct overview *o, json_t *document)
{
	static const char *const texts[] = { "command", "runtime", "transport", "started_at",
					     "labels" };
	struct rows row = report_query(reader, "run");
	json_t *run = document_list(document, "run");

	rows_next(&row);
	document_number(run, "run", row_number(&row, "id"));
	document_number(run, "pid", row_number(&row, "pid"));
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		if (row_text(&row, texts[i]))
			document_text(run, texts[i], row_text(&row, texts[i]));
	document_number(run, "duration_ns", row_number(&row, "duration_ns"));
	document_text(run, "ended",
		      row_text(&row, "ended")
			      ?: "not seen: the recording was cut, or is still going");
	if (row_text(&row, "under_way"))
		document_text(run, "under_way", row_text(&row, "under_way"));
	if (row_integer(&row, "attached"))
		document_text(run, "attached", "late: what the program did before is left out");
	if (!o->whole) {
		document_number(run, "from_ns", (double)o->scope.from_ns);
		document_number(run, "to_ns", (double)o->scope.from_ns + o->span_ns);
	}
	document_number(run, "lost_events", (double)o->lost_events);
	if (row_integer(&row, "detail_from_ns"))
		document_number(run, "rolled_up_before_ns", row_number(&row, "detail_from_ns"));
	if (row_integer(&row, "dropped_rows"))
		document_number(run, "detail_rows_dropped", row_number(&row, "dropped_rows"));
	rows_end(&row);
}

static void add_findings(struct reader *reader, json_t *document)
{
	json_t *list = json_array(), *skipped;
	struct findings findings;

	json_object_set(document, "findings", list);
	skipped = document_list(document, "not_checked");
	if (!reader->err)
		reader->err = findings_read(reader->db, reader->scope, &findings, reader->problem);
	for (const struct finding *f = findings.items;
	     !reader->err && f < findings.items + FINDING_KINDS; f++) {
		if (f->state >= FINDING_WARNING)
			json_array_append_new(
				list,
				json_pack("{ss ss ss ss ss ss}", "id", f->id, "severity",
					  f->state == FINDING_CRITICAL ? "critical" : "warning",
					  "title", f->title, "evidence", f->evidence, "culprit",
					  f->culprit, "advice", f->advice));
		else if (f->state != FINDING_CLEAR)
			document_say(skipped, f->id, "%s: %s",
				     f->state == FINDING_UNAVAILABLE ? "unavailable"
								     : "too little data",
				     f->evidence);
	}
	json_decref(list);
}

static double age_of(const struct overview *o, const struct heap_point *heap)
{
	return (double)o->scope.from_ns + o->span_ns - heap->time_ns;
}

/* The quality of what comes from the last heap row. */
static const char *freshness(const struct overview *o)
{
	return age_of(o, &o->last) > STALE_AFTER_NS ? STALE : EXACT;
}

static void note_age(json_t *object, const struct overview *o)
{
	if (age_of(o, &o->last) > STALE_AFTER_NS)
		document_say(object, "note", "seen %s before the end", fmt_ns(age_of(o, &o->last)));
}

/* A total and its rate: summed from records, unless a running total knows better. */
static void add_total(json_t *list, const struct overview *o, const char *key, const char *rate_key,
		      double running, double summed)
{
	bool use_running = !isnan(running) && ((o->lost_events && o->libtenure) || isnan(summed));
	bool complete = !o->lost_events || o->libtenure;
	const char *quality = use_running && complete ? freshness(o) : report_quality(o);
	double span_ns = use_running ? o->last.time_ns - o->first.time_ns : o->span_ns;
	double total = use_running ? running : summed;
	json_t *figure = document_figure(list, key, total, quality);

	if (use_running)
		note_age(figure, o);
	document_figure(list, rate_key,
			total / span_ns * (unit_of_name(rate_key) == UNIT_RATIO ? 1 : 1e9),
			quality);
}

static void add_allocation(json_t *list, const struct overview *o, const char *key,
			   const char *rate_key, double bytes)
{
	json_t *total;

	add_total(list, o, key, rate_key, bytes, NAN);
	if (!o->allocation_step_bytes || isnan(bytes) || o->lost_events)
		return;
	total = json_object_get(list, key);
	if (age_of(o, &o->last) <= STALE_AFTER_NS)
		document_say(total, "note", "counted in steps of %s",
			     fmt_bytes(o->allocation_step_bytes));
	document_text(total, "quality", ESTIMATE);
	document_text(json_object_get(list, rate_key), "quality", ESTIMATE);
}

static void add_summary(struct reader *reader, const struct overview *o, json_t *document)
{
	struct totals all = overview_totals(o, ANY_GENERATION, NULL);
	json_t *list = document_list(document, "summary");
	struct rows peaks = report_query(reader, "peaks");

#define RUNNING(field) (o->last.field - o->first.field)
	add_total(list, o, "collections", "collection_per_s", RUNNING(gen0_collections),
		  all.collections);
	/* Some of a JVM's pauses belong to no collection. */
	if (o->whole && !o->libtenure && RUNNING(pause_ns) > all.pause_ns)
		all.pause_ns = RUNNING(pause_ns);
	add_total(list, o, "total_pause_ns", "time_in_gc_ratio", RUNNING(pause_ns), all.pause_ns);
	if (all.concurrent_ns > 0)
		document_figure(list, "background_work_ns", all.concurrent_ns, report_quality(o));
	add_allocation(list, o, "allocated_bytes", "allocation_bytes_per_s",
		       RUNNING(allocated_bytes));
	add_allocation(list, o, "loh_allocated_bytes", "loh_allocation_bytes_per_s",
		       RUNNING(loh_allocated_bytes));
	add_total(list, o, "promoted_bytes", "promotion_bytes_per_s", RUNNING(promoted_bytes),
		  all.promoted_bytes);
	add_total(list, o, "dirty_cards", "card_per_s", RUNNING(dirty_cards), all.dirty_cards);
	add_total(list, o, "finalizers_run", "finalizer_per_s", RUNNING(finalizers_run), NAN);
#undef RUNNING
	rows_next(&peaks);
	document_figure(list, "peak_heap_seen_bytes", row_number(&peaks, "heap_bytes"),
			report_quality(o));
	document_figure(list, "peak_rss_seen_bytes", row_number(&peaks, "rss_bytes"),
			report_quality(o));
	document_figure(list, "peak_finalizer_queue", row_number(&peaks, "finalizer_queue"),
			report_quality(o));
	rows_end(&peaks);
}

/*
 * Not all that the heap holds from the system need be resident, so how the resident
 * size divides is known only between bounds.
 */
static void add_process_memory(json_t *list, const struct overview *o)
{
	const struct heap_point *h = &o->last;
	double held = fmax(h->committed_bytes, h->heap_bytes);
	json_t *outside;

	note_age(document_figure(list, "rss_bytes", h->rss_bytes, freshness(o)), o);
	document_say(document_figure(list, "live_bytes", h->live_bytes, freshness(o)), "note",
		     "with garbage not yet collected");
	document_say(document_figure(list, "free_bytes", held - h->live_bytes, freshness(o)),
		     "note",
		     isnan(h->committed_bytes) ? "gaps in the generations"
					       : "held by the heap for reuse");
	outside = document_figure(list, "outside_the_heap_bytes",
				  held > h->rss_bytes ? 0 : h->rss_bytes - held, ESTIMATE);
	if (!isnan(h->rss_bytes - held)) {
		/* Without the committed size, any of the rest may be the heap's reserve. */
		document_number(outside, "low",
				fmax(h->rss_bytes - held, 0) * !isnan(h->committed_bytes));
		document_number(outside, "high",
				h->live_bytes < h->rss_bytes ? h->rss_bytes - h->live_bytes
							     : h->rss_bytes);
	}
}

static void add_generation(json_t *table, const char *name, double size, double gaps)
{
	json_t *row = document_row(table);

	document_text(row, "part", name);
	document_number(row, "live_bytes", isnan(gaps) ? size : size - gaps);
	document_number(row, "free_bytes", gaps);
	document_number(row, "size_bytes", size);
}

static void add_memory(struct reader *reader, const struct overview *o, json_t *document)
{
	json_t *list = document_list(document, "memory_at_the_end"), *table;
	struct rows row = report_query(reader, "last_full_heap");
	const struct heap_point *h = &o->last;
	bool gaps_known = !isnan(fmax(fmax(h->gen0_free_bytes, h->gen1_free_bytes),
				      fmax(h->gen2_free_bytes, h->loh_free_bytes)));

	add_process_memory(list, o);
	if (rows_next(&row))
		document_say(document_figure(list, "last_full_gc_left_bytes",
					     row_number(&row, "live_bytes"), EXACT),
			     "note", "at %s", fmt_ns(row_number(&row, "time_ns")));
	rows_end(&row);
	document_figure(list, "largest_loh_hole_bytes", h->loh_largest_free_bytes, freshness(o));
	document_figure(list, "finalizer_queue", h->finalizer_queue, freshness(o));
	document_figure(list, "heap_limit_bytes", h->limit_bytes, freshness(o));
	if (isnan(h->heap_bytes))
		return;
	table = document_table(document, "heap_at_the_end", freshness(o));
	note_age(table, o);
	add_generation(table, "gen0", h->gen0_bytes, h->gen0_free_bytes);
	add_generation(table, "gen1", h->gen1_bytes, h->gen1_free_bytes);
	add_generation(table, "gen2", h->gen2_bytes, h->gen2_free_bytes);
	add_generation(table, "LOH", h->loh_bytes, h->loh_free_bytes);
	add_generation(table, "all", h->heap_bytes, gaps_known ? h->free_bytes : NAN);
}

static void add_survivors(json_t *table, const char *name, double examined, double survived)
{
	json_t *row = document_row(table);

	document_text(row, "part", name);
	document_number(row, "examined_bytes", examined);
	document_number(row, "survived_bytes", survived);
	document_number(row, "survival_ratio", survived / examined);
}

void report_add_survival(json_t *document, const struct totals *t, const char *quality)
{
	json_t *table;

	if (!(t->untraced_collections > 0) &&
	    isnan(fmax(fmax(t->gen0_examined_bytes, t->gen1_examined_bytes),
		       t->gen2_examined_bytes)))
		return;
	table = document_table(document, "survival", quality);
	if (t->untraced_collections > 0)
		document_say(table, "note",
			     "leaves out what %s of the collections promoted whole, untraced",
			     fmt_count(t->untraced_collections));
	add_survivors(table, "gen0", t->gen0_examined_bytes, t->gen0_survived_bytes);
	add_survivors(table, "gen1", t->gen1_examined_bytes, t->gen1_survived_bytes);
	add_survivors(table, "gen2", t->gen2_examined_bytes, t->gen2_survived_bytes);
	add_survivors(table, "LOH", t->loh_examined_bytes, t->loh_survived_bytes);
}

struct ranking {
	const char *key, *event, *weight_key, *error_key;
	unsigned int flags;
};

static void add_ranking(struct reader *reader, const struct overview *o, json_t *document,
			const struct ranking *ranking)
{
	struct rows rows = overview_estimates(reader, o, ranking->event, ranking->flags, TOP_ROWS);
	json_t *table = NULL, *row;

	while (rows_next(&rows)) {
		if (!table) {
			/* Without a single site, it would repeat the table of types. */
			if (ranking->flags == ESTIMATE_BY_SITE && !row_text(&rows, "site"))
				break;
			table = document_table(document, ranking->key, ESTIMATE);
			document_say(table, "note", "%s samples%s; the error is at 95%%",
				     fmt_count(row_number(&rows, "total_samples")),
				     o->lost_events ? ", with some lost" : "");
		}
		row = document_row(table);
		document_number(row, ranking->weight_key, row_number(&rows, "weight"));
		document_number(row, ranking->error_key, row_number(&rows, "error"));
		document_number(row, "share_ratio",
				row_number(&rows, "weight") / row_number(&rows, "total_weight"));
		if (unit_of_name(ranking->weight_key) == UNIT_BYTES && !ranking->flags)
			document_number(row, "objects", round(row_number(&rows, "objects")));
		document_text(row, "type", row_text(&rows, "type"));
		if (ranking->flags & ESTIMATE_BY_SITE)
			document_text(row, "site", row_text(&rows, "site"));
	}
	rows_end(&rows);
}

static void add_phases(struct reader *reader, const struct overview *o, json_t *document)
{
	struct rows rows = report_query(reader, "phases");
	const char *extent = o->whole ? "" : "each stretch in full, also outside the range";
	json_t *table;

	rows_bind(&rows, ":limit", MAX_PHASES);
	table = document_rows(document, "phases", report_quality(o), rows);
	if (json_array_size(json_object_get(table, "rows")) == MAX_PHASES)
		document_say(table, "note", "the first %d%s%s", MAX_PHASES, *extent ? "; " : "",
			     extent);
	else if (*extent)
		document_text(table, "note", extent);
}

int report_build(struct reader *reader, bool with_timeline, json_t *document)
{
	static const struct ranking rankings[] = {
		{ "top_types", "alloc", "allocated_bytes", "error_bytes", 0 },
		{ "cards_dirtied_by", "card_mark", "cards", "error", 0 },
		{ "top_sites", "alloc", "allocated_bytes", "error_bytes", ESTIMATE_BY_SITE },
		{ "top_promoted", "promote", "into_gen2_bytes", "error_bytes",
		  ESTIMATE_BY_SITE | ESTIMATE_OLD },
	};
	struct overview o;
	struct totals all;

	if (overview_read(reader, &o))
		return reader->err;
	all = overview_totals(&o, ANY_GENERATION, NULL);
	add_run(reader, &o, document);
	add_findings(reader, document);
	if (with_timeline)
		report_add_timeline(reader, &o, document);
	add_summary(reader, &o, document);
	add_memory(reader, &o, document);
	report_add_survival(document, &all, report_quality(&o));
	document_rows(document, "reasons", report_quality(&o), report_query(reader, "reasons"));
	report_add_pause_parts(document, &all, report_quality(&o));
	report_add_pauses(reader, &o, document);
	for (size_t i = 0; i < sizeof(rankings) / sizeof(*rankings); i++)
		add_ranking(reader, &o, document, &rankings[i]);
	document_rows(document, "finalizers", report_quality(&o), overview_finalizers(reader));
	add_phases(reader, &o, document);
	return reader->err;
}
