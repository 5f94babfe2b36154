/* The two screens that own the terminal for a while. Both end early once *stop is set. */
#ifndef TUI_LOOP_H
#define TUI_LOOP_H

#include <signal.h>
#include <sys/types.h>

#include "tui/dashboard.h"
#include "tui/screen/terminal.h"

/* Until the user quits. 0, or -ENOMEM. */
int dashboard_run(struct dashboard *dashboard, struct terminal *terminal,
		  const volatile sig_atomic_t *stop);

struct candidate {
	pid_t pid;
	const char *runtime;
	double rss_bytes;
	char command[256];
};

/*
 * Lets the user choose a process; list() gives their number and an array to free, and
 * is asked again every two seconds. Gives the pid, 0 for none, or a negative errno.
 */
pid_t picker_run(struct terminal *terminal, int (*list)(struct candidate **candidates),
		 const volatile sig_atomic_t *stop);

#endif
