/* The globals and thread-locals of the program and its libraries. */
#ifndef GC_THREAD_MODULES_H
#define GC_THREAD_MODULES_H

#include "gc/thread/scan.h"

/* Inside roots_hold(). */
void modules_scan(struct scan *scan);

#endif
