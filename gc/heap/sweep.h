/* Turns mark bits into free lines and start bits. It reads no object. */
#ifndef GC_HEAP_SWEEP_H
#define GC_HEAP_SWEEP_H

#include "gc/heap/heap.h"

/* With the world stopped: every used line becomes part of the snapshot that marking judges. */
void sweep_take_snapshot(void);
/* Before that: the sweep will add up, in heap.proven_bytes, what of a young generation is live. */
void sweep_measure(unsigned int generation);
/* With the world stopped, marking done: the snapshot's regions leave the pools until swept. */
void sweep_begin(void);
/*
 * Sweeps the region unless that is done, with the heap lock held or by the one
 * worker that has it. Live bytes of young lines are added to their generation's.
 */
void sweep_region(size_t index);
/* With the heap lock held. False once nothing is left. */
bool sweep_some(size_t regions);

#endif
