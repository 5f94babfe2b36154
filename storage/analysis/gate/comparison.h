/* One recording held against a budget and a baseline, figure by figure. */
#ifndef STORAGE_ANALYSIS_GATE_COMPARISON_H
#define STORAGE_ANALYSIS_GATE_COMPARISON_H

#include "storage/analysis/gate/batch.h"

/* The chance that sampling and run-to-run noise make any figure of a check significant. */
#define FALSE_ALARM_CHANCE 0.01

/* From best to worst. */
enum gate_outcome { GATE_SHOWN, GATE_PASS, GATE_NOTE, GATE_INCONCLUSIVE, GATE_FAIL, GATE_ERROR };

/* Where the uncertainty of a change comes from. */
enum gate_method {
	METHOD_NONE,	 /* it is not known: too few repeats, or no figure */
	METHOD_DIRECT,	 /* the figure repeats */
	METHOD_SAMPLING, /* the work repeats, and the figure is sampled from it */
	METHOD_REPEATS,
};

/* Why a figure could not be judged. */
enum gate_doubt {
	DOUBT_NONE,
	DOUBT_UNAVAILABLE,
	DOUBT_NO_BASELINE,
	DOUBT_TOO_FEW, /* repeats for any test */
	DOUBT_NOISY,   /* over what is allowed, but not significant */
	DOUBT_OFF_CPU, /* pauses are longer, and the collector worked no more in them */
	DOUBT_LOST,
	DOUBT_ATTACHED,
};

struct gate_row {
	struct rule rule; /* the budget's, completed from the defaults; it holds the figure */
	char *title;
	bool rise_named; /* the allowed rise is the user's own */
	bool quiet;	 /* one of many, not worth listing if it passes */

	double base, head;
	enum gate_method method;
	struct estimate change;
	double margin;	      /* the change's interval reaches this far each way; NAN if unknown */
	double head_variance; /* from sampling */

	enum gate_outcome outcome;
	enum gate_doubt doubt;
	size_t repeats_needed;
	bool over_limit, over_rise;
	char *message; /* for a failure or a doubt; NULL where one remark covers many rows */
	char *file;    /* the source line that the message names, or NULL */
	int line;
};

struct comparison {
	struct batch *head, *base; /* `base` is NULL when there are only limits */
	bool pinned;		   /* `base` is the pinned baseline */
	bool skip_limits;	   /* another comparison judges them */
	struct gate_row *rows;
	size_t count;
	size_t tested; /* the rises that a statistical test judges */
};

/* Chooses the figures and their rules. */
int comparison_plan(struct comparison *comparison);
/* Fills in the values and changes, and `tested`. */
void comparison_measure(struct comparison *comparison);
/* Intervals and outcomes, where each test may be wrong with a chance of `tail`. */
void comparison_judge(struct comparison *comparison, double tail);
/* Words the failures, with their causes, and the doubts. */
void comparison_explain(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* The rise that the row's rule allows. */
double gate_row_allowed(const struct gate_row *row);

#endif
