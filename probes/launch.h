/* Starts a command, held before exec so that sources can attach to it first. */
#ifndef PROBES_LAUNCH_H
#define PROBES_LAUNCH_H

#include "probes/process.h"
#include "probes/source.h"

#define LAUNCH_MAX_SETTINGS 16

struct launch {
	char *const *argv;
	char *path; /* argv[0], as found in PATH */
	/* The command's descriptors 0 to 2; -1, the default, passes on the tool's. */
	int stdio[3];
	int inherited_fd; /* one more that it keeps, or -1 */
	char *settings[LAUNCH_MAX_SETTINGS];
	size_t setting_count;
	struct process process; /* pid is 0 until launch_fork() */
	int gate_fd;
};

/* Each watched process takes a few descriptors. Commands still get the limit as it was. */
void launch_raise_file_limit(void);

/* Finds the command. On success, launch_destroy() must follow. */
int launch_init(struct launch *launch, char *const argv[], struct problem *problem);
/* Sets a variable in the command's environment. */
int launch_setenv(struct launch *launch, const char *name, const char *value);
int launch_fork(struct launch *launch, struct problem *problem);
/* Lets the held child exec. Fails if that does. */
int launch_release(struct launch *launch, struct problem *problem);
/* Reaps the child if it has ended or was never released; else leaves it running. */
void launch_destroy(struct launch *launch);

#endif
