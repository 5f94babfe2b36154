/*
 * How a tool asks for a snapshot: a few words in the shared page.
 *
 * The graph itself travels through a pipe that the program makes for the
 * occasion and the tool opens through /proc/PID/fd. So the kernel decides who may
 * read it and tells either side when the other dies, and garbage written here
 * costs the program no more than a bounded wait.
 *
 * A tool owns client slot i while it holds a write lock (F_OFD_SETLK) on byte
 * PAGE_LOCK_SNAPSHOT + i of the shared page's file. Then:
 *
 *   tool     sets trigger bits in `wanted`; for SNAPSHOT_REQUESTED it wakes the service thread
 *   program  stores the pipe's descriptor plus one in `offer`
 *   tool     opens the pipe, stores 0 in `offer`, and wakes that futex
 *   program  stops the world and writes the stream of snapshot_format.h
 */
#ifndef GC_TRACE_SNAPSHOT_PORT_H
#define GC_TRACE_SNAPSHOT_PORT_H

#include <stdint.h>

#define SNAPSHOT_CLIENTS 8

enum snapshot_trigger {
	SNAPSHOT_REQUESTED,	/* by the tool, now */
	SNAPSHOT_CALLED,	/* by tn_snapshot() */
	SNAPSHOT_EXIT,		/* in exit() */
	SNAPSHOT_OUT_OF_MEMORY, /* before an allocation returns NULL */
	SNAPSHOT_TRIGGERS,
};

struct snapshot_client {
	uint32_t wanted; /* a bit for each trigger; the program clears all but SNAPSHOT_CALLED's */
	uint32_t offer;
	uint64_t history; /* for other tools: which file this one's snapshots go to */
};

struct snapshot_port {
	struct snapshot_client clients[SNAPSHOT_CLIENTS];
};

#endif
