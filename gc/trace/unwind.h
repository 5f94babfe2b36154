/* Call stacks from .eh_frame, so that programs need no frame pointers. Safe in any hook. */
#ifndef GC_TRACE_UNWIND_H
#define GC_TRACE_UNWIND_H

#include "gc/trace/hooks.h"

/*
 * Fills in return addresses, the site's first, and gives their number. Direct
 * recursion is folded into its innermost call, so that a tree walk has few stacks.
 */
size_t unwind(const struct call_site *site, uint64_t addresses[EV_MAX_STACK]);

#endif
