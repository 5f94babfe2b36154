#include "storage/analysis/gate/cause.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CAUSES_SQL "storage/analysis/gate/causes.sql"
/* A rise smaller than this many standard errors may be luck of the sampling. */
#define LEAST_STANDARD_ERRORS 2

/* The statement of causes.sql that splits a metric, or something close to it. */
struct breakdown {
	const char *statement;
	const char *noun; /* what it splits, when that is not the metric itself */
	const char *event;
	bool large, pauses;
	int generation;
};

static const struct breakdown breakdowns[] = {
	[METRIC_ALLOCATED] = { "samples", NULL, .event = "alloc" },
	[METRIC_OBJECTS] = { "samples", NULL, .event = "alloc" },
	[METRIC_LOH_ALLOCATED] = { "samples", NULL, .event = "alloc", .large = true },
	[METRIC_PROMOTED] = { "samples", NULL, .event = "promote" },
	[METRIC_COLLECTIONS] = { "collections", NULL, .generation = -1 },
	[METRIC_GEN0_COLLECTIONS] = { "collections", NULL, .generation = 0 },
	[METRIC_GEN1_COLLECTIONS] = { "collections", NULL, .generation = 1 },
	[METRIC_GEN2_COLLECTIONS] = { "collections", NULL, .generation = 2 },
	[METRIC_LIVE_PEAK] = { "samples", "promoted bytes", .event = "promote" },
	[METRIC_LIVE_FINAL] = { "samples", "surviving bytes", .event = "live" },
	[METRIC_RSS_PEAK] = { "samples", "promoted bytes", .event = "promote" },
	[METRIC_LOH_FRAGMENTATION] = { "samples", "LOH allocation", .event = "alloc",
				       .large = true },
	[METRIC_FINALIZER_QUEUE] = { "finalizers", "finalizer time", .event = NULL },
	[METRIC_PAUSE_P50... METRIC_TIME_IN_GC] = { "collections", "pause time", .pauses = true,
						    .generation = -1 },
};

enum level { WHAT, PLACE, SPOT, LEVELS };

/* The baseline's parts are negative, so that any group's sum is its rise. */
struct part {
	char *keys[LEVELS], *file;
	int line;
	double amount, variance;
};

struct parts {
	struct part *items;
	size_t count, capacity;
};

struct group {
	const struct part *items;
	size_t count;
	double amount, variance;
};

static bool add_part(struct parts *parts, const struct rows *rows)
{
	struct part *part;

	if (parts->count == parts->capacity) {
		part = reallocarray(parts->items, parts->capacity * 2 + 64, sizeof(*part));
		if (!part)
			return false;
		parts->items = part;
		parts->capacity = parts->capacity * 2 + 64;
	}
	part = &parts->items[parts->count++];
	*part = (struct part){
		{ strdup(row_text(rows, "what") ?: ""), strdup(row_text(rows, "place") ?: ""),
		  strdup(row_text(rows, "spot") ?: "") },
		strdup(row_text(rows, "file") ?: ""),
		(int)row_integer(rows, "line"),
		row_number(rows, "amount"),
		row_number(rows, "variance"),
	};
	return part->keys[WHAT] && part->keys[PLACE] && part->keys[SPOT] && part->file;
}

static struct group group_of(const struct part *items, size_t count)
{
	struct group group = { items, count, 0, 0 };

	for (size_t i = 0; i < count; i++) {
		group.amount += items[i].amount;
		group.variance += items[i].variance;
	}
	return group;
}

/*
 * Parts of the figure itself are scaled to add up to its `value`, which is often exact:
 * that takes out the sampling error that they share.
 */
