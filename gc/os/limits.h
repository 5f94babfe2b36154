/* How much memory and how many cores this process may use. */
#ifndef GC_OS_LIMITS_H
#define GC_OS_LIMITS_H

#include "gc/os/base.h"

enum limit_source { LIMIT_MACHINE, LIMIT_CGROUP_V1, LIMIT_CGROUP_V2 };

struct limits {
	size_t memory_bytes; /* the smallest limit along the cgroup's ancestry, or the machine's */
	enum limit_source source;
	size_t available_bytes; /* what is left under the fullest of those, file cache counted free
				 */
	unsigned int cpus;	/* by affinity and quota */
};

/* Put in front of /proc and /sys. Empty, except in tests on a mock tree. */
extern const char *limits_root;

void limits_read(struct limits *limits);
/* The process's threads, a main thread that has exited included. */
size_t limits_count_threads(void);

#endif
