/* Which figures a comparison lists, and the rule that each is held to. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "storage/analysis/gate/comparison.h"

#define LISTED_PHASES 10
#define LISTED_TYPES 5

struct plan {
	struct comparison *comparison;
	const struct budget *budget;
	size_t capacity;
	size_t listed; /* the rows before this are not quiet */
	bool out_of_memory;
};

static const struct rule *written_rule(const struct budget *budget, struct figure figure)
{
	const struct rule *rule = budget_find(budget, &figure);

	if (rule || (figure.kind == SUBJECT_PHASE && budget_skips(budget, figure.name)))
		return rule;
	figure.name = BUDGET_EVERY;
	return budget_find(budget, &figure);
}

/* The user's word on the rise of a figure, in total or per operation. */
static const struct rule *written_rise(const struct budget *budget, struct figure figure)
{
	for (int per_op = 0; per_op <= 1; per_op++) {
		const struct rule *rule;

		figure.per_op = per_op;
		rule = written_rule(budget, figure);
		if (rule && (rule->off || rule_bounds_rise(rule)))
			return rule;
	}
	return NULL;
}

static double operations(const struct batch *recording, const struct figure *figure)
{
	struct figure count = { figure->kind, figure->name, METRIC_OPERATIONS, false };

	if (figure->kind == SUBJECT_TYPE)
		count = RUN_FIGURE(METRIC_OPERATIONS);
	return recording ? batch_value(recording, &count) : NAN;
}

/* A benchmark that runs for a fixed time does more work when it is faster. */
static bool goes_per_op(const struct comparison *c, const struct figure *figure)
{
	return metrics[figure->metric].total &&
	       islessgreater(operations(c->head, figure), operations(c->base, figure));
}

static void add_default_rise(const struct plan *plan, struct rule *rule)
{
	const struct figure *figure = &rule->figure;
	const struct metric_info *info = &metrics[figure->metric];
	const struct rule *of_run = written_rise(plan->budget, RUN_FIGURE(figure->metric));

	if (plan->budget->no_defaults ||
	    !batch_suits_default(plan->comparison->head, figure->metric) ||
	    !batch_suits_default(plan->comparison->base, figure->metric) ||
	    written_rise(plan->budget, *figure) || figure->kind == SUBJECT_TYPE ||
	    figure->per_op != goes_per_op(plan->comparison, figure))
		return;
	/* A phase is never held to more than the user asks of the run. */
	if (figure->kind == SUBJECT_PHASE &&
	    (figure->metric != METRIC_ALLOCATED || budget_skips(plan->budget, figure->name) ||
	     (of_run && isnan(of_run->rise_share))))
		return;
	rule->rise_share =
		of_run ? fmax(of_run->rise_share, info->default_share) : info->default_share;
	rule->rise_amount = info->default_amount;
	if (figure->per_op)
		rule->rise_amount /= operations(plan->comparison->head, figure);
}

static void add_row(struct plan *plan, struct figure figure, bool quiet)
{
	const struct rule *written = written_rule(plan->budget, figure);
	struct comparison *c = plan->comparison;
	struct gate_row *row;

	for (size_t i = 0; i < plan->listed; i++)
		if (figure_equal(&c->rows[i].rule.figure, &figure))
			return;
	if (c->count == plan->capacity) {
		row = reallocarray(c->rows, plan->capacity * 2 + 64, sizeof(*row));
		plan->out_of_memory |= !row;
		if (!row)
			return;
		c->rows = row;
		plan->capacity = plan->capacity * 2 + 64;
	}
	row = &c->rows[c->count++];
	*row = (struct gate_row){ .rule = written ? *written : RULE_NONE, .quiet = quiet };
	row->rule.figure = figure;
	row->title = figure_title(&figure);
	plan->out_of_memory |= !row->title;
	row->rise_named = rule_bounds_rise(&row->rule);
	if (c->skip_limits)
		row->rule.limit = NAN;
	if (c->base)
		add_default_rise(plan, &row->rule);
	if (!quiet)
		plan->listed = c->count;
}

/* Adds the figure, and its form per operation where that tells something. */
static void add_forms(struct plan *plan, struct figure figure)
{
	const struct comparison *c = plan->comparison;

	add_row(plan, figure, false);
	figure.per_op = true;
	if (goes_per_op(c, &figure) || budget_find(plan->budget, &figure) ||
	    (figure.metric == METRIC_ALLOCATED && operations(c->head, &figure) > 0))
		add_row(plan, figure, false);
}

