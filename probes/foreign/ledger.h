/*
 * One run of a runtime that reports its collections but no totals. The ledger keeps the
 * totals, from when watching began, and makes the heap and timer records that libtenure would.
 */
#ifndef PROBES_FOREIGN_LEDGER_H
#define PROBES_FOREIGN_LEDGER_H

#include "probes/process.h"

#define LEDGER_TIMER_NS 250000000

struct ledger {
	struct sink *sink;
	int64_t run;
	const struct process *process; /* NULL for a file */
	struct ev_heap heap;	       /* the source keeps the sizes current */
	bool from_start;
	bool allocation_lags; /* it is counted only at collections, so the run's total is unknown */
	uint64_t last_seq;    /* of the last collection to start */
	uint64_t latest_ns, timer_ns, rss_due_ns;
};

/* Adds to a total that is unknown until its first amount. */
static inline void total_add(uint64_t *total, uint64_t amount)
{
	if (amount != EV_UNKNOWN)
		*total = (*total == EV_UNKNOWN ? 0 : *total) + amount;
}

/* a - b, or 0 if b is larger. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

void ledger_begin(struct ledger *ledger, struct sink *sink, const struct run_info *info,
		  const struct process *process);
/* Time never goes back, and a record with an impossible value counts as lost. */
void ledger_emit(struct ledger *ledger, struct record *record);
void ledger_lost(struct ledger *ledger, uint64_t count);

/* A collection is a gc_end record from its start on, filled in as its figures arrive. */
void ledger_open(struct ledger *ledger, struct record *collection, uint64_t time_ns,
		 const struct ev_gc_start *start);
void collection_add_pause(struct record *collection, uint64_t pause_ns);
/* Emits it, then the heap as it left it. */
void ledger_close(struct ledger *ledger, struct record *collection, uint64_t time_ns);

/* Emits a heap record and gives true if one is due. `open` is a collection under way, or NULL. */
bool ledger_tick(struct ledger *ledger, uint64_t now_ns, const struct record *open);
void ledger_end(struct ledger *ledger, const struct run_end *end);

#endif
