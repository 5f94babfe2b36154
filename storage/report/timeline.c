/* A run in even steps, for charts. Each step costs a few seeks, however long the run. */

#include "storage/report/report.h"
#include "storage/slices.h"
#include "storage/text/units.h"

#define MOST_STEPS 200
#define LEAST_STEP_NS 10000
/* Beyond this many, pauses come from the summaries, and a step is a slice at least. */
#define MOST_COLLECTIONS_READ 200000

/* 1, 2 or 5 times a power of ten, so that steps and slices share their bounds. */
static int64_t step_of(double span_ns, int64_t least_ns)
{
	for (int64_t power = least_ns;; power *= 10)
		for (int64_t times = 1; times <= 5; times = times * 5 / 2)
			if (span_ns <= (double)(power * times) * MOST_STEPS)
				return power * times;
}

static double longest_pause(struct reader *reader, int64_t step_ns)
{
	struct rows rows =
		report_query(reader, step_ns >= SLICE_NS ? "longest_by_slice" : "longest");
	double pause_ns;

	rows_next(&rows);
	pause_ns = row_number(&rows, "pause_ns");
	rows_end(&rows);
	return pause_ns;
}

/* Over the time between the heap rows on either side of the step. */
static void add_rates(json_t *table, size_t first_row, const struct heap_point *from,
		      const struct heap_point *to)
{
	json_t *rows = json_object_get(table, "rows");
	double seconds = (to->time_ns - from->time_ns) / 1e9;

	for (size_t i = first_row; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);

		document_number(row, "allocation_bytes_per_s",
				(to->allocated_bytes - from->allocated_bytes) / seconds);
		document_number(row, "promotion_bytes_per_s",
				(to->promoted_bytes - from->promoted_bytes) / seconds);
	}
}

void report_add_timeline(struct reader *reader, const struct overview *o, json_t *document)
{
	bool from_detail =
		o->has_all_detail &&
		overview_totals(o, ANY_GENERATION, NULL).collections <= MOST_COLLECTIONS_READ;
	int64_t step_ns = step_of(o->span_ns, from_detail ? LEAST_STEP_NS : SLICE_NS);
	json_t *table = document_table(document, "timeline", report_quality(o));
	struct heap_point before = o->first;
	size_t count = 0, without_rate = 0;

	document_say(table, "note", "sizes as last seen in each step of %s", fmt_ns(step_ns));
	for (int64_t at = o->scope.from_ns; at < o->scope.to_ns && count <= MOST_STEPS;
	     at = reader->scope.to_ns) {
		json_t *row = document_row(table);
		struct heap_point heap;

		reader->scope.from_ns = at;
		reader->scope.to_ns = (double)o->scope.to_ns - (double)at > (double)step_ns
					      ? at + step_ns
					      : o->scope.to_ns;
		heap = heap_at(reader, reader->scope.to_ns - 1);
		document_number(row, "time_ns", (double)at);
#define ADD(field) document_number(row, #field, heap.field);
		ADD(gen0_bytes)
		ADD(gen1_bytes)
		ADD(gen2_bytes)
		ADD(loh_bytes)
		ADD(loh_free_bytes)
		ADD(loh_largest_free_bytes)
		ADD(rss_bytes)
		ADD(finalizer_queue)
#undef ADD
		document_number(row, "longest_pause_ns", longest_pause(reader, step_ns));
		add_rates(table, heap.time_ns > before.time_ns ? without_rate : count, &before,
			  &heap);
		count++;
		if (heap.time_ns > before.time_ns) {
			before = heap;
			without_rate = count;
		}
	}
	reader->scope = o->scope;
}
