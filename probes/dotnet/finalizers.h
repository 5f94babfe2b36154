/*
 * The finalizer queue. No event gives its depth, so that is what collections added less
 * what the finalizer thread took, and it is set right each time the thread drains it.
 */
#ifndef PROBES_DOTNET_FINALIZERS_H
#define PROBES_DOTNET_FINALIZERS_H

#include "probes/foreign/ledger.h"

#define FINALIZER_BATCHES 16

struct clr_finalizers {
	struct ledger *ledger;
	bool itemized;	   /* the trace has an event for each finalizer */
	bool settled;	   /* no backlog can date from before the trace */
	bool count_is_due; /* a background collection may have queued objects, uncounted so far */
	int64_t balance;   /* negative while those are already being finalized */
	int64_t fresh;	   /* queued since the finalizer thread last looked */
	uint32_t started;  /* since the queue was last drained */
	uint32_t running_type; /* or 0 */
	uint64_t running_since_ns;
	struct ev_finalizer_run batches[FINALIZER_BATCHES]; /* by type number */
};

void finalizers_queued(struct clr_finalizers *finalizers, uint64_t count);
void finalizers_wake(struct clr_finalizers *finalizers);
void finalizers_start(struct clr_finalizers *finalizers, uint32_t type, uint64_t time_ns);
void finalizers_drained(struct clr_finalizers *finalizers, uint32_t taken, uint64_t time_ns);
/* Emits the batches so far, and names a finalizer that is taking long. */
void finalizers_tick(struct clr_finalizers *finalizers, uint64_t now_ns);

#endif
