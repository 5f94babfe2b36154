/*
 * Card table: finds old-to-young references without scanning old objects.
 * A line's byte holds its generation and the state of its card. It is 0 for
 * gen0 and for free lines.
 *
 * CARD-COVER  With the world stopped, a slot that points into gen0 from an older
 *             line is on a dirty card, and one that points into gen1 from gen2
 *             is on a dirty or a remembered card. Checked by verify_heap().
 * CARD-CLEAN  Mutators only dirty cards. Cleaning one needs the world stopped,
 *             or the line to be dead.
 */
#ifndef GC_HEAP_CARDS_H
#define GC_HEAP_CARDS_H

#include "gc/heap/heap.h"

enum card {
	CARD_GEN = 3, /* a mask; 0 also on a line that an evacuation has condemned */
	CARD_CLEAN = 4,
	CARD_REMEMBERED = 8,
	CARD_FROM_GEN1 = 16, /* condemned, and was gen1 */
	CARD_LEAVING = 32,   /* gen2, and chosen for evacuation */
	CARD_LOGGED = 64,    /* dirty, but background marking still needs to see each store */
};

_Static_assert(TN_CARD_WATCHED_ == (CARD_CLEAN | CARD_LOGGED), "the inline barrier tests these");

INLINE uint8_t *card_of(uintptr_t address)
{
	return &heap.cards[(address - heap.base) >> LINE_SHIFT];
}

INLINE uint8_t *region_cards(size_t index)
{
	return heap.cards + index * REGION_LINES;
}

INLINE unsigned int generation_of(uintptr_t address)
{
	return READ_ONCE(*card_of(address)) & CARD_GEN;
}

/* The generation that a condemned line had. */
INLINE unsigned int card_source(uint8_t card)
{
	return card / CARD_FROM_GEN1;
}

INLINE bool card_is_dirty(uint8_t card)
{
	return (card & CARD_GEN) && !(card & CARD_CLEAN);
}

/* The summary comes first, so that a fork between the two stores loses nothing. */
INLINE void card_dirty(uintptr_t slot)
{
	uint8_t *card = card_of(slot), state = READ_ONCE(*card);

	if (state & CARD_CLEAN) {
		bit_set_atomic(heap.sets[SET_DIRTY], region_index(slot));
		WRITE_ONCE(*card,
			   (state & ~CARD_CLEAN) | (heap.logging && (state & 2) ? CARD_LOGGED : 0));
	}
}

INLINE void card_remember(uintptr_t slot)
{
	uint8_t *card = card_of(slot), state = READ_ONCE(*card);

	if (!(state & CARD_REMEMBERED)) {
		WRITE_ONCE(*card, state | CARD_REMEMBERED);
		bit_set_atomic(heap.sets[SET_REMEMBERED], region_index(slot));
	}
}

/* Notes a slot that points at a CARD_LEAVING line. */
void card_refers(uintptr_t slot);

/* Lists the region's dirty lines, and returns how many. */
size_t cards_find_dirty(size_t index, uint16_t lines[REGION_LINES]);
/* Only while nobody else writes cards: sets each of the given lines' to (card & keep) | add. */
void cards_update(size_t index, const uint64_t *lines, uint8_t keep, uint8_t add);

/* Each of these goes over the whole table, with the world stopped. */

/* Gen0 has become gen1. Returns how many cards were dirty. */
size_t cards_dirty_to_remembered(void);
/* Gen1 is about to be traced. */
void cards_remembered_to_dirty(void);
/* Gen1 has become gen2. */
void cards_forget_remembered(void);
/* Forgets the referrers, after dirtying their cards if asked. */
void cards_drop_referrers(bool dirty);

#endif
