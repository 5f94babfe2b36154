/*
 * Compaction. Gen2 is compacted by evacuating its sparsest regions; the LOH by sliding.
 *
 * LEAVING-REFERRERS  Before a region of SET_LEAVING is emptied, each slot that points
 *                    into it is on a dirty, remembered or referrer card, or is young.
 */
#ifndef GC_COLLECT_COMPACT_H
#define GC_COLLECT_COMPACT_H

#include "gc/collect/collection.h"
#include "gc/collect/pacer.h"

/* All with the world stopped and gen2 swept. */

struct old_shape compact_survey(void);
/* Puts the sparsest regions into SET_LEAVING, up to `live_bytes`. False if none is worth it. */
bool compact_choose(size_t live_bytes, bool thorough);
bool compact_pending(void);
void compact_cancel(void);
/* Just after marking: empties gen0 and the chosen regions, in as many rounds as room requires. */
void compact_now(struct collection *collection);
void compact_loh(struct collection *collection);

#endif
