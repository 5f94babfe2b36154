#include "storage/export/export.h"

#include "cli/progress.h"
#include "cli/reading.h"

enum { FORMAT_PERFETTO, FORMAT_FOLDED };
enum { OPTION_WEIGHT = 0x300 };

static void show_progress(double share)
{
	cli_progress("exporting", share);
}

static int run_export(int argc, char **argv)
{
	static const struct option options[] = {
		READING_OPTIONS,
		RANGE_OPTIONS,
		{ "weight", required_argument, NULL, OPTION_WEIGHT },
		{ 0 },
	};
	static const char *const formats[] = { "perfetto", "folded", NULL };
	static const char *const weights[] = { "allocated", "promoted", "kept", NULL };
	struct reading r = { .formats = formats, .selection.run = RUN_LATEST_RECORDING };
	int option, err, weight = -1;

	while ((option = cli_option(argc, argv, "o:", options)) != -1)
		if (option == OPTION_WEIGHT)
			weight = cli_choice("--weight", optarg, weights);
		else
			reading_option(&r, option);
	if (argc - optind != 1)
		return cli_usage_error("give one history");
	if (weight >= 0 && r.format != FORMAT_FOLDED)
		return cli_usage_error("--weight goes with --format folded");
	err = reading_open(&r, argv[optind]) ?: reading_open_output(&r);
	if (!err) {
		struct export export = { r.db,		r.scopes,
					 r.scope_count, weight < 0 ? WEIGHT_ALLOCATED : weight,
					 show_progress, r.out };

		reading_note_other_runs(&r);
		err = (r.format == FORMAT_FOLDED ? export_folded : export_perfetto)(&export,
										    &r.problem);
	}
	return reading_finish(&r, err);
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a timeline for Perfetto, or stacks for a flame graph",
	.usage =
		"[OPTIONS] FILE\n\n"
		"Exports the runs of the latest recording.\n\n"
		"  --format FORMAT     perfetto (the default), a JSON timeline; or folded stacks\n"
		"  --weight BYTES      of folded stacks: allocated (the default), promoted or kept\n"
		"  --run N             that run, or all\n" RANGE_USAGE OUTPUT_USAGE,
	.run = run_export,
};
