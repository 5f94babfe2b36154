/* The part of `tenure diff` that compares heap snapshots. */
#ifndef CLI_DIFF_SNAPSHOTS_H
#define CLI_DIFF_SNAPSHOTS_H

#include "storage/analysis/gate/output/output.h"

/*
 * A name is FILE, FILE@N for its snapshot N, or a file that tn_snapshot() saved. Gives whether
 * it stands for a snapshot, and for no recording worth comparing.
 */
bool diff_snapshots_alone(const char *name);
/* With `after` NULL, the last two snapshots of one process in `before`. Gives the exit status. */
int diff_snapshots(const char *before, const char *after, enum gate_format format);
/* The latest of the baseline and of the head, under a heading, if both have one. Likewise. */
int diff_snapshots_of(struct gate *gate, enum gate_format format);

#endif
