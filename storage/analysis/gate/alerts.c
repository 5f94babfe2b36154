#include "storage/analysis/gate/alerts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "storage/analysis/gate/comparison.h"

#define MAX_ALERTS 32
#define TITLE_BYTES 256
#define LEAST_INTERVAL_S 1.0
#define MOST_CPU_SHARE 0.005
/* A program's first moments say little of its share of time in the collector. */
#define SETTLING_NS 1e9

struct alerts {
	struct budget budget;
	alert_fn *raised;
	void *arg;
	bool names_types;
	int64_t batch, repeat;
	double due_s;
	char titles[MAX_ALERTS][TITLE_BYTES]; /* of the figures raised in this repeat */
	size_t count;
};

int alerts_open(struct alerts **result, const char *budget_path, alert_fn *raised, void *arg,
		struct problem *problem)
{
	struct alerts *alerts = calloc(1, sizeof(*alerts));
	bool has_limit = false;
	int err;

	*result = NULL;
	if (!alerts)
		return problem_set(problem, -ENOMEM, "out of memory");
	alerts->raised = raised;
	alerts->arg = arg;
	err = budget_load(&alerts->budget, budget_path, problem);
	for (size_t i = 0; i < alerts->budget.count; i++) {
		has_limit |= !isnan(alerts->budget.rules[i].limit);
		alerts->names_types |= alerts->budget.rules[i].figure.kind == SUBJECT_TYPE;
	}
	if (!err && !has_limit)
		err = problem_set(
			problem, -EINVAL,
			"%s sets no limit, such as pause_max = 10ms, to raise alerts from",
			budget_path);
	if (err)
		alerts_close(alerts);
	else
		*result = alerts;
	return err;
}

void alerts_close(struct alerts *alerts)
{
	if (alerts)
		budget_free(&alerts->budget);
	free(alerts);
}

static void raise_alert(struct alerts *alerts, const struct gate_row *row)
{
	for (size_t i = 0; i < alerts->count; i++)
		if (!strncmp(alerts->titles[i], row->title, TITLE_BYTES - 1))
			return;
	if (alerts->count == MAX_ALERTS)
		return;
	snprintf(alerts->titles[alerts->count++], TITLE_BYTES, "%s", row->title);
	alerts->raised(alerts->arg, row->message ?: row->title);
}

/* The operations of a phase are told when it ends, so until then a figure per one is too high. */
static bool is_premature(const struct batch *r, const struct figure *figure)
{
	struct figure elapsed = { figure->kind, figure->name, METRIC_ELAPSED, false };

	if (!r->cut)
		return false;
	return figure->per_op ||
	       (figure->metric == METRIC_TIME_IN_GC && batch_value(r, &elapsed) < SETTLING_NS);
}

static int judge(struct alerts *alerts, struct batch *recording)
{
	struct comparison c = { .head = recording };

	if (!batch_load(recording, alerts->names_types) && !comparison_plan(&c)) {
		comparison_measure(&c);
		comparison_judge(&c, FALSE_ALARM_CHANCE);
		comparison_explain(&c);
		for (size_t i = 0; i < c.count; i++)
			if (c.rows[i].over_limit &&
			    !is_premature(recording, &c.rows[i].rule.figure))
				raise_alert(alerts, &c.rows[i]);
	}
	comparison_free(&c);
	return recording->reader.err;
}

static bool find_repeat(struct batch *recording)
{
	struct rows rows =
		reader_query(&recording->reader, "SELECT batch, repeat FROM runs WHERE id = :run");
	bool found = rows_next(&rows);

	recording->id = row_integer(&rows, "batch");
	recording->repeat = row_integer(&rows, "repeat");
	rows_end(&rows);
	return found;
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int alerts_update(struct alerts *alerts, sqlite3 *db, int64_t run, bool now,
		  struct problem *problem)
{
	struct batch recording = { .reader = { .db = db, .scope.run = run, .problem = problem },
				   .budget = &alerts->budget };
	double cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	int err;

	if (!find_repeat(&recording))
		return recording.reader.err;
	if (recording.id != alerts->batch || recording.repeat != alerts->repeat)
		alerts->count = 0;
	else if (!now && seconds_on(CLOCK_MONOTONIC) < alerts->due_s)
		return 0;
	alerts->batch = recording.id;
	alerts->repeat = recording.repeat;
	/* One view of the file for all the queries, inside the caller's transaction or not. */
	err = db_exec(db, "SAVEPOINT alerts", problem) ?: judge(alerts, &recording);
	sqlite3_exec(db, "RELEASE alerts", NULL, NULL, NULL);
	batch_free(&recording);
	cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_s;
	alerts->due_s =
		seconds_on(CLOCK_MONOTONIC) + fmax(LEAST_INTERVAL_S, cpu_s / MOST_CPU_SHARE);
	return err;
}
