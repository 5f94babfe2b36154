#include "gc/heap/space.h"

#include "gc/heap/cards.h"

#define SPAN_LINES 64

static void set_cards(uintptr_t from, uintptr_t to, uint8_t card)
{
	for (uint8_t *at = card_of(from), *end = card_of(to); at < end; at++)
		WRITE_ONCE(*at, card);
}

static void close_span(struct space *space)
{
	if (!space->filling)
		return;
	space->bytes += space->at - space->start;
	cursor_advance(space->filling, space->at);
	set_cards(align_up(space->at, LINE_BYTES), space->end, 0);
	space->filling = NULL;
	space->start = space->at = space->end = 0;
}

static bool next_region(struct space *space, struct cursor *cursor, enum pool_growth growth)
{
	bool found;

	lock_take(&heap.pool_lock);
	cursor_release(cursor, space->generation);
	found = cursor_acquire(cursor, WISH_HOLES, growth) ||
		cursor_acquire(cursor, WISH_SCRAPS, growth);
	lock_drop(&heap.pool_lock);
	return found;
}

bool space_refill(struct space *space, size_t bytes, enum pool_growth growth)
{
	size_t need = lines_for(bytes);
	struct span span;

	close_span(space);
	while (!(space->filling = cursors_find(space->cursors, need, SPAN_LINES, &span))) {
		if (space->exhausted ||
		    !next_region(space, cursors_for(space->cursors, need), growth)) {
			space->exhausted = true;
			return false;
		}
	}
	set_cards(span.start, span.end, (uint8_t)(space->generation | CARD_CLEAN));
	space->start = space->at = span.start;
	space->end = span.end;
	return true;
}

uintptr_t space_take(struct space *space, uint64_t header, enum pool_growth growth)
{
	size_t bytes = header_bytes(header), padding = padding_at(space->at, header);

	if (padding + bytes > space->end - space->at) {
		padding = padding_at(0, header);
		if (!space_refill(space, padding + bytes, growth))
			return 0;
	}
	space->bytes -= padding;
	space->at += padding + bytes;
	return space->at - bytes;
}

size_t space_close(struct space *space)
{
	size_t bytes;

	close_span(space);
	for (size_t i = 0; i < 2; i++) {
		cursor_release(&space->cursors[i], space->generation);
		space->cursors[i].fruitless = 0;
	}
	bytes = space->bytes;
	space->bytes = 0;
	space->exhausted = false;
	return bytes;
}
