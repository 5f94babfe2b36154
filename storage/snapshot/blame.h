/* What a process's snapshots say about its leak. */
#ifndef STORAGE_SNAPSHOT_BLAME_H
#define STORAGE_SNAPSHOT_BLAME_H

#include "storage/reader.h"

/*
 * One clean sentence: the path that grew most between the last two snapshots of the
 * reader's process; or else the one that holds most of `type`, or of anything if that
 * is empty. False when there is no complete snapshot, or nothing to name.
 */
bool snapshot_blame(struct reader *reader, const char *type, char *text, size_t size_bytes);

#endif
