/*
 * Evacuation: copies what is reachable out of the condemned lines, which are those
 * whose card has no generation. An object that a conservative root or a pinned
 * handle holds, or for which no room is found, is kept where it is.
 *
 * PIN-FIRST  Every pin is known before the first object is copied.
 */
#ifndef GC_COLLECT_EVACUATE_H
#define GC_COLLECT_EVACUATE_H

#include "gc/collect/collection.h"
#include "gc/collect/tracing.h"

extern const struct tracing evacuation;

/* Keeps the object in place, if it is condemned. Returns its size the first time, else 0. */
size_t evacuate_pin(uintptr_t object);
/* Makes the next drain() read the dirty cards as roots. */
void evacuate_from_cards(void);

#endif
