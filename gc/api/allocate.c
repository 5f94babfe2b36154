/* Allocation, beyond the inline path. */
#include <string.h>

#include "gc/api/api.h"
#include "gc/collect/background.h"
#include "gc/collect/pause.h"
#include "gc/collect/trigger.h"
#include "gc/heap/loh.h"
#include "gc/heap/sweep.h"
#include "gc/heap/types.h"
#include "gc/thread/buffer.h"
#include "gc/trace/snapshot.h"

#define MAX_OBJECT_BYTES ((size_t)1 << 46)
/* How much sweeping an allocation does, in steps, before it lets the heap grow. */
#define SWEEP_STEPS 16
#define SWEEP_STEP_REGIONS 4

static int register_type(struct tn_type *type)
{
	int id;

	/* No pause is under way while this thread holds the lock, so it may call malloc(). */
	heap_lock();
	id = type->finalizer ? finalizer_start() : 0;
	if (!id && !type->inline_.header)
		id = types_add(type);
	else if (!id && layout_of(type->inline_.header)->type != type)
		id = fail(-EINVAL, "type %.80s: a copy of a used descriptor, or not zeroed first",
			  type->name ?: "");
	if (id > 0)
		trace_on_type((uint32_t)id, type);
	heap_unlock();
	return id < 0 ? id : 0;
}

int tn_type_register(struct tn_type *type)
{
	int err;

	if (!api_enter())
		return -errno;
	err = register_type(type);
	api_leave();
	return err;
}

static size_t acquire_region(struct cursor *cursor)
{
	enum pool_wish wish = trigger_wish();
	size_t lines = 0;

	for (int step = 0; step < SWEEP_STEPS && heap.unswept && !lines; step++) {
		lines = cursor_acquire(cursor, wish, GROW_NOT);
		if (!lines)
			sweep_some(SWEEP_STEP_REGIONS);
	}
	if (!lines && trigger_fills_holes()) {
		lines = cursor_acquire(cursor, wish, GROW_NOT);
		wish = WISH_HOLES;
	}
	if (!lines)
		lines = cursor_acquire(cursor, wish, GROW_FOR_PROGRAM);
	return lines ? lines : cursor_acquire(cursor, WISH_SCRAPS, GROW_NOT);
}

static NOINLINE bool refill_from_heap(struct thread *thread, size_t bytes)
{
	struct cursor *cursor = cursors_for(thread->cursors, lines_for(bytes));
	unsigned int attempt = 0;
	bool filled = false;

	heap_lock();
	trigger_charge(-(ptrdiff_t)cursor_release(cursor, 0));
	trigger_small();
	for (;;) {
		size_t lines = acquire_region(cursor);
		struct span span;

		trigger_charge((ptrdiff_t)lines);
		filled = cursor_find(cursor, lines_for(bytes), lines_for(bytes), true, &span);
		if (filled || (!lines && !trigger_exhausted(attempt++)))
			break;
		trigger_charge(-(ptrdiff_t)cursor_release(cursor, 0));
	}
	heap_unlock();
	return filled && buffer_refill(thread, bytes);
}

INLINE uintptr_t allocate_young(struct thread *thread, uint64_t header)
{
	struct tn_buffer_ *buffer = &tn_buffer_;
	size_t bytes = header_bytes(header), padding = padding_at(buffer->cursor, header);
	uintptr_t at;

	if (padding + bytes > thread->buffer_end - buffer->cursor) {
		padding = padding_at(0, header);
		if (!buffer_refill(thread, padding + bytes) &&
		    !refill_from_heap(thread, padding + bytes))
			return 0;
	}
	at = buffer->cursor;
	WRITE_ONCE(buffer->cursor, at + padding + bytes);
	IN_ORDER();
	/* Padding is an object of type 0. */
	*(uint64_t *)at = padding;
	*(uint64_t *)(at + padding) = header;
	WRITE_ONCE(thread->counted, thread->counted + padding);
	return at + padding + HEADER_BYTES;
}

static uintptr_t place_fixed(uint64_t header)
{
	uintptr_t at = space_take(&fixed_space, header, GROW_FOR_PROGRAM);

	fixed_space.exhausted = false;
	if (!at)
		return 0;
	memset((void *)at, 0, header_bytes(header));
	*(uint64_t *)at = header;
	start_bit_set(at);
	heap.gen[2].object_bytes += header_bytes(header);
	totals.pinned_bytes += header_bytes(header);
	return at + HEADER_BYTES;
}

static uintptr_t place_large(size_t bytes, uint64_t header, struct span *zero)
{
	uintptr_t object =
		loh_allocate(bytes, header, background.phase == BACKGROUND_MARKING, zero);

	if (object)
		totals.large_bytes += align_up(bytes, WORD_BYTES);
	return object;
}

