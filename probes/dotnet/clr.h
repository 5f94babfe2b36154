/*
 * Turns one .NET process's events, in time order, into a run of records.
 *
 * The trace does not describe these events' fields: their layouts are those of the
 * runtime's manifest, ClrEtwAll.man. A later version of an event only appends fields,
 * so the payload's length tells which are there.
 */
#ifndef PROBES_DOTNET_CLR_H
#define PROBES_DOTNET_CLR_H

#include "probes/dotnet/collections.h"
#include "probes/dotnet/finalizers.h"
#include "probes/dotnet/types.h"

extern const uint32_t clr_event_ids[];
extern const size_t clr_event_count;

struct clr {
	struct ledger ledger;
	unsigned int pointer_bytes;
	struct clr_types types;
	struct clr_finalizers finalizers;
	struct clr_collections collections;
};

bool clr_wants(uint32_t id);

/* `process` is NULL for a file. */
void clr_begin(struct clr *clr, struct sink *sink, const struct run_info *info,
	       const struct process *process, unsigned int pointer_bytes);
void clr_event(struct clr *clr, const struct nettrace_event *event);
void clr_lost(struct clr *clr, uint64_t count);
/* Every event up to this time has been given. */
void clr_advance(struct clr *clr, uint64_t now_ns);
/* Ends the run and frees what it held. */
void clr_end(struct clr *clr, const struct run_end *end);

#endif
