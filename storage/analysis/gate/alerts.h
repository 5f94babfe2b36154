/*
 * A budget's limits, watched while a program runs. The figures and the judgement are
 * those of `tenure check`; allowed rises need a baseline, and are passed over.
 */
#ifndef STORAGE_ANALYSIS_GATE_ALERTS_H
#define STORAGE_ANALYSIS_GATE_ALERTS_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "gc/trace/problem.h"

/* "allocated is 12 MB, 2 MB over its limit of 10 MB: 92% of it is ..." */
typedef void alert_fn(void *arg, const char *text);

struct alerts;

/* Refuses a budget with no limit. `raised` hears of each figure once a repeat. */
int alerts_open(struct alerts **result, const char *budget_path, alert_fn *raised, void *arg,
		struct problem *problem);
/* NULL is allowed. */
void alerts_close(struct alerts *alerts);

/*
 * Judges the repeat that `run` is part of. Call it as often as is handy: unless `now`, it
 * works at most once a second and for a small share of the time.
 */
int alerts_update(struct alerts *alerts, sqlite3 *db, int64_t run, bool now,
		  struct problem *problem);

#endif
