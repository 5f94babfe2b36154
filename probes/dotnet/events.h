/* The runtime's events that some figure needs, by their numbers in its manifest. */
#ifndef PROBES_DOTNET_EVENTS_H
#define PROBES_DOTNET_EVENTS_H

#define CLR_EVENTS(X)           \
	X(GC_START, 1)          \
	X(GC_END, 2)            \
	X(RESTART_END, 3)       \
	X(HEAP_STATS, 4)        \
	X(SUSPEND_END, 8)       \
	X(SUSPEND_BEGIN, 9)     \
	X(ALLOCATION_TICK, 10)  \
	X(FINALIZERS_END, 13)   \
	X(FINALIZERS_BEGIN, 14) \
	X(BULK_TYPE, 15)        \
	X(FINALIZE_OBJECT, 29)  \
	X(MARK_WITH_TYPE, 202)  \
	X(HEAP_HISTORY, 204)    \
	X(GLOBAL_HISTORY, 205)

#define CLR_EVENT_CONSTANT(name, id) CLR_##name = (id),
enum clr_event_id { CLR_EVENTS(CLR_EVENT_CONSTANT) };

/* Why threads are suspended. */
enum { CLR_SUSPEND_FOR_GC = 1, CLR_SUSPEND_FOR_BACKGROUND_GC = 6 };

#endif
