/* The part of `tenure diff` that compares heap snapshots. */
#ifndef CLI_DIFF_SNAPSHOTS_H
#define CLI_DIFF_SNAPSHOTS_H

#include "storage/analysis/gate/output/output.h"

enum snapshot_pair {
	PAIR_NONE,
	PAIR_IN_RECORDINGS, /* the newest recording of each has a snapshot */
	PAIR_ALONE,	    /* a name stands for a snapshot, and for no recording worth comparing */
};

/* A name is FILE, FILE@N for its snapshot N, or a file that tn_snapshot() saved. */
enum snapshot_pair diff_snapshots_offered(const char *before, const char *after);
/* With `after` NULL, the last two snapshots of one process in `before`. Gives the exit status. */
int diff_snapshots(const char *before, const char *after, enum gate_format format);

#endif
