/* A budget: the user's limits and allowed rises, read from an INI file. */
#ifndef STORAGE_ANALYSIS_GATE_BUDGET_H
#define STORAGE_ANALYSIS_GATE_BUDGET_H

#include <math.h>
#include <stddef.h>
#include <stdio.h>

#include "gc/trace/problem.h"
#include "storage/analysis/gate/metric.h"

#define BUDGET_MAX_BYTES (1 << 20)
#define BUDGET_MAX_RULES 2000
#define BUDGET_MAX_SKIPPED 32
/* As the name of a type or a phase: each one that has no rule of its own. */
#define BUDGET_EVERY "*"

/* The numbers are NAN where the budget gives none. A rise must exceed both of its bounds. */
struct rule {
	struct figure figure;
	bool off; /* not compared with the baseline */
	double limit, rise_share, rise_amount;
	int line; /* 0 in a default rule */
};

#define RULE_NONE ((struct rule){ .limit = NAN, .rise_share = NAN, .rise_amount = NAN })

/* Zeroed, it is the budget of a user who wrote none. */
struct budget {
	const char *path;
	struct rule *rules;
	size_t count;
	bool no_defaults;
	bool skip_given;
	char *skipped[BUDGET_MAX_SKIPPED];
	size_t skipped_count;
};

/* The budget keeps `path`. Free it after a failure too. */
int budget_load(struct budget *budget, const char *path, struct problem *problem);
int budget_read(struct budget *budget, FILE *file, const char *path, struct problem *problem);
void budget_free(struct budget *budget);

/* The rule written under exactly this name, or NULL. */
struct rule *budget_find(const struct budget *budget, const struct figure *figure);
/* Whether the phase is left out of the figures of the run and of its types. */
bool budget_skips(const struct budget *budget, const char *phase);

bool rule_bounds_rise(const struct rule *rule);

#endif
