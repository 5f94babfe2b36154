#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/recording.h"
#include "probes/process.h"
#include "probes/tenure/snapshot_link.h"
#include "storage/snapshot/query.h"
#include "storage/text/units.h"

#define WAIT_MS 10
#define ANSWER_NS 10000000000
/* For another recorder's analysis. Ten million objects take a few seconds. */
#define RELAY_NS 600000000000

/* Only the last one matters, and only if there is no snapshot. */
static struct problem last_notice = { "the process ended before it sent a snapshot" };

static void keep_notice(void *arg, const char *text)
{
	(void)arg;
	problem_set(&last_notice, 0, "%s", text);
}

static int print_result(const char *path, int64_t id)
{
	struct problem problem;
	struct reader reader = { .problem = &problem };
	struct snapshot_info info;
	char text[256];
	int err = history_open(path, &reader.db, &problem) ?: snapshot_find(&reader, id, &info);

	history_close(reader.db);
	if (err)
		return cli_error("%s", problem.text);
	snapshot_describe(&info, text, sizeof(text));
	if (!info.complete)
		return cli_error("%s", text);
	printf("%s; it stood still for %s\n", text, fmt_ns(info.pause_ns));
	if (info.objects && !info.graph_bytes)
		cli_note(
			"only its summaries fit in the history; raise --max-size to query its objects");
	return 0;
}

static int64_t latest_of(sqlite3 *db, pid_t pid)
{
	char sql[160];

	snprintf(
		sql, sizeof(sql),
		"SELECT max(s.id) FROM snapshots s JOIN runs r ON r.id = s.run_id WHERE r.pid = %d AND s.reason = 'request'",
		pid);
	return db_integer(db, sql, 0);
}

static int64_t request_through(const struct snapshot_link *link, sqlite3 *db)
{
	int64_t before = latest_of(db, link->pid);
	uint64_t start_ns = monotonic_ns();

	snapshot_link_want(link, SNAPSHOT_REQUESTED);
	for (uint64_t waited_ns = 0; waited_ns < RELAY_NS; waited_ns = monotonic_ns() - start_ns) {
		if (latest_of(db, link->pid) > before || !snapshot_link_owned(link) ||
		    (waited_ns > ANSWER_NS && snapshot_link_withdraw(link, SNAPSHOT_REQUESTED)))
			break;
		usleep(5 * WAIT_MS * 1000);
	}
	return latest_of(db, link->pid) > before ? latest_of(db, link->pid) : 0;
}

/* A history has one writer. If that one is recording this process, it can take the snapshot. */
static int ask_recorder(const struct recording *recording, const struct problem *busy)
{
	struct snapshot_link link;
	struct problem problem;
	sqlite3 *db;
	int64_t id;

	if (snapshot_link_borrow(&link, recording->pid, snapshot_history_key(recording->path),
				 &problem))
		return cli_error("%s", busy->text);
	id = history_open(recording->path, &db, &problem) ?: request_through(&link, db);
	history_close(db);
	snapshot_link_close(&link);
	if (id < 0)
		return cli_error("%s", problem.text);
	if (!id)
		return cli_error(
			"the tenure that records to %s stored no snapshot; its messages say why",
			recording->path);
	return print_result(recording->path, id);
}

static int request_and_wait(struct recording *recording, struct problem *problem)
{
	struct session_status status = { 0 };
	struct snapshot_tally tally = { 0 };
	uint64_t start_ns = monotonic_ns();
	int err = recording_start(recording, NULL, problem);

	while (!err && !status.first_run && !status.done && !status.failed) {
		session_wait(recording->session, WAIT_MS, &status);
		if (monotonic_ns() - start_ns > ANSWER_NS)
			err = problem_set(problem, -ETIMEDOUT,
					  "process %d does not answer; is it stopped?",
					  recording->pid);
	}
	if (!err)
		err = snapshotter_request(recording->snapshotter, status.first_run, problem);
	while (!err && !tally.received && !tally.failed && !status.done && !status.failed) {
		session_wait(recording->session, WAIT_MS, &status);
		tally = snapshotter_tally(recording->snapshotter);
	}
	return err;
}

static bool is_stopped(pid_t pid)
{
	char *state = process_read_item(pid, "status", '\n', "State:");
	bool stopped = state && strstr(state, "stop");

	free(state);
	return stopped;
}

static int take_snapshot(struct recording *recording)
{
	const struct runtime *runtime;
	struct problem problem, closing;
	int err;

	runtime = runtime_of(recording->pid, &problem);
	if (!runtime)
		return cli_error("%s", problem.text);
	if (strcmp(runtime->name, "tenure") != 0)
		return cli_error("process %d runs %s, and snapshots need libtenure", recording->pid,
				 runtime->name);
	if (is_stopped(recording->pid))
		return cli_error(
			"process %d is stopped, and sends no snapshot until it is continued",
			recording->pid);
	err = recording_open(recording, &problem);
	if (err)
		return err == -EBUSY ? ask_recorder(recording, &problem)
				     : cli_error("%s", problem.text);
	err = request_and_wait(recording, &problem);
	if (recording_close(recording, &closing))
		return cli_error("%s", closing.text);
	if (err)
		return cli_error("%s", problem.text);
	if (!recording->snapshots.stored)
		return cli_error("%s", last_notice.text);
	return print_result(recording->path, recording->snapshots.last_id);
}

static int run_snapshot(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "output", required_argument, NULL, 'o' },
		{ "max-size", required_argument, NULL, RECORDING_MAX_SIZE },
		{ 0 },
	};
	struct recording recording = {
		.path = DEFAULT_PATH,
		.labels = { "source=snapshot" },
		.label_count = 1,
		.options.watch = { .transport = TRANSPORT_SHM, .notice = keep_notice },
	};
	int option;

	while ((option = cli_option(argc, argv, RECORDING_LETTERS, options)) != -1)
		recording_option(&recording, option, optarg);
	if (!recording.pid || optind < argc)
		return cli_usage_error("snapshot takes -p PID; `tenure ps` lists the processes");
	return take_snapshot(&recording);
}

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "Add the graph of a running process's heap to a history",
	.usage =
		"-p PID [OPTIONS]\n\n"
		"Stops the process for about as long as a full collection would, and stores the\n"
		"types, sizes, references and roots of its objects, never their contents. Read it\n"
		"with `tenure why`. Exits with 2 if there is no snapshot, or an incomplete one.\n\n"
		"  -p, --pid PID         the process\n"
		"  -o, --output FILE     the history (default " DEFAULT_PATH
		"), which may be recording it\n"
		"  --max-size SIZE       whole graphs may take half of SIZE (default 500 MB)\n",
	.run = run_snapshot,
};
