/* The sentence that goes with each failure and each doubt. */
#include <math.h>
#include <stdlib.h>

#include "storage/analysis/gate/cause.h"
#include "storage/text/nearest.h"

/* Each cause reads all the samples again, and nobody reads more failures than this. */
#define MAX_CAUSES 25

static void put_rise(FILE *out, const struct comparison *c, const struct gate_row *row)
{
	enum metric metric = row->rule.figure.metric;

	fprintf(out, " %s", metric_format_change(metric, row->change.value, row->base).text);
	if (c->pinned)
		fputs(" since the pinned baseline", out);
}

static void put_excess(FILE *out, const struct gate_row *row)
{
	enum metric metric = row->rule.figure.metric;

	fprintf(out, " is %s, %s over its limit of %s", metric_format(metric, row->head).text,
		metric_format(metric, row->head - row->rule.limit).text,
		metric_format(metric, row->rule.limit).text);
}

static void put_unavailable(FILE *out, const struct comparison *c, const struct gate_row *row)
{
	const struct figure *figure = &row->rule.figure;
	const struct subject_list *known = batch_subjects(c->head, figure->kind);
	struct nearest nearest = { .typed = figure->name };
	struct figure total = *figure;
	const struct batch *side = isnan(row->head) || !c->base ? c->head : c->base;

	total.per_op = false;
	if (!batch_find(c->head, figure->kind, figure->name)) {
		fprintf(out, ": the recording has no such %s", subject_kind_name(figure->kind));
		for (size_t i = 0; i < known->count; i++)
			nearest_offer(&nearest, known->items[i].name);
		if (known->count)
			fprintf(out, "; did you mean '%s'?", nearest.name);
		return;
	}
	fprintf(out, " is not available from the %s", side == c->head ? "recording" : "baseline");
	if (!isnan(batch_value(side, &total)))
		fputs(": it counts no operations (see tn_count_operations)", out);
}

static void put_doubt(FILE *out, const struct comparison *c, const struct gate_row *row)
{
	if (row->doubt == DOUBT_UNAVAILABLE) {
		put_unavailable(out, c, row);
	} else if (row->doubt == DOUBT_NO_BASELINE) {
		fputs(" has an allowed rise, which needs --baseline", out);
	} else if (row->doubt == DOUBT_OFF_CPU) {
		put_rise(out, c, row);
		fputs(" without more work by the collector: a busier machine, or a thread slow to stop",
		      out);
	} else if (row->doubt == DOUBT_TOO_FEW) {
		fprintf(out, " varies from run to run, and needs %zu repeats on each side",
			row->repeats_needed);
	} else {
		if (row->head > row->rule.limit)
			put_excess(out, row);
		else
			put_rise(out, c, row);
		fprintf(out, ", which is within the noise; %s %zu repeats would tell",
			row->repeats_needed < STATS_MAX_REPEATS ? "about" : "no fewer than",
			row->repeats_needed);
	}
}

static bool needs_message(const struct gate_row *row)
{
	if (row->doubt == DOUBT_LOST || row->doubt == DOUBT_ATTACHED)
		return false;
	return row->outcome > (row->doubt == DOUBT_TOO_FEW ? GATE_NOTE : GATE_PASS);
}

void comparison_explain(struct comparison *c)
{
	size_t causes = 0, length;

	for (size_t i = 0; i < c->count; i++) {
		struct gate_row *row = &c->rows[i];
		FILE *out = needs_message(row) ? open_memstream(&row->message, &length) : NULL;

		if (!out)
			continue;
		fputs(row->title, out);
		if (row->over_rise)
			put_rise(out, c, row);
		if (row->over_rise && row->over_limit)
			fputs(" and", out);
		if (row->over_limit)
			put_excess(out, row);
		if (row->outcome != GATE_FAIL)
			put_doubt(out, c, row);
		else if (causes++ < MAX_CAUSES)
			cause_put(out, c, row);
		fclose(out);
	}
}
