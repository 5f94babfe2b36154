#include "cli/reading.h"
#include "storage/report/report.h"

enum { FORMAT_TEXT, FORMAT_JSON };

static int run_explain(int argc, char **argv)
{
	static const struct option options[] = { READING_OPTIONS, { 0 } };
	static const char *const formats[] = { "text", "json", NULL };
	struct reading r = { .formats = formats, .selection.run = RUN_LATEST_RECORDING };
	json_t *document;
	int option, err;
	int64_t seq;

	while ((option = cli_option(argc, argv, "o:", options)) != -1)
		reading_option(&r, option);
	if (argc - optind != 2)
		return cli_usage_error("give a history and a collection's number");
	if (r.selection.run == RUN_ALL)
		return cli_usage_error("a collection belongs to one run: give --run its number");
	seq = (int64_t)cli_number("SEQ", argv[optind + 1], 1, INT64_MAX);
	document = json_object();
	err = reading_open(&r, argv[optind]);
	if (!err) {
		r.scope_count = 1;
		err = explain_build(&(struct reader){ r.db, r.scopes[0], &r.problem, 0 }, seq,
				    document)
			      ?: reading_open_output(&r);
	}
	if (!err) {
		reading_note_other_runs(&r);
		(r.format == FORMAT_JSON ? document_print_json : document_print_text)(document,
										      r.out);
	}
	json_decref(document);
	return reading_finish(&r, err);
}

const struct command explain_command = {
	.name = "explain",
	.summary = "Say why one collection ran and where its pause went",
	.usage =
		"[OPTIONS] FILE SEQ\n\n"
		"Explains collection number SEQ; `tenure query FILE worst-pauses` lists candidates.\n\n"
		"  --format FORMAT     text (the default) or json\n"
		"  --run N             of that run; by default, the latest recording's first\n" OUTPUT_USAGE,
	.run = run_explain,
};
