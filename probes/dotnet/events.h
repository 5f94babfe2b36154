/* The runtime's events that some figure needs, by their numbers in its manifest. */
#ifndef PROBES_DOTNET_EVENTS_H
#define PROBES_DOTNET_EVENTS_H

enum clr_event_id {
	CLR_GC_START = 1,
	CLR_GC_END = 2,
	CLR_RESTART_END = 3,
	CLR_HEAP_STATS = 4,
	CLR_SUSPEND_END = 8,
	CLR_SUSPEND_BEGIN = 9,
	CLR_ALLOCATION_TICK = 10,
	CLR_FINALIZERS_END = 13,
	CLR_FINALIZERS_BEGIN = 14,
	CLR_BULK_TYPE = 15,
	CLR_FINALIZE_OBJECT = 29,
	CLR_MARK_WITH_TYPE = 202,
	CLR_JOIN = 203,
	CLR_HEAP_HISTORY = 204,
	CLR_GLOBAL_HISTORY = 205,
};

/* Why threads are suspended. */
enum { CLR_SUSPEND_FOR_GC = 1, CLR_SUSPEND_FOR_BACKGROUND_GC = 6 };

#endif
