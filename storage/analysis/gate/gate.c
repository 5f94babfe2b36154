#include "storage/analysis/gate/gate.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#define NAMES_IN_A_REMARK 16

const char *gate_role_name(enum gate_role role)
{
	static const char *const names[] = { "head", "baseline", "pinned" };

	return names[role];
}

__attribute__((format(printf, 3, 4))) static void
remark(struct gate *gate, enum gate_outcome outcome, const char *format, ...)
{
	struct gate_remark *entry = &gate->remarks[gate->remark_count];
	va_list args;

	if (!gate->request.judge && outcome != GATE_ERROR)
		outcome = GATE_NOTE;
	if (outcome > GATE_NOTE)
		gate->verdict = MAX(gate->verdict, outcome);
	if (gate->remark_count == GATE_MAX_REMARKS)
		return;
	gate->remark_count++;
	entry->outcome = outcome;
	va_start(args, format);
	vsnprintf(entry->words.text, sizeof(entry->words.text), format, args);
	va_end(args);
}

static bool same_file(const struct archive *a, const struct archive *b)
{
	return !strcmp(sqlite3_db_filename(a->reader.db, "main"),
		       sqlite3_db_filename(b->reader.db, "main"));
}

/*
 * The newest; for a baseline, by preference one of the head's command that is not the head.
 * In the head's own file, only a label chooses one that came after it.
 */
static int choose_recording(struct gate *gate, enum gate_role role)
{
	const struct batch *head = &gate->recordings[ROLE_HEAD];
	struct archive *archive = &gate->archives[role];
	bool shares_file = role != ROLE_HEAD && same_file(archive, &gate->archives[ROLE_HEAD]);
	struct rows rows = archive_batches(archive);
	int64_t chosen = 0;
	int best = -1;

	while (rows_next(&rows)) {
		int64_t batch = row_integer(&rows, "batch");
		int merit = 1;

		if (role != ROLE_HEAD && !strcmp(row_text(&rows, "command") ?: "", head->command))
			merit = 2;
		if (shares_file && batch > head->id && !archive->key)
			continue;
		if (shares_file && batch == head->id)
			merit = 0;
		if (merit >= best) {
			best = merit;
			chosen = batch;
		}
	}
	if (best < 0 || archive->reader.err)
		return archive_fail_empty(archive);
	if (best == 0)
		remark(gate, GATE_NOTE, "%s is compared with itself", archive->name);
	archive_batch(archive, chosen, &gate->budget, &gate->recordings[role]);
	return 0;
}

static int inspect(struct gate *gate, enum gate_role role)
{
	const struct batch *r = &gate->recordings[role], *head = &gate->recordings[ROLE_HEAD];
	const char *name = gate->request.names[role];

	if (r->failure && gate->request.judge)
		return problem_set(&gate->problem, -ECHILD, "the workload in %s failed: %s", name,
				   r->failure);
	if (r->failure)
		remark(gate, GATE_NOTE, "the workload in %s failed: %s", name, r->failure);
	if (r->cut)
		remark(gate, GATE_INCONCLUSIVE, "%s was cut short, or is still being recorded",
		       name);
	else if (batch_is_empty(r))
		return problem_set(&gate->problem, -ENODATA,
				   "%s is empty: it shows no allocation and no collection%s", name,
				   r->skips ? " outside the skipped phases" : "");
	if (r->launches[0] && r->launches[r->repeats - 1] != (int64_t)r->repeats)
		remark(gate, GATE_INCONCLUSIVE, "some repeats in %s left no run", name);
	if (r->lost > 0)
		remark(gate, GATE_NOTE, "%s lost %s record%s", name, fmt_count(r->lost),
		       r->lost == 1 ? "" : "s");
	for (size_t i = 0; role == ROLE_HEAD && i < gate->budget.skipped_count && !r->skips; i++)
		remark(gate, GATE_NOTE, "%s has no phase '%s' to skip", name,
		       gate->budget.skipped[i]);
	if (r->attached)
		remark(gate, GATE_NOTE, "%s begins in the middle of its program", name);
	if (strcmp(r->runtime, head->runtime) != 0)
		remark(gate, GATE_INCONCLUSIVE, "%s is of the runtime %s, and the head of %s", name,
		       r->runtime, head->runtime);
	return 0;
}

static int load(struct gate *gate)
{
	const struct gate_request *request = &gate->request;
	int err = request->budget_path
			  ? budget_load(&gate->budget, request->budget_path, &gate->problem)
			  : 0;

	for (enum gate_role role = 0; role < ROLE_COUNT && !err; role++)
		if (request->names[role])
			err = archive_open(&gate->archives[role], request->names[role], &gate->problem) ?:
			      choose_recording(gate, role) ?:
			      batch_load(&gate->recordings[role], true) ?:
			      inspect(gate, role);
	return err;
}

