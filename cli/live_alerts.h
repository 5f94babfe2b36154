/* --budget while recording: the budget's limits are judged as the history grows. */
#ifndef CLI_LIVE_ALERTS_H
#define CLI_LIVE_ALERTS_H

#include "cli/session.h"

struct live_alerts {
	const char *budget_path; /* NULL for no alerts */
	/* Takes the session's notice_arg, on its writing thread. If NULL, an alert is a notice. */
	void (*show)(void *arg, const char *text);

	struct alerts *alerts;
	struct session_hooks hooks;
	const struct session_options *options;
	int64_t run; /* the latest to begin */
	size_t open_runs;
	bool settled; /* every run has ended, and that state has been judged */
};

/* Reads the budget and adds its hooks to `options`, before the session opens. */
int live_alerts_open(struct live_alerts *live, struct session_options *options,
		     struct problem *problem);
void live_alerts_close(struct live_alerts *live);

#endif
