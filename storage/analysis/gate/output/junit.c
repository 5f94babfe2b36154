/* JUnit XML: a test case for each figure that has a rule, and for each remark. */
#include "storage/analysis/gate/output/output.h"
#include "storage/text/escape.h"

struct suite {
	FILE *out; /* NULL while the cases are only counted */
	size_t tests, counts[GATE_ERROR + 1];
};

static void add_case(struct suite *suite, const char *group, const char *name,
		     enum gate_outcome outcome, const char *message)
{
	static const char *const elements[] = { [GATE_NOTE] = "skipped",
						[GATE_INCONCLUSIVE] = "error",
						[GATE_FAIL] = "failure",
						[GATE_ERROR] = "error" };
	FILE *out = suite->out;

	if (!out) {
		suite->tests++;
		suite->counts[outcome]++;
		return;
	}
	fprintf(out, "    <testcase classname=\"tenure.%s\" name=\"", group);
	text_put_html(out, name);
	if (outcome == GATE_PASS) {
		fputs("\"/>\n", out);
		return;
	}
	/* Some viewers show the attribute and others the content. */
	fprintf(out, "\">\n      <%s message=\"", elements[outcome]);
	text_put_html(out, message);
	fputs("\">", out);
	text_put_html(out, message);
	fprintf(out, "</%s>\n    </testcase>\n", elements[outcome]);
}

static void add_cases(struct suite *suite, const struct gate *gate)
{
	for (const struct gate_remark *r = gate->remarks; r < gate->remarks + gate->remark_count;
	     r++)
		add_case(suite, "recording", r->words.text, r->outcome, r->words.text);
	for (size_t n = 0; n < gate->comparison_count; n++) {
		const struct comparison *c = &gate->comparisons[n];

		for (const struct gate_row *row = c->rows; row < c->rows + c->count; row++)
			if (row->outcome != GATE_SHOWN)
				add_case(suite, c->pinned ? "pinned" : "check", row->title,
					 row->outcome, row->message ?: gate_row_status(row).text);
	}
}

void gate_put_junit(FILE *out, const struct gate *gate)
{
	struct suite suite = { 0 };

	add_cases(&suite, gate);
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
	fprintf(out,
		"  <testsuite name=\"tenure check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		suite.tests, suite.counts[GATE_FAIL],
		suite.counts[GATE_INCONCLUSIVE] + suite.counts[GATE_ERROR],
		suite.counts[GATE_NOTE]);
	suite.out = out;
	add_cases(&suite, gate);
	fputs("  </testsuite>\n</testsuites>\n", out);
}
