#include "gc/thread/buffer.h"

#include <string.h>

#define BUFFER_LINES 128
#define PREFETCH_LINES 16

static void move_to(struct thread *thread, struct span span)
{
	WRITE_ONCE(thread->recount, thread->recount + 1);
	__atomic_store_n(&thread->counted, span.start, __ATOMIC_RELEASE);
	__atomic_store_n(&thread->buffer->cursor, span.start, __ATOMIC_RELEASE);
	__atomic_store_n(&thread->recount, thread->recount + 1, __ATOMIC_RELEASE);
	thread->buffer->limit = span.start;
	thread->buffer_end = span.end;
}

static void give_back_rest(struct thread *thread)
{
	buffer_count(thread);
	if (thread->filling)
		cursor_advance(thread->filling, thread->buffer->cursor);
	thread->filling = NULL;
	IN_ORDER();
}

/* The processor sees a run coming, but not the jump to the next hole. */
static void prefetch_next_hole(const struct cursor *cursor, uintptr_t end)
{
	size_t after = line_of(end - 1) + 1;
	size_t from = bit_find(cursor->region->free, after, REGION_LINES, true);
	size_t to = bit_find(cursor->region->free, from,
			     min_size(from + PREFETCH_LINES, REGION_LINES), false);

	for (size_t at = from * LINE_BYTES; from > after && at < to * LINE_BYTES; at += 64)
		__builtin_prefetch((char *)region_start(cursor->index) + at, 1);
}

bool buffer_refill(struct thread *thread, size_t bytes)
{
	struct span span = { 0, 0 };
	struct cursor *cursor;

	give_back_rest(thread);
	cursor = cursors_find(thread->cursors, lines_for(bytes), BUFFER_LINES, &span);
	if (cursor) {
		memset((void *)span.start, 0, span.end - span.start);
		prefetch_next_hole(cursor, span.end);
		bit_set(cursor->region->chunks, line_of(span.start));
	}
	move_to(thread, span);
	IN_ORDER();
	thread->filling = cursor;
	return cursor;
}

void buffer_retire(struct thread *thread)
{
	give_back_rest(thread);
	move_to(thread, (struct span){ 0, 0 });
	for (size_t i = 0; i < 2; i++) {
		cursor_release(&thread->cursors[i], 0);
		thread->cursors[i].fruitless = 0;
	}
}

UNCHECKED uint64_t buffer_allocated_bytes(const struct thread *thread)
{
	for (int tries = 0; tries < 100; tries++) {
		unsigned int recount = __atomic_load_n(&thread->recount, __ATOMIC_ACQUIRE);
		uint64_t bytes = __atomic_load_n(&thread->small_bytes, __ATOMIC_ACQUIRE) -
				 __atomic_load_n(&thread->counted, __ATOMIC_ACQUIRE) +
				 __atomic_load_n(&thread->buffer->cursor, __ATOMIC_ACQUIRE);

		if (recount % 2 == 0 && recount == READ_ONCE(thread->recount))
			return bytes;
	}
	/* It lost its core in mid-update, so this is at most one buffer behind. */
	return READ_ONCE(thread->small_bytes);
}
