#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/recording.h"
#include "probes/process.h"
#include "storage/text/units.h"

#define DEFAULT_PATH "tenure.db"
#define MAX_REPEATS 10000
#define WAIT_MS 100
/* timeout(1) and shells deliver one request twice; a person's second comes later. */
#define SECOND_SIGNAL_NS 500000000

struct recorder {
	struct recording recording;
	uint64_t repeats;
	struct session_status status;
	uint64_t interrupted_ns; /* when the first signal came; else 0 */
	bool progress_shown;
};

/* The latest signal, and whether a process sent it: a terminal's reach the command as well. */
static volatile sig_atomic_t caught, caught_from_process;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (number == SIGPIPE || number == SIGXFSZ)
		return;
	caught_from_process = info->si_code != SI_KERNEL;
	caught = number;
}

/* Handlers, where SIG_IGN would be passed on to the command. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ };
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction before;

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		sigaction(numbers[i], NULL, &before);
		if (before.sa_handler != SIG_IGN || numbers[i] == SIGINT)
			sigaction(numbers[i], &action, NULL);
	}
	/* Ignored, it would make the kernel discard the command's status. */
	signal(SIGCHLD, SIG_DFL);
}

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

/* A launched command has the terminal to itself. */
static void show_progress(struct recorder *recorder)
{
	if (!recorder->recording.pid || !isatty(STDERR_FILENO) ||
	    tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, "%s records, %s lost; Ctrl-C stops \r", fmt_count(recorder->status.records),
		fmt_count(recorder->status.lost));
	recorder->progress_shown = true;
}

/* The first signal is the command's, so that its end is recorded. False when it is time to go. */
static bool handle_signal(struct recorder *recorder)
{
	pid_t command = recorder->status.command_pid;
	int number = caught;

	caught = 0;
	if (recorder->interrupted_ns)
		return monotonic_ns() - recorder->interrupted_ns < SECOND_SIGNAL_NS;
	recorder->interrupted_ns = monotonic_ns();
	if (command && caught_from_process)
		kill(command, number);
	return command != 0;
}

static void wait_for_end(struct recorder *recorder)
{
	const struct session_status *status = &recorder->status;
	int waits_since_command = 0;

	for (;;) {
		session_wait(recorder->recording.session, WAIT_MS, &recorder->status);
		if ((caught && !handle_signal(recorder)) || status->done || status->failed)
			return;
		if (status->command_status >= 0 && ++waits_since_command == 5000 / WAIT_MS)
			cli_note("the command has ended, but its children go on; Ctrl-C stops");
		show_progress(recorder);
	}
}

static int record_all(struct recorder *recorder, struct problem *problem)
{
	for (uint64_t i = 0; i < recorder->repeats; i++) {
		int err = recording_start(&recorder->recording, NULL, problem);

		if (err)
			return err;
		wait_for_end(recorder);
		if (recorder->interrupted_ns || recorder->status.failed || !recorder->status.runs ||
		    recorder->status.command_status)
			break;
	}
	return 0;
}

static int summarise(const struct recorder *recorder)
{
	const struct session_status *status = &recorder->status;
	const struct recording *recording = &recorder->recording;

	if (recording->argv && !status->runs && status->done) {
		cli_error("nothing was recorded: %s started no collector that tenure can watch",
			  recording->argv[0]);
		return status->command_status ?: EXIT_ERROR;
	}
	cli_note("recorded %s run%s in %s, with %s records lost", fmt_count(status->runs),
		 status->runs == 1 ? "" : "s", recording->path,
		 status->lost ? fmt_count(status->lost) : "no");
	if (recording->pid)
		return 0;
	if (status->command_pid)
		return cli_error("process %d is still running", status->command_pid);
	return status->command_status;
}

static int record(struct recorder *recorder)
{
	struct problem problem, closing;
	int err;

	catch_signals();
	if (recording_open(&recorder->recording, &problem))
		return cli_error("%s", problem.text);
	err = record_all(recorder, &problem);
	if (recorder->progress_shown)
		fputc('\n', stderr);
	if (recording_close(&recorder->recording, &closing)) {
		cli_error("%s", closing.text);
		/* The command is unharmed, and whoever started it expects to wait for it. */
		while (recorder->status.command_pid && !caught &&
		       !waitpid(recorder->status.command_pid, NULL, WNOHANG))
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
