#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "storage/analysis/gate/output/output.h"
#include "storage/analysis/gate/starter.h"

#define EXIT_REGRESSION 1
#define EXIT_INCONCLUSIVE 3

static const char *const formats[] = { "text", "markdown", "json", "junit", "github", NULL };

/* An error is a result too, so that a job that keeps the report shows why it failed. */
static int put_result(const struct gate *gate, enum gate_format format)
{
	char directory[PATH_MAX];

	if (format == GATE_JSON && gate_put_json(stdout, gate))
		return cli_error("out of memory");
	if (format == GATE_JUNIT)
		gate_put_junit(stdout, gate);
	if (format == GATE_GITHUB)
		gate_put_github(stdout, gate, getenv("GITHUB_WORKSPACE") ?: getcwd(directory, sizeof(directory)) ?: "");
	if (format == GATE_MARKDOWN || (format == GATE_TEXT && gate->verdict != GATE_ERROR))
		gate_put_readable(stdout, gate, format == GATE_MARKDOWN);
	if (gate->verdict == GATE_ERROR)
		return cli_error("%s", gate->problem.text);
	if (gate->verdict == GATE_INCONCLUSIVE)
		return EXIT_INCONCLUSIVE;
	return gate->verdict == GATE_FAIL ? EXIT_REGRESSION : 0;
}

static int write_budget(const struct gate *gate, const char *path)
{
	const struct batch *head = &gate->recordings[ROLE_HEAD];
	FILE *out;

	if (gate->verdict == GATE_ERROR)
		return cli_error("%s", gate->problem.text);
	if (head->cut || head->failure || head->lost > 0)
		return cli_error("a budget needs a whole recording of a run that succeeded, and %s",
				 gate->remarks[0].words.text);
	out = strcmp(path, "-") ? fopen(path, "wxe") : stdout;
	if (!out)
		return cli_error("cannot create %s: %s", path, strerror(errno));
	starter_put(out, gate->comparisons);
	if (out != stdout && fclose(out)) {
		int status = cli_error("cannot write %s: %s", path, strerror(errno));

		unlink(path);
		return status;
	}
	return 0;
}

static int run_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "baseline", required_argument, NULL, 'b' },
		{ "pinned", required_argument, NULL, 'p' },
		{ "budget", required_argument, NULL, 'B' },
		{ "format", required_argument, NULL, 'f' },
		{ "write-budget", required_argument, NULL, 'w' },
		{ 0 },
	};
	struct gate_request request = { 0 };
	enum gate_format format = GATE_TEXT;
	const char *new_budget = NULL;
	struct gate gate;
	int status;

	for (int option; (option = cli_option(argc, argv, "", options)) != -1;) {
		if (option == 'b' || option == 'p')
			request.names[option == 'b' ? ROLE_BASELINE : ROLE_PINNED] = optarg;
		if (option == 'B')
			request.budget_path = optarg;
		if (option == 'f')
			format = cli_choice("--format", optarg, formats);
		if (option == 'w')
			new_budget = optarg;
	}
	if (optind != argc - 1)
		return cli_usage_error("check takes one history; name the other with --baseline");
	if (new_budget && (request.names[ROLE_BASELINE] || request.names[ROLE_PINNED]))
		return cli_usage_error("--write-budget takes no baseline");
	request.names[ROLE_HEAD] = argv[optind];
	request.judge = !new_budget;
	gate_run(&gate, &request);
	status = new_budget ? write_budget(&gate, new_budget) : put_result(&gate, format);
	gate_free(&gate);
	return status;
}

const struct command check_command = {
	.name = "check",
	.summary = "Fail a build whose use of the heap has regressed",
	.usage =
		"FILE [--baseline FILE] [--budget INI] [OPTION...]\n\n"
		"Holds the newest recording in FILE against a baseline, a budget or both.\n"
		"FILE@KEY=VALUE is the newest recording with that label.\n"
		"Exits with 0 for a pass, 1 for a regression, 2 for an error, 3 if it cannot tell.\n\n"
		"  --baseline FILE      what to compare with\n"
		"  --pinned FILE        a second, fixed baseline, to catch slow drift\n"
		"  --budget INI         limits and allowed rises\n"
		"  --format FORMAT      text, markdown, json, junit or github\n"
		"  --write-budget INI   write a first budget from FILE instead; - prints it\n",
	.run = run_check,
};
