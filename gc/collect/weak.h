/* The end of a trace: dependent handles, weak handles and finalization, in .NET's order. */
#ifndef GC_COLLECT_WEAK_H
#define GC_COLLECT_WEAK_H

#include "gc/collect/tracing.h"

/* Everything strongly reachable has been reached. Returns how many objects were queued to finalize.
 */
size_t weak_resolve(const struct tracing *tracing);
/* The trace has reached an object with H_KEYED. Any worker may call it. */
void weak_key_reached(uintptr_t object);

#endif
