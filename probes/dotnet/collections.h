/*
 * Assembles collections from their events. A blocking one sends, inside one pause:
 *
 *   suspend, start, marks, global history, a history for each heap, end, stats, restart
 *
 * A background one starts in a pause, which a blocking one may share, pauses once more,
 * and ends while the program runs; in server mode its histories follow its end.
 */
#ifndef PROBES_DOTNET_COLLECTIONS_H
#define PROBES_DOTNET_COLLECTIONS_H

#include "probes/dotnet/cursor.h"
#include "probes/dotnet/finalizers.h"
#include "probes/dotnet/id_map.h"
#include "probes/dotnet/nettrace.h"

#define CLR_GENERATIONS 4 /* the LOH is the last */

struct clr_generation {
	uint64_t size_bytes; /* afterwards, from the stats */
	/* Summed over the heaps' histories. */
	uint64_t before_bytes, after_bytes, survived_bytes, free_bytes;
};

struct clr_collection {
	struct record record;
	bool open, ended, has_stats;
	uint64_t end_ns;
	uint32_t heaps, histories;
	struct clr_generation generations[CLR_GENERATIONS];
};

struct clr_pause {
	bool open;
	bool stopped;	   /* the threads have stopped, so a restart is this pause's */
	uint64_t since_ns; /* from here on it is the owner's */
	uint64_t stop_ns;
	struct clr_collection *owner;
};

struct clr_collections {
	struct ledger *ledger;
	struct clr_finalizers *finalizers;
	unsigned int pointer_bytes;
	struct clr_collection blocking, background;
	struct clr_collection *last_ended, *described; /* whom stats and histories belong to */
	struct clr_pause pause;
	struct id_map other_suspenders; /* threads that are stopping the world for another cause */
};

void collections_event(struct clr_collections *all, const struct nettrace_event *event,
		       struct cursor *payload);
/* Events were dropped here: what follows may belong to another pause and collection. */
void collections_interrupt(struct clr_collections *all);
/* The record of the collection that is running, or NULL. */
const struct record *collections_under_way(const struct clr_collections *all);
/* The trace is over: emits those that had ended, and frees what is held. */
void collections_finish(struct clr_collections *all);

#endif
