#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/waiting.h"
#include "storage/text/units.h"

#define MAX_REPEATS 10000

struct recorder {
	struct recording recording;
	uint64_t repeats;
	struct waiting waiting;
};

/* Each repeat would say the same again. */
static void print_notice(void *arg, const char *text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct problem last;

	(void)arg;
	pthread_mutex_lock(&lock);
	if (strcmp(text, last.text) != 0) {
		problem_set(&last, 0, "%s", text);
		cli_note("%s", text);
	}
	pthread_mutex_unlock(&lock);
}

static int record_all(struct recorder *recorder, struct problem *problem)
{
	for (uint64_t i = 0; i < recorder->repeats; i++) {
		int err = recording_start(&recorder->recording, NULL, problem);

		if (err)
			return err;
		wait_for_end(&recorder->recording, &recorder->waiting);
		if (recorder->waiting.interrupted_ns || recorder->waiting.status.failed ||
		    !recorder->waiting.status.runs || recorder->waiting.status.command_status)
			break;
	}
	return 0;
}

static int summarise(const struct recorder *recorder)
{
	const struct session_status *status = &recorder->waiting.status;
	const struct recording *recording = &recorder->recording;

	if (status->runs)
		cli_note("recorded %s run%s in %s, with %s record%s lost", fmt_count(status->runs),
			 status->runs == 1 ? "" : "s", recording->path,
			 status->lost ? fmt_count(status->lost) : "no",
			 status->lost == 1 ? "" : "s");
	return waiting_outcome(recording, &recorder->waiting);
}

static int record(struct recorder *recorder)
{
	struct problem problem, closing;
	int err;

	catch_signals();
	if (recording_open(&recorder->recording, &problem))
		return cli_error("%s", problem.text);
	err = record_all(recorder, &problem);
	if (recorder->waiting.progress_shown)
		fputc('\n', stderr);
	if (recording_close(&recorder->recording, &closing)) {
		cli_error("%s", closing.text);
		/* The command is unharmed, and whoever started it expects to wait for it. */
		while (recorder->waiting.status.command_pid && !signal_caught &&
		       !waitpid(recorder->waiting.status.command_pid, NULL, WNOHANG))
			usleep(WAIT_MS * 1000);
		return EXIT_ERROR;
	}
	return err ? cli_error("%s", problem.text) : summarise(recorder);
}

static int run_record(int argc, char **argv)
{
	enum { OPTION_REPEAT = RECORDING_OPTION_END };
	static const struct option options[] = {
		RECORDING_OPTIONS,
		{ "repeat", required_argument, NULL, OPTION_REPEAT },
		{ 0 },
	};
	struct recorder recorder = {
		.recording = { .path = DEFAULT_PATH,
			       .options.watch = { .follow = true, .notice = print_notice } },
		.repeats = 1,
	};
	struct recording *recording = &recorder.recording;
	int option;

	while ((option = cli_option(argc, argv, "+" RECORDING_LETTERS, options)) != -1) {
		if (option == OPTION_REPEAT)
			recorder.repeats = cli_number("--repeat", optarg, 1, MAX_REPEATS);
		else
			recording_option(recording, option, optarg);
	}
	if (optind < argc)
		recording->argv = argv + optind;
	if (!recording->pid == !recording->argv)
		return cli_usage_error("record takes either -p PID or a command after --");
	if (recording->pid && recorder.repeats > 1)
		return cli_usage_error("--repeat needs a command to run again");
	return record(&recorder);
}

const struct command record_command = {
	.name = "record",
	.summary = "Record a process's collections into a history",
	.usage = "[OPTIONS] (-p PID | -- COMMAND...)\n\n"
		 "Adds a run to the history for the process and for each of its descendants that\n"
		 "has a collector. Exits with COMMAND's status, or 2 if recording failed.\n\n"
		 "  -o, --output FILE     the history (default " DEFAULT_PATH ")\n" RECORDING_USAGE
		 "  --repeat N            run COMMAND N times, or until it fails\n",
	.run = run_record,
};
