/* The live side of `tenure top`: it records into a history, which the dashboard follows. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/top.h"
#include "probes/process.h"
#include "storage/text/units.h"
#include "tui/output.h"

/* Long enough to measure a rate. */
#define GLANCE_NS (1100 * NS_PER_MS)
/* The temporary folder may be in memory. */
#define SCRATCH_MAX_BYTES 100000000
#define SCRATCH_NAME "/history.db"

struct live {
	struct top *top;
	struct host host;
	char scratch[PATH_MAX]; /* the history, when the user keeps none; else empty */
	bool asked_to_end;	/* we ended the command, so its status is not its own */
};

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

static int make_scratch(struct live *live, struct problem *problem)
{
	struct recording *recording = &live->top->recording;
	size_t length =
		(size_t)snprintf(live->scratch, sizeof(live->scratch) - sizeof(SCRATCH_NAME),
				 "%s/tenure-top-XXXXXX", temporary_folder());

	if (!mkdtemp(live->scratch)) {
		live->scratch[0] = '\0';
		return problem_set(problem, -errno,
				   "cannot keep a temporary history in %s: %s; name one with -o",
				   temporary_folder(), strerror(errno));
	}
	memcpy(live->scratch + length, SCRATCH_NAME, sizeof(SCRATCH_NAME));
	recording->path = live->scratch;
	recording->max_bytes = recording->max_bytes ?: SCRATCH_MAX_BYTES;
	return 0;
}

static void remove_scratch(struct live *live)
{
	static const char *const suffixes[] = { "", "-wal", "-shm" };
	char path[PATH_MAX + 8];

	if (!*live->scratch)
		return;
	for (size_t i = 0; i < sizeof(suffixes) / sizeof(*suffixes); i++) {
		snprintf(path, sizeof(path), "%s%s", live->scratch, suffixes[i]);
		unlink(path);
	}
	*strrchr(live->scratch, '/') = '\0';
	rmdir(live->scratch);
}

static void keep_notice(void *messages, const char *text)
{
	messages_add(messages, false, text);
}

static void keep_alert(void *messages, const char *text)
{
	messages_add(messages, true, text);
}

/* Notices were on the screen, if there was one and it had a run to show. Alerts outlast it. */
static void print_messages(struct messages *messages, bool notices_seen)
{
	struct message message;

	for (unsigned int age = MESSAGES_KEPT; age--;)
		if (messages_get(messages, age, 0, &message) && (message.alert || !notices_seen))
			cli_note("%s", message.text);
}

static void tick(struct dashboard *dashboard)
{
	struct live *live = dashboard->host.arg;
	struct session_status *status = &live->top->waiting.status;

	session_wait(live->top->recording.session, 0, status);
	dashboard->model.first_run = status->first_run ?: INT64_MAX;
	if (status->failed)
		dashboard_reply(dashboard, "Recording has failed; quit to see why.");
	else if (status->done && !status->runs)
		dashboard->quit = true;
}

static void take_snapshot(struct dashboard *dashboard, int key)
{
	struct live *live = dashboard->host.arg;
	struct problem problem;

	(void)key;
	if (snapshotter_request(live->top->recording.snapshotter, dashboard->model.run, &problem)) {
		dashboard_reply(dashboard, "%s", problem.text);
		return;
	}
	/* The view shows no snapshot from after the cursor while there is an earlier one. */
	model_seek(&dashboard->model, dashboard->model.duration_ns);
	dashboard->view = VIEW_heap;
	messages_add(dashboard->messages, false, "taking a snapshot");
}

static const struct binding live_bindings[] = {
	{ { 'S' }, "S", "snapshot", "take a heap snapshot, and browse it", take_snapshot },
	{ .keys = { 0 } },
};

