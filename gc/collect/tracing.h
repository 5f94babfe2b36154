/* What handles and finalization need to know of a trace, be it marking or evacuation. */
#ifndef GC_COLLECT_TRACING_H
#define GC_COLLECT_TRACING_H

#include "gc/os/base.h"

struct tracing {
	unsigned int generation; /* the oldest whose objects may die or move */
	/* 0 for an object that has not been reached, else its address. Takes any word. */
	uintptr_t (*fate)(uintptr_t object);
	/* Reaches the object in a slot, and updates the slot. What it refers to waits for drain().
	 */
	void (*keep)(uintptr_t *slot);
	void (*drain)(void);
};

#endif
