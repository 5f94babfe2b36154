#include "gc/heap/blocks.h"

#include <string.h>

#include "gc/os/memory.h"

#define BATCH_BLOCKS 64

struct lock blocks_lock;

/* Guarded by blocks_lock. Fresh blocks are untouched until they are handed out. */
static struct block *unused, *fresh, *fresh_end;

struct block *block_get(void)
{
	struct block *block = NULL;

	lock_take(&blocks_lock);
	if (!unused && fresh == fresh_end) {
		fresh = os_map(BATCH_BLOCKS * sizeof(*fresh));
		fresh_end = fresh ? fresh + BATCH_BLOCKS : NULL;
	}
	if (unused) {
		block = unused;
		unused = block->next;
	} else if (fresh) {
		block = fresh++;
	}
	lock_drop(&blocks_lock);
	if (block) {
		block->next = NULL;
		block->count = 0;
	}
	return block;
}

void block_put(struct block *block)
{
	lock_take(&blocks_lock);
	block->next = unused;
	unused = block;
	lock_drop(&blocks_lock);
}

void list_append(struct block_list *list, struct block *block)
{
	block->next = NULL;
	list_splice(list, &(struct block_list){ block, block });
}

void list_absorb(struct block_list *list, struct block *block)
{
	struct block *last = list->last;

	if (block->count && (!last || last->count + block->count > BLOCK_ITEMS)) {
		list_append(list, block);
		return;
	}
	if (block->count) {
		memcpy(last->items + last->count, block->items, block->count * sizeof(uintptr_t));
		last->count += block->count;
	}
	block_put(block);
}

struct block *list_take(struct block_list *list)
{
	struct block *block = list->first;

	if (!block)
		return NULL;
	WRITE_ONCE(list->first, block->next);
	if (!block->next)
		list->last = NULL;
	block->next = NULL;
	return block;
}

void list_splice(struct block_list *list, struct block_list *from)
{
	if (!from->first)
		return;
	if (list->last)
		list->last->next = from->first;
	else
		WRITE_ONCE(list->first, from->first);
	list->last = from->last;
	*from = (struct block_list){ 0 };
}

bool list_grow(struct block_list *list)
{
	struct block *block = block_get();

	if (block)
		list_append(list, block);
	return block;
}