/* The command keeps any descriptor that the user has pointed away from the terminal. */
static int start_behind_screen(struct live *live, struct problem *problem)
{
	int stdio[3] = { -1, -1, -1 };
	int err = output_open(temporary_folder(), &live->host.output);

	if (err)
		return problem_set(problem, err, "cannot keep the command's output in %s: %s",
				   temporary_folder(), strerror(-err));
	if (isatty(STDIN_FILENO))
		stdio[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			stdio[fd] = output_fd(live->host.output);
	err = recording_start(&live->top->recording, stdio, problem);
	if (stdio[0] >= 0)
		close(stdio[0]);
	return err;
}

/* The command, and those of its children that are being watched. */
static void ask_command_to_end(struct live *live)
{
	struct top *top = live->top;
	const struct session_status *status = &top->waiting.status;
	struct problem ignored;
	struct reader reader = { .scope.run = status->first_run, .problem = &ignored };
	struct rows rows;

	live->asked_to_end = status->command_pid;
	if (status->command_pid)
		kill(status->command_pid, SIGTERM);
	if (!status->first_run || status->failed ||
	    history_open(top->recording.path, &reader.db, &ignored))
		return;
	rows = reader_query(&reader, "SELECT pid FROM runs WHERE ended IS NULL AND pid > 1 AND "
				     "batch = (SELECT batch FROM runs WHERE id = :run)");
	while (rows_next(&rows))
		if (row_integer(&rows, "pid") != status->command_pid)
			kill((pid_t)row_integer(&rows, "pid"), SIGTERM);
	history_close(reader.db);
}

/* Its last collections and its last words are worth a wait. */
static void see_command_out(struct live *live)
{
	struct top *top = live->top;
	struct session_status *status = &top->waiting.status;

	session_wait(top->recording.session, 0, status);
	/*
	 * A hang-up may have reached only us, as the session's leader, so it counts as quitting.
	 * Its signal can come after the end of input that brought us here.
	 */
	signal(SIGHUP, SIG_IGN);
	if (signal_caught == SIGHUP)
		signal_caught = 0;
	if (!signal_caught && !status->done) {
		ask_command_to_end(live);
		top->waiting.interrupted_ns = monotonic_ns();
	}
	wait_for_end(&top->recording, &top->waiting);
}

static int watch_on_screen(struct live *live, struct problem *problem)
{
	struct top *top = live->top;
	int err = top->recording.argv ? start_behind_screen(live, problem)
				      : recording_start(&top->recording, NULL, problem);

	if (err)
		return err;
	err = top_show(top, top->recording.path, &live->host, problem);
	top_leave_screen(top);
	if (top->recording.argv)
		see_command_out(live);
	return err;
}

static void glance(struct top *top)
{
	struct session_status *status = &top->waiting.status;
	uint64_t seen_ns = 0;

	while (!status->done && !status->failed && !signal_caught &&
	       (!seen_ns || monotonic_ns() - seen_ns < GLANCE_NS)) {
		session_wait(top->recording.session, WAIT_MS, status);
		if (!seen_ns && status->first_run)
			seen_ns = monotonic_ns();
	}
}

static int watch_for_one_frame(struct live *live, struct problem *problem)
{
	struct top *top = live->top;
	int err = recording_start(&top->recording, NULL, problem);

	if (err)
		return err;
	if (top->recording.argv)
		wait_for_end(&top->recording, &top->waiting);
	else
		glance(top);
	if (!top->waiting.status.first_run || top->waiting.status.failed)
		return 0;
	return top_show(top, top->recording.path, &live->host, problem);
}

static int record_and_show(struct live *live, struct problem *problem)
{
	struct top *top = live->top;
	struct problem closing;
	int err = recording_open(&top->recording, problem), close_err;

	if (err)
		return err;
	err = top->terminal ? watch_on_screen(live, problem) : watch_for_one_frame(live, problem);
	close_err = recording_close(&top->recording, err ? &closing : problem);
	return err ?: close_err;
}

int top_watch(struct top *top)
{
	struct live live = { .top = top,
			     .host = { .bindings = live_bindings, .tick = tick, .arg = &live } };
	struct watch_options *watch = &top->recording.options.watch;
	struct problem problem;
	bool on_screen = top->terminal;
	uint64_t lost_bytes;
	int err = top->recording.path ? 0 : make_scratch(&live, &problem);

	live.host.waiting = top->recording.argv ? "Waiting for the command to start a collector."
						: "Waiting for the first records.";
	watch->follow = true;
	watch->notice = keep_notice;
	watch->notice_arg = &top->messages;
	top->recording.alerts.show = keep_alert;
	if (!err)
		err = record_and_show(&live, &problem);
	top_leave_screen(top);
	remove_scratch(&live);
	lost_bytes = live.host.output ? output_close(live.host.output, stdout) : 0;
	if (lost_bytes)
		cli_note("%s of the command's output did not fit in %s", fmt_bytes(lost_bytes),
			 temporary_folder());
	print_messages(&top->messages, on_screen && top->waiting.status.runs);
	if (err)
		return cli_error("%s", problem.text);
	if (live.asked_to_end && top->waiting.status.command_status == 128 + SIGTERM)
		return 0;
	return waiting_outcome(&top->recording, &top->waiting);
}
