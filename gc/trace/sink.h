/*
 * Where records go: what every source feeds and what storage takes. A run is one
 * process's stream. Pointers are valid during the call, and all text is raw.
 */
#ifndef GC_TRACE_SINK_H
#define GC_TRACE_SINK_H

#include "gc/trace/decode.h"

struct run_info {
	int pid;
	const char *command;
	const char *runtime;   /* "tenure", "dotnet", "jvm", "python" */
	const char *transport; /* "bpf", "shm", "eventpipe", "file" */
	uint64_t start_ns;     /* when watching began, on the clock of its records */
	int64_t started_at_ns; /* the same moment, since 1970 */
	uint32_t repeat; /* which launch of the session, from 1; 0 if none. Not for sources. */
	bool from_start; /* nothing happened before: false after a late attach */
	bool forked;	 /* it began with a copy of its parent's heap and totals */
};

struct frame {
	const char *function; /* NULL when unknown, and so for the other strings */
	const char *file;
	uint32_t line;	    /* 0 when unknown */
	const char *module; /* path of the executable or library */
	const char *build_id;
	uint64_t offset; /* of the address in the module */
};

enum run_ending {
	RUN_EXITED,   /* `code` is the exit status */
	RUN_KILLED,   /* `code` is the signal */
	RUN_GONE,     /* the process ended or replaced its program, and left no status */
	RUN_DETACHED, /* the watcher stopped first, or a complete trace file ended */
	RUN_CUT,      /* the stream broke off; runs.ended stays NULL */
};

struct run_end {
	enum run_ending how;
	int code;
	uint64_t time_ns;
};

/* No call fails: a sink keeps its own first error, and ignores what follows. */
struct sink {
	/* Gives the number by which the other calls name this run. */
	int64_t (*begin)(struct sink *sink, const struct run_info *info);
	/* Innermost frame first. Ids count from 1 in each run, and precede their first use. */
	void (*stack)(struct sink *sink, int64_t run, uint32_t id, const struct frame *frames,
		      size_t count);
	/* A type's record precedes those that mention it, and may come again. */
	void (*record)(struct sink *sink, int64_t run, const struct record *record);
	/* `count` more records were lost. */
	void (*lost)(struct sink *sink, int64_t run, uint64_t count);
	void (*end)(struct sink *sink, int64_t run, const struct run_end *end);
};

#endif
