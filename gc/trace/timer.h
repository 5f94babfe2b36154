/* What the service thread and the start and end of a process ask of the other files. */
#ifndef GC_TRACE_TIMER_H
#define GC_TRACE_TIMER_H

#include "gc/trace/hooks.h"

/* tn_init() has succeeded. */
bool service_started(void);
/* Wakes the service thread if it sleeps although a probe is attached. Safe in any hook. */
void service_notice_probes(void);
/* Tells a launching tool about this process, and waits until it has attached. */
void handshake(bool forked);

/* With the heap lock held. `rss_bytes` may be EV_UNKNOWN. */
void totals_report(uint64_t seq, uint64_t rss_bytes);
/* With the heap lock held: the LOH's map, if it has changed or `again`. */
void totals_report_loh(bool again);
uint64_t totals_rss_bytes(void);

/* Reports a collection that has been under way for long. */
void collection_tick(uint64_t now_ns);
/* The time that the world has been stopped so far. */
uint64_t collection_paused_ns(void);
void collection_forget(void);

/* Exact totals, then the change of phase. From an ordinary thread. */
void phase_report(const char *name, uint64_t rss_bytes);
void operations_forget(void);

/*
 * With the first watcher, passes over the finalizers run so far. The finalizer thread calls
 * this too, or those that it ran before the service thread woke would be passed over as well.
 */
void finalizers_notice_watchers(void);
/* Reports the finalizers run since the last call. */
void finalizers_report(void);
void finalizers_tick(uint64_t now_ns);
void finalizers_forget(void);

#endif