static void load_parts(struct parts *parts, struct batch *recording, const struct figure *figure,
		       double value, int sign)
{
	const struct breakdown *how = &breakdowns[figure->metric];
	struct rows rows = batch_query(recording, CAUSES_SQL, how->statement,
				       figure->kind == SUBJECT_PHASE ? figure->name : NULL);
	size_t first = parts->count;
	double scale = 1 / (double)recording->repeats, sum = 0;

	rows_bind_text(&rows, ":event", how->event);
	rows_bind_text(&rows, ":type", figure->kind == SUBJECT_TYPE ? figure->name : NULL);
	rows_bind(&rows, ":objects", figure->metric == METRIC_OBJECTS);
	rows_bind(&rows, ":large", how->large);
	rows_bind(&rows, ":pauses", how->pauses);
	rows_bind(&rows, ":generation", how->generation);
	while (rows_next(&rows)) {
		sum += row_number(&rows, "amount");
		if (!add_part(parts, &rows))
			reader_fail(&recording->reader, -ENOMEM, "out of memory");
	}
	if ((!how->noun || figure->per_op) && sum > 0)
		scale = value / sum;
	for (size_t i = first; i < parts->count; i++) {
		parts->items[i].amount *= sign * scale;
		parts->items[i].variance *= scale * scale;
	}
}

static int compare_parts(const void *a, const void *b)
{
	const struct part *x = a, *y = b;
	int order = 0;

	for (enum level level = WHAT; level < LEVELS && !order; level++)
		order = strcmp(x->keys[level], y->keys[level]);
	return order;
}

static struct group largest_in(struct group whole, enum level level)
{
	struct group best = { whole.items, 0, -INFINITY, 0 };

	for (size_t start = 0, end = 0; start < whole.count; start = end) {
		struct group group;

		while (end < whole.count &&
		       !strcmp(whole.items[end].keys[level], whole.items[start].keys[level]))
			end++;
		group = group_of(whole.items + start, end - start);
		if (group.amount > best.amount)
			best = group;
	}
	return best;
}

/* Where the parts were scaled to a known sum, one that is most of it has little room to err. */
static bool is_lost_in_sampling(struct group what, struct group all, const struct breakdown *how)
{
	double variance = what.variance;

	if (!how->noun && all.variance > 0)
		variance *= 1 - what.variance / all.variance;
	return what.amount < LEAST_STANDARD_ERRORS * sqrt(variance);
}

static void put_largest(FILE *out, struct group all, struct gate_row *row)
{
	const struct breakdown *how = &breakdowns[row->rule.figure.metric];
	struct group what = largest_in(all, WHAT), place = largest_in(what, PLACE);
	const struct part *spot = largest_in(place, SPOT).items;
	bool of_type = row->rule.figure.kind == SUBJECT_TYPE;
	bool located = *spot->keys[SPOT];

	if (!(all.amount > 0) || (of_type && !located))
		return;
	if (row->over_rise && !of_type && is_lost_in_sampling(what, all, how))
		fputs(": no type stands out from the sampling error; the likeliest is", out);
	else
		fprintf(out, ": %.0f%% of %s%s is",
			100 * fmin((of_type ? place : what).amount / all.amount, 1),
			how->noun && row->over_rise ? "the rise in " : "", how->noun ?: "it");
	if (!of_type)
		fprintf(out, " %s", spot->keys[WHAT]);
	if (!located)
		return;
	fprintf(out, "%s at %s", of_type || place.amount >= what.amount / 2 ? "" : ", most of all",
		spot->keys[SPOT]);
	if (*spot->file && spot->line > 0) {
		row->file = strdup(spot->file);
		row->line = spot->line;
	}
}

void cause_put(FILE *out, const struct comparison *c, struct gate_row *row)
{
	struct parts parts = { 0 };

	load_parts(&parts, c->head, &row->rule.figure, row->head, 1);
	if (row->over_rise)
		load_parts(&parts, c->base, &row->rule.figure, row->base, -1);
	if (parts.count && !c->head->reader.err && !(c->base && c->base->reader.err)) {
		qsort(parts.items, parts.count, sizeof(*parts.items), compare_parts);
		put_largest(out, group_of(parts.items, parts.count), row);
	}
	for (size_t i = 0; i < parts.count; i++) {
		for (enum level level = WHAT; level < LEVELS; level++)
			free(parts.items[i].keys[level]);
		free(parts.items[i].file);
	}
	free(parts.items);
}
