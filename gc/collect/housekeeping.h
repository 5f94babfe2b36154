/* What the background thread does between collections, with no pause. */
#ifndef GC_COLLECT_HOUSEKEEPING_H
#define GC_COLLECT_HOUSEKEEPING_H

#include "gc/os/base.h"

/* Does what is due, taking the heap lock as it needs. Returns when to call it again. */
uint64_t housekeeping_run(void);

/* The rest need the heap lock. */

/* The heap has changed. True when the thread sleeps with no deadline and should not. */
bool housekeeping_needed(void);
/* True once, after the system or the cgroup was found short of memory. */
bool housekeeping_take_shortage(void);
/* Gives back all free memory now. */
void housekeeping_release_all(void);
/* The main thread has exited, so the process must end with the last of the program's threads. */
void housekeeping_watch_threads(void);

#endif
