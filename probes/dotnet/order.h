/*
 * Puts events in time order. The runtime writes one thread's events after another's,
 * so they arrive as a few long sorted runs, which are merged here.
 */
#ifndef PROBES_DOTNET_ORDER_H
#define PROBES_DOTNET_ORDER_H

#include "probes/dotnet/nettrace.h"

struct order_run;

/* Zero but for `handler` is empty. */
struct order {
	const struct nettrace_handler *handler;
	struct order_run **heap; /* by the time of each run's next event */
	size_t count, capacity;
	struct order_run *open; /* the run that the last event joined */
	uint64_t runs_made;
	size_t held_bytes;
};

/* Copies the event; `lost` events went missing before it. Id 0 carries a loss alone. */
int order_add(struct order *order, const struct nettrace_event *event, uint32_t lost);
/* Hands over every event up to and including this time. */
void order_release(struct order *order, uint64_t time_ns);
void order_destroy(struct order *order);

#endif
