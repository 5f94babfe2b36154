#include "storage/heap/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *heap_array_new(size_t count, size_t item_bytes)
{
	char *items = calloc(count, item_bytes);
	size_t skipped_bytes = -(uintptr_t)items % HUGE_PAGE_BYTES;

	if (items && count * item_bytes >= skipped_bytes + HUGE_PAGE_BYTES)
		madvise(items + skipped_bytes,
			(count * item_bytes - skipped_bytes) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
			MADV_HUGEPAGE);
	return items;
}

void *heap_array_grow(void *items, size_t count, size_t item_bytes)
{
	if (count & (count - 1))
		return items;
	return reallocarray(items, count ? 2 * count : 1, item_bytes);
}
