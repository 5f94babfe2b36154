#include "gc/heap/blocks.h"

#include <string.h>

#include "gc/os/memory.h"

#define BATCH_BLOCKS 64
/* Not worth giving back. */
#define KEPT_BLOCKS 256

struct lock blocks_lock;

/* Guarded by blocks_lock. */
static struct {
	struct block *unused;
	size_t count, idle_count; /* of those; and the fewest since the tick began */
	uint32_t tick;
	size_t surplus;			 /* idle for all of the last tick */
	struct block *released;		 /* their items are blocks that have no pages */
	struct block *fresh, *fresh_end; /* never touched */
} supply;

static struct block *take_unused(void)
{
	struct block *block = supply.unused;

	supply.unused = block->next;
	supply.idle_count = min_size(supply.idle_count, --supply.count);
	return block;
}

static struct block *take_released(void)
{
	struct block *list = supply.released;

	if (list->count)
		return (struct block *)list->items[--list->count];
	supply.released = list->next;
	return list;
}

static struct block *take_fresh(void)
{
	if (supply.fresh == supply.fresh_end) {
		supply.fresh = os_map(BATCH_BLOCKS * sizeof(struct block));
		supply.fresh_end = supply.fresh ? supply.fresh + BATCH_BLOCKS : NULL;
	}
	return supply.fresh ? supply.fresh++ : NULL;
}

struct block *block_get(void)
{
	struct block *block;

	lock_take(&blocks_lock);
	block = supply.unused ? take_unused() : supply.released ? take_released() : take_fresh();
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
	block->next = supply.unused;
	supply.unused = block;
	supply.count++;
	lock_drop(&blocks_lock);
}

static void release(struct block *block)
{
	struct block *list = supply.released;

	if (list && list->count < BLOCK_ITEMS) {
		os_release(block, sizeof(*block));
		list->items[list->count++] = (uintptr_t)block;
		return;
	}
	block->next = list;
	block->count = 0;
	supply.released = block;
}

bool blocks_trim(uint32_t tick)
{
	size_t count;

	lock_take(&blocks_lock);
	if (tick != supply.tick) {
		supply.surplus = supply.idle_count;
		supply.idle_count = supply.count;
		supply.tick = tick;
	}
	count = min_size(min_size(supply.surplus, excess(supply.count, KEPT_BLOCKS)), BATCH_BLOCKS);
	supply.surplus -= count;
	for (size_t i = 0; i < count; i++)
		release(take_unused());
	lock_drop(&blocks_lock);
	return count;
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
