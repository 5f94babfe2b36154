/*
 * Pause percentiles, by nearest rank. The histogram tells which bucket holds each; where
 * every collection is still there, one pass over those buckets' pauses makes it exact.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "storage/report/report.h"
#include "storage/slices.h"

#define GROUPS 4 /* each generation, then all */
#define ALL (GROUPS - 1)
#define PERCENTILES 4

static const struct {
	const char *key;
	int64_t per_mille;
} percentiles[PERCENTILES] = {
	{ "p50_ns", 500 }, { "p90_ns", 900 }, { "p99_ns", 990 }, { "p99.9_ns", 999 }
};

struct rank {
	int bucket;
	size_t index; /* among the bucket's pauses, in order */
	int64_t *pauses;
	size_t count, capacity;
};

struct distribution {
	double counts[GROUPS][PAUSE_BUCKETS];
	struct rank ranks[GROUPS][PERCENTILES];
	bool wanted[PAUSE_BUCKETS];
};

static void read_counts(struct reader *reader, struct distribution *d)
{
	struct rows rows = report_query(reader, "pause_counts");

	while (rows_next(&rows)) {
		int64_t generation = sqlite3_column_int64(rows.statement, 0);
		int bucket = pause_bucket(sqlite3_column_int64(rows.statement, 1));
		double pauses = fmax(sqlite3_column_double(rows.statement, 2), 0);

		d->counts[ALL][bucket] += pauses;
		if (generation >= 0 && generation < ALL)
			d->counts[generation][bucket] += pauses;
	}
}

static void locate_ranks(struct distribution *d, int group)
{
	const double *counts = d->counts[group];
	double total = 0;

	for (int bucket = 0; bucket < PAUSE_BUCKETS; bucket++)
		total += counts[bucket];
	for (int i = 0; i < PERCENTILES && total; i++) {
		double left = ceil(total * (double)percentiles[i].per_mille / 1000);
		struct rank *rank = &d->ranks[group][i];

		while (rank->bucket < PAUSE_BUCKETS - 1 && left > counts[rank->bucket])
			left -= counts[rank->bucket++];
		rank->index = (size_t)fmin(fmax(left - 1, 0), 1e15);
		d->wanted[rank->bucket] = true;
	}
}

static int keep_pause(struct rank *ranks, int bucket, int64_t pause_ns)
{
	struct rank *rank = ranks;

	/* Percentiles that share a bucket share the first one's list. */
	while (rank < ranks + PERCENTILES && rank->bucket != bucket)
		rank++;
	if (rank == ranks + PERCENTILES)
		return 0;
	if (rank->count == rank->capacity) {
		int64_t *grown = reallocarray(rank->pauses, 2 * rank->count + 64, sizeof(*grown));

		if (!grown)
			return -ENOMEM;
		rank->pauses = grown;
		rank->capacity = 2 * rank->count + 64;
	}
	rank->pauses[rank->count++] = pause_ns;
	return 0;
}

