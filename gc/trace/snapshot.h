/* The program's side of heap snapshots. */
#ifndef GC_TRACE_SNAPSHOT_H
#define GC_TRACE_SNAPSHOT_H

#include "gc/trace/snapshot_port.h"

/* Once the shared page exists, and again in a forked child. `fd` is the page's file. */
void snapshot_start(struct snapshot_port *port, int fd);

/*
 * Sends a snapshot to each tool that wants one for `trigger`, and returns how many
 * got one; a few loads when none does. From any thread that holds no lock of the heap.
 */
int snapshot_serve(enum snapshot_trigger trigger);

/* Stops the world and writes the stream. -ETIMEDOUT or -EPIPE when a pipe's reader fails. */
int snapshot_write(int fd, enum snapshot_trigger trigger);

#endif
