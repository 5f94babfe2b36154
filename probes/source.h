/*
 * A source turns one way of watching a collector into runs of records, and a
 * runtime makes sources. Nothing downstream knows either by name.
 */
#ifndef PROBES_SOURCE_H
#define PROBES_SOURCE_H

#include <sys/types.h>

#include "gc/trace/problem.h"
#include "gc/trace/sink.h"

enum transport { TRANSPORT_AUTO, TRANSPORT_BPF, TRANSPORT_SHM };

struct watch_options {
	enum transport transport;
	bool follow;	  /* after an attach, also watch the descendants of the process */
	bool every_event; /* no sampling */
	bool many;	  /* one of many that are watched: it should take little memory */
	/* Something the user should know that is no failure; may be NULL. From any thread. */
	void (*notice)(void *arg, const char *text);
	void *notice_arg;
	/* A libtenure process is now watched; a launched one waits for this. May be NULL. */
	void (*attached)(void *arg, pid_t pid);
	void *attached_arg;
};

__attribute__((format(printf, 2, 3))) void watch_notice(const struct watch_options *options,
							const char *format, ...);

enum source_state {
	SOURCE_DONE,	/* every run has ended, and no other will begin */
	SOURCE_WAITING, /* no run is open, but the launched command may yet start one */
	SOURCE_IDLE,	/* a run is open */
	SOURCE_BUSY,	/* more is ready now */
};

/* Embed this first in your own struct. Its calls never overlap. */
struct source {
	/* Optional: the launched command exists as `pid`, and is held before exec. */
	int (*forked)(struct source *source, pid_t pid, struct problem *problem);
	/*
	 * Feeds the sink a bounded batch without waiting, and gives an enum source_state
	 * or a negative errno. It is called every 50 ms, and when `fd` is readable.
	 */
	int (*drain)(struct source *source, struct sink *sink, struct problem *problem);
	/* Always the last call: feeds what is left, ends the open runs, frees the source. */
	void (*close)(struct source *source, struct sink *sink);
	int fd; /* or -1 */
};

struct launch;

/* Options outlive the sources made with them. */
struct runtime {
	const char *name;
	/* Whether the process runs this runtime. Cheap, and it does not disturb the process. */
	bool (*detect)(pid_t pid);
	/* Optional, after every detect() failed: true, and why, if it is this runtime after all. */
	bool (*excuse)(pid_t pid, struct problem *problem);
	int (*attach)(pid_t pid, const struct watch_options *options, struct source **source,
		      struct problem *problem);
	/* Optional, before each launch's fork. Leaves *source NULL if it has no use for one. */
	int (*prepare)(struct launch *launch, const struct watch_options *options,
		       struct source **source, struct problem *problem);
};

/* Ends with NULL. */
extern const struct runtime *const runtimes[];

/* The runtime of a process; or NULL, and why it cannot be watched. */
const struct runtime *runtime_of(pid_t pid, struct problem *problem);

#endif
