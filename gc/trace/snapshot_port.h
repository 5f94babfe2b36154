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
 *   program  stores the pipe's descriptor plus one in `offer`, and wakes that futex
 *   tool     opens the pipe, stores 0 in `offer`, and wakes it back
 *   program  stops the world and writes the stream of snapshot_format.h
 */
#ifndef GC_TRACE_SNAPSHOT_PORT_H
#define GC_TRACE_SNAPSHOT_PORT_H

#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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
};

struct snapshot_port {
	struct snapshot_client clients[SNAPSHOT_CLIENTS];
};

static inline void snapshot_offer_wake(struct snapshot_client *client)
{
	syscall(SYS_futex, &client->offer, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static inline void snapshot_offer_set(struct snapshot_client *client, uint32_t offer)
{
	__atomic_store_n(&client->offer, offer, __ATOMIC_RELEASE);
	snapshot_offer_wake(client);
}

/* Sleeps while the word is `offer`, for less than a second. May return early. */
static inline void snapshot_offer_wait(struct snapshot_client *client, uint32_t offer,
				       long timeout_ms)
{
	struct timespec timeout = { .tv_nsec = timeout_ms * 1000000 };

	syscall(SYS_futex, &client->offer, FUTEX_WAIT, offer, &timeout, NULL, 0);
}

#endif
