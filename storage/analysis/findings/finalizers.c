/* The finalizer thread: behind, or stopped. */
#include "storage/analysis/findings/check.h"

#define STUCK_NS 1000000000
#define RECENT_NS 1000000000 /* several ticks of the timer that reports a busy finalizer */

#define LEAST_QUEUE 100
#define LEAST_BACKLOG_NS 1.5e9
#define LEAST_WAIT_NS 1e9

/* Slices in a row in which the queue never fell below LEAST_QUEUE. */
struct backlog {
	int64_t from_ns, to_ns;
	double first_floor, last_floor, peak;
};

static struct backlog longest_backlog(struct check *check)
{
	struct rows rows = check_query(check, "queue");
	struct backlog longest = { 0 }, current = { 0 };

	while (rows_next(&rows)) {
		double least = row_number(&rows, "least");

		if (least < LEAST_QUEUE) {
			current.peak = 0;
			continue;
		}
		if (!current.peak) {
			current.from_ns = row_integer(&rows, "time_ns");
			current.first_floor = least;
		}
		current.to_ns = row_integer(&rows, "max_time_ns");
		current.last_floor = least;
		current.peak = fmax(current.peak, row_number(&rows, "most"));
		if ((double)current.to_ns - (double)current.from_ns >
		    (double)longest.to_ns - (double)longest.from_ns)
			longest = current;
	}
	return longest;
}

/* Each collection fills the queue, so one seen only just after collections must also grow. */
static bool never_drained(struct check *check, const struct backlog *backlog)
{
	struct rows rows = check_query(check, "seen_between_collections");
	bool seen = rows_next(&rows);

	rows_end(&rows);
	return seen || backlog->last_floor >= 2 * backlog->first_floor;
}

static struct rows longest_stuck(const struct check *check)
{
	struct rows rows = check_query(check, "stuck");

	rows_bind(&rows, ":least", STUCK_NS);
	rows_bind(&rows, ":recent", RECENT_NS);
	return rows;
}

/* A finalizer is counted when it returns, which may be after the backlog that it caused. */
static bool blame_stuck_type(struct check *check, double length_ns)
{
	struct rows rows = longest_stuck(check);
	bool stuck = rows_next(&rows) && row_number(&rows, "running_ns") >= length_ns / 2;

	if (stuck)
		check_say(check, culprit, "One finalizer of %s blocked the rest.",
			  suspect_name(row_text(&rows, "type"), NULL).text);
	rows_end(&rows);
	return stuck;
}

static void blame_slowest_type(struct check *check)
{
	struct rows rows = overview_finalizers(check->reader);

	if (!rows_next(&rows) || !(row_number(&rows, "runs") > 0)) {
		check_say(check, culprit,
			  "No finalizer finished in that time: one is blocking the rest.");
	} else {
		check_say(check, culprit, "%s: %s finalizers ran",
			  suspect_name(row_text(&rows, "type"), NULL).text,
			  fmt_count(row_number(&rows, "runs")));
		if (!isnan(row_number(&rows, "total_ns")))
			check_say(
				check, culprit, ", taking %s each",
				fmt_ns(row_number(&rows, "total_ns") / row_number(&rows, "runs")));
		check_say(check, culprit, ".");
	}
	rows_end(&rows);
}

void check_finalizer_backlog(struct check *check)
{
	const struct heap_point *now = &check->overview->last;
	struct backlog backlog = longest_backlog(check);
	double length_ns = (double)backlog.to_ns - (double)backlog.from_ns, ran;

	if (isnan(now->finalizer_queue)) {
		check_verdict(check, FINDING_UNAVAILABLE, "no figures for the finalizer queue");
		return;
	}
	if (length_ns < LEAST_BACKLOG_NS) {
		if (now->finalizer_queue >= LEAST_QUEUE)
			check_verdict(check, FINDING_TOO_LITTLE_DATA,
				      "%s objects wait, but not for long yet",
				      fmt_count(now->finalizer_queue));
		return;
	}
	check->reader->scope.from_ns = backlog.from_ns;
	check->reader->scope.to_ns = backlog.to_ns;
	ran = heap_at(check->reader, backlog.to_ns).finalizers_run -
	      fmax(heap_at(check->reader, backlog.from_ns).finalizers_run,
		   check->overview->first.finalizers_run);
	if (backlog.peak * length_ns < LEAST_WAIT_NS * ran || !never_drained(check, &backlog))
		return;

	check_verdict(
		check, FINDING_WARNING,
		"The finalizer queue did not drain for %s from %s on. It peaked at %s objects "
		"and was last at %s.",
		fmt_ns(length_ns), fmt_ns(backlog.from_ns), fmt_count(backlog.peak),
		fmt_count(now->finalizer_queue));
	if (!blame_stuck_type(check, length_ns)) {
		if (ran > 0)
			check_say(check, evidence,
				  " At %s finalizers a second, that peak is a wait of %s.",
				  fmt_count(ran / length_ns * 1e9),
				  fmt_ns(backlog.peak * length_ns / ran));
		blame_slowest_type(check);
	}
	check_say(
		check, advice,
		"One thread runs all finalizers, and waiting objects keep all they refer to. Dispose "
		"of these objects when done with them%s, or make the finalizer short.",
		check_if_libtenure(check, " (tn_dispose, TN_USING)"));
}

static bool finalizers_are_timed(struct check *check)
{
	struct rows rows = overview_finalizers(check->reader);
	bool timed = !rows_next(&rows) || !isnan(row_number(&rows, "total_ns"));

	rows_end(&rows);
	return timed && !isnan(check->overview->last.finalizer_queue);
}

void check_stuck_finalizer(struct check *check)
{
	struct rows rows = longest_stuck(check);
	double queue;
	bool still;

	if (!rows_next(&rows)) {
		if (!finalizers_are_timed(check))
			check_verdict(check, FINDING_UNAVAILABLE, "no times for finalizers");
		return;
	}
	still = row_integer(&rows, "still");
	queue = heap_at(check->reader, row_integer(&rows, "time_ns")).finalizer_queue;
	check_verdict(check, still ? FINDING_CRITICAL : FINDING_WARNING,
		      "At %s one finalizer had been running for %s, and %s.",
		      fmt_ns(row_number(&rows, "time_ns")), fmt_ns(row_number(&rows, "running_ns")),
		      still ? "it was not seen to return" : "it returned later");
	if (!isnan(queue))
		check_say(check, evidence, " The backlog was %s objects.", fmt_count(queue));
	check_say(check, culprit, "The finalizer of %s.",
		  suspect_name(row_text(&rows, "type"), NULL).text);
	check_say(
		check, advice,
		"No other finalizer runs meanwhile. Look at the finalizer thread's stack in a debugger, "
		"and move the lock or the I/O that it waits for into an explicit dispose.");
	rows_end(&rows);
}
