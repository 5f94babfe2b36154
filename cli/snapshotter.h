/*
 * Takes the snapshots of a recording. One thread watches for the programs' offers, each
 * snapshot is read and analysed on a thread of its own, and the session's writing thread
 * stores it. So neither the programs nor the records wait for an analysis.
 */
#ifndef CLI_SNAPSHOTTER_H
#define CLI_SNAPSHOTTER_H

#include "cli/session.h"
#include "cli/snapshot_when.h"

struct snapshotter;

struct snapshot_tally {
	uint64_t received; /* these no longer need the program, or the session */
	uint64_t stored, failed;
	int64_t last_id;
};

/* Adds its hooks to `options`, which has its writer, and speaks through their notice(). */
int snapshotter_open(struct snapshotter **snapshotter, struct session_options *options,
		     const char *path, const struct snapshot_when *when, struct problem *problem);
/* Asks for a snapshot of a run's process, and returns at once. */
int snapshotter_request(struct snapshotter *self, int64_t run, struct problem *problem);
struct snapshot_tally snapshotter_tally(struct snapshotter *self);
/* After the session has closed: finishes and stores the snapshots under way, and frees it. */
struct snapshot_tally snapshotter_close(struct snapshotter *self);

/* What tells one history from another in a program's shared page. */
uint64_t snapshot_history_key(const char *path);

#endif
