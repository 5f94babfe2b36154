/* tenure top: its options, and the choice between a screen and one printed frame. */
#include "cli/top.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "probes/process.h"
#include "probes/watchable.h"
#include "storage/text/units.h"

#define PLAIN_WIDTH 100
#define PLAIN_HEIGHT 40
#define LEAST_PLAIN_WIDTH 40
#define LEAST_PLAIN_HEIGHT 24
#define MOST_PLAIN_SIZE 1000

enum {
	OPTION_ONCE = RECORDING_OPTION_END,
	OPTION_ASCII,
	OPTION_VIEW,
	OPTION_RUN,
	OPTION_AT,
};

static int plain_size(const char *variable, int fallback, int least)
{
	long size = strtol(getenv(variable) ?: "", NULL, 10);

	if (size <= 0)
		size = fallback;
	return size < least ? least : size > MOST_PLAIN_SIZE ? MOST_PLAIN_SIZE : (int)size;
}

static int print_frame(struct top *top, struct problem *problem)
{
	struct winsize window = { 0 };
	int err;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	err = dashboard_print(
		&top->dashboard,
		plain_size("COLUMNS", window.ws_col ?: PLAIN_WIDTH, LEAST_PLAIN_WIDTH),
		plain_size("LINES", PLAIN_HEIGHT, LEAST_PLAIN_HEIGHT), top->ascii, stdout);
	fflush(stdout); /* before any notices on stderr */
	return err ? problem_set(problem, err, "%s", top->dashboard.model.problem.text) : 0;
}

static int take_position(struct top *top, struct problem *problem)
{
	struct dashboard *dashboard = &top->dashboard;
	struct model *model = &dashboard->model;

	dashboard->view = top->view;
	dashboard_update(dashboard, (int64_t)monotonic_ns());
	if (top->run && !model_choose_run(model, top->run) && !model->err)
		return problem_set(problem, -ENOENT, "%s holds no run %" PRId64, top->file,
				   top->run);
	if (model->err)
		return problem_set(problem, model->err, "%s", model->problem.text);
	if (top->file && !model->run)
		return problem_set(problem, -ENOENT, "%s holds no run", top->file);
	if (top->at && !dashboard_go_to(dashboard, top->at))
		return problem_set(problem, -EINVAL, "--at: %s", dashboard->reply);
	return 0;
}

int top_show(struct top *top, const char *path, const struct host *host, struct problem *problem)
{
	sqlite3 *db;
	int err = history_open(path, &db, problem);

	if (err)
		return err;
	dashboard_init(&top->dashboard, db, &top->messages);
	top->dashboard.host = *host;
	err = take_position(top, problem);
	if (!err && !top->terminal)
		err = print_frame(top, problem);
	else if (!err && dashboard_run(&top->dashboard, top->terminal, &signal_caught))
		err = problem_set(problem, -ENOMEM, "out of memory");
	top_leave_screen(top);
	dashboard_destroy(&top->dashboard);
	history_close(db);
	return err;
}

void top_leave_screen(struct top *top)
{
	terminal_close(top->terminal);
	top->terminal = NULL;
}

static int list_candidates(struct candidate **candidates)
{
	struct watchable *list;
	int count = watchable_list(&list);

	if (count < 0)
		return count;
	*candidates = calloc((size_t)count + 1, sizeof(**candidates));
	for (int i = 0; *candidates && i < count; i++) {
		struct candidate *candidate = &(*candidates)[i];

		candidate->pid = list[i].pid;
		candidate->runtime = list[i].runtime;
		candidate->rss_bytes =
			list[i].rss_bytes == EV_UNKNOWN ? NAN : (double)list[i].rss_bytes;
		snprintf(candidate->command, sizeof(candidate->command), "%s", list[i].command);
	}
	free(list);
	return *candidates ? count : -ENOMEM;
}

static int pick_and_watch(struct top *top)
{
	pid_t pid;

	if (!top->terminal)
		return cli_usage_error(
			"without a screen, top needs -p PID (see `tenure ps`), a history or a command after --");
	pid = picker_run(top->terminal, list_candidates, &signal_caught);
	if (pid > 0) {
		top->recording.pid = pid;
		return top_watch(top);
	}
	top_leave_screen(top);
	return pid ? cli_error("cannot list processes: %s", strerror(-pid)) : 0;
}

