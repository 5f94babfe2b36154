/*
 * Marking, for blocking and background collections alike.
 *
 * MARK-SNAPSHOT  Marking ends with every object marked that was reachable when it
 *                began, because the barrier logs each reference that it overwrites in
 *                gen2 meanwhile. Lines filled since are not in the snapshot, and count
 *                as alive. Checked by verify_marks().
 */
#ifndef GC_COLLECT_MARK_H
#define GC_COLLECT_MARK_H

#include "gc/collect/collection.h"
#include "gc/collect/tracing.h"
#include "gc/collect/work.h"

/* Its items are objects. Blocks of logged references are given to it as they are. */
extern struct job mark_job;
extern const struct tracing marking;

/* These need the world stopped and the background thread held off. */

/* Takes the snapshot, and hands the roots to mark_job. */
void mark_begin(struct collection *collection);
/* False if work is left at the deadline. */
bool mark_drain(uint64_t deadline_ns);
/* After mark_drain(): resolves weak references and sweeps the LOH. Returns the small bytes marked.
 */
size_t mark_end(struct collection *collection);
/* Instead of mark_end(): forgets every mark. */
void mark_abandon(void);

#endif
