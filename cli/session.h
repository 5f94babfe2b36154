/*
 * A recording session: sources are drained on one thread into a bounded queue, and
 * another writes that to the history, so a slow disk does not overflow a ring.
 * Call these from one thread; the session's own threads block every signal.
 */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "probes/source.h"

struct session;
struct writer;

/* Each is optional, and runs on the writing thread, which may use the writer. */
struct session_hooks {
	/* `run` is the history's run id; with no writer, a count from 1. */
	void (*begin)(void *arg, int64_t run, const struct run_info *info);
	void (*record)(void *arg, int64_t run, const struct record *record);
	void (*lost)(void *arg, int64_t run, uint64_t count);
	void (*end)(void *arg, int64_t run, const struct run_end *end);
	/* After each commit, when readers can see all that came before. */
	void (*committed)(void *arg);
	void *arg;
	const struct session_hooks *next; /* more hooks, called after these */
};

struct session_options {
	struct writer *writer; /* may be NULL; the session's alone until session_close() */
	struct watch_options watch;
	struct session_hooks hooks;
};

struct session_status {
	bool done;	    /* every source and the command have ended, and all is committed */
	bool failed;	    /* session_close() says why */
	int command_status; /* of the last launch, as a shell gives it; -1 until it ends */
	pid_t command_pid;  /* 0 unless it is running */
	int64_t first_run;  /* 0 until one is committed */
	uint64_t runs, records, lost;
};

int session_open(struct session **result, const struct session_options *options,
		 struct problem *problem);

/* These add to the session at any time. One launched command runs at a time. */
int session_attach(struct session *session, pid_t pid, struct problem *problem);
/* `stdio` is NULL, or the command's descriptors 0 to 2, with -1 for the tool's own. */
int session_launch(struct session *session, char *const argv[], const int stdio[3],
		   struct problem *problem);
/* Takes over the source, also on failure. */
int session_add(struct session *session, struct source *source, struct problem *problem);

/* Returns when the session is done or has failed, after timeout_ms (-1: never) or after a signal
 * handler. */
void session_wait(struct session *session, int timeout_ms, struct session_status *status);
/* Detaches, writes what is left and frees the session. A running command is left running. */
int session_close(struct session *session, struct problem *problem);

#endif
