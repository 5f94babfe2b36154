/*
 * A thread's allocation buffer: a short run of lines, zeroed just before use so
 * that it is in the first-level cache. Every function needs the thread itself,
 * having entered, or the thread frozen.
 */
#ifndef GC_THREAD_BUFFER_H
#define GC_THREAD_BUFFER_H

#include "gc/thread/thread.h"

/* Brings small_bytes and the sampler up to the cursor. */
INLINE void buffer_count(struct thread *thread)
{
	size_t bytes = thread->buffer->cursor - thread->counted;

	WRITE_ONCE(thread->recount, thread->recount + 1);
	__atomic_store_n(&thread->small_bytes, thread->small_bytes + bytes, __ATOMIC_RELEASE);
	__atomic_store_n(&thread->counted, thread->buffer->cursor, __ATOMIC_RELEASE);
	__atomic_store_n(&thread->recount, thread->recount + 1, __ATOMIC_RELEASE);
	thread->sampler.countdown -= (int64_t)bytes;
}

/* After buffer_count(): sends the allocation that is due to be sampled to the slow path. */
INLINE void buffer_set_limit(struct thread *thread)
{
	size_t room = thread->buffer_end - thread->buffer->cursor;
	int64_t countdown = thread->sampler.countdown;

	thread->buffer->limit = thread->buffer->cursor +
				(countdown > 0 ? min_size(room, (size_t)countdown - 1) : 0);
}

/* Replaces the buffer with one of `bytes` or more. False when cursors_for() needs a region. */
bool buffer_refill(struct thread *thread, size_t bytes);
/* With the heap lock held: gives up the buffer and its regions. */
void buffer_retire(struct thread *thread);
/* What the thread has allocated from buffers. Any thread may ask. */
uint64_t buffer_allocated_bytes(const struct thread *thread);

#endif
