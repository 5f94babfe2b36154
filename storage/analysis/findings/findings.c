#include <string.h>

#include "storage/analysis/findings/check.h"
#include "storage/embedded.h"
#include "storage/text/escape.h"

#define MAX_NAME_COLUMNS 100

static const struct {
	const char *id, *title;
	void (*check)(struct check *check);
} checks[FINDING_KINDS] = {
	{ "stuck_finalizer", "A finalizer is stuck", check_stuck_finalizer },
	{ "loh_fragmentation", "The large object heap is fragmented", check_loh_fragmentation },
	{ "leak", "Live memory keeps growing: a likely leak", check_leak },
	{ "finalizer_backlog", "Finalizers have a backlog", check_finalizer_backlog },
	{ "induced_collections", "The program induces collections", check_induced },
	{ "short_lived_large", "Large objects are short-lived", check_short_lived_large },
	{ "early_death", "Objects die just after promotion", check_early_death },
	{ "frequent_gen2", "Too many gen2 collections", check_frequent_gen2 },
	{ "pinning", "Heavy pinning", check_pinning },
	{ "slow_stop", "A thread is slow to stop", check_slow_stop },
	{ "off_cpu", "A pause was spent off CPU", check_off_cpu },
};

struct rows check_query(const struct check *check, const char *name)
{
	return reader_query(check->reader,
			    embedded_sql("storage/analysis/findings/findings.sql", name));
}

__attribute__((format(printf, 3, 0))) static void append(char *text, size_t size,
							 const char *format, va_list args)
{
	size_t used = strlen(text);
	char raw[1024];

	vsnprintf(raw, sizeof(raw), format, args);
	text_fit(text + used, size - used, raw, sizeof(raw));
}

void check_append(char *text, size_t size, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(text, size, format, args);
	va_end(args);
}

void check_verdict(struct check *check, enum finding_state state, const char *format, ...)
{
	va_list args;

	check->finding->state = state;
	va_start(args, format);
	append(check->finding->evidence, sizeof(check->finding->evidence), format, args);
	va_end(args);
}

struct suspect_name suspect_name(const char *type, const char *site)
{
	char short_type[NAME_BYTES / 2 - 4], short_site[NAME_BYTES / 2];
	struct suspect_name name;

	text_fit(short_type, sizeof(short_type), type, MAX_NAME_COLUMNS);
	text_fit(short_site, sizeof(short_site), site, MAX_NAME_COLUMNS);
	snprintf(name.text, sizeof(name.text), "%s%s%s", short_type, site ? " at " : "",
		 short_site);
	return name;
}

struct suspect check_suspect(const struct check *check, const char *event, unsigned int flags)
{
	struct rows rows = overview_estimates(check->reader, check->overview, event,
					      flags | ESTIMATE_BY_SITE, 1);
	struct suspect suspect;

	rows_next(&rows);
	suspect = (struct suspect){
		suspect_name(row_text(&rows, "type"), row_text(&rows, "site")),
		row_number(&rows, "weight"),
		row_number(&rows, "error"),
		row_number(&rows, "total_weight"),
		row_number(&rows, "total_samples"),
	};
	rows_end(&rows);
	return suspect;
}

double check_cost(const struct check *check, const struct totals *totals)
{
	return add_known(fmin(totals->pause_ns, totals->cpu_ns), totals->concurrent_ns) /
	       check->overview->span_ns;
}

static void read_full_heaps(struct check *check)
{
	struct rows rows = check_query(check, "full_heaps");

	rows_bind(&rows, ":limit", MAX_FULL_HEAPS);
	while (check->full_count < MAX_FULL_HEAPS && rows_next(&rows))
		check->full[check->full_count++] = heap_of_row(&rows);
	rows_end(&rows);
}

static void sort_gravest_first(struct findings *findings)
{
	for (size_t i = 1; i < FINDING_KINDS; i++) {
		struct finding moved = findings->items[i];
		size_t at = i;

		for (; at && findings->items[at - 1].state < moved.state; at--)
			findings->items[at] = findings->items[at - 1];
		findings->items[at] = moved;
	}
}

int findings_read(sqlite3 *db, struct scope scope, struct findings *findings,
		  struct problem *problem)
{
	struct reader reader = { db, scope, problem, 0 };
	struct overview overview;
	struct check check = { .reader = &reader, .overview = &overview };

	memset(findings, 0, sizeof(*findings));
	if (overview_read(&reader, &overview))
		return reader.err;
	check.all = overview_totals(&overview, ANY_GENERATION, NULL);
	read_full_heaps(&check);
	for (size_t i = 0; i < FINDING_KINDS; i++) {
		check.finding = &findings->items[i];
		check.finding->id = checks[i].id;
		check.finding->title = checks[i].title;
		reader.scope = overview.scope;
		checks[i].check(&check);
		findings->count += check.finding->state >= FINDING_WARNING;
	}
	sort_gravest_first(findings);
	return reader.err;
}
