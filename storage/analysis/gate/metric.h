/* The figures that the gate knows. More of any of them is worse. */
#ifndef STORAGE_ANALYSIS_GATE_METRIC_H
#define STORAGE_ANALYSIS_GATE_METRIC_H

#include <stdbool.h>
#include <stddef.h>

#include "storage/text/nearest.h"
#include "storage/text/units.h"

enum metric {
	METRIC_ALLOCATED,
	METRIC_OBJECTS,
	METRIC_LOH_ALLOCATED,
	METRIC_PROMOTED,
	METRIC_COLLECTIONS,
	METRIC_GEN0_COLLECTIONS,
	METRIC_GEN1_COLLECTIONS,
	METRIC_GEN2_COLLECTIONS,
	METRIC_LIVE_PEAK,
	METRIC_LIVE_FINAL,
	METRIC_RSS_PEAK,
	METRIC_LOH_FRAGMENTATION,
	METRIC_FINALIZER_QUEUE,
	METRIC_PAUSE_P50,
	METRIC_PAUSE_P90,
	METRIC_PAUSE_P99,
	METRIC_PAUSE_MAX,
	METRIC_PAUSE_TOTAL,
	METRIC_PAUSE_CPU,
	METRIC_TIME_IN_GC,
	/* These help to judge the others, and take no rule. */
	METRIC_OPERATIONS,
	METRIC_ELAPSED,
	METRIC_COUNT,
};

/* Why two runs of one program can give different values. */
enum metric_noise {
	NOISE_NONE,	/* only if the program does different work */
	NOISE_SAMPLING, /* an estimate, whose variance one run gives */
	NOISE_POLICY,	/* it depends on when collections happen */
	NOISE_CLOCK,
};

/* What a figure is about. */
enum subject_kind { SUBJECT_RUN = 1, SUBJECT_PHASE = 2, SUBJECT_TYPE = 4 };

struct metric_info {
	const char *name;
	enum unit unit;
	enum metric_noise noise; /* in a run or a phase; every figure of a type is sampled */
	unsigned int subjects;	 /* where a rule may name it */
	bool total;		 /* it adds up over the work done, so it has a form per operation */
	/* With no rule, a rise must exceed both of these. A share of 0: it is only shown. */
	double default_share, default_amount;
};

extern const struct metric_info metrics[METRIC_COUNT];

/* One metric of the run, of a phase or of a type. */
struct figure {
	enum subject_kind kind;
	const char *name; /* of the phase or type; empty for the run */
	enum metric metric;
	bool per_op;
};

#define RUN_FIGURE(metric) ((struct figure){ SUBJECT_RUN, "", metric, false })

bool figure_equal(const struct figure *a, const struct figure *b);
enum metric_noise figure_noise(const struct figure *figure);
/* "allocated", "allocated of struct token" or "allocated in phase parse". To be freed. */
char *figure_title(const struct figure *figure);

/*
 * Sets the metric and per_op from the key `nearest->typed`. If there is no such key, it
 * gives false, having offered those that suit the figure's kind.
 */
bool figure_parse(struct figure *figure, struct nearest *nearest);

/* METRIC_COUNT if there is none. */
enum metric metric_named(const char *name, size_t length);
/* "run", "phase" or "type". */
const char *subject_kind_name(enum subject_kind kind);
/* The name that a budget uses. */
struct unit_text figure_key(const struct figure *figure);
/* A value with its unit. Small ones, as per operation, keep their digits. */
struct unit_text metric_format(enum metric metric, double value);
/* A signed change: as a share of `from`, or with its unit when `from` is 0. */
struct unit_text metric_format_change(enum metric metric, double change, double from);

#endif
