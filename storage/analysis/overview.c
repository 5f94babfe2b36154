#include "storage/analysis/overview.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "storage/embedded.h"
#include "storage/text/escape.h"

static struct rows query(struct reader *reader, const char *name)
{
	return reader_query(reader, embedded_sql("storage/analysis/overview.sql", name));
}

double add_known(double a, double b)
{
	if (isnan(a) || isnan(b))
		return isnan(a) ? b : a;
	return a + b;
}

double allocation_step_bytes(const char *runtime)
{
	return runtime && !strcmp(runtime, "dotnet") ? 100e3 : 0;
}

#define READ_FIGURE(name) .name = row_number(rows, #name),

struct heap_point heap_of_row(const struct rows *rows)
{
	return (struct heap_point){ HEAP_FIELDS(READ_FIGURE) };
}

static struct totals totals_of_row(const struct rows *rows)
{
	return (struct totals){ TOTALS_FIELDS(READ_FIGURE) READ_FIGURE(max_pause_ns) };
}

static struct heap_point only_heap(struct rows rows)
{
	struct heap_point heap;

	rows_next(&rows);
	heap = heap_of_row(&rows);
	rows_end(&rows);
	return heap;
}

struct heap_point heap_at(struct reader *reader, int64_t time_ns)
{
	struct rows rows = query(reader, "heap_at");

	rows_bind(&rows, ":at", time_ns);
	return only_heap(rows);
}

/* Gives whether the run's totals start from zero. */
static bool read_scope(struct reader *reader, struct overview *o)
{
	struct rows rows = query(reader, "run");
	struct scope asked = reader->scope;
	int64_t end_ns;
	bool from_zero;

	if (!rows_next(&rows))
		reader_fail(reader, -ENOENT, "the history has no run %" PRId64, asked.run);
	end_ns = row_integer(&rows, "duration_ns");
	end_ns += end_ns < INT64_MAX;
	o->scope =
		(struct scope){ asked.run, row_integer(&rows, "from_ns"),
				isnan(row_number(&rows, "to_ns")) ? end_ns
								  : row_integer(&rows, "to_ns") };
	o->span_ns = fmax(
		(double)o->scope.to_ns - (double)o->scope.from_ns - (o->scope.to_ns == end_ns), 0);
	o->whole = !o->scope.from_ns && o->scope.to_ns == end_ns;
	o->lost_events = row_integer(&rows, "lost_events");
	o->has_all_detail = row_integer(&rows, "detail_from_ns") <= o->scope.from_ns &&
			    !row_integer(&rows, "dropped_rows");
	o->allocation_step_bytes = allocation_step_bytes(row_text(&rows, "runtime"));
	o->libtenure = !strcmp(row_text(&rows, "runtime") ?: "", "tenure");
	from_zero = !row_integer(&rows, "attached") && !row_integer(&rows, "forked");
	rows_end(&rows);
	return from_zero;
}

int overview_read(struct reader *reader, struct overview *o)
{
	bool from_zero = read_scope(reader, o);
	struct rows rows;

	reader->scope = o->scope;
	o->last = heap_at(reader, o->scope.to_ns - 1);
	o->first = heap_at(reader, o->scope.from_ns - 1);
	if (isnan(o->first.time_ns))
		o->first = from_zero ? (struct heap_point){ 0 }
				     : only_heap(query(reader, "first_heap"));

	rows = query(reader, "totals");
	for (o->group_count = 0; o->group_count < MAX_TOTALS_GROUPS && rows_next(&rows);
	     o->group_count++) {
		__auto_type group = &o->groups[o->group_count];

		group->generation = (int)row_integer(&rows, "generation");
		text_fit(group->reason, sizeof(group->reason), row_text(&rows, "reason"),
			 sizeof(group->reason));
		group->totals = totals_of_row(&rows);
	}
	rows_end(&rows);
	return reader->err;
}

struct totals overview_totals(const struct overview *o, int generation, const char *reason)
{
#define UNKNOWN_FIGURE(name) .name = NAN,
	struct totals sum = { TOTALS_FIELDS(UNKNOWN_FIGURE) UNKNOWN_FIGURE(max_pause_ns) };

	for (size_t i = 0; i < o->group_count; i++) {
		const struct totals *part = &o->groups[i].totals;

		if ((generation != ANY_GENERATION && generation != o->groups[i].generation) ||
		    (reason && strcmp(reason, o->groups[i].reason) != 0))
			continue;
#define ADD_FIGURE(name) sum.name = add_known(sum.name, part->name);
		TOTALS_FIELDS(ADD_FIGURE)
		sum.max_pause_ns = fmax(sum.max_pause_ns, part->max_pause_ns);
	}
	if (isnan(sum.collections))
		sum.collections = sum.pause_ns = 0;
	return sum;
}

struct rows overview_estimates(struct reader *reader, const struct overview *o, const char *event,
			       unsigned int flags, int limit)
{
	struct rows rows = query(reader, "estimates");

	rows_bind_text(&rows, ":event", event);
	rows_bind(&rows, ":whole", o->whole);
	rows_bind(&rows, ":by_site", !!(flags & ESTIMATE_BY_SITE));
	rows_bind(&rows, ":old", !!(flags & ESTIMATE_OLD));
	rows_bind(&rows, ":large", !!(flags & ESTIMATE_LARGE));
	rows_bind(&rows, ":small", !!(flags & ESTIMATE_SMALL));
	rows_bind(&rows, ":early", !!(flags & ESTIMATE_EARLY));
	rows_bind(&rows, ":limit", limit);
	return rows;
}

struct rows overview_finalizers(struct reader *reader)
{
	return query(reader, "finalizers");
}
