/* The files that a process has mapped. */
#ifndef PROBES_MAPS_H
#define PROBES_MAPS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
	pid_t tid; /* a live thread, through which /proc shows the process */
	uint64_t start, end, offset;
	uint64_t device, inode;
	bool executable;
	const char *path; /* as /proc/PID/maps gives it */
};

/* `pid`, or another of its threads once the main one has exited. */
pid_t maps_live_thread(pid_t pid);
/* Stops at the first mapping for which visit() is true, and says whether there was one. */
bool maps_find(pid_t pid, bool (*visit)(const struct mapping *mapping, void *arg), void *arg);
/* A path that opens the mapped file from here, whatever the process's namespace or root. */
void mapping_path(const struct mapping *mapping, char *path, size_t path_bytes);
/* Opens a path that another process controls, unless it is a device or a pipe. Else -errno. */
int open_regular_file(const char *path, int flags);
/* The same for another type of file, such as S_IFIFO. */
int open_file_of_type(const char *path, mode_t type, int flags);

#endif
