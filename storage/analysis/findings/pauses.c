/* Pauses whose time did not go into collecting. */
#include <inttypes.h>

#include "storage/analysis/findings/check.h"

#define LONG_STOP_NS 250e6
#define LEAST_SIGNALLED 5
/* Waits spread over threads come from too few CPUs, and not from one thread's code. */
#define LEAST_SHARE_OF_STOPS 0.8
#define LEAST_COST 0.01

#define LEAST_OFF_CPU_NS 50000000

static bool has_figure(struct check *check, double figure, const char *missing)
{
	if (!check->all.collections)
		check_verdict(check, FINDING_TOO_LITTLE_DATA, "saw no collection");
	else if (isnan(figure))
		check_verdict(check, FINDING_UNAVAILABLE, "%s", missing);
	return !isnan(figure);
}

static bool is_habitual(const struct check *check, const struct rows *thread)
{
	double stop_ns = row_number(thread, "stop_ns");

	return row_number(thread, "signalled") >= LEAST_SIGNALLED &&
	       row_number(thread, "signalled") >= row_number(thread, "collections") / 2 &&
	       stop_ns >= row_number(thread, "all_work_ns") &&
	       stop_ns >= LEAST_SHARE_OF_STOPS * row_number(thread, "all_stop_ns") &&
	       check->all.stop_ns >= LEAST_COST * check->overview->span_ns;
}

void check_slow_stop(struct check *check)
{
	struct rows rows;

	if (!has_figure(check, check->all.stop_ns, "no times for stopping threads"))
		return;
	rows = check_query(check, "slow_threads");
	if (rows_next(&rows) &&
	    (row_number(&rows, "max_stop_ns") >= LONG_STOP_NS || is_habitual(check, &rows))) {
		check_verdict(
			check, FINDING_WARNING,
			"Of %s of pauses, %s went on waiting for threads to stop and %s on collecting",
			fmt_ns(check->all.pause_ns), fmt_ns(check->all.stop_ns),
			fmt_ns(check->all.pause_ns - check->all.stop_ns));
		if (!isnan(check->all.cpu_ns))
			check_say(check, evidence, ", which took %s of CPU time",
				  fmt_ns(check->all.cpu_ns));
		check_say(check, evidence, ". The longest wait was %s, in collection %" PRId64 ".",
			  fmt_ns(row_number(&rows, "max_stop_ns")), row_integer(&rows, "seq"));
		if (row_integer(&rows, "tid"))
			check_say(
				check, culprit,
				"Thread %s (%" PRId64 ") was the last to stop %s times.",
				suspect_name(row_text(&rows, "name") ?: "with no name", NULL).text,
				row_integer(&rows, "tid"),
				fmt_count(row_number(&rows, "collections")));
		else
			check_say(check, culprit,
				  "Unknown: the last thread to stop was not recorded.");
		check_say(
			check, advice, "%s",
			check->overview->libtenure
				? "Add a safepoint (tn_safepoint) to its long loops, and declare its blocking calls "
				  "(tn_call_native). If it does both, it is waiting for a CPU."
				: "Look for a long loop with no calls in it, or for threads that wait for a CPU.");
	}
	rows_end(&rows);
}

void check_off_cpu(struct check *check)
{
	struct rows rows;

	if (!has_figure(check, check->all.cpu_ns, "no CPU times for collections"))
		return;
	rows = check_query(check, "off_cpu");
	rows_bind(&rows, ":least", LEAST_OFF_CPU_NS);
	if (rows_next(&rows)) {
		check_verdict(check, FINDING_WARNING,
			      "Collection %" PRId64
			      " at %s paused for %s, of which its thread ran for %s "
			      "and was off CPU for %s.",
			      row_integer(&rows, "seq"), fmt_ns(row_number(&rows, "time_ns")),
			      fmt_ns(row_number(&rows, "pause_ns")),
			      fmt_ns(row_number(&rows, "cpu_ns")),
			      fmt_ns(row_number(&rows, "off_ns")));
		if (row_number(&rows, "pauses") > 1)
			check_say(check, evidence, " At least %s pauses were like it.",
				  fmt_count(row_number(&rows, "pauses")));
		check_say(check, culprit,
			  "The system, not the heap: CPU throttling, other load or swapping.");
		check_say(
			check, advice,
			"Look at nr_throttled in the cgroup's cpu.stat, the load average and swap at that "
			"time. Tuning the collector will not help.");
	}
	rows_end(&rows);
}