/* A pause need not wait for this: the object is pinned, and says that it holds no references. */
static void zero_large(uintptr_t object, size_t bytes, uint64_t header, struct span zero)
{
	uintptr_t end = object - HEADER_BYTES + align_up(bytes, WORD_BYTES);

	thread_leave();
	memset((void *)object, 0, excess(min_size(zero.start, end), object));
	memset((void *)max_size(zero.end, object), 0, excess(end, max_size(zero.end, object)));
	thread_enter();
	/* Releases the block to the marker, which may be the first to see the object elsewhere. */
	__atomic_fetch_or(header_of(object), header & H_SLOTS, __ATOMIC_SEQ_CST);
}

static NOINLINE uintptr_t allocate_old(struct thread *thread, size_t bytes, uint64_t header)
{
	bool large = !(header & H_SIZE);
	unsigned int attempt = 0;
	struct span zero;
	uintptr_t object;

	if (bytes > heap.limit_bytes)
		return 0;
	heap_lock();
	trigger_old();
	do
		object = large ? place_large(bytes, header, &zero) : place_fixed(header);
	while (!object && trigger_exhausted(attempt++));
	heap_unlock();
	if (!object)
		return 0;
	if (large)
		zero_large(object, bytes, header, zero);
	thread->old_bytes += align_up(bytes, WORD_BYTES);
	thread->sampler.countdown -= (int64_t)align_up(bytes, WORD_BYTES);
	return object;
}

INLINE uintptr_t place(struct thread *thread, size_t bytes, uint64_t header)
{
	return (header & H_SIZE) && !(header & H_FIXED) ? allocate_young(thread, header)
							: allocate_old(thread, bytes, header);
}

/* Garbage that waits for its finalizer cannot be freed by any number of collections. */
static NOINLINE uintptr_t place_after_finalizers(struct thread *thread, size_t bytes,
						 uint64_t header)
{
	bool worth_retrying;

	api_leave();
	worth_retrying = finalizer_catch_up();
	thread_enter();
	return worth_retrying ? place(thread, bytes, header) : 0;
}

/* Returns the size with the header, or 0. */
INLINE size_t size_of(const struct tn_type *type, size_t length)
{
	size_t bytes;

	if (length && !type->element_size)
		fail(0, "type %.80s is no array, so the length must be 0", type->name);
	else if (__builtin_mul_overflow(length, type->element_size, &bytes) ||
		 bytes > MAX_OBJECT_BYTES)
		fail(0, "type %.80s: the size of %zu elements overflows", type->name, length);
	else
		return layout_of(type->inline_.header)->overhead_bytes + type->size + bytes;
	return 0;
}

static NOINLINE void stress(struct thread *thread)
{
	if (--thread->stress_left)
		return;
	thread->stress_left = settings.stress;
	heap_lock();
	trigger_stress();
	heap_unlock();
}

static NOINLINE void *exhausted(const struct tn_type *type, size_t bytes)
{
	api_leave();
	snapshot_serve(SNAPSHOT_OUT_OF_MEMORY);
	errno = -fail(-ENOMEM, "no room for %zu bytes of %.80s; the heap holds %zu of at most %zu",
		      bytes, type->name, READ_ONCE(heap.resident_bytes), heap.limit_bytes);
	return NULL;
}

static NOINLINE void *refused(void)
{
	api_leave();
	errno = EINVAL;
	return NULL;
}

INLINE void *allocate(struct tn_type *type, size_t length, uint64_t flags, struct call_site site)
{
	struct thread *thread = api_enter();
	uintptr_t object;
	uint64_t header;
	size_t bytes;

	if (unlikely(!thread))
		return NULL;
	if (unlikely(!__atomic_load_n(&type->inline_.header, __ATOMIC_ACQUIRE)) &&
	    register_type(type))
		return refused();
	bytes = size_of(type, length);
	if (unlikely(!bytes))
		return refused();
	if (unlikely(settings.stress))
		stress(thread);
	header = (type->inline_.header & ~H_SIZE) | flags;
	if (bytes < layout_of(header)->large_bytes)
		header |= bytes;

	object = place(thread, bytes, header);
	if (unlikely(!object))
		object = place_after_finalizers(thread, bytes, header);
	if (unlikely(!object || (type->finalizer && !list_push(&thread->finalizable, object))))
		return exhausted(type, bytes);
	buffer_count(thread);
	if (unlikely(thread->sampler.countdown <= 0)) {
		call_site_bound(&site, thread);
		trace_on_alloc(&thread->sampler, (void *)object, header_type(header),
			       object_bytes(object), !(header & H_SIZE), &site);
	}
	buffer_set_limit(thread);
	api_leave();
	return (void *)object;
}

NOINLINE void *tn_new_slow_(struct tn_type *type, size_t length)
{
	return allocate(type, length, 0, CALL_SITE());
}

NOINLINE void *tn_new_pinned(struct tn_type *type, size_t length)
{
	return allocate(type, length, H_FIXED, CALL_SITE());
}

uint64_t tn_thread_allocated_bytes(void)
{
	return self ? buffer_allocated_bytes(self) + self->old_bytes : 0;
}
