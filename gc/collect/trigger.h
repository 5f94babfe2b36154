/* Starts the collections that nobody asks for. Every function needs the heap lock. */
#ifndef GC_COLLECT_TRIGGER_H
#define GC_COLLECT_TRIGGER_H

#include "gc/collect/collect.h"
#include "gc/heap/pool.h"

/* Before a thread takes a region for gen0: collects if a budget is spent. */
void trigger_small(void);
/* Gen0 has taken this many lines more, or fewer. */
void trigger_charge(ptrdiff_t lines);
/* A thread that is leaving has let this region go, and the next one may go on with it. */
void trigger_pass_on(size_t index);
/* Where gen0 should go. */
enum pool_wish trigger_wish(void);
/* Whether, with no such region left, it should take any holes before the heap grows. */
bool trigger_fills_holes(void);
/* Before an allocation in the LOH or gen2. */
void trigger_old(void);
void trigger_stress(void);
/* After the `attempt`th failure to allocate, from 0. False when there is nothing left to try. */
bool trigger_exhausted(unsigned int attempt);
void trigger_pressure(size_t added_bytes, size_t removed_bytes);
/* The barrier's log has grown by a block. */
void trigger_log(void);

int no_gc_start(size_t bytes);
int no_gc_end(void);
bool no_gc_active(void);

#endif
