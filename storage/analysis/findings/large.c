/* The large object heap: holes that nothing fits, and objects too brief for it. */
#include "storage/analysis/findings/check.h"

#define LEAST_FREE_BYTES 4e6
#define LEAST_FREE_SHARE 0.5
#define MOST_IN_LARGEST_HOLE 0.67
#define SMALL_HOLES 0.2
#define LEAST_FREE_SHARE_IN_SMALL_HOLES 0.33
#define REFILLED_SHARE 0.7
#define STEADY_COLLECTIONS 6
#define STEADY_GROWTH 1.1
#define LEAST_NEIGHBOUR_SHARE 0.2

#define LEAST_COLLECTIONS 10
#define LEAST_COST 0.1
#define LEAST_SAMPLES 20
#define LEAST_EARLY_SHARE 0.6

/* The smaller the holes, the less free space it takes to matter. */
static bool is_fragmented(const struct heap_point *heap)
{
	double largest_share = heap->loh_largest_free_bytes / heap->loh_free_bytes;
	double least_share =
		largest_share < SMALL_HOLES ? LEAST_FREE_SHARE_IN_SMALL_HOLES : LEAST_FREE_SHARE;

	return heap->loh_free_bytes >= LEAST_FREE_BYTES &&
	       heap->loh_free_bytes >= least_share * heap->loh_bytes &&
	       !(largest_share >= MOST_IN_LARGEST_HOLE);
}

/* Holes that fill again before each collection, in a LOH that does not grow, are its budget. */
static bool holes_are_reused(struct check *check, const struct heap_point *heap)
{
	double used_bytes, earlier_bytes = 0;
	struct rows rows;

	if (check->full_count < STEADY_COLLECTIONS)
		return false;
	for (size_t i = 0; i <= check->full_count / 2; i++)
		earlier_bytes = fmax(earlier_bytes, check->full[i].loh_bytes);
	rows = check_query(check, "loh_at_its_fullest");
	rows_next(&rows);
	used_bytes = row_number(&rows, "used_bytes");
	rows_end(&rows);
	return used_bytes >= REFILLED_SHARE * heap->loh_bytes &&
	       heap->loh_bytes <= STEADY_GROWTH * earlier_bytes;
}

/* What the latest full collections left, if most of them or the last left it fragmented. */
static const struct heap_point *fragmented_heap(const struct check *check)
{
	const struct heap_point *now = &check->overview->last, *latest = NULL;
	size_t recent = (check->full_count + 2) / 3, count = 0;

	if (!recent)
		return is_fragmented(now) ? now : NULL;
	for (size_t i = check->full_count - recent; i < check->full_count; i++)
		if (is_fragmented(&check->full[i])) {
			latest = &check->full[i];
			count++;
		}
	if (2 * count >= recent ||
	    (latest == &check->full[check->full_count - 1] && is_fragmented(now)))
		return latest;
	return NULL;
}

/* For a runtime that does not report deaths. */
static void blame_allocation(struct check *check)
{
	struct suspect allocated = check_suspect(check, "alloc", ESTIMATE_LARGE);

	if (isnan(allocated.samples))
		check_say(check, culprit, "Unknown: no large allocation was sampled.");
	else
		check_say(check, culprit, "Most large allocation is %s.", allocated.name.text);
}

static void blame_neighbours(struct check *check, const struct heap_point *heap)
{
	struct suspect dropped = check_suspect(check, "death", ESTIMATE_LARGE);
	struct rows rows;

	if (isnan(dropped.samples)) {
		blame_allocation(check);
		return;
	}
	check_say(check, culprit, "The holes were left by %s", dropped.name.text);
	rows = check_query(check, "kept");
	rows_bind(&rows, ":large", true);
	rows_bind(&rows, ":small", false);
	rows_bind(&rows, ":at", (int64_t)heap->time_ns);
	/* After a late attach, what lives there may never have been sampled. */
	if (rows_next(&rows) &&
	    row_number(&rows, "kept") >=
		    LEAST_NEIGHBOUR_SHARE * (heap->loh_bytes - heap->loh_free_bytes))
		check_say(check, culprit, "; between them lives %s",
			  suspect_name(row_text(&rows, "type"), row_text(&rows, "site")).text);
	rows_end(&rows);
	check_say(check, culprit, ".");
}

void check_loh_fragmentation(struct check *check)
{
	const struct heap_point *heap = fragmented_heap(check);

	if (!heap && isnan(check->overview->last.loh_free_bytes)) {
		check_verdict(check, FINDING_UNAVAILABLE, "no figures for free space in the LOH");
		return;
	}
	if (!heap || holes_are_reused(check, heap))
		return;
	check->loh_fragmented = true;
	check_verdict(check, FINDING_WARNING, "%s of the %s LOH is free (%s)",
		      fmt_bytes(heap->loh_free_bytes), fmt_bytes(heap->loh_bytes),
		      fmt_ratio(heap->loh_free_bytes / heap->loh_bytes));
	if (!isnan(heap->loh_largest_free_bytes))
		check_say(check, evidence, ", but the largest hole is %s",
			  fmt_bytes(heap->loh_largest_free_bytes));
	check_say(check, evidence,
		  ". Large objects do not move, so one that fits no hole grows the heap.");
	blame_neighbours(check, heap);
	check_say(check, advice,
		  "Reuse the buffers, or round their sizes up to a few classes so that holes fit. "
		  "Compacting the LOH once%s takes the space back.",
		  check_if_libtenure(check, " (tn_compact_loh_once)"));
}

void check_short_lived_large(struct check *check)
{
	struct totals caused = overview_totals(check->overview, ANY_GENERATION, "alloc_large");
	struct suspect early, allocated;
	double dead_share;

	if (isnan(check->overview->last.loh_bytes)) {
		check_verdict(check, FINDING_UNAVAILABLE, "no figures for the LOH");
		return;
	}
	if (!(caused.collections >= LEAST_COLLECTIONS && check_cost(check, &caused) >= LEAST_COST))
		return;
	allocated = check_suspect(check, "alloc", ESTIMATE_LARGE);
	early = check_suspect(check, "death", ESTIMATE_LARGE | ESTIMATE_EARLY);
	/* Without enough deaths sampled, what the collections found dead is the next best figure.
	 */
	dead_share = early.samples >= LEAST_SAMPLES
			     ? early.total_weight / allocated.total_weight
			     : 1 - caused.loh_survived_bytes / caused.loh_examined_bytes;
	if (!(dead_share >= LEAST_EARLY_SHARE))
		return;

	check_verdict(check, FINDING_WARNING,
		      "Large allocations caused %s full collections, which took %s of the time. "
		      "About %s of the large objects were dead by the first one they met.",
		      fmt_count(caused.collections), fmt_ratio(check_cost(check, &caused)),
		      fmt_ratio(fmin(dead_share, 1)));
	if (!isnan(early.samples))
		check_say(check, culprit, "%s: about %s (+/- %s) died by the first collection.",
			  early.name.text, fmt_bytes(early.weight), fmt_bytes(early.error));
	else
		blame_allocation(check);
	check_say(check, advice,
		  "Only a full collection frees a large object. Keep these buffers in a pool, or "
		  "split them into pieces under 85,000 bytes, which die cheaply in gen0.");
}
