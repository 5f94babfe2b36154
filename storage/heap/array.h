/* The arrays of a heap graph. free() releases them. */
#ifndef STORAGE_HEAP_ARRAY_H
#define STORAGE_HEAP_ARRAY_H

#include <stddef.h>

/* calloc() on huge pages: a graph is read at random, and with small ones most reads miss the TLB.
 */
void *heap_array_new(size_t count, size_t item_bytes);
/* Doubles an array of `count` items whenever that is a power of two. NULL leaves it as it was. */
void *heap_array_grow(void *items, size_t count, size_t item_bytes);

#endif
