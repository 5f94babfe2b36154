/* Lists of words in page-sized blocks, for work stacks, barrier logs and finalization queues. */
#ifndef GC_HEAP_BLOCKS_H
#define GC_HEAP_BLOCKS_H

#include "gc/os/sync.h"

#define BLOCK_ITEMS 510

struct block {
	struct block *next;
	size_t count;
	uintptr_t items[BLOCK_ITEMS];
};

/* First in, first out. Its owner guards it. */
struct block_list {
	struct block *first, *last;
};

/* Held across a fork. */
extern struct lock blocks_lock;

/* An empty block, or NULL. Safe from any thread that cannot be stopped, and in a pause. */
struct block *block_get(void);
void block_put(struct block *block);
/* Gives back some of the blocks that nobody has needed since the last tick. False when done. */
bool blocks_trim(uint32_t tick);

void list_append(struct block_list *list, struct block *block);
/* Like list_append(), but the last block takes the items if they fit. */
void list_absorb(struct block_list *list, struct block *block);
struct block *list_take(struct block_list *list);
/* Moves all of `from` to the end of `list`. */
void list_splice(struct block_list *list, struct block_list *from);
/* Makes sure that the last block has room. */
bool list_grow(struct block_list *list);

INLINE bool list_reserve(struct block_list *list)
{
	return likely(list->last && list->last->count < BLOCK_ITEMS) || list_grow(list);
}

INLINE bool list_push(struct block_list *list, uintptr_t item)
{
	if (!list_reserve(list))
		return false;
	list->last->items[list->last->count] = item;
	IN_ORDER();
	list->last->count++;
	return true;
}

#define for_each_item(item, list)                                                 \
	for (struct block *block_ = (list)->first; block_; block_ = block_->next) \
		for (uintptr_t *item = block_->items; item < block_->items + block_->count; item++)

#endif
