/* Collecting gen0 and gen1, with the world stopped. Either way every survivor moves up one. */
#ifndef GC_COLLECT_YOUNG_H
#define GC_COLLECT_YOUNG_H

#include "gc/collect/collection.h"

struct evacuation_plan {
	unsigned int generation; /* 0 or 1 */
	/* Also empties regions of SET_LEAVING, up to about this many live bytes. */
	size_t leaving_bytes;
	bool marked; /* marking has just settled what is alive, and has reported it */
};

void young_evacuate(struct collection *collection, const struct evacuation_plan *plan);

/*
 * Moves a generation up as it stands, dead objects and all, by relabelling its
 * lines. Gen1 goes before gen0. Dirty cards stay dirty.
 */
void young_promote_whole(unsigned int generation);
/* Tells the sampler that everything up to `generation` has survived in place. */
void young_report_whole(const struct collection *collection, unsigned int generation);

#endif
