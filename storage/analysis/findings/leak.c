/*
 * A leak shows in what full collections leave. The series is cut into five parts, of
 * which the first is warm-up. The lowest points of the other four must each be higher
 * than the last, at a pace that neither levels off nor comes from one step.
 *
 * Small and large objects are judged apart: a few buffers that come and go would hide a
 * steady trickle of small objects. What a threshold is held against grows smoothly with
 * time, so that a finding does not come and go as points move from part to part.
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
#define LEAST_WATCHED_NS 2.5e9
#define LEAST_WATCHED_NS_WITHOUT_WARM_UP 10e9
#define LEAST_SNAPSHOT_SPAN_NS 2e9
#define LEAST_GROWTH_BYTES 2e6
/* Few points rise in a row by chance more easily, so they must rise further. */
#define LEAST_GROWTH_RATIO_OF_FEW 0.5
#define LEAST_GROWTH_RATIO_OF_MANY 0.05
#define MANY_POINTS 15
#define LEAST_SHARE_OF_PACE 0.25
#define LEAST_SHARE_RISING 0.85
#define LEAST_QUEUE_GROWTH 1000
#define CRITICAL_WITHIN_NS 3600e9

enum objects { SMALL = 1, LARGE = 2, ALL = SMALL | LARGE };

/* After a background collection, gen0 holds what was allocated meanwhile. */
static double survivors(const struct heap_point *heap, enum objects objects)
{
	double all = add_known(heap->live_bytes, -heap->gen0_bytes);
	double large = add_known(heap->loh_bytes, -heap->loh_free_bytes);

	if (objects == LARGE)
		return large;
	return objects == SMALL ? add_known(all, -large) : all;
}

static double pace(const struct heap_point *from, const struct heap_point *to, enum objects objects)
{
	return (survivors(to, objects) - survivors(from, objects)) / (to->time_ns - from->time_ns);
}

static size_t part_count(const struct check *check)
{
	return check->full_count < PARTS ? check->full_count : PARTS;
}

static size_t warm_up_parts(const struct check *check)
{
	return check->full_count >= PARTS;
}

static const struct heap_point *last_full(const struct check *check)
{
	return &check->full[check->full_count - 1];
}

static const struct heap_point *floor_of_part(const struct check *check, size_t part,
					      enum objects objects)
{
	size_t points = check->full_count, parts = part_count(check);
	const struct heap_point *lowest = &check->full[part * points / parts];
	const struct heap_point *end = &check->full[(part + 1) * points / parts];

	for (const struct heap_point *heap = lowest; heap < end; heap++)
		if (survivors(heap, objects) < survivors(lowest, objects))
			lowest = heap;
	return lowest;
}

/* Of all pairs of points after the warm-up. */
static double share_rising(const struct check *check, enum objects objects)
{
	const struct heap_point *last = last_full(check);
	double pairs = 0, rising = 0;

	for (const struct heap_point *a = check->full + check->full_count / PARTS; a < last; a++)
		for (const struct heap_point *b = a + 1; b <= last; b++, pairs++)
			rising += survivors(b, objects) > survivors(a, objects);
	return rising / pairs;
}

static double least_growth_ratio(const struct check *check)
{
	double way = ((double)check->full_count - PARTS) / (MANY_POINTS - PARTS);

	return LEAST_GROWTH_RATIO_OF_FEW *
	       pow(LEAST_GROWTH_RATIO_OF_MANY / LEAST_GROWTH_RATIO_OF_FEW, fmin(fmax(way, 0), 1));
}

static bool grows_steadily(const struct check *check, enum objects objects)
{
	size_t parts = part_count(check), warm_up = warm_up_parts(check);
	const struct heap_point *first = floor_of_part(check, warm_up, objects);
	const struct heap_point *last = floor_of_part(check, parts - 1, objects);
	double rate = pace(first, last, objects);
	/* Loading slows down, and must not be credited with its start. */
	double lasting = fmin(rate, pace(floor_of_part(check, parts - 3, objects), last, objects));
	double growth = lasting * (last_full(check)->time_ns - check->full->time_ns) *
			(1 - (double)warm_up / PARTS);

	for (size_t part = warm_up + 1; part < parts; part++)
		if (!(pace(floor_of_part(check, part - 1, objects),
			   floor_of_part(check, part, objects),
			   objects) >= LEAST_SHARE_OF_PACE * rate))
			return false;
	return growth >= LEAST_GROWTH_BYTES &&
	       growth >= least_growth_ratio(check) * survivors(first, ALL) &&
	       share_rising(check, objects) >= LEAST_SHARE_RISING;
}

