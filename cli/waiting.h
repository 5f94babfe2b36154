/* Waiting for a recording to end, and what a signal does meanwhile. */
#ifndef CLI_WAITING_H
#define CLI_WAITING_H

#include <signal.h>

#include "cli/recording.h"

#define WAIT_MS 100

/* The latest SIGINT, SIGTERM or SIGHUP that nothing has acted on; else 0. */
extern volatile sig_atomic_t signal_caught;

void catch_signals(void);

/* Start from a zeroed one. */
struct waiting {
	struct session_status status;
	uint64_t interrupted_ns; /* when the first signal came; else 0 */
	bool progress_shown;
};

/*
 * Until the session is done or has failed. The first signal is the command's, so that
 * its end is recorded; a second one, or the first with no command, ends the wait.
 */
void wait_for_end(struct recording *recording, struct waiting *waiting);
/* The exit status for a recording that has been closed, after a line on stderr if it is ours. */
int waiting_outcome(const struct recording *recording, const struct waiting *waiting);

#endif