static enum view_id parse_view(const char *value)
{
	static const char *const names[] = {
#define VIEW(name) #name,
#include "tui/views/views.def"
#undef VIEW
		NULL
	};

	return (enum view_id)cli_choice("--view", value, names);
}

/* False for an option of the recording, which a replay has no use for. */
static bool take_option(struct top *top, int option)
{
	switch (option) {
	case OPTION_ONCE:
		top->once = true;
		return true;
	case OPTION_ASCII:
		top->ascii = true;
		return true;
	case OPTION_VIEW:
		top->view = parse_view(optarg);
		return true;
	case OPTION_RUN:
		top->run = (int64_t)cli_number("--run", optarg, 1, INT32_MAX);
		return true;
	case OPTION_AT:
		top->at = optarg;
		return true;
	default:
		return false;
	}
}

/* Options may follow a history's name, but all that follows "--" is the command's. */
static int parse_arguments(struct top *top, int argc, char **argv)
{
	static const struct option options[] = {
		RECORDING_OPTIONS,
		{ "once", no_argument, NULL, OPTION_ONCE },
		{ "ascii", no_argument, NULL, OPTION_ASCII },
		{ "view", required_argument, NULL, OPTION_VIEW },
		{ "run", required_argument, NULL, OPTION_RUN },
		{ "at", required_argument, NULL, OPTION_AT },
		{ 0 },
	};
	bool records = false;

	while (optind < argc && !top->recording.argv) {
		int option = cli_option(argc, argv, "+" RECORDING_LETTERS, options);

		if (option != -1) {
			if (!take_option(top, option))
				records = recording_option(&top->recording, option, optarg);
		} else if (!strcmp(argv[optind - 1], "--")) {
			top->recording.argv = argv + optind;
		} else if (top->file) {
			return cli_usage_error("top replays one history; a command goes after --");
		} else {
			top->file = argv[optind++];
		}
	}
	if (top->recording.argv && !*top->recording.argv)
		return cli_usage_error("a command must follow --");
	if (!!top->file + !!top->recording.pid + !!top->recording.argv > 1)
		return cli_usage_error(
			"top takes only one of -p PID, a history and a command after --");
	if (top->file && records)
		return cli_usage_error("%s is replayed, so the options for recording do not apply",
				       top->file);
	if (!top->file && (top->run || top->at))
		return cli_usage_error("--run and --at need a history to replay");
	return 0;
}

static int run_top(int argc, char **argv)
{
	struct top top = { .messages = MESSAGES_INITIALIZER, .ascii = terminal_wants_ascii() };
	int status = parse_arguments(&top, argc, argv);
	struct problem problem;

	if (status)
		return status;
	if (!top.once)
		top.terminal = terminal_open(top.ascii);
	if (top.terminal || !top.file)
		catch_signals();
	if (top.recording.pid || top.recording.argv)
		return top_watch(&top);
	if (!top.file)
		return pick_and_watch(&top);
	if (!top_show(&top, top.file, &(struct host){ 0 }, &problem))
		return 0;
	top_leave_screen(&top);
	return cli_error("%s", problem.text);
}

const struct command top_command = {
	.name = "top",
	.summary = "Watch a heap live, or replay a history",
	.usage =
		"[OPTIONS] [-p PID | FILE | -- COMMAND...]\n\n"
		"Shows a process's heap and collections as they happen, or replays the history in\n"
		"FILE. With no argument, it offers the processes that can be watched. Press ? for\n"
		"the keys. Without a terminal it prints one frame: after a second for -p, and at\n"
		"the end for COMMAND, whose status it exits with.\n\n"
		"  -o, --output FILE     keep the session in this history\n" RECORDING_USAGE
		"  --once                print one plain frame, also on a terminal\n"
		"  --view NAME           overview, collections, allocation, loh, finalizers, cards,\n"
		"                        findings, heap, output or runs\n"
		"  --run N               replay this run (default: the latest recording's longest)\n"
		"  --at PLACE            replay from a time (1:30, 90s) or a collection ('#120')\n"
		"  --ascii               draw with ASCII characters only\n",
	.run = run_top,
};
