/* Why one collection ran, and where its pause went. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "storage/report/report.h"
#include "storage/text/units.h"

static const struct {
	const char *reason, *why;
} reasons[] = {
	{ "alloc_small", "A generation had spent its budget." },
	{ "alloc_large", "Large allocations had spent the budget of the large object heap." },
	{ "induced", "The program asked for it." },
	{ "low_memory", "The heap was near its limit, or the system was short of memory." },
	{ "memory_pressure", "The program had declared enough memory held outside the heap." },
	{ "out_of_memory",
	  "An allocation found no room, and this was the last try before it failed." },
	{ "stress", "Stress mode collects every few allocations." },
	{ "no_gc_region", "It made room for a region with no collections." },
	{ "snapshot", "A heap snapshot was being taken." },
	{ "idle",
	  "The program had come to rest after its heap grew, so some of that might be dead." },
	{ "other", "The runtime gave a reason of its own." },
};

static int explain_absence(struct reader *reader, int64_t seq)
{
	struct rows row = report_query(reader, "known_collections");
	const char *why = "its record was lost";
	char range[80];

	rows_bind(&row, ":seq", seq);
	rows_next(&row);
	snprintf(range, sizeof(range), "it has %" PRId64 " to %" PRId64, row_integer(&row, "first"),
		 row_integer(&row, "last"));
	if (row_integer(&row, "rolled_up"))
		why = "if it ran, it was rolled up; `tenure query FILE worst-pauses` lists some that are kept";
	else if (row_integer(&row, "began"))
		why = "it began, but was not seen to end";
	else if (!row_integer(&row, "last"))
		why = "it has none";
	else if (seq < row_integer(&row, "first") || seq > row_integer(&row, "last"))
		why = range;
	rows_end(&row);
	return reader_fail(reader, -ENOENT, "run %" PRId64 " has no collection %" PRId64 ": %s",
			   reader->scope.run, seq, why);
}

static void add_why(json_t *list, const struct rows *c)
{
	const char *reason = row_text(c, "reason") ?: "", *why = "The runtime does not say.";
	double budget = row_number(c, "budget_bytes"), spent = row_number(c, "spent_bytes");

	for (size_t i = 0; i < sizeof(reasons) / sizeof(*reasons); i++)
		if (!strcmp(reason, reasons[i].reason))
			why = reasons[i].why;
	document_text(list, "reason", row_text(c, "reason"));
	if (!strncmp(reason, "alloc_", 6) && budget > 0 && spent > 0)
		document_say(list, "why", "%s It had taken in %s, with a budget of %s.", why,
			     fmt_bytes(spent), fmt_bytes(budget));
	else
		document_text(list, "why", why);
}

static void add_identity(struct reader *reader, const struct rows *c, json_t *document)
{
	json_t *list = document_list(document, "collection");

	document_number(list, "run", (double)reader->scope.run);
	document_number(list, "seq", row_number(c, "seq"));
	document_number(list, "began_at_ns", row_number(c, "time_ns"));
	document_number(list, "generation", row_number(c, "generation"));
	document_say(list, "kind", "%s%s", row_integer(c, "background") ? "background" : "blocking",
		     row_integer(c, "compacted") ? ", compacting" : "");
	add_why(list, c);
}

static void add_pause(const struct rows *c, json_t *document)
{
	json_t *list = document_list(document, "pause");
	json_t *pause = document_figure(list, "pause_ns", row_number(c, "pause_ns"), EXACT);
	double working_ns = row_number(c, "pause_ns") - row_number(c, "stop_ns");
	double off_cpu_ns = working_ns - row_number(c, "cpu_ns");
	json_t *stop;

	if (row_number(c, "mean_ns") > 0)
		document_say(pause, "note", "the mean of its kind is %s",
			     fmt_ns(row_number(c, "mean_ns")));
	if (row_integer(c, "background")) {
		document_figure(list, "longest_single_ns", row_number(c, "longest_pause_ns"),
				EXACT);
		document_figure(list, "background_work_ns", row_number(c, "concurrent_ns"), EXACT);
	}
	stop = document_figure(list, "time_to_stop_ns", row_number(c, "stop_ns"), EXACT);
	if (row_integer(c, "slowest_tid"))
		document_say(stop, "note", "last was thread %s (%" PRId64 ")",
			     row_text(c, "thread") ?: "with no name",
			     row_integer(c, "slowest_tid"));
	document_figure(list, "threads_signalled", row_number(c, "hijacked"), EXACT);
	document_figure(list, "collecting_ns", working_ns, EXACT);
	document_figure(list, "of_that_off_cpu_ns", off_cpu_ns < 0 ? 0 : off_cpu_ns, EXACT);
	document_figure(list, "collector_threads", row_number(c, "workers"), EXACT);
}

static void add_work(struct reader *reader, const struct rows *c, json_t *document)
{
	static const char *const always[] = { "promoted_bytes", "dirty_cards", "pinned_objects",
					      "finalizers_queued" };
	static const char *const if_known[] = { "pinned_bytes", "card_bytes", "freed_objects" };
	json_t *list = document_list(document, "work");

	for (size_t i = 0; i < sizeof(always) / sizeof(*always); i++)
		document_figure(list, always[i], row_number(c, always[i]), EXACT);
	for (size_t i = 0; i < sizeof(if_known) / sizeof(*if_known); i++)
		if (row_number(c, if_known[i]) > 0)
			document_figure(list, if_known[i], row_number(c, if_known[i]), EXACT);
	if (!isnan(row_number(c, "heap_ns")))
		document_figure(list, "heap_afterwards_bytes",
				heap_at(reader, row_integer(c, "heap_ns")).heap_bytes, EXACT);
}

/* A collection's figure for a generation that it traced. */
static double traced(const struct rows *c, int generation, const char *column)
{
	if (!(row_number(c, "generation") >= generation) ||
	    row_integer(c, "untraced") >> generation & 1)
		return NAN;
	return row_number(c, column);
}

static struct totals totals_of(const struct rows *c)
{
#define SAME(name) .name = row_number(c, #name)
#define SURVIVAL(part, generation)                                             \
	.part##_examined_bytes = traced(c, generation, #part "_before_bytes"), \
	.part##_survived_bytes = traced(c, generation, #part "_survived_bytes")
	return (struct totals){
		SAME(pause_ns),	   SAME(stop_ns),
		SAME(roots_ns),	   SAME(trace_ns),
		SAME(weak_ns),	   SAME(sweep_ns),
		SAME(compact_ns),  SURVIVAL(gen0, 0),
		SURVIVAL(gen1, 1), SURVIVAL(gen2, 2),
		SURVIVAL(loh, 2),  .untraced_collections = row_integer(c, "untraced") != 0,
	};
#undef SURVIVAL
#undef SAME
}

int explain_build(struct reader *reader, int64_t seq, json_t *document)
{
	struct rows c = report_query(reader, "collection"), callers;
	struct totals totals;

	rows_bind(&c, ":seq", seq);
	if (!rows_next(&c))
		return explain_absence(reader, seq);
	totals = totals_of(&c);
	add_identity(reader, &c, document);
	callers = report_query(reader, "callers");
	rows_bind(&callers, ":stack", row_integer(&c, "stack_id"));
	document_rows(document, "asked_for_by", EXACT, callers);
	add_pause(&c, document);
	report_add_pause_parts(document, &totals, EXACT);
	report_add_survival(document, &totals, EXACT);
	add_work(reader, &c, document);
	rows_end(&c);
	return reader->err;
}
