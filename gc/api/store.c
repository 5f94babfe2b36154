/* The write barrier, beyond the inline path. */
#include <string.h>

#include "gc/api/api.h"
#include "gc/collect/background.h"
#include "gc/collect/mark.h"
#include "gc/collect/trigger.h"
#include "gc/heap/cards.h"

/* 16 MB of logged references: the marker is not keeping up. */
#define MAX_LOG_BLOCKS 4096
/* How many words a copy moves between two chances to stop. */
#define COPY_WORDS 128
/* A prime, so that it falls in step with few loops. */
#define HOT_STRIDE 7

static NOINLINE void renew_log(struct thread *thread)
{
	struct block *full = thread->deleted;

	thread->deleted = NULL;
	IN_ORDER();
	if (full)
		job_give(&mark_job, full);
	if (READ_ONCE(background.ready) || READ_ONCE(mark_job.shared_blocks) > MAX_LOG_BLOCKS) {
		heap_lock();
		trigger_log();
		heap_unlock();
	}
	thread->deleted = block_get();
	if (thread->deleted)
		return;
	heap_lock();
	collect_help_background(NO_DEADLINE);
	heap_unlock();
}

INLINE void reserve(struct thread *thread, size_t count)
{
	while (heap.logging &&
	       unlikely(!thread->deleted || thread->deleted->count + count > BLOCK_ITEMS))
		renew_log(thread);
}

void log_reserve(struct thread *thread, size_t count)
{
	reserve(thread, count);
}

INLINE void log_slot(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t object = slot_decode(READ_ONCE(*slot), tagged);

	if (is_object(object))
		log_reference(arg, object);
}

static __thread unsigned int cards_to_next_sample;

INLINE bool needs_card(uint8_t card, uintptr_t object)
{
	uint8_t target;

	if (!(card & CARD_CLEAN) || !is_object(object))
		return false;
	target = READ_ONCE(*card_of(object));
	return (target & CARD_GEN) < (card & CARD_GEN) || (target & CARD_LEAVING);
}

INLINE void mark_card(uintptr_t slot, uintptr_t object)
{
	if (!needs_card(READ_ONCE(*card_of(slot)), object))
		return;
	card_dirty(slot);
	if (unlikely(!cards_to_next_sample--))
		cards_to_next_sample = collection_sample_card(slot);
}

static NOINLINE void store_slowly(uintptr_t slot, uintptr_t value, bool tagged)
{
	struct thread *thread = api_enter_or_die();

	if (in_heap(slot)) {
		uint8_t *card = card_of(slot);

		reserve(thread, 1);
		if (heap.logging && generation_of(slot) == 2)
			log_slot((uintptr_t *)slot, tagged, thread);
		else if (READ_ONCE(*card) & CARD_LOGGED)
			WRITE_ONCE(*card, READ_ONCE(*card) & ~CARD_LOGGED);
		mark_card(slot, slot_decode(value, tagged));
	}
	IN_ORDER();
	WRITE_ONCE(*(uintptr_t *)slot, value);
	api_leave();
}

/*
 * A dirty card keeps later stores inline, and costs the next collection about as much
 * as HOT_STRIDE calls. So once in that many, a store dirties a card that needs nothing.
 */
INLINE bool is_hot(struct thread *thread)
{
	if (likely(--thread->needless_calls) || !thread->spare_cards)
		return false;
	thread->spare_cards--;
	thread->needless_calls = HOT_STRIDE;
	return true;
}

static NOINLINE void sample_and_leave(uintptr_t slot)
{
	cards_to_next_sample = collection_sample_card(slot);
	thread_leave();
}

