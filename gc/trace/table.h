/* Tables live outside the program's globals, which every collection scans. */
#ifndef GC_TRACE_TABLE_H
#define GC_TRACE_TABLE_H

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

/* The zeroed table in *slot, mapped at first use by any thread. NULL if there is no memory. */
static inline void *table_get(void **slot, size_t size_bytes)
{
	void *table = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *made;
	int saved_errno;

	if (__builtin_expect(table != NULL, 1))
		return table;
	saved_errno = errno;
	made = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	errno = saved_errno;
	if (made == MAP_FAILED)
		return NULL;
	if (__atomic_compare_exchange_n(slot, &table, made, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return made;
	munmap(made, size_bytes);
	return table;
}

#endif
