#include "gc/collect/evacuate.h"

#include <string.h>

#include "gc/collect/weak.h"
#include "gc/collect/work.h"
#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/loh.h"
#include "gc/heap/sweep.h"

/* An item is the address of a slot that points at a condemned object, with these bits. */
#define ITEM_TAGGED 1
#define ITEM_IN_GEN2 2
#define ITEM_BITS 7

#define CARDS_AHEAD 6

struct scan {
	struct tracer *tracer;
	uintptr_t in_gen2; /* ITEM_IN_GEN2 if the slots are there after this collection */
};

static struct job job;

INLINE void scan_slot(uintptr_t *slot, bool tagged, void *arg)
{
	const struct scan *scan = arg;
	uintptr_t object = slot_decode(*slot, tagged);
	uint8_t card;

	if (!is_object(object))
		return;
	card = READ_ONCE(*card_of(object));
	if (!(card & CARD_GEN)) {
		if (!stack_push(scan->tracer, (uintptr_t)slot | tagged | scan->in_gen2))
			bit_set_atomic(heap.sets[SET_RESCAN_EVACUATE],
				       region_index((uintptr_t)slot));
	} else if (unlikely(card & CARD_LEAVING)) {
		card_refers((uintptr_t)slot);
	} else if (scan->in_gen2 && (card & CARD_GEN) == 1) {
		card_remember((uintptr_t)slot);
	}
}

INLINE void scan_survivor(struct tracer *tracer, uintptr_t object, uint64_t header,
			  unsigned int source)
{
	slots_of(object, header, scan_slot, &(struct scan){ tracer, source ? ITEM_IN_GEN2 : 0 });
}

