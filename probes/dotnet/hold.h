/*
 * Makes a launched runtime wait at start-up, so that its first collection is traced.
 *
 * HOLD-ENDS  A held runtime waits with no time limit, so a guard process releases it
 *            if the tool leaves or is killed first.
 */
#ifndef PROBES_DOTNET_HOLD_H
#define PROBES_DOTNET_HOLD_H

#include "probes/launch.h"

/* All zero holds nothing. */
struct dotnet_hold {
	bool active;
	pid_t held, guard;
	int guard_fd; /* the guard acts when this closes */
};

/* Holds the command if `program` is a .NET host. */
void hold_prepare(struct dotnet_hold *hold, struct launch *launch, const char *program,
		  const struct watch_options *options);
int hold_forked(struct dotnet_hold *hold, pid_t pid);
/* Lets the command's runtime go on, or a descendant's that inherited the setting. */
void hold_release(struct dotnet_hold *hold, pid_t pid);
void hold_close(struct dotnet_hold *hold);

#endif
