/* The processes that the caller may watch. */
#ifndef PROBES_WATCHABLE_H
#define PROBES_WATCHABLE_H

#include "probes/source.h"

struct watchable {
	pid_t pid;
	const char *runtime;
	uint64_t rss_bytes; /* or EV_UNKNOWN */
	char command[256];
};

/* Gives their number, or -ENOMEM. The caller frees the list, which is in order of id. */
int watchable_list(struct watchable **list);

#endif
