/* Memory from the kernel. Every request of the collector comes through here. */
#ifndef GC_OS_MEMORY_H
#define GC_OS_MEMORY_H

#include "gc/os/base.h"

#define HUGE_PAGE_BYTES (2 * MB)

/* When set, asked before each request; true refuses it. Tests fail requests in turn with it. */
extern bool (*os_memory_refused)(void);

/* Zeroed memory, or NULL. */
void *os_map(size_t bytes);
/* Enlarges a mapping, which may be NULL, and may move it. NULL leaves it as it was. */
void *os_remap(void *start, size_t old_bytes, size_t bytes);
void os_unmap(void *start, size_t bytes);

/* Address space that is unusable until committed; or NULL. */
void *os_reserve(size_t bytes, size_t align);
/* It then reads as zero, and still costs no memory. */
bool os_make_readable(void *start, size_t bytes);
/* Makes every page that the range touches usable. */
bool os_commit(void *start, size_t bytes);
void os_prefer_huge_pages(void *start, size_t bytes);
/* Gives back the pages wholly inside the range. They stay usable, and read as zero. */
bool os_release(void *start, size_t bytes);
/* Tells LeakSanitizer, if the program has it, that the range may hold pointers from malloc(). */
void os_show_to_leak_checker(const void *start, size_t bytes);
bool os_is_mapped(const void *start, size_t bytes);

#endif
