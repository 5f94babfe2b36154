/* Checks of the whole heap, with the world stopped. Each returns -EFAULT and sets tn_error(). */
#ifndef GC_COLLECT_VERIFY_H
#define GC_COLLECT_VERIFY_H

#include "gc/collect/tracing.h"

/* Headers, references, cards, handles and finalization queues. */
int verify_heap(void);
/*
 * Goes over everything that marking left alive, as a second marking with the world
 * stopped would, and requires that to reach nothing more.
 */
int verify_marks(const struct tracing *marking);
void verify_or_die(int err, const char *when);

#endif
