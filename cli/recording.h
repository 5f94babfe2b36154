/* What the subcommands that watch a process share: their options, the writer and the session. */
#ifndef CLI_RECORDING_H
#define CLI_RECORDING_H

#include "cli/cli.h"
#include "cli/live_alerts.h"
#include "cli/session.h"
#include "cli/snapshotter.h"

#define RECORDING_MAX_LABELS 32
#define DEFAULT_PATH "tenure.db"

/* Number a subcommand's own long options from RECORDING_OPTION_END. */
enum {
	RECORDING_TRANSPORT = 256,
	RECORDING_MAX_SIZE,
	RECORDING_EVERY_EVENT,
	RECORDING_LABEL,
	RECORDING_BUDGET,
	RECORDING_SNAPSHOT_ON,
	RECORDING_OPTION_END,
};

/* clang-format off */
#define RECORDING_LETTERS "p:o:"
#define RECORDING_OPTIONS \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "transport", required_argument, NULL, RECORDING_TRANSPORT }, \
	{ "max-size", required_argument, NULL, RECORDING_MAX_SIZE }, \
	{ "label", required_argument, NULL, RECORDING_LABEL }, \
	{ "budget", required_argument, NULL, RECORDING_BUDGET }, \
	{ "snapshot-on", required_argument, NULL, RECORDING_SNAPSHOT_ON }, \
	{ "every-event", no_argument, NULL, RECORDING_EVERY_EVENT }
/* All but -o, whose meaning varies. */
#define RECORDING_USAGE \
	"  -p, --pid PID         watch a running process\n" \
	"  --transport KIND      auto (eBPF if it attaches), bpf, or shm (shared memory)\n" \
	"  --max-size SIZE       bound the file; old detail is rolled up (default 500 MB)\n" \
	"  --label KEY=VALUE     label the runs, as with commit=1a2b3c; may be given again\n" \
	"  --budget INI          raise an alert when a limit of this budget is passed\n" \
	SNAPSHOT_WHEN_USAGE \
	"  --every-event         no sampling: slow, and a busy program loses records\n"
/* clang-format on */

/* Start from a zeroed one. The caller sets `argv`, and any hooks or notice in `options`. */
struct recording {
	const char *path;
	pid_t pid;
	char **argv; /* the command, when there is no pid */
	uint64_t max_bytes;
	const char *labels[RECORDING_MAX_LABELS]; /* each KEY=VALUE */
	size_t label_count;
	struct live_alerts alerts;
	struct snapshot_when snapshot_when;
	struct snapshotter *snapshotter;
	struct snapshot_tally snapshots; /* once closed */
	struct session_options options;
	struct session *session;
};

/* Takes one of the options above, or exits on a bad value. False for any other option. */
bool recording_option(struct recording *recording, int option, const char *value);
/* Opens the history at `path`, as options.writer, and the session. */
int recording_open(struct recording *recording, struct problem *problem);
/* Attaches or launches; `stdio` is as for session_launch(). */
int recording_start(struct recording *recording, const int stdio[3], struct problem *problem);
/* Gives the first failure of the session or the writer. */
int recording_close(struct recording *recording, struct problem *problem);

#endif
