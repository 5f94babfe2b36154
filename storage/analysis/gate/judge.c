/*
 * From figures to outcomes.
 *
 * A rise fails when it is larger than its rule allows and its interval leaves out zero.
 * A limit is held against the typical repeat, and needs no number of them.
 */
#include <math.h>
#include <sys/param.h>

#include "storage/analysis/gate/comparison.h"
#include "storage/analysis/overview.h"

/* A figure counts as repeating while its repeats differ by less than this share of it, */
#define STEADY_SHARE 0.002
/* or than this share of the change, so that a second repeat never hides a plain rise. */
#define STEADY_SHARE_OF_CHANGE 0.1

struct side {
	struct estimate typical;
	double spread; /* from the least repeat to the greatest */
	double sampling_variance;
	size_t repeats;
};

static struct side side_of(const struct batch *recording, const struct figure *figure)
{
	struct side side = { .typical.value = NAN };
	struct sample sample;

	if (!recording || !batch_sample(recording, figure, &sample))
		return side;
	side.typical = stats_trimmed_mean(sample.values, sample.count);
	side.spread = sample.values[sample.count - 1] - sample.values[0];
	side.sampling_variance = sample.sampling_variance;
	side.repeats = sample.count;
	return side;
}

static bool repeats_itself(const struct side *base, const struct side *head)
{
	double change = fabs(head->typical.value - base->typical.value);

	return fmax(base->spread, head->spread) <=
	       fmax(STEADY_SHARE * base->typical.value, STEADY_SHARE_OF_CHANGE * change);
}

static bool work_repeats(const struct comparison *c, bool per_op)
{
	struct figure work = { SUBJECT_RUN, "", METRIC_ALLOCATED, per_op };
	struct side base = side_of(c->base, &work), head = side_of(c->head, &work);

	return base.repeats && head.repeats && repeats_itself(&base, &head);
}

/* Repeats that differ by more than sampling explains raise the variance. */
static struct estimate sampled(const struct side *side)
{
	return (struct estimate){ side->typical.value,
				  fmax(side->sampling_variance, side->typical.variance), INFINITY };
}

/* A total that moves in steps lacks up to one of them, on each side. */
static void allow_for_steps(const struct comparison *c, struct gate_row *row)
{
	enum metric metric = row->rule.figure.metric;
	double step = allocation_step_bytes(c->head->runtime);

	if (row->method != METHOD_DIRECT || !step ||
	    (metric != METRIC_ALLOCATED && metric != METRIC_LOH_ALLOCATED))
		return;
	row->method = METHOD_SAMPLING;
	row->change = (struct estimate){ row->change.value, 2 * step * step / 12, INFINITY };
}

static void measure(const struct comparison *c, struct gate_row *row)
{
	const struct figure *figure = &row->rule.figure;
	struct side base = side_of(c->base, figure), head = side_of(c->head, figure);
	enum metric_noise noise = figure_noise(figure);

	row->base = base.typical.value;
	row->head = head.typical.value;
	row->head_variance = head.sampling_variance;
	row->change = stats_difference(base.typical, head.typical);
	if (isnan(row->change.value)) {
		row->method = METHOD_NONE;
	} else if (noise == NOISE_SAMPLING && work_repeats(c, figure->per_op)) {
		row->method = METHOD_SAMPLING;
		row->change = stats_difference(sampled(&base), sampled(&head));
	} else if (MIN(base.repeats, head.repeats) >= STATS_MIN_REPEATS) {
		row->method = row->change.variance > 0 ? METHOD_REPEATS : METHOD_DIRECT;
	} else if (noise == NOISE_NONE && repeats_itself(&base, &head)) {
		row->method = METHOD_DIRECT;
		row->change.variance = 0;
	}
}

void comparison_measure(struct comparison *c)
{
	for (size_t i = 0; i < c->count; i++) {
		struct gate_row *row = &c->rows[i];

		measure(c, row);
		allow_for_steps(c, row);
		c->tested += rule_bounds_rise(&row->rule) && row->method > METHOD_DIRECT;
	}
}

double gate_row_allowed(const struct gate_row *row)
{
	return fmax(row->rule.rise_share * row->base, row->rule.rise_amount);
}

static void conclude(struct gate_row *row, enum gate_outcome outcome, enum gate_doubt doubt)
{
	if (outcome <= row->outcome)
		return;
	row->outcome = outcome;
	row->doubt = doubt;
}

static bool lost_data(const struct batch *recording, const struct figure *figure)
{
	bool running_total = metrics[figure->metric].total && figure->kind == SUBJECT_RUN &&
			     !figure->per_op && figure_noise(figure) != NOISE_SAMPLING;

	return recording->lost > 0 &&
	       (recording->totals_lost || recording->skips || !running_total);
}

static bool is_total(const struct figure *figure)
{
	return metrics[figure->metric].total && !figure->per_op;
}

/* A mistyped name must not pass as a type that allocates nothing, unless that is the rule. */
static bool is_absent(const struct comparison *c, const struct rule *rule)
{
	const struct figure *figure = &rule->figure;

	return rule->limit != 0 && !batch_find(c->head, figure->kind, figure->name) &&
	       !(c->base && batch_find(c->base, figure->kind, figure->name));
}

