#include "cli/waiting.h"

#include <stdio.h>
#include <unistd.h>

#include "probes/process.h"
#include "storage/text/units.h"

/* timeout(1) and shells deliver one request twice; a person's second comes later. */
#define SECOND_SIGNAL_NS 500000000
#define LAST_WAIT_MS 300

volatile sig_atomic_t signal_caught;
/* Whether a process sent it: a terminal's signals reach the command as well. */
static volatile sig_atomic_t caught_from_process;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (number == SIGPIPE || number == SIGXFSZ)
		return;
	caught_from_process = info->si_code != SI_KERNEL;
	signal_caught = number;
}

/* Handlers, where SIG_IGN would be passed on to the command. */
void catch_signals(void)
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

/* A launched command has the terminal to itself. */
static void show_progress(const struct recording *recording, struct waiting *waiting)
{
	if (!recording->pid || !isatty(STDERR_FILENO) || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, "\r%s records, %s lost; Ctrl-C stops ", fmt_count(waiting->status.records),
		fmt_count(waiting->status.lost));
	waiting->progress_shown = true;
}

/* False when it is time to go. */
static bool handle_signal(struct waiting *waiting)
{
	pid_t command = waiting->status.command_pid;
	int number = signal_caught;

	signal_caught = 0;
	if (waiting->interrupted_ns)
		return monotonic_ns() - waiting->interrupted_ns < SECOND_SIGNAL_NS;
	waiting->interrupted_ns = monotonic_ns();
	if (command && caught_from_process)
		kill(command, number);
	return command != 0;
}

void wait_for_end(struct recording *recording, struct waiting *waiting)
{
	const struct session_status *status = &waiting->status;
	int waits_since_command = 0, waits_since_signal = 0;

	for (;;) {
		session_wait(recording->session, WAIT_MS, &waiting->status);
		if (signal_caught && !handle_signal(waiting))
			break;
		if (status->done || status->failed)
			return;
		if (waiting->interrupted_ns && status->command_pid &&
		    ++waits_since_signal == 2000 / WAIT_MS)
			cli_note(
				"waiting for process %d to end; Ctrl-C interrupts it and stops waiting",
				status->command_pid);
		if (status->command_status >= 0 && ++waits_since_command == 5000 / WAIT_MS)
			cli_note("the command has ended, but its children go on; Ctrl-C stops");
		show_progress(recording, waiting);
	}
	/* That last signal may itself end the command. */
	if (status->command_pid)
		session_wait(recording->session, LAST_WAIT_MS, &waiting->status);
}

int waiting_outcome(const struct recording *recording, const struct waiting *waiting)
{
	const struct session_status *status = &waiting->status;

	if (recording->argv && !status->runs && status->done) {
		cli_error("nothing was recorded: %s started no collector that tenure can watch",
			  recording->argv[0]);
		return status->command_status ?: EXIT_ERROR;
	}
	if (recording->pid)
		return 0;
	if (status->command_pid)
		return cli_error("process %d is still running", status->command_pid);
	return status->command_status;
}
