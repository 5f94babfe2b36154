#include "cli/cli.h"
#include "cli/diff_snapshots.h"
#include "storage/analysis/gate/trend.h"

static const char *const formats[] = { "text", "markdown", "json", NULL };

static void add_figure(struct trend_request *trend, const char *key, int *status)
{
	struct figure figure = RUN_FIGURE(METRIC_ALLOCATED);
	struct nearest nearest = { .typed = key };

	if (!figure_parse(&figure, &nearest))
		*status = cli_error("unknown metric '%s'; did you mean '%s'?", key, nearest.name);
	else if (trend->figure_count == TREND_MAX_FIGURES)
		*status = cli_error("a trend shows at most %d metrics", TREND_MAX_FIGURES);
	else
		trend->figures[trend->figure_count++] = figure;
}

static int show_trend(struct trend_request request, const char *budget_path)
{
	static const enum metric usual[] = { METRIC_ALLOCATED, METRIC_LIVE_PEAK,
					     METRIC_PAUSE_TOTAL };
	struct budget budget = { 0 };
	struct problem problem;
	int err = budget_path ? budget_load(&budget, budget_path, &problem) : 0;

	if (!request.figure_count)
		for (size_t i = 0; i < sizeof(usual) / sizeof(*usual); i++)
			request.figures[request.figure_count++] = RUN_FIGURE(usual[i]);
	request.budget = &budget;
	if (!err)
		err = trend_put(stdout, &request, &problem);
	budget_free(&budget);
	return err ? cli_error("%s", problem.text) : 0;
}

static int show_difference(const struct gate_request *request, enum gate_format format)
{
	struct gate gate;
	int status = 0;

	gate_run(&gate, request);
	if (gate.verdict == GATE_ERROR) {
		status = cli_error("%s", gate.problem.text);
	} else if (format != GATE_JSON) {
		gate_put_readable(stdout, &gate, format == GATE_MARKDOWN);
		status = diff_snapshots_of(&gate, format);
	} else if (gate_put_json(stdout, &gate)) {
		status = cli_error("out of memory");
	}
	gate_free(&gate);
	return status;
}

static int run_diff(int argc, char **argv)
{
	static const struct option options[] = {
		{ "budget", required_argument, NULL, 'B' },
		{ "format", required_argument, NULL, 'f' },
		{ "snapshots", no_argument, NULL, 's' },
		{ "trend", no_argument, NULL, 't' },
		{ "metric", required_argument, NULL, 'm' },
		{ 0 },
	};
	struct trend_request trend = { .format = GATE_TEXT };
	struct gate_request request = { 0 };
	bool wants_trend = false, wants_snapshots = false;
	int status = 0;

	for (int option; !status && (option = cli_option(argc, argv, "", options)) != -1;) {
		if (option == 'B')
			request.budget_path = optarg;
		if (option == 'f')
			trend.format = cli_choice("--format", optarg, formats);
		if (option == 'm')
			add_figure(&trend, optarg, &status);
		wants_snapshots |= option == 's';
		wants_trend |= option == 't' || option == 'm';
	}
	if (status)
		return status;
	if (wants_snapshots && !wants_trend && (argc - optind == 1 || argc - optind == 2))
		return diff_snapshots(argv[optind], argv[optind + 1], trend.format);
	if (argc - optind != (wants_trend ? 1 : 2))
		return cli_usage_error(
			"diff takes two histories, or one with --trend or --snapshots");
	trend.name = argv[optind];
	if (wants_trend)
		return show_trend(trend, request.budget_path);
	if (diff_snapshots_alone(argv[optind]) || diff_snapshots_alone(argv[optind + 1]))
		return diff_snapshots(argv[optind], argv[optind + 1], trend.format);
	request.names[ROLE_BASELINE] = argv[optind];
	request.names[ROLE_HEAD] = argv[optind + 1];
	return show_difference(&request, trend.format);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two recordings, or show the trend of many",
	.usage =
		"[OPTION...] (BEFORE AFTER | --trend FILE | --snapshots FILE)\n\n"
		"Compares the newest recording of each file as `tenure check` does, with no verdict.\n"
		"FILE@KEY=VALUE is the newest recording with that label. Heap snapshots are compared\n"
		"by type and by retaining path; FILE@N is snapshot N.\n\n"
		"  --format FORMAT   text, markdown or json\n"
		"  --budget INI      skip its phases, and list the figures that it names\n"
		"  --snapshots       only the snapshots; of one FILE, its last two\n"
		"  --trend           one line for each recording in FILE, with its drift since the first\n"
		"  --metric NAME     a column of the trend; may be given again\n",
	.run = run_diff,
};