/* False when another worker got there first; `header` is then what that one wrote. */
INLINE bool claim(uintptr_t object, uint64_t *header, uint64_t replacement, bool parallel)
{
	if (parallel)
		return __atomic_compare_exchange_n(header_of(object), header, replacement, false,
						   __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	*header_of(object) = replacement;
	return true;
}

INLINE uintptr_t destination(uintptr_t object, uint64_t header)
{
	return header & H_FORWARDED ? header & ~H_FORWARDED : object;
}

/* The old header is not read again: it is the forwarding word by now. */
INLINE void copy_object(uintptr_t to, uintptr_t object, uint64_t header, size_t bytes)
{
	char *target = (char *)to + HEADER_BYTES;
	const char *source = (const char *)object;
	size_t content = bytes - HEADER_BYTES;

	/* Another worker may read it, looking back from a card on the next line. */
	WRITE_ONCE(*(uint64_t *)to, header);
	if (content <= 16) {
		memcpy(target, source, 8);
		memcpy(target + content - 8, source + content - 8, 8);
	} else if (likely(content <= 256)) {
		for (size_t done = 0; done + 16 < content; done += 16) {
			memcpy(target + done, source + done, 16);
			IN_ORDER(); /* keeps the compiler from calling memcpy() for so little */
		}
		memcpy(target + content - 16, source + content - 16, 16);
	} else {
		memcpy(target, source, content);
	}
	start_bit_set(to);
}

static uintptr_t keep_in_place(struct tracer *tracer, uintptr_t object, uint64_t header,
			       unsigned int source)
{
	if (!claim(object, &header, (header & ~H_KEYED) | H_KEPT, tracer->parallel))
		return destination(object, header);
	bit_set_atomic(heap.keeps, word_of(object - HEADER_BYTES));
	WRITE_ONCE(region_of(object)->kept, true);
	if (header & H_KEYED)
		weak_key_reached(object);
	scan_survivor(tracer, object, header, source);
	return object;
}

static NOINLINE uintptr_t forward_slowly(struct tracer *tracer, uintptr_t object, uint64_t header,
					 unsigned int source)
{
	struct space *space = &tracer->spaces[source];
	uintptr_t to;

	if (header & H_KEPT)
		return object;
	to = header & H_FIXED ? 0 : space_take(space, header, GROW_FOR_COLLECTOR);
	if (!to)
		return keep_in_place(tracer, object, header, source);
	if (!claim(object, &header, (to + HEADER_BYTES) | H_FORWARDED, tracer->parallel)) {
		space->at = to;
		return destination(object, header);
	}
	if (header & H_KEYED)
		weak_key_reached(object);
	copy_object(to, object, header & ~H_KEYED, header_bytes(header));
	scan_survivor(tracer, to + HEADER_BYTES, header, source);
	return to + HEADER_BYTES;
}

/* The winner of the header copies; the others need the address alone, and do not wait. */
INLINE uintptr_t forward(struct tracer *tracer, uintptr_t object, unsigned int source,
			 bool parallel)
{
	struct space *space = &tracer->spaces[source];
	uint64_t header = header_read(object);
	size_t bytes = header_bytes(header);
	uintptr_t to = space->at;

	if (header & H_FORWARDED)
		return header & ~H_FORWARDED;
	if (unlikely((header & (H_KEPT | H_FIXED | H_KEYED | H_ALIGNED)) ||
		     bytes > space->end - to))
		return forward_slowly(tracer, object, header, source);
	if (!claim(object, &header, (to + HEADER_BYTES) | H_FORWARDED, parallel))
		return destination(object, header);
	space->at = to + bytes;
	copy_object(to, object, header, bytes);
	scan_survivor(tracer, to + HEADER_BYTES, header, source);
	return to + HEADER_BYTES;
}

INLINE uintptr_t item_object(uintptr_t item, uintptr_t word)
{
	return item & ITEM_TAGGED ? word & ~settings.tags.mask : word;
}

INLINE void prefetch_item(uintptr_t item)
{
	__builtin_prefetch(header_of(item_object(item, *(uintptr_t *)(item & ~ITEM_BITS))), 1);
}

INLINE void process_item(struct tracer *tracer, uintptr_t item, bool parallel)
{
	uintptr_t *slot = (uintptr_t *)(item & ~ITEM_BITS), word = *slot;
	uintptr_t object = item_object(item, word);
	uint8_t card = READ_ONCE(*card_of(object));

	/* A rescan can push a slot that is already on the stack. */
	if (unlikely(card & CARD_GEN))
		return;
	WRITE_ONCE(*slot, forward(tracer, object, card_source(card), parallel) | (word ^ object));
	if ((item & ITEM_IN_GEN2) && !card_source(card))
		card_remember((uintptr_t)slot);
}

static void evacuate_round(struct tracer *tracer)
{
	if (tracer->parallel)
		stack_round(tracer, true, prefetch_item, process_item);
	else
		stack_round(tracer, false, prefetch_item, process_item);
}

/* The object that reaches into a line from an earlier one, or 0. `last` is the likeliest. */
INLINE uintptr_t object_reaching(uintptr_t line, uintptr_t last)
{
	if (last && last - HEADER_BYTES + object_bytes(last) > line)
		return last;
	if (is_large_address(line))
		return loh_find(line) ?: loh_find(line + LARGE_OFFSET);
	last = line_of(line) ? find_start_before(line - 1) : 0;
	/* A condemned header may be a forwarding word, and its object ends before this line. */
	if (!last || !generation_of(last - HEADER_BYTES))
		return 0;
	return last - HEADER_BYTES + object_bytes(last) > line ? last : 0;
}

/* Returns the line's last object. */
INLINE uintptr_t scan_line(struct scan *scan, uintptr_t line, uintptr_t last)
{
	unsigned int starts = ((uint16_t *)heap.starts)[(line - heap.base) >> LINE_SHIFT];
	uintptr_t object = starts & 1 ? 0 : object_reaching(line, last);

	for (last = 0;; starts &= starts - 1) {
		if (object) {
			uint64_t header = header_read(object);

			if (header & H_SLOTS)
				slots_between(object, header, line, line + LINE_BYTES, scan_slot,
					      scan);
			last = object;
		}
		if (!starts)
			return last;
		object = line + (size_t)__builtin_ctz(starts) * WORD_BYTES + HEADER_BYTES;
	}
}

static void scan_cards(struct tracer *tracer, size_t index)
{
	uint16_t lines[REGION_LINES];
	uint8_t *cards = region_cards(index);
	uintptr_t last = 0;
	size_t count;

	/* A dead object may point at lines that have been used again. */
	sweep_region(index);
	count = cards_find_dirty(index, lines);
	for (size_t i = 0; i < count; i++) {
		uint8_t card = cards[lines[i]];

		if (i + CARDS_AHEAD < count) {
			__builtin_prefetch((char *)line_start(index, lines[i + CARDS_AHEAD]));
			__builtin_prefetch((char *)line_start(index, lines[i + CARDS_AHEAD]) + 64);
		}
		WRITE_ONCE(cards[lines[i]], (card & ~CARD_LOGGED) | CARD_CLEAN);
		find_index_line(index, lines[i]);
		last = scan_line(&(struct scan){ tracer, card & 2 ? ITEM_IN_GEN2 : 0 },
				 line_start(index, lines[i]), last);
	}
	tracer->dirty_cards += count;
	tracer->items += 2 * count;
}

static size_t next_dirty;

static bool card_task(struct tracer *tracer)
{
	for (size_t index = region_next(SET_DIRTY, READ_ONCE(next_dirty));
	     index < heap.region_count; index = region_next(SET_DIRTY, index + 1)) {
		if (!bit_clear_atomic(heap.sets[SET_DIRTY], index))
			continue;
		WRITE_ONCE(next_dirty, index + 1);
		scan_cards(tracer, index);
		return true;
	}
	WRITE_ONCE(next_dirty, heap.region_count);
	return false;
}

void evacuate_from_cards(void)
{
	next_dirty = 0;
	job.task = card_task;
}

/* Not through the stack: slots of kept objects stay condemned, and would fill it again each time.
 */
static void rescan_slot(uintptr_t *slot, bool tagged, void *arg)
{
	const struct scan *scan = arg;
	uintptr_t object = slot_decode(*slot, tagged);

	if (is_object(object) && !generation_of(object))
		process_item(scan->tracer, (uintptr_t)slot | tagged | scan->in_gen2, false);
}

static void rescan_object(uintptr_t object, void *arg)
{
	uintptr_t start = region_start(*(size_t *)arg);
	uint8_t card = *card_of(object);
	uint64_t header = header_read(object);
	bool in_gen2 = card & CARD_GEN ? card & 2 : card_source(card);

	if ((card & CARD_GEN) || bit_test(heap.keeps, word_of(object - HEADER_BYTES)))
		slots_between(object, header, start, start + REGION_BYTES, rescan_slot,
			      &(struct scan){ tracers, in_gen2 ? ITEM_IN_GEN2 : 0 });
}

/* Finds the slots again that a full stack had no room for. */
static void rescan_region(size_t index)
{
	const uint64_t *starts = region_bits(heap.starts, index),
		       *keeps = region_bits(heap.keeps, index);

	if (index >= heap.large_start) {
		uintptr_t object = loh_find(region_start(index)) ?: loh_next(region_start(index));

		for (; object && region_index(object) <= index; object = loh_next(object))
			rescan_object(object, &index);
		return;
	}
	for (size_t word = 0; word < REGION_WORDS; word++)
		if (bit_test(starts, word) || bit_test(keeps, word))
			rescan_object(region_start(index) + word * WORD_BYTES + HEADER_BYTES,
				      &index);
}

static void drain(void)
{
	size_t index;

	job.round = evacuate_round;
	work_run(&job, NO_DEADLINE);
	job.task = NULL;
	while (unlikely((index = region_next(SET_RESCAN_EVACUATE, 0)) < heap.region_count)) {
		bit_clear(heap.sets[SET_RESCAN_EVACUATE], index);
		sweep_region(index);
		rescan_region(index);
		work_run(&job, NO_DEADLINE);
	}
}

static bool is_condemned(uintptr_t object)
{
	return is_object(object) && !generation_of(object);
}

static uintptr_t fate(uintptr_t object)
{
	uint64_t header;

	if (!is_condemned(object))
		return object;
	header = header_read(object);
	return header & (H_FORWARDED | H_KEPT) ? destination(object, header) : 0;
}

static void keep(uintptr_t *slot)
{
	if (is_condemned(*slot))
		*slot = forward(tracers, *slot, card_source(*card_of(*slot)), false);
}

size_t evacuate_pin(uintptr_t object)
{
	if (!is_condemned(object) || (header_read(object) & H_KEPT))
		return 0;
	BUG_ON(header_read(object) & H_FORWARDED, "PIN-FIRST");
	keep_in_place(tracers, object, header_read(object), card_source(*card_of(object)));
	return object_bytes(object);
}

const struct tracing evacuation = { .fate = fate, .keep = keep, .drain = drain };