static int compare_pauses(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static void read_pauses(struct reader *reader, struct distribution *d)
{
	struct rows rows = report_query(reader, "pauses");

	while (rows_next(&rows)) {
		int64_t pause_ns = sqlite3_column_int64(rows.statement, 1), generation;
		int bucket = pause_bucket(pause_ns);

		if (!d->wanted[bucket])
			continue;
		generation = sqlite3_column_type(rows.statement, 0) == SQLITE_NULL
				     ? -1
				     : sqlite3_column_int64(rows.statement, 0);
		if (keep_pause(d->ranks[ALL], bucket, pause_ns) ||
		    (generation >= 0 && generation < ALL &&
		     keep_pause(d->ranks[generation], bucket, pause_ns)))
			reader_fail(reader, -ENOMEM, "out of memory");
	}
	for (int group = 0; group < GROUPS; group++)
		for (struct rank *rank = d->ranks[group]; rank < d->ranks[group] + PERCENTILES;
		     rank++)
			if (rank->count)
				qsort(rank->pauses, rank->count, sizeof(*rank->pauses),
				      compare_pauses);
}

/* Clears *exact unless all the bucket's pauses were found. */
static double percentile(const struct distribution *d, int group, int which, bool *exact)
{
	const struct rank *rank = &d->ranks[group][which], *list = d->ranks[group];

	while (list->bucket != rank->bucket)
		list++;
	if (!d->counts[group][rank->bucket])
		return NAN;
	if ((double)list->count == d->counts[group][rank->bucket] && rank->index < list->count)
		return (double)list->pauses[rank->index];
	*exact = false;
	return (pause_bucket_start(rank->bucket) + pause_bucket_start(rank->bucket + 1) - 1) / 2;
}

static void add_percentiles(const struct overview *o, const struct distribution *d,
			    json_t *document)
{
	static const char *const names[GROUPS] = { "gen0", "gen1", "gen2", "all" };
	json_t *table = document_table(document, "pauses", report_quality(o));
	bool exact = true;

	for (int group = 0; group < GROUPS; group++) {
		struct totals totals =
			overview_totals(o, group == ALL ? ANY_GENERATION : group, NULL);
		json_t *row = totals.collections ? document_row(table) : NULL;

		document_text(row, "kind", names[group]);
		document_number(row, "count", totals.collections);
		document_number(row, "total_ns", totals.pause_ns);
		for (int i = 0; i < PERCENTILES; i++) {
			double value = percentile(d, group, i, &exact);

			document_number(row, percentiles[i].key,
					value > totals.max_pause_ns ? totals.max_pause_ns : value);
		}
		document_number(row, "max_ns", totals.max_pause_ns);
	}
	if (!exact) {
		document_text(table, "quality", o->lost_events ? INCOMPLETE : ESTIMATE);
		document_text(table, "note",
			      "percentiles are within 3.2%, since detail was rolled up");
	}
}

/* In half octaves, from the shortest pause to the longest. */
static void add_histogram(const struct overview *o, const double *counts, json_t *document)
{
	json_t *table = document_table(document, "pause_histogram", report_quality(o));
	int first = 0, end = PAUSE_BUCKETS, width = PAUSE_BUCKETS_AN_OCTAVE / 2;

	while (first < end && !counts[first])
		first++;
	while (first < end && !counts[end - 1])
		end--;
	for (int bucket = first / width * width; bucket < end; bucket += width) {
		json_t *row = document_row(table);
		double pauses = 0;

		for (int i = bucket; i < bucket + width; i++)
			pauses += counts[i];
		document_number(row, "from_ns", pause_bucket_start(bucket));
		document_number(row, "pauses", pauses);
	}
}

void report_add_pauses(struct reader *reader, const struct overview *o, json_t *document)
{
	struct distribution *d;

	if (!o->group_count)
		return;
	d = calloc(1, sizeof(*d));
	if (!d) {
		reader_fail(reader, -ENOMEM, "out of memory");
		return;
	}
	read_counts(reader, d);
	for (int group = 0; group < GROUPS; group++)
		locate_ranks(d, group);
	if (o->has_all_detail)
		read_pauses(reader, d);
	add_percentiles(o, d, document);
	add_histogram(o, d->counts[ALL], document);
	document_rows(document, "worst_pauses", report_quality(o),
		      report_query(reader, "worst_pauses"));
	for (int group = 0; group < GROUPS; group++)
		for (int i = 0; i < PERCENTILES; i++)
			free(d->ranks[group][i].pauses);
	free(d);
}

void report_add_pause_parts(json_t *document, const struct totals *t, const char *quality)
{
	const struct {
		const char *name;
		double ns;
	} parts[] = {
		{ "stopping threads", t->stop_ns },
		{ "roots", t->roots_ns },
		{ "cards, marking, copying", t->trace_ns },
		{ "weak handles, finalization", t->weak_ns },
		{ "sweeping", t->sweep_ns },
		{ "compacting", t->compact_ns },
		{ "the rest", 0 },
	};
	size_t count = sizeof(parts) / sizeof(*parts);
	double rest_ns = t->pause_ns;
	json_t *table = NULL, *row;

	for (size_t i = 0; i < count; i++) {
		double ns = i + 1 < count ? parts[i].ns : rest_ns;

		if (isnan(ns) || (i + 1 == count && (!table || ns <= 0)))
			continue;
		row = document_row(table = table
						   ?: document_table(document,
								     "where_pause_time_went",
								     quality));
		document_text(row, "part", parts[i].name);
		document_number(row, "time_ns", ns);
		document_number(row, "share_ratio", ns / t->pause_ns);
		rest_ns -= ns;
	}
}
