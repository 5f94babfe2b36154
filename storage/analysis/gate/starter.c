#include "storage/analysis/gate/starter.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "storage/text/escape.h"

static const char preamble[] =
	"; A budget for `tenure check --budget`, and for live alerts in `record` and `top`.\n"
	"; A plain value is a limit. `+3%` or `+1 MB` is an allowed rise over --baseline.\n"
	"; Times depend on the machine, so their limits are left for you to switch on.\n";

static double roomy_limit(const struct batch *r, const struct figure *figure,
			  const struct sample *sample)
{
	static const double headroom[] = {
		[NOISE_NONE] = 0.05, [NOISE_SAMPLING] = 0.2, [NOISE_POLICY] = 0.5, [NOISE_CLOCK] = 2
	};
	struct figure total = *figure;
	double worst = 0, least_room = metrics[figure->metric].default_amount;

	for (size_t i = 0; i < sample->count; i++)
		worst = fmax(worst, sample->values[i]);
	total.per_op = false;
	if (figure->per_op && worst > 0)
		least_room *= worst / batch_value(r, &total);
	if (figure->metric == METRIC_FINALIZER_QUEUE)
		least_room += 2 * worst; /* it depends on when the finalizer thread is scheduled */
	worst += fmax(headroom[figure_noise(figure)] * worst, least_room) +
		 4 * sqrt(sample->sampling_variance * (double)sample->count);
	if (metrics[figure->metric].unit == UNIT_RATIO)
		return fmin(worst, 1);
	return metrics[figure->metric].unit == UNIT_COUNT && !figure->per_op ? ceil(worst) : worst;
}

/* Few names cannot be written in a section's line; those are left out. */
static bool put_section(FILE *out, const struct figure *figure)
{
	const char *name = figure->name;
	const char *quote =
		*name && (!isalpha((unsigned char)*name) || name[strlen(name) - 1] == ' ') ? "\""
											   : "";

	if (strpbrk(name, ";#") || !strcmp(name, BUDGET_EVERY) ||
	    (!*name && figure->kind != SUBJECT_RUN))
		return false;
	fprintf(out, "\n[%s%s%s", subject_kind_name(figure->kind), *name ? " " : "", quote);
	text_put(out, name);
	fprintf(out, "%s]\n", quote);
	return true;
}

static void put_limit(FILE *out, const struct batch *r, struct figure figure)
{
	struct sample sample;
	char line[128];

	figure.per_op = metrics[figure.metric].total && figure_noise(&figure) <= NOISE_SAMPLING;
	if (!batch_sample(r, &figure, &sample) || !(sample.values[0] > 0))
		figure.per_op = false;
	if (!batch_sample(r, &figure, &sample))
		return;
	snprintf(line, sizeof(line), "%s%s = %s", figure_noise(&figure) == NOISE_CLOCK ? "; " : "",
		 figure_key(&figure).text,
		 metric_format(figure.metric, roomy_limit(r, &figure, &sample)).text);
	fprintf(out, "%-36s ; recorded: %s\n", line,
		metric_format(figure.metric, batch_value(r, &figure)).text);
}

static void put_skipped(FILE *out, const struct budget *budget)
{
	if (!budget->skip_given)
		return;
	fputs("\n[gate]\n", out);
	for (size_t i = 0; i < budget->skipped_count || !i; i++)
		fprintf(out, "skip_phases = %s\n", budget->skipped[i] ?: "");
}

void starter_put(FILE *out, const struct comparison *c)
{
	const struct batch *r = c->head;

	fputs(preamble, out);
	put_skipped(out, r->budget);
	put_section(out, &RUN_FIGURE(METRIC_ALLOCATED));
	for (enum metric m = 0; m < METRIC_COUNT; m++)
		if (batch_suits_default(r, m))
			put_limit(out, r, RUN_FIGURE(m));
	for (const struct gate_row *row = c->rows; row < c->rows + c->count; row++) {
		const struct figure *figure = &row->rule.figure;

		if (figure->kind != SUBJECT_RUN && figure->metric == METRIC_ALLOCATED &&
		    !figure->per_op && !row->quiet && row->head > 0 &&
		    (figure->kind == SUBJECT_TYPE || !budget_skips(r->budget, figure->name)) &&
		    put_section(out, figure))
			put_limit(out, r, *figure);
	}
}
