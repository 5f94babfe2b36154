#include "gc/collect/finalize.h"

#include "gc/heap/object.h"

struct finalization finalization;

static void absorb_all(struct block_list *list, struct block_list *from)
{
	for (struct block *block; (block = list_take(from));)
		list_absorb(list, block);
}

void finalize_adopt(struct block_list *list)
{
	absorb_all(&finalization.registered[0], list);
}

/* False when the registration has to stay. */
static bool settle_dead(uintptr_t object, struct block_list found[CLASSES])
{
	uint64_t header = header_read(object);
	enum finalize_class order = layout_of(header)->type->critical ? CRITICAL : ORDINARY;

	if (header & H_SUPPRESSED) {
		*header_of(object) = header & ~H_SUPPRESSED;
		return true;
	}
	return list_push(&found[order], object);
}

static void sift_block(const struct tracing *tracing, struct block *block,
		       struct block_list found[CLASSES])
{
	size_t kept = 0;

	for (size_t i = 0; i < block->count; i++) {
		uintptr_t object = block->items[i], alive = tracing->fate(object);

		if (!alive && settle_dead(object, found))
			continue;
		block->items[kept] = alive ? alive : object;
		/* With no memory to queue it, the object lives until the next collection. */
		if (!alive)
			tracing->keep(&block->items[kept]);
		kept++;
	}
	block->count = kept;
}

/* Older lists run first, so nothing may join one that is older than this, or it would overtake. */
static size_t last_waiting(enum finalize_class order)
{
	size_t gen = 0;

	while (gen < 2 && !finalization.ready[order][gen].first)
		gen++;
	return gen;
}

size_t finalize_find_dead(const struct tracing *tracing)
{
	struct block_list found[GENERATIONS][CLASSES] = { 0 };
	size_t last[CLASSES] = { last_waiting(ORDINARY), last_waiting(CRITICAL) }, total = 0;

	for (unsigned int gen = 0; gen <= tracing->generation; gen++) {
		struct block_list list = { 0 };

		list_splice(&list, &finalization.registered[gen]);
		for (struct block *block; (block = list_take(&list));) {
			sift_block(tracing, block, found[gen]);
			list_absorb(&finalization.registered[gen], block);
		}
	}
	/* Only now, so that an object that is registered twice is found dead twice. */
	for (unsigned int gen = 0; gen <= tracing->generation; gen++) {
		for (enum finalize_class order = 0; order < CLASSES; order++) {
			size_t count = 0;

			for_each_item(item, &found[gen][order]) {
				tracing->keep(item);
				count++;
			}
			absorb_all(&finalization.ready[order][min_size(gen, last[order])],
				   &found[gen][order]);
			WRITE_ONCE(finalization.queued[order], finalization.queued[order] + count);
			total += count;
		}
	}
	return total;
}

void finalize_each_ready(unsigned int generation, void (*visit)(uintptr_t *slot))
{
	for (enum finalize_class order = 0; order < CLASSES; order++)
		for (unsigned int gen = 0; gen <= generation; gen++)
			for_each_item(item, &finalization.ready[order][gen])
				visit(item);
	/* What has been queued has survived a collection. */
	if (generation)
		for_each_item(item, &((struct block_list){ finalization.running, NULL }))
			visit(item);
}

void finalize_each_registered(void (*visit)(uintptr_t *slot))
{
	for (unsigned int gen = 0; gen < GENERATIONS; gen++)
		for_each_item(item, &finalization.registered[gen])
			visit(item);
}

void finalize_age(unsigned int generation)
{
	absorb_all(&finalization.registered[generation + 1], &finalization.registered[generation]);
	for (enum finalize_class order = 0; order < CLASSES; order++)
		absorb_all(&finalization.ready[order][generation + 1],
			   &finalization.ready[order][generation]);
}

struct block *finalize_take_batch(enum finalize_class *order)
{
	for (*order = 0; *order < CLASSES; ++*order)
		for (unsigned int gen = GENERATIONS; gen--;)
			if (finalization.ready[*order][gen].first)
				return list_take(&finalization.ready[*order][gen]);
	return NULL;
}

uint64_t finalize_backlog(void)
{
	uint64_t backlog = 0;

	for (enum finalize_class order = 0; order < CLASSES; order++)
		backlog += READ_ONCE(finalization.queued[order]) -
			   READ_ONCE(finalization.finished[order]);
	return backlog;
}