static void remark_on_doubts(struct gate *gate, enum gate_doubt doubt, enum gate_outcome outcome,
			     const char *reason)
{
	const struct comparison *c = gate->comparisons;
	char names[400] = "";
	size_t count = 0;

	/* The comparison with a pinned baseline would only repeat the names. */
	for (size_t n = 0; n < gate->comparison_count && !count; n++, c++) {
		for (size_t i = 0; i < c->count; i++) {
			size_t used = strlen(names);

			if (c->rows[i].doubt != doubt || c->rows[i].message)
				continue;
			if (count <= NAMES_IN_A_REMARK)
				snprintf(names + used, sizeof(names) - used, "%s%s",
					 count ? ", " : "",
					 count < NAMES_IN_A_REMARK ? c->rows[i].title : "and more");
			count++;
		}
	}
	if (count)
		remark(gate, outcome, "not judged, %s: %s", reason, names);
}

static size_t count_outcome(const struct comparison *c, enum gate_outcome outcome)
{
	size_t count = 0;

	for (size_t i = 0; i < c->count; i++)
		count += c->rows[i].outcome == outcome;
	return count;
}

static const char *why_partly_recorded(const struct gate *gate)
{
	for (enum gate_role role = 0; role < ROLE_COUNT; role++)
		if (gate->recordings[role].found_late)
			return "because totals need the whole program, and a process of it was found late "
			       "(launch the runtime itself, with no wrapper and no workers)";
	return "because totals need the whole program (record with -- CMD)";
}

static int conclude(struct gate *gate)
{
	char too_few[64];

	for (size_t n = 0; n < gate->comparison_count; n++) {
		struct comparison *c = &gate->comparisons[n];

		comparison_explain(c);
		for (size_t i = 0; i < c->count; i++)
			if (c->rows[i].outcome > GATE_NOTE)
				gate->verdict = MAX(gate->verdict, c->rows[i].outcome);
		if (c->head->reader.err || (c->base && c->base->reader.err))
			return -EIO;
	}
	if (count_outcome(gate->comparisons, GATE_SHOWN) == gate->comparisons->count)
		return problem_set(&gate->problem, -EINVAL,
				   "nothing to check: give a baseline, or a budget with a rule");
	snprintf(too_few, sizeof(too_few), "because they vary and need %d repeats on each side",
		 STATS_MIN_REPEATS);
	remark_on_doubts(gate, DOUBT_TOO_FEW, GATE_NOTE, too_few);
	remark_on_doubts(gate, DOUBT_LOST, GATE_INCONCLUSIVE, "because records were lost");
	remark_on_doubts(gate, DOUBT_ATTACHED, GATE_INCONCLUSIVE, why_partly_recorded(gate));
	if (gate->verdict == GATE_PASS && !count_outcome(gate->comparisons, GATE_PASS))
		remark(gate, GATE_INCONCLUSIVE,
		       "no figure could be judged; record both sides with --repeat %d or more",
		       STATS_MIN_REPEATS);
	return 0;
}

static int compare(struct gate *gate)
{
	size_t tested = 0;

	for (enum gate_role role = ROLE_BASELINE; role < ROLE_COUNT; role++)
		if (gate->request.names[role])
			gate->comparisons[gate->comparison_count++].base = &gate->recordings[role];
	gate->comparison_count = MAX(gate->comparison_count, 1);
	for (size_t n = 0; n < gate->comparison_count; n++) {
		struct comparison *c = &gate->comparisons[n];
		int err;

		c->head = &gate->recordings[ROLE_HEAD];
		c->pinned = c->base == &gate->recordings[ROLE_PINNED];
		c->skip_limits = n > 0;
		err = comparison_plan(c);
		if (err)
			return err;
		comparison_measure(c);
		tested += c->tested;
	}
	/* Bonferroni's correction: unlike sharper ones, it gives intervals that match the verdict.
	 */
	for (size_t n = 0; n < gate->comparison_count; n++)
		comparison_judge(&gate->comparisons[n],
				 FALSE_ALARM_CHANCE / (double)MAX(tested, 1));
	return gate->request.judge ? conclude(gate) : 0;
}

void gate_run(struct gate *gate, const struct gate_request *request)
{
	int err;

	*gate = (struct gate){ .request = *request, .verdict = GATE_PASS };
	err = load(gate);
	/* Figures from part of a recording would fail or pass by accident. */
	if (!err && gate->verdict == GATE_PASS)
		err = compare(gate);
	if (err)
		remark(gate, GATE_ERROR, "%s", gate->problem.text);
}

void gate_free(struct gate *gate)
{
	for (size_t n = 0; n < gate->comparison_count; n++)
		comparison_free(&gate->comparisons[n]);
	for (enum gate_role role = 0; role < ROLE_COUNT; role++) {
		batch_free(&gate->recordings[role]);
		archive_close(&gate->archives[role]);
	}
	budget_free(&gate->budget);
}
