/*
 * A process and its descendants, looked at often while they start and seldom afterwards,
 * so that following a command costs it next to nothing.
 */
#ifndef PROBES_FAMILY_H
#define PROBES_FAMILY_H

#include "probes/source.h"

#define FAMILY_MAX 1024

struct relative {
	pid_t pid;
	ino_t program;
	uint64_t since_ns, age_ns; /* of its running that program, as far as is known */
	uint64_t due_ns;
	bool present;
	/* The visitor's own. */
	const struct runtime *tried;
	bool excused;
};

struct family {
	struct relative members[FAMILY_MAX]; /* the first is the ancestor */
	size_t count;
	uint64_t since_ns, due_ns;
};

struct relative *family_start(struct family *family, pid_t ancestor);
/* Visits those that are due for a look, or with `all`, everyone. */
void family_visit(struct family *family, bool all, void (*visit)(struct relative *, void *),
		  void *arg);

#endif
