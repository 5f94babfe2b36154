#include "storage/analysis/gate/output/output.h"

const char *gate_outcome_name(enum gate_outcome outcome)
{
	static const char *const names[] = { "shown",	     "pass", "note",
					     "inconclusive", "fail", "error" };

	return names[outcome];
}

struct unit_text gate_row_status(const struct gate_row *row)
{
	static const struct unit_text doubts[] = {
		[DOUBT_UNAVAILABLE] = { "unavailable" },
		[DOUBT_NO_BASELINE] = { "needs a baseline" },
		[DOUBT_OFF_CPU] = { "off CPU" },
		[DOUBT_LOST] = { "lost records" },
		[DOUBT_ATTACHED] = { "partly recorded" },
	};
	struct unit_text status = doubts[row->doubt];

	if (row->outcome == GATE_FAIL)
		return (struct unit_text){ "FAIL" };
	if (row->outcome == GATE_PASS)
		return (struct unit_text){ "ok" };
	if (row->doubt == DOUBT_TOO_FEW || row->doubt == DOUBT_NOISY)
		snprintf(status.text, sizeof(status.text), "needs %d repeats",
			 (int)row->repeats_needed);
	return status;
}

struct problem gate_summary(const struct gate *gate)
{
	size_t counts[GATE_ERROR + 1] = { 0 };
	struct problem summary;

	for (size_t n = 0; n < gate->comparison_count; n++)
		for (size_t i = 0; i < gate->comparisons[n].count; i++)
			counts[gate->comparisons[n].rows[i].outcome]++;
	snprintf(summary.text, sizeof(summary.text),
		 "Verdict: %s (%zu failed, %zu passed, %zu not judged)",
		 gate_outcome_name(gate->verdict), counts[GATE_FAIL], counts[GATE_PASS],
		 counts[GATE_NOTE] + counts[GATE_INCONCLUSIVE]);
	return summary;
}

void gate_each_message(const struct gate *gate, gate_message_fn *fn, void *arg)
{
	for (enum gate_outcome outcome = GATE_NOTE; outcome <= GATE_ERROR; outcome++) {
		for (size_t i = 0; i < gate->remark_count; i++)
			if (gate->remarks[i].outcome == outcome)
				fn(arg, outcome, gate->remarks[i].words.text, NULL);
		for (size_t n = 0; n < gate->comparison_count; n++) {
			const struct comparison *c = &gate->comparisons[n];

			for (const struct gate_row *row = c->rows; row < c->rows + c->count; row++)
				if (row->message && row->outcome == outcome)
					fn(arg, outcome, row->message, row);
		}
	}
}