static void judge_limit(const struct comparison *c, struct gate_row *row, double tail)
{
	/* However rough the estimate, one sample proves that a figure is not zero. */
	double variance = row->rule.limit == 0 ? 0 : row->head_variance;
	struct estimate excess = { row->head - row->rule.limit, variance, INFINITY };

	if (isnan(row->head) || is_absent(c, &row->rule)) {
		conclude(row, GATE_INCONCLUSIVE, DOUBT_UNAVAILABLE);
	} else if (excess.value > stats_margin(excess, tail)) {
		row->over_limit = true;
		conclude(row, GATE_FAIL, DOUBT_NONE);
	} else if (lost_data(c->head, &row->rule.figure)) {
		conclude(row, GATE_INCONCLUSIVE, DOUBT_LOST);
	} else if (c->head->found_late && is_total(&row->rule.figure)) {
		conclude(row, GATE_INCONCLUSIVE, DOUBT_ATTACHED);
	} else if (excess.value > 0) {
		row->repeats_needed =
			stats_repeats_needed(excess, c->head->repeats, excess.value, tail);
		conclude(row, GATE_INCONCLUSIVE, DOUBT_NOISY);
	} else {
		conclude(row, GATE_PASS, DOUBT_NONE);
	}
}

/* The CPU time behind a time: in all, or in the average pause. NAN if it is not known. */
static struct estimate cpu_behind(const struct batch *recording, const struct figure *figure)
{
	struct figure cpu = { figure->kind, figure->name, METRIC_PAUSE_CPU, figure->per_op };
	struct figure collections = { figure->kind, figure->name, METRIC_COLLECTIONS, false };
	struct sample times, counts;

	if (!batch_sample(recording, &cpu, &times) ||
	    !batch_sample(recording, &collections, &counts))
		return (struct estimate){ .value = NAN };
	for (size_t i = 0; figure->metric <= METRIC_PAUSE_MAX && i < times.count; i++)
		times.values[i] /= fmax(counts.values[i], 1);
	return stats_trimmed_mean(times.values, times.count);
}

/*
 * Repeats cannot tell a machine that was busier throughout one recording from a regression.
 * CPU time can, as a thread that waits for a core uses none.
 */
static bool rose_off_cpu(const struct comparison *c, const struct gate_row *row, double tail)
{
	struct estimate base, rise;

	if (figure_noise(&row->rule.figure) != NOISE_CLOCK || row->rise_named)
		return false;
	base = cpu_behind(c->base, &row->rule.figure);
	rise = stats_difference(base, cpu_behind(c->head, &row->rule.figure));
	return rise.value <=
	       fmax(metrics[METRIC_PAUSE_CPU].default_share * base.value, stats_margin(rise, tail));
}

static void judge_rise(const struct comparison *c, struct gate_row *row, double tail)
{
	enum gate_outcome unsure = row->rise_named ? GATE_INCONCLUSIVE : GATE_NOTE;
	const struct figure *figure = &row->rule.figure;

	if (!c->base) {
		conclude(row, GATE_INCONCLUSIVE, DOUBT_NO_BASELINE);
	} else if (isnan(row->change.value) || is_absent(c, &row->rule)) {
		if (row->rise_named || (isnan(row->head) && !isnan(row->base)))
			conclude(row, unsure, DOUBT_UNAVAILABLE);
	} else if (lost_data(c->head, figure) || lost_data(c->base, figure)) {
		conclude(row, GATE_INCONCLUSIVE, DOUBT_LOST);
	} else if ((c->head->attached || c->base->attached) && is_total(figure)) {
		conclude(row, GATE_INCONCLUSIVE, DOUBT_ATTACHED);
	} else if (row->method == METHOD_NONE) {
		row->repeats_needed = STATS_MIN_REPEATS;
		conclude(row, unsure, DOUBT_TOO_FEW);
	} else if (row->change.value <= gate_row_allowed(row)) {
		conclude(row, GATE_PASS, DOUBT_NONE);
	} else if (row->change.value > row->margin && rose_off_cpu(c, row, tail)) {
		conclude(row, GATE_NOTE, DOUBT_OFF_CPU);
	} else if (row->change.value > row->margin) {
		row->over_rise = true;
		conclude(row, GATE_FAIL, DOUBT_NONE);
	} else {
		row->repeats_needed =
			stats_repeats_needed(row->change, MIN(c->head->repeats, c->base->repeats),
					     row->change.value, tail);
		conclude(row, unsure, DOUBT_NOISY);
	}
}

void comparison_judge(struct comparison *c, double tail)
{
	for (size_t i = 0; i < c->count; i++) {
		struct gate_row *row = &c->rows[i];

		row->margin = row->method == METHOD_NONE ? NAN : stats_margin(row->change, tail);
		if (!isnan(row->rule.limit))
			judge_limit(c, row, tail);
		if (rule_bounds_rise(&row->rule))
			judge_rise(c, row, tail);
	}
}
