/*
 * The figures of one recording, or batch: the runs that one `tenure record` added to a history.
 * The processes of one repeat count together. NAN is a figure that is not known.
 */
#ifndef STORAGE_ANALYSIS_GATE_BATCH_H
#define STORAGE_ANALYSIS_GATE_BATCH_H

#include "storage/analysis/gate/budget.h"
#include "storage/analysis/gate/stats.h"
#include "storage/reader.h"

#define EVERY_REPEAT (-1)

struct reading {
	double value;
	double variance; /* from sampling */
};

/* The run, a phase or a type. */
struct subject {
	char *name;
	struct reading *readings[METRIC_COUNT]; /* one for each repeat, or NULL */
};

struct subject_list {
	struct subject *items; /* by name */
	size_t count;
};

struct batch {
	/* The caller sets these four; the budget says which phases are left out. */
	struct reader reader;
	const struct budget *budget;
	int64_t id, repeat; /* runs.batch, and runs.repeat or EVERY_REPEAT */

	char *command, *runtime, *started_at, *labels;
	size_t repeats;
	int64_t launches[STATS_MAX_REPEATS]; /* runs.repeat of each */
	char *failure;			     /* how the workload ended, if it failed */
	bool cut;
	bool attached;			     /* it misses the start of the program */
	bool found_late;		     /* and does so although the program was launched */
	bool skips;			     /* a phase is left out */
	bool ends_full;			     /* the last collection of each run was a full one */
	bool every_record;		     /* the detail is whole, and small enough to read */
	double lost;			     /* records */
	bool totals_lost;		     /* the loss reaches the running totals too */
	double sample_weights[METRIC_COUNT]; /* what one sample stands for; 0 when none was taken */
	struct subject run;
	struct subject_list phases, types;
};

/* One figure over the repeats. */
struct sample {
	size_t count;
	double values[STATS_MAX_REPEATS];
	double sampling_variance; /* of their mean */
};

/* Leaves out the types unless `with_types`. Free it after a failure too. */
int batch_load(struct batch *recording, bool with_types);
void batch_free(struct batch *recording);

/* Whether the metric is steady enough here to be gated without the user asking. */
bool batch_suits_default(const struct batch *recording, enum metric metric);
/* Nothing was allocated and nothing collected. */
bool batch_is_empty(const struct batch *recording);

const struct subject_list *batch_subjects(const struct batch *recording, enum subject_kind kind);
/* NULL if the recording has no such phase or type. */
const struct subject *batch_find(const struct batch *recording, enum subject_kind kind,
				 const char *name);
/* False unless every repeat gives the figure. */
bool batch_sample(const struct batch *recording, const struct figure *figure,
		  struct sample *sample);
/* The trimmed mean over the repeats, or NAN. */
double batch_value(const struct batch *recording, const struct figure *figure);

/* A statement of `file`, after prelude.sql, about one phase or (NULL) the run. */
struct rows batch_query(struct batch *recording, const char *file, const char *name,
			const char *phase);

#endif
