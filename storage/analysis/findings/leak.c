/*
 * A leak shows in what full collections leave. The series is cut into five parts, of
 * which the first is warm-up. The lowest points of the other four must each be higher
 * than the last, at a pace that neither levels off nor comes from one step.
 *
 * Gen2's budget grows with gen2, so a leak brings few full collections. Three or four
 * are judged point by point, and must span longer.
 */
#include "storage/analysis/findings/check.h"
#include "storage/slices.h"
#include "storage/snapshot/blame.h"
#include "storage/snapshot/query.h"

#define PARTS 5
#define LEAST_POINTS 3
#define LEAST_WATCHED_NS 2e9
#define LEAST_WATCHED_NS_WITHOUT_WARM_UP 10e9
#define LEAST_GROWTH_BYTES 2e6
#define LEAST_GROWTH_RATIO 0.05
/* Few points rise in a row by chance more easily, so they must rise further. */
#define FEW_POINTS 15
#define LEAST_GROWTH_RATIO_OF_FEW 0.5
#define LEAST_SHARE_OF_PACE 0.25
#define LEAST_SHARE_RISING 0.85
#define CRITICAL_WITHIN_NS 3600e9

/* After a background collection, gen0 holds what was allocated meanwhile. */
static double survivors(const struct heap_point *heap)
{
	return add_known(heap->live_bytes, -heap->gen0_bytes);
}

static double pace(const struct heap_point *from, const struct heap_point *to)
{
	return (survivors(to) - survivors(from)) / (to->time_ns - from->time_ns);
}

static size_t part_count(const struct check *check)
{
	return check->full_count < PARTS ? check->full_count : PARTS;
}

static size_t warm_up_parts(const struct check *check)
{
	return check->full_count >= PARTS;
}

static const struct heap_point *floor_of_part(const struct check *check, size_t part)
{
	size_t points = check->full_count, parts = part_count(check);
	const struct heap_point *lowest = &check->full[part * points / parts];
	const struct heap_point *end = &check->full[(part + 1) * points / parts];

	for (const struct heap_point *heap = lowest; heap < end; heap++)
		if (survivors(heap) < survivors(lowest))
			lowest = heap;
	return lowest;
}

/* Of all pairs of points after the warm-up. */
static double share_rising(const struct check *check)
{
	double pairs = 0, rising = 0;

	for (size_t i = check->full_count / PARTS; i < check->full_count; i++)
		for (size_t j = i + 1; j < check->full_count; j++, pairs++)
			rising += survivors(&check->full[j]) > survivors(&check->full[i]);
	return rising / pairs;
}

static bool grows_steadily(const struct check *check)
{
	const struct heap_point *first = floor_of_part(check, warm_up_parts(check)),
				*last = floor_of_part(check, part_count(check) - 1);
	double growth = survivors(last) - survivors(first);
	double ratio =
		check->full_count < FEW_POINTS ? LEAST_GROWTH_RATIO_OF_FEW : LEAST_GROWTH_RATIO;

	for (size_t part = warm_up_parts(check) + 1; part < part_count(check); part++)
		if (!(pace(floor_of_part(check, part - 1), floor_of_part(check, part)) >=
		      LEAST_SHARE_OF_PACE * pace(first, last)))
			return false;
	return growth >= LEAST_GROWTH_BYTES && growth >= ratio * survivors(first) &&
	       share_rising(check) >= LEAST_SHARE_RISING;
}

/* A heap that has stood still since the last full collection has finished loading. */
static bool still_grows(const struct check *check, const struct heap_point *last, double rate)
{
	const struct heap_point *now = &check->overview->last;

	return now->time_ns - last->time_ns < check->overview->span_ns / 4 ||
	       pace(last, now) >= LEAST_SHARE_OF_PACE * rate;
}

/* Where large objects grew and their holes about as much, the holes are the story. */
static bool holes_explain_growth(const struct heap_point *first, const struct heap_point *last)
{
	double holes = last->loh_free_bytes - first->loh_free_bytes;
	double large = last->loh_bytes - first->loh_bytes - holes;
	double half = (survivors(last) - survivors(first)) / 2;

	return holes > half && large > half;
}

/* `type` gets the first suspect's. */
static void name_culprit(struct check *check, const struct heap_point *first,
			 char type[static NAME_BYTES])
{
	struct rows rows;
	double top = NAN;

	check->reader->scope.from_ns = (int64_t)first->time_ns / SLICE_NS * SLICE_NS;
	rows = check_query(check, "kept");
	rows_bind(&rows, ":large", false);
	while (rows_next(&rows) && !(row_number(&rows, "kept") < top / 4)) {
		check_say(check, culprit, "%s%s: about %s (+/- %s) reached gen2 and has not died",
			  isnan(top) ? "" : ". Then ",
			  suspect_name(row_text(&rows, "type"), row_text(&rows, "site")).text,
			  fmt_bytes(row_number(&rows, "kept")),
			  fmt_bytes(row_number(&rows, "error")));
		if (isnan(top))
			snprintf(type, NAME_BYTES, "%s", row_text(&rows, "type") ?: "");
		top = row_number(&rows, "kept");
	}
	rows_end(&rows);
	check->reader->scope = check->overview->scope;
	if (isnan(top))
		check_say(check, culprit, "Unknown: no sampled object was followed into gen2");
	check_say(check, culprit, ".");
}

