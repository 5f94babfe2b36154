/* Tables live outside the program's globals, which every collection scans. */
#ifndef GC_TRACE_TABLE_H
#define GC_TRACE_TABLE_H

#include "gc/os/memory.h"

/* The zeroed table in *slot, mapped at first use by any thread. NULL if there is no memory. */
static inline void *table_get(void **slot, size_t size_bytes)
{
	void *table = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *made;

	if (likely(table))
		return table;
	made = os_map(size_bytes);
	if (!made)
		return NULL;
	if (__atomic_compare_exchange_n(slot, &table, made, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return made;
	os_unmap(made, size_bytes);
	return table;
}

#endif
