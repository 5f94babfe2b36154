/*
 * The handle table: pages of handles, which a collection reads in address order.
 *
 * HANDLE-AGE  A handle is in the set of a generation no older than its objects',
 *             so a young collection reads the young sets alone. Checked by verify_heap().
 */
#ifndef GC_HEAP_HANDLES_H
#define GC_HEAP_HANDLES_H

#include "gc/heap/heap.h"

#define PAGE_HANDLES 1024

struct tn_handle {
	uintptr_t object, dependent;
	/* The next unused one; in a pause, the next in its bucket or that is ready. */
	struct tn_handle *waiting;
	enum tn_handle_kind kind;
	uint32_t index; /* in its page */
};

/* A handle that is in the set of one generation is in those of the older ones too. */
struct handle_page {
	uint64_t sets[GENERATIONS][PAGE_HANDLES / 64];
	struct handle_page *next[GENERATIONS];
	bool listed[GENERATIONS];
	struct tn_handle handles[PAGE_HANDLES] __attribute__((aligned(64)));
};

/* Guarded by `lock`, which only a thread that cannot be stopped takes; a pause needs none. */
struct handles {
	struct lock lock;
	struct handle_page *pages[GENERATIONS]; /* those whose set may have members */
	struct tn_handle *unused;
	size_t count, of_kind[TN_HANDLE_DEPENDENT + 1];
	struct tn_handle **buckets; /* a power of two, and no fewer than the dependent handles */
	size_t bucket_count;
};

extern struct handles handles;

struct tn_handle *handle_new(enum tn_handle_kind kind, uintptr_t object);
void handle_free(struct tn_handle *handle);
void handle_store(struct tn_handle *handle, uintptr_t *field, uintptr_t object);
/* The youngest generation whose set holds it, or GENERATIONS for one that is free. */
unsigned int handle_age(const struct tn_handle *handle);
/* The objects of `generation` have moved up. */
void handles_age(unsigned int generation);

/* The handles that may hold an object of `generation` or younger. */
#define for_each_handle(handle, generation)                                            \
	for (struct handle_page *page_ = handles.pages[generation]; page_;             \
	     page_ = page_->next[generation])                                          \
		for_each_bit(bit_, page_->sets[generation], PAGE_HANDLES)              \
			for (struct tn_handle *handle = &page_->handles[bit_]; handle; \
			     handle = NULL)

/* A kind that the program does not use costs no walk. */
#define for_each_handle_of(handle, generation, wanted) \
	if (handles.of_kind[wanted])                   \
		for_each_handle(handle, generation)    \
			if (handle->kind == (wanted))

#endif