static void name_holder(struct check *check, const char *type)
{
	char holder[sizeof(check->finding->culprit)];

	if (snapshot_blame(check->reader, type, holder, sizeof(holder))) {
		check_say(check, culprit, "%s%s", *check->finding->culprit ? " " : "", holder);
		check_say(check, advice,
			  "Find the code that should take these objects off that path; `tenure why "
			  "FILE TYPE` shows the other paths. If it is a cache, give it a bound.");
		return;
	}
	check_say(
		check, advice,
		"Find what holds these objects: `tenure snapshot -p PID`, then `tenure why FILE`. "
		"If it is a cache, give it a bound.");
}

/* A snapshot measures what is live as a full collection does, and may be all there is. */
static bool grows_in_snapshots(struct check *check)
{
	struct rows rows = snapshot_query(check->reader, "last_three", 0);
	struct heap_point points[3] = { 0 }, *first = points, *last = points + 2;
	size_t missing = 3;
	double rate;

	while (missing && rows_next(&rows))
		points[--missing] = (struct heap_point){ .time_ns = row_number(&rows, "time_ns"),
							 .live_bytes = row_number(&rows, "bytes") };
	rows_end(&rows);
	rate = pace(first, last);
	if (missing || last->time_ns - first->time_ns < LEAST_WATCHED_NS ||
	    last->live_bytes - first->live_bytes <
		    fmax(LEAST_GROWTH_BYTES, LEAST_GROWTH_RATIO_OF_FEW * first->live_bytes) ||
	    fmin(pace(first, first + 1), pace(first + 1, last)) < LEAST_SHARE_OF_PACE * rate ||
	    check->overview->last.time_ns - last->time_ns > (last->time_ns - first->time_ns) / 4)
		return false;
	check_verdict(
		check, FINDING_WARNING,
		"Live objects grew from %s to %s over the last three snapshots, in %s: %s a minute.",
		fmt_bytes(first->live_bytes), fmt_bytes(last->live_bytes),
		fmt_ns(last->time_ns - first->time_ns), fmt_bytes(rate * 60e9));
	name_holder(check, "");
	return true;
}

static void say_too_few(struct check *check)
{
	const struct overview *o = check->overview;
	struct heap_point midway =
		heap_at(check->reader, o->scope.from_ns + (int64_t)(o->span_ns / 2));
	double growth = o->last.gen2_bytes - midway.gen2_bytes;

	check_verdict(check, FINDING_TOO_LITTLE_DATA, "needs %d full collections, saw %zu",
		      LEAST_POINTS, check->full_count);
	if (growth >= LEAST_GROWTH_BYTES)
		check_say(
			check, evidence,
			". Gen2 grew by %s in the last %s, which may be garbage; `tenure snapshot` tells",
			fmt_bytes(growth), fmt_ns(o->span_ns / 2));
}

void check_leak(struct check *check)
{
	const struct heap_point *first, *last;
	char type[NAME_BYTES] = "";
	double rate, left_ns;

	if (isnan(check->overview->last.live_bytes)) {
		check_verdict(check, FINDING_UNAVAILABLE, "no heap sizes");
		return;
	}
	if (check->full_count < PARTS && grows_in_snapshots(check))
		return;
	if (check->full_count < LEAST_POINTS) {
		say_too_few(check);
		return;
	}
	first = floor_of_part(check, warm_up_parts(check));
	last = &check->full[check->full_count - 1];
	rate = pace(first, last);
	if (!grows_steadily(check) || !still_grows(check, last, rate))
		return;
	if (check->loh_fragmented && holes_explain_growth(first, last))
		return;
	if (last->time_ns - first->time_ns <
	    (warm_up_parts(check) ? LEAST_WATCHED_NS : LEAST_WATCHED_NS_WITHOUT_WARM_UP)) {
		check_verdict(check, FINDING_TOO_LITTLE_DATA,
			      "live memory grew for only %s, as it does when a program loads",
			      fmt_ns(last->time_ns - first->time_ns));
		return;
	}

	left_ns = (last->limit_bytes - survivors(last)) / rate;
	check_verdict(check, left_ns < CRITICAL_WITHIN_NS ? FINDING_CRITICAL : FINDING_WARNING,
		      "What full collections leave grew from %s at %s to %s at %s: %s a minute.",
		      fmt_bytes(survivors(first)), fmt_ns(first->time_ns),
		      fmt_bytes(survivors(last)), fmt_ns(last->time_ns), fmt_bytes(rate * 60e9));
	if (left_ns >= 0)
		check_say(check, evidence, " At that pace it reaches the %s limit in about %s.",
			  fmt_bytes(last->limit_bytes), fmt_ns(left_ns));
	name_culprit(check, first, type);
	name_holder(check, type);
}
