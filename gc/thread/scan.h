/* Finds the words in a range of memory that may be heap addresses. */
#ifndef GC_THREAD_SCAN_H
#define GC_THREAD_SCAN_H

#include "gc/thread/roots.h"

struct scan {
	void (*found)(struct scan *scan, uintptr_t address);
	struct root_source source;
	size_t bytes;
	bool young_only;
	root_fn visit;
	void (*visit_address)(uintptr_t address);
	void *arg;
};

void scan_range(struct scan *scan, uintptr_t from, uintptr_t to);
/* Leaves out `bytes` at `skip`, if that lies in the range. */
void scan_around(struct scan *scan, uintptr_t from, uintptr_t to, const void *skip, size_t bytes);

#endif
