#include "gc/heap/cards.h"

#include <string.h>

/* Cards are handled eight at a time, in a word. */
#define EACH(byte) (0x0101010101010101ULL * (byte))
#define CARD_WORDS (REGION_LINES / 8)

static uint64_t *card_words(size_t index)
{
	return (uint64_t *)region_cards(index);
}

/* Bit 0 of each card that is dirty. */
INLINE uint64_t dirty_in(uint64_t cards)
{
	return (cards | cards >> 1) & ~(cards >> 2) & EACH(1);
}

void card_refers(uintptr_t slot)
{
	bit_set_atomic(region_of(slot)->referrers, line_of(slot));
	bit_set_atomic(heap.sets[SET_REFERRERS], region_index(slot));
}

size_t cards_find_dirty(size_t index, uint16_t lines[REGION_LINES])
{
	const uint64_t *words = card_words(index);
	size_t count = 0;

	for (size_t group = 0; group < CARD_WORDS; group += 8) {
		uint64_t found = 0;

		/* The multiplication gathers the eight bits into the top byte. */
		for (size_t i = 0; i < 8; i++)
			found |= dirty_in(READ_ONCE(words[group + i])) * 0x0102040810204080 >>
				 56 << i * 8;
		for (; found; found &= found - 1)
			lines[count++] = (uint16_t)(group * 8 + (size_t)__builtin_ctzll(found));
	}
	return count;
}

void cards_update(size_t index, const uint64_t *lines, uint8_t keep, uint8_t add)
{
	uint64_t *words = card_words(index);

	for (size_t group = 0; group < LINE_SET_WORDS; group++, words += 8) {
		for (uint64_t left = lines[group], *word = words; left; left >>= 8, word++) {
			/* Spreads eight bits over eight bytes. */
			uint64_t spread = EACH(left & 0xff) & 0x8040201008040201;
			uint64_t mask = ((spread + EACH(0x7f)) >> 7 & EACH(1)) * 0xff;

			*word = (*word & (~mask | EACH(keep))) | (mask & EACH(add));
		}
	}
}

size_t cards_dirty_to_remembered(void)
{
	size_t count = 0;

	for_each_region(index, SET_DIRTY) {
		uint64_t *words = card_words(index), any_old = 0;

		for (size_t i = 0; i < CARD_WORDS; i++) {
			uint64_t dirty = dirty_in(words[i]), old = dirty & words[i] >> 1;

			count += (size_t)__builtin_popcountll(dirty);
			any_old |= old;
			words[i] = (words[i] & ~EACH(CARD_LOGGED)) | dirty * CARD_CLEAN |
				   old * CARD_REMEMBERED;
		}
		bit_clear(heap.sets[SET_DIRTY], index);
		if (any_old)
			bit_set(heap.sets[SET_REMEMBERED], index);
	}
	return count;
}

static void drop_remembered(bool dirty)
{
	for_each_region(index, SET_REMEMBERED) {
		uint64_t *words = card_words(index);

		for (size_t i = 0; i < CARD_WORDS; i++) {
			uint64_t remembered = words[i] & EACH(CARD_REMEMBERED);

			words[i] &= ~(remembered | (dirty ? remembered >> 1 : 0));
		}
		bit_clear(heap.sets[SET_REMEMBERED], index);
		if (dirty)
			bit_set(heap.sets[SET_DIRTY], index);
	}
}

void cards_remembered_to_dirty(void)
{
	drop_remembered(true);
}

void cards_forget_remembered(void)
{
	drop_remembered(false);
}

void cards_drop_referrers(bool dirty)
{
	for_each_region(index, SET_REFERRERS) {
		struct region *region = &heap.regions[index];

		if (dirty) {
			cards_update(index, region->referrers, (uint8_t)~CARD_CLEAN, 0);
			bit_set(heap.sets[SET_DIRTY], index);
		}
		memset(region->referrers, 0, sizeof(region->referrers));
		bit_clear(heap.sets[SET_REFERRERS], index);
	}
}
