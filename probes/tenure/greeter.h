/* The tool's side of the launch handshake that gc/trace/page.h describes. */
#ifndef PROBES_TENURE_GREETER_H
#define PROBES_TENURE_GREETER_H

#include "probes/launch.h"

struct greeter {
	int fd; /* readable when a process waits */
	int inherited_fd;
	uint64_t token;
};

struct greeting {
	pid_t pid;
	bool forked;
	int reply_fd;
};

int greeter_open(struct greeter *greeter, struct launch *launch);
void greeter_close(struct greeter *greeter);
/* False when no process waits. Otherwise greeting_answer() lets that one go on. */
bool greeter_next(const struct greeter *greeter, struct greeting *greeting);
void greeting_answer(const struct greeting *greeting);

#endif