static bool leaks(const struct check *check, enum objects objects)
{
	const struct heap_point *first = floor_of_part(check, warm_up_parts(check), objects);
	const struct heap_point *last = last_full(check), *now = &check->overview->last;

	/* Where large objects grew and their holes about as much, the holes are the story. */
	if (objects == LARGE && check->loh_fragmented &&
	    last->loh_free_bytes - first->loh_free_bytes >
		    (survivors(last, LARGE) - survivors(first, LARGE)) / 2)
		return false;
	/* A heap that has stood still since the last full collection has finished loading. */
	return grows_steadily(check, objects) &&
	       (now->time_ns - last->time_ns < check->overview->span_ns / 4 ||
		pace(last, now, objects) >= LEAST_SHARE_OF_PACE * pace(first, last, objects));
}

static bool is_second_suspect(const struct rows *row, double top_bytes)
{
	return row_number(row, "kept") >= fmax(top_bytes / 4, row_number(row, "error"));
}

/* `type` gets the first suspect's. */
static void name_culprit(struct check *check, const struct heap_point *first, enum objects objects,
			 char type[static NAME_BYTES])
{
	struct rows rows;
	double top = NAN;

	check->reader->scope.from_ns = (int64_t)first->time_ns / SLICE_NS * SLICE_NS;
	rows = check_query(check, "kept");
	rows_bind(&rows, ":large", objects == LARGE);
	rows_bind(&rows, ":small", objects == SMALL);
	rows_bind(&rows, ":judged", (int64_t)last_full(check)->time_ns);
	while (rows_next(&rows) && (isnan(top) || is_second_suspect(&rows, top))) {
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
	check_say(check, advice,
		  "Find what holds these objects%s. If it is a cache, give it a bound.",
		  check->overview->libtenure ? ": `tenure snapshot -p PID`, then `tenure why FILE`"
					     : ", with the runtime's own heap dump");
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
	rate = pace(first, last, ALL);
	if (missing || last->time_ns - first->time_ns < LEAST_SNAPSHOT_SPAN_NS ||
	    last->live_bytes - first->live_bytes <
		    fmax(LEAST_GROWTH_BYTES, LEAST_GROWTH_RATIO_OF_FEW * first->live_bytes) ||
	    fmin(pace(first, first + 1, ALL), pace(first + 1, last, ALL)) <
		    LEAST_SHARE_OF_PACE * rate ||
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
		check_say(check, evidence,
			  ". Gen2 grew by %s in the last %s, which may be garbage%s",
			  fmt_bytes(growth), fmt_ns(o->span_ns / 2),
			  check_if_libtenure(check, "; `tenure snapshot` tells"));
}

/* Objects behind a slow finalizer pile up as leaked ones do, with nothing in the program holding
 * them. */
static void mention_queue(struct check *check, const struct heap_point *first)
{
	double from = first->finalizer_queue, to = last_full(check)->finalizer_queue;
	double least = 2 * from + LEAST_QUEUE_GROWTH;

	/* A full collection fills the queue, so it must also have stayed that long. */
	if (to >= least && check->overview->last.finalizer_queue >= least)
		check_say(
			check, evidence,
			" That includes objects that await finalizers, whose queue grew from %s to %s.",
			fmt_count(from), fmt_count(to));
}

static void report_leak(struct check *check, enum objects objects)
{
	static const char *const places[] = {
		[SMALL] = " in gen2", [LARGE] = " in the LOH", [ALL] = ""
	};
	const struct heap_point *first = floor_of_part(check, warm_up_parts(check), objects);
	const struct heap_point *last = last_full(check);
	double rate = pace(first, last, objects);
	double left_ns = (last->limit_bytes - survivors(last, ALL)) / rate;
	char type[NAME_BYTES] = "";

	check_verdict(check, left_ns < CRITICAL_WITHIN_NS ? FINDING_CRITICAL : FINDING_WARNING,
		      "What full collections leave%s grew from %s at %s to %s at %s: %s a minute.",
		      places[objects], fmt_bytes(survivors(first, objects)), fmt_ns(first->time_ns),
		      fmt_bytes(survivors(last, objects)), fmt_ns(last->time_ns),
		      fmt_bytes(rate * 60e9));
	if (left_ns >= 0)
		check_say(check, evidence, " At that pace it reaches the %s limit in about %s.",
			  fmt_bytes(last->limit_bytes), fmt_ns(left_ns));
	mention_queue(check, first);
	name_culprit(check, first, objects, type);
	name_holder(check, type);
}

void check_leak(struct check *check)
{
	enum objects objects;
	double watched_ns;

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
	objects = (leaks(check, SMALL) ? SMALL : 0) | (leaks(check, LARGE) ? LARGE : 0);
	if (!objects)
		return;
	watched_ns = check->overview->last.time_ns - check->full->time_ns;
	if (watched_ns <
	    (warm_up_parts(check) ? LEAST_WATCHED_NS : LEAST_WATCHED_NS_WITHOUT_WARM_UP))
		check_verdict(check, FINDING_TOO_LITTLE_DATA,
			      "live memory has grown for only %s, as it does when a program loads",
			      fmt_ns(watched_ns));
	else
		report_leak(check, objects);
}
