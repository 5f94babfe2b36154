#include "storage/report/report.h"

#include <errno.h>

#include "cli/progress.h"
#include "cli/reading.h"
#include "storage/analysis/findings.h"

#define MOST_RUNS 10

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_HTML };

/* A server that forks makes more runs than anyone reads. Those with a finding come first. */
static void choose_runs(struct reading *r)
{
	size_t chosen = 0;

	for (size_t i = 0; i < r->scope_count && chosen < MOST_RUNS; i++) {
		size_t later = r->scope_count - i - 1;
		struct findings findings;

		cli_progress("checking runs", (double)i / (double)r->scope_count);
		/* A failure shows when the run is reported. */
		if (!i || chosen + later < MOST_RUNS ||
		    findings_read(r->db, r->scopes[i], &findings, &r->problem) || findings.count)
			r->scopes[chosen++] = r->scopes[i];
	}
	r->scope_count = chosen;
}

static int build_reports(struct reading *r, json_t *reports)
{
	struct reader reader = { .db = r->db, .problem = &r->problem };

	if (r->selection.run == RUN_LATEST_RECORDING)
		choose_runs(r);
	for (size_t i = 0; i < r->scope_count && !reader.err; i++) {
		json_t *document = json_object();

		cli_progress("reading runs", (double)i / (double)r->scope_count);
		if (json_array_append_new(reports, document))
			return problem_set(&r->problem, -ENOMEM, "out of memory");
		reader.scope = r->scopes[i];
		report_build(&reader, r->format != FORMAT_TEXT, document);
	}
	cli_progress("", 1);
	return reader.err;
}

static void print_reports(struct reading *r, const char *path, json_t *reports)
{
	json_t *document;
	size_t i;

	if (r->format == FORMAT_JSON) {
		document = json_pack("{sO}", "runs", reports);
		document_print_json(document, r->out);
		json_decref(document);
	} else if (r->format == FORMAT_HTML) {
		struct phrase title;

		snprintf(title.text, sizeof(title.text), "tenure report: %s", path);
		document_print_html(title.text, reports, r->out);
	} else {
		json_array_foreach(reports, i, document) {
			fputs(i ? "\n========\n\n" : "", r->out);
			document_print_text(document, r->out);
		}
	}
}

static int run_report(int argc, char **argv)
{
	static const struct option options[] = { READING_OPTIONS, RANGE_OPTIONS, { 0 } };
	static const char *const formats[] = { "text", "json", "html", NULL };
	struct reading r = { .formats = formats, .selection.run = RUN_LATEST_RECORDING };
	json_t *reports;
	int option, err;

	while ((option = cli_option(argc, argv, "o:", options)) != -1)
		reading_option(&r, option);
	if (argc - optind != 1)
		return cli_usage_error("give one history");
	reports = json_array();
	err = reading_open(&r, argv[optind]) ?: build_reports(&r, reports) ?: reading_open_output(&r);
	if (!err) {
		reading_note_other_runs(&r);
		sqlite3_exec(r.db, "COMMIT", NULL, NULL,
			     NULL); /* a pager must not hold up a recorder */
		print_reports(&r, argv[optind], reports);
	}
	json_decref(reports);
	return reading_finish(&r, err);
}

const struct command report_command = {
	.name = "report",
	.summary = "Summarize a history and name what is wrong",
	.usage =
		"[OPTIONS] FILE\n\n"
		"Prints findings, each with evidence, culprit and advice, and then the figures, for\n"
		"up to ten runs of the latest recording. Findings do not change the exit status.\n\n"
		"  --format FORMAT     text (the default), json or html\n"
		"  --run N             that run, or all\n" RANGE_USAGE OUTPUT_USAGE,
	.run = run_report,
};