/* The common cases, with no call and so no register to save. */
INLINE void store(uintptr_t slot, uintptr_t value, bool tagged)
{
	struct thread *thread = self;
	uint8_t card;
	bool dirties;

	thread_enter();
	if (unlikely(!thread || !in_heap(slot)))
		goto slowly;
	card = READ_ONCE(*card_of(slot));
	if (unlikely(heap.logging)) {
		if (unlikely(!thread->deleted || thread->deleted->count == BLOCK_ITEMS))
			goto slowly;
		if (card & 2)
			log_slot((uintptr_t *)slot, tagged, thread);
	} else if (unlikely(card & CARD_LOGGED)) {
		goto slowly;
	}
	dirties = needs_card(card, slot_decode(value, tagged)) || (!heap.logging && is_hot(thread));
	if (dirties)
		card_dirty(slot);
	IN_ORDER();
	WRITE_ONCE(*(uintptr_t *)slot, value);
	if (dirties && unlikely(!cards_to_next_sample--))
		sample_and_leave(slot);
	else
		thread_leave();
	return;
slowly:
	store_slowly(slot, value, tagged);
}

void tn_store_ref_slow_(uintptr_t slot, uintptr_t value)
{
	store(slot, value, false);
}

void tn_store_value_slow_(uintptr_t slot, uintptr_t value)
{
	store(slot, value, true);
}

/* `distance` leads from a slot to the word that it will get. */
INLINE void mark_card_for_copy(uintptr_t *slot, bool tagged, void *distance)
{
	const uintptr_t *word = (const uintptr_t *)((uintptr_t)slot + *(uintptr_t *)distance);

	mark_card((uintptr_t)slot, slot_decode(*word, tagged));
}

/* The words are read once, so that what is stored is what the cards were marked for. */
static void copy_piece(uintptr_t array, uintptr_t *to, const uintptr_t *from, size_t words)
{
	struct thread *thread = api_enter_or_die();
	uintptr_t piece[COPY_WORDS];
	uintptr_t distance = (uintptr_t)piece - (uintptr_t)to;
	uintptr_t start = (uintptr_t)to, end = (uintptr_t)(to + words);

	reserve(thread, words);
	for (size_t i = 0; i < words; i++)
		piece[i] = READ_ONCE(from[i]);
	if (heap.logging && generation_of(array) == 2)
		slots_between(array, header_read(array), start, end, log_slot, thread);
	if (generation_of(array))
		slots_between(array, header_read(array), start, end, mark_card_for_copy, &distance);
	for (size_t i = 0; i < words; i++)
		WRITE_ONCE(to[i], piece[i]);
	/* Left on the stack, they would hold their objects. */
	explicit_bzero(piece, words * WORD_BYTES);
	api_leave();
}

static void copy_words(uintptr_t array, uintptr_t *to, const uintptr_t *from, size_t words)
{
	for (size_t done = 0, count; done < words; done += count) {
		size_t first;

		count = min_size(words - done, COPY_WORDS);
		first = to > from ? words - done - count : done;
		copy_piece(array, to + first, from + first, count);
	}
}

int tn_copy(void *to, size_t to_index, const void *from, size_t from_index, size_t count)
{
	const struct layout *layout = layout_of(header_read((uintptr_t)to));
	size_t to_length = tn_length(to), from_length = tn_length(from);
	char *target = (char *)to + layout->fixed_bytes;
	const char *source = (const char *)from + layout->fixed_bytes;

	if (layout->type != tn_type_of(from) || !layout->element_bytes)
		return fail(-EINVAL, "tn_copy() needs two arrays of one type, not %.80s and %.80s",
			    layout->type->name, tn_type_of(from)->name);
	if (to_index > to_length || count > to_length - to_index || from_index > from_length ||
	    count > from_length - from_index)
		return fail(-ERANGE,
			    "tn_copy() of %zu elements from index %zu of %zu to index %zu of %zu",
			    count, from_index, from_length, to_index, to_length);
	target += to_index * layout->element_bytes;
	source += from_index * layout->element_bytes;
	if (layout->element_runs)
		copy_words((uintptr_t)to, (uintptr_t *)target, (const uintptr_t *)source,
			   count * layout->element_bytes / WORD_BYTES);
	else
		memmove(target, source, count * layout->element_bytes);
	TN_KEEP_ALIVE(to);
	TN_KEEP_ALIVE(from);
	return 0;
}
