/* The program's side of heap snapshots. */
#ifndef GC_TRACE_SNAPSHOT_H
#define GC_TRACE_SNAPSHOT_H

#include "gc/trace/snapshot_port.h"

/*
 * Sends a snapshot to each tool that wants one for `trigger`, and returns how many
 * got one; a few loads when none does. From any thread that holds no lock of the heap.
 */
int snapshot_serve(enum snapshot_trigger trigger);
/* In a forked child: drops the snapshot that another thread was sending. */
void snapshot_forget(void);

/* Stops the world and writes the stream. -ETIMEDOUT or -EPIPE when a pipe's reader fails. */
int snapshot_write(int fd, enum snapshot_trigger trigger);

#endif