static void add_run(struct plan *plan)
{
	for (enum metric m = 0; m < METRIC_COUNT; m++)
		if (m != METRIC_OPERATIONS ||
		    operations(plan->comparison->head, &RUN_FIGURE(m)) > 0)
			add_forms(plan, RUN_FIGURE(m));
}

static void add_phases(struct plan *plan, size_t from, size_t to)
{
	const struct subject_list *phases = &plan->comparison->head->phases;

	for (size_t i = from; i < to && i < phases->count; i++) {
		struct figure figure = { SUBJECT_PHASE, phases->items[i].name, METRIC_ALLOCATED,
					 false };

		figure.per_op = goes_per_op(plan->comparison, &figure);
		if (i < LISTED_PHASES)
			add_forms(plan, figure);
		else if (!written_rule(plan->budget, figure))
			add_row(plan, figure, true);
	}
}

struct mover {
	const char *name;
	double distance;
};

static void rank_types(const struct comparison *c, const struct batch *side,
		       struct mover top[LISTED_TYPES])
{
	for (size_t t = 0; side && t < side->types.count; t++) {
		struct figure figure = { SUBJECT_TYPE, side->types.items[t].name, METRIC_ALLOCATED,
					 false };
		struct mover mover = { figure.name, batch_value(c->head, &figure) };

		if (side == c->base && batch_find(c->head, SUBJECT_TYPE, figure.name))
			continue;
		if (c->base)
			mover.distance = fabs(mover.distance - batch_value(c->base, &figure));
		for (size_t i = 0; i < LISTED_TYPES; i++) {
			struct mover displaced = top[i];

			if (mover.distance > displaced.distance) {
				top[i] = mover;
				mover = displaced;
			}
		}
	}
}

/* Those whose allocation moved most, or with no baseline the largest. */
static void add_types(struct plan *plan)
{
	const struct comparison *c = plan->comparison;
	struct mover top[LISTED_TYPES] = { 0 };

	rank_types(c, c->head, top);
	rank_types(c, c->base, top);
	for (size_t i = 0; i < LISTED_TYPES && top[i].name; i++) {
		for (enum metric m = METRIC_ALLOCATED; m <= METRIC_OBJECTS; m++) {
			struct figure figure = { SUBJECT_TYPE, top[i].name, m, false };

			figure.per_op = goes_per_op(c, &figure);
			add_row(plan, figure, false);
		}
	}
}

static bool is_for_every(const struct rule *rule)
{
	return !strcmp(rule->figure.name, BUDGET_EVERY);
}

static void add_every(struct plan *plan, struct figure figure)
{
	const struct subject_list *list = batch_subjects(plan->comparison->head, figure.kind);

	/* With nothing to match, the rule itself is the row, so that it is not passed over. */
	if (!list->count)
		add_row(plan, figure, true);
	for (size_t i = 0; i < list->count; i++) {
		figure.name = list->items[i].name;
		if (figure.kind == SUBJECT_TYPE || !budget_skips(plan->budget, figure.name))
			add_row(plan, figure, true);
	}
}

int comparison_plan(struct comparison *c)
{
	const struct budget *budget = c->head->budget;
	struct plan plan = { .comparison = c, .budget = budget };

	add_run(&plan);
	add_phases(&plan, 0, LISTED_PHASES);
	for (size_t i = 0; i < budget->count; i++)
		if (!is_for_every(&budget->rules[i]))
			add_row(&plan, budget->rules[i].figure, false);
	add_types(&plan);
	add_phases(&plan, LISTED_PHASES, SIZE_MAX);
	for (size_t i = 0; i < budget->count; i++)
		if (is_for_every(&budget->rules[i]))
			add_every(&plan, budget->rules[i].figure);
	return plan.out_of_memory ? reader_fail(&c->head->reader, -ENOMEM, "out of memory") : 0;
}

void comparison_free(struct comparison *c)
{
	for (size_t i = 0; i < c->count; i++) {
		free(c->rows[i].title);
		free(c->rows[i].message);
		free(c->rows[i].file);
	}
	free(c->rows);
}
