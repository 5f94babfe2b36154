/* The hooks around each finalizer. Inline, because a call would cost more than their work. */
#ifndef GC_TRACE_FINALIZERS_H
#define GC_TRACE_FINALIZERS_H

#include "gc/os/base.h"

/* Finalizers that are timed together. Written by the finalizer thread. */
struct finalizer_group {
	_Alignas(64) uint64_t *runs; /* in its type's tally */
	uint32_t type;		     /* 0 between groups */
	uint32_t running_type, left;
};

extern struct finalizer_group finalizer_group __attribute__((visibility("hidden")));

void finalizer_group_begin(uint32_t type);
void finalizer_group_end(void);

INLINE void trace_before_finalizer(uint32_t type)
{
	if (unlikely(type != finalizer_group.type))
		finalizer_group_begin(type);
	WRITE_ONCE(finalizer_group.running_type, type);
}

INLINE void trace_after_finalizer(void)
{
	uint64_t *runs = finalizer_group.runs;

	WRITE_ONCE(finalizer_group.running_type, 0);
	WRITE_ONCE(*runs, *runs + 1);
	if (unlikely(!--finalizer_group.left))
		finalizer_group_end();
}

#endif
