/*
 * The handle table.
 *
 * HANDLE-AGE  A handle is on the list of a generation no older than its objects',
 *             so a young collection reads the young lists alone. Checked by verify_heap().
 */
#ifndef GC_HEAP_HANDLES_H
#define GC_HEAP_HANDLES_H

#include "gc/heap/heap.h"

struct tn_handle {
	uintptr_t object, dependent;
	struct tn_handle *previous, *next;
	struct tn_handle *waiting; /* in a pause: the next one in its bucket, or that is ready */
	enum tn_handle_kind kind;
};

/* Guarded by `lock`, which only a thread that cannot be stopped takes; a pause needs none. */
struct handles {
	struct lock lock;
	struct tn_handle lists[GENERATIONS]; /* the heads of rings */
	struct tn_handle *unused;
	size_t count, of_kind[TN_HANDLE_DEPENDENT + 1];
	struct tn_handle **buckets; /* a power of two, and no fewer than the dependent handles */
	size_t bucket_count;
};

extern struct handles handles;

void handles_init(void);
struct tn_handle *handle_new(enum tn_handle_kind kind, uintptr_t object);
void handle_free(struct tn_handle *handle);
void handle_store(struct tn_handle *handle, uintptr_t *field, uintptr_t object);
/* The objects of `generation` have moved up. */
void handles_age(unsigned int generation);

/* The handles that may hold an object of `generation` or younger. */
#define for_each_handle(handle, generation)                                \
	for (unsigned int list_ = 0; list_ <= (generation); list_++)       \
		for (struct tn_handle *handle = handles.lists[list_].next; \
		     handle != &handles.lists[list_]; handle = handle->next)

/* Each step can miss the cache, so a kind that the program does not use costs no walk. */
#define for_each_handle_of(handle, generation, wanted) \
	if (handles.of_kind[wanted])                   \
		for_each_handle(handle, generation)    \
			if (handle->kind == (wanted))

#endif
