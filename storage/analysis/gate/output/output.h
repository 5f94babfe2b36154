/* The result of a check or a diff, in each format. */
#ifndef STORAGE_ANALYSIS_GATE_OUTPUT_OUTPUT_H
#define STORAGE_ANALYSIS_GATE_OUTPUT_OUTPUT_H

#include "storage/analysis/gate/gate.h"

enum gate_format { GATE_TEXT, GATE_MARKDOWN, GATE_JSON, GATE_JUNIT, GATE_GITHUB };

void gate_put_readable(FILE *out, const struct gate *gate, bool markdown);
int gate_put_json(FILE *out, const struct gate *gate);
void gate_put_junit(FILE *out, const struct gate *gate);
/* Files below the directory `root` are named relative to it, as GitHub requires. */
void gate_put_github(FILE *out, const struct gate *gate, const char *root);

/* What the formats share. */

/* "shown", "pass", "note", "inconclusive", "fail" or "error". */
const char *gate_outcome_name(enum gate_outcome outcome);
/* A few words: "ok", "FAIL", "needs 5 repeats". */
struct unit_text gate_row_status(const struct gate_row *row);
/* "Verdict: fail (2 failed, 12 passed, 0 not judged)". */
struct problem gate_summary(const struct gate *gate);

/* The row is NULL for a remark. */
typedef void gate_message_fn(void *arg, enum gate_outcome outcome, const char *text,
			     const struct gate_row *row);
/* Every remark and row's message, the mildest first, so that the worst ends a log. */
void gate_each_message(const struct gate *gate, gate_message_fn *fn, void *arg);

#endif
