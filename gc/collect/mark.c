#include "gc/collect/mark.h"

#include "gc/collect/finalize.h"
#include "gc/collect/verify.h"
#include "gc/collect/weak.h"
#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/handles.h"
#include "gc/heap/loh.h"
#include "gc/heap/sweep.h"
#include "gc/thread/roots.h"

/* An item with this bit is the address where the scan of a large object goes on. */
#define ITEM_SLICE 1
#define SLICE_BYTES (2 * KB)

/* Whether some region is to be emptied, so that slots pointing there must be noted. */
static bool any_leaving;

INLINE bool in_snapshot(uintptr_t object)
{
	return bit_test(region_of(object)->snapshot, line_of(object));
}

static bool is_marked(uintptr_t object)
{
	if (is_large_address(object))
		return READ_ONCE(block_of(object)->marked);
	return !in_snapshot(object) || bit_test(heap.marks, word_of(object) - 1);
}

/* False when it was marked already. */
INLINE bool set_marks(size_t first, size_t last, bool parallel)
{
	uint64_t *word = &heap.marks[first / 64], bits = bit_mask(first);

	if (likely(first / 64 == last / 64))
		bits |= bit_mask(last);
	if (!parallel)
		WRITE_ONCE(*word, READ_ONCE(*word) | bits);
	else if (__atomic_fetch_or(word, bits, __ATOMIC_RELAXED) & bit_mask(first))
		return false;
	if (unlikely(first / 64 != last / 64)) {
		if (parallel)
			bit_set_atomic(heap.marks, last);
		else
			bit_set(heap.marks, last);
	}
	return true;
}

INLINE void note_keyed(uintptr_t object, uint64_t header)
{
	if (unlikely(header & H_KEYED)) {
		WRITE_ONCE(*header_of(object), header & ~H_KEYED);
		weak_key_reached(object);
	}
}

/* Returns the header of an object that this call marked, else 0. */
INLINE uint64_t mark_small(struct tracer *tracer, uintptr_t object, bool parallel)
{
	size_t first = word_of(object) - 1;
	uint64_t header;

	if (!in_snapshot(object) || bit_test(heap.marks, first))
		return 0;
	header = header_read(object);
	if (!set_marks(first, first + header_bytes(header) / WORD_BYTES - 1, parallel))
		return 0;
	tracer->marked_bytes += header_bytes(header);
	note_keyed(object, header);
	return header;
}

static uint64_t mark_large(uintptr_t object)
{
	if (is_marked(object) ||
	    __atomic_exchange_n(&block_of(object)->marked, true, __ATOMIC_RELAXED))
		return 0;
	note_keyed(object, header_read(object));
	return header_read(object);
}

static void rescan_later(uintptr_t object)
{
	bit_set_atomic(heap.sets[SET_RESCAN_MARK], region_index(object));
}

static NOINLINE void push_failed(struct tracer *tracer, uintptr_t object)
{
	if (is_large_address(object) ? mark_large(object)
				     : mark_small(tracer, object, tracer->parallel))
		rescan_later(object);
}

INLINE void push(struct tracer *tracer, uintptr_t object)
{
	if (!stack_push(tracer, object))
		push_failed(tracer, object);
}

INLINE void scan_slot(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t object = slot_decode(READ_ONCE(*slot), tagged);

	if (!is_object(object))
		return;
	if (unlikely(any_leaving) && bit_test(heap.sets[SET_LEAVING], region_index(object)))
		card_refers((uintptr_t)slot);
	push(arg, object);
}

static NOINLINE void process_large(struct tracer *tracer, uintptr_t item)
{
	uintptr_t from = item & ~ITEM_SLICE, object = item & ITEM_SLICE ? loh_find(from) : item;
	uint64_t header = item & ITEM_SLICE ? header_read(object) : mark_large(object);

	if (!(header & H_SLOTS))
		return;
	if (from + SLICE_BYTES < object - HEADER_BYTES + object_bytes(object) &&
	    !stack_push(tracer, (from + SLICE_BYTES) | ITEM_SLICE))
		rescan_later(object);
	slots_between(object, header, from, from + SLICE_BYTES, scan_slot, tracer);
}

INLINE void prefetch_item(uintptr_t item)
{
	__builtin_prefetch(header_of(item));
	__builtin_prefetch(&heap.marks[word_of(item) / 64], 1);
	__builtin_prefetch(&region_of(item)->snapshot[line_of(item) / 64]);
}

INLINE void process_item(struct tracer *tracer, uintptr_t item, bool parallel)
{
	if (unlikely(is_large_address(item)))
		process_large(tracer, item);
	else
		slots_of(item, mark_small(tracer, item, parallel), scan_slot, tracer);
}

static void mark_round(struct tracer *tracer)
{
	if (tracer->parallel)
		stack_round(tracer, true, prefetch_item, process_item);
	else
		stack_round(tracer, false, prefetch_item, process_item);
}

struct job mark_job = { .round = mark_round };

static void push_if_unmarked(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t object = slot_decode(*slot, tagged);

	if (is_object(object) && (any_leaving || !is_marked(object)))
		scan_slot(slot, tagged, arg);
}

static void rescan_object(uintptr_t object, void *arg)
{
	if (is_marked(object) && (is_large_address(object) || in_snapshot(object)))
		slots_of(object, header_read(object), push_if_unmarked, arg);
	/* Emptied now, the stack has room for more. */
	work_run(&mark_job, NO_DEADLINE);
}

static void rescan_region(size_t index)
{
	bit_clear(heap.sets[SET_RESCAN_MARK], index);
	if (index < heap.small_end) {
		find_each_in_region(index, rescan_object, tracers);
		return;
	}
	for (uintptr_t object = loh_next(region_start(index));
	     object && region_index(object) == index; object = loh_next(object))
		rescan_object(object, tracers);
}

bool mark_drain(uint64_t deadline_ns)
{
	size_t index;

	if (!work_run(&mark_job, deadline_ns))
		return false;
	while (unlikely((index = region_next(SET_RESCAN_MARK, 0)) < heap.region_count))
		rescan_region(index);
	return true;
}

static void drain(void)
{
	mark_drain(NO_DEADLINE);
}

static uintptr_t fate(uintptr_t object)
{
	return !is_object(object) || is_marked(object) ? object : 0;
}

static void keep(uintptr_t *slot)
{
	if (is_object(*slot))
		push(tracers, *slot);
}

const struct tracing marking = { .generation = 2, .fate = fate, .keep = keep, .drain = drain };

static void keep_root(uintptr_t object, const struct root_source *source, void *arg)
{
	struct ev_gc_end *event = arg;

	(void)source;
	if (event->background)
		keep(&object);
	if (event->background || !is_object(object) || is_marked(object))
		return;
	/* Marked at once, so that an object with many roots is counted once. */
	event->pinned_objects++;
	event->pinned_bytes += object_bytes(object);
	process_item(tracers, object, false);
}

/* A thread that is about to store here has already seen that no marking was under way. */
static void keep_overwritten(uintptr_t slot)
{
	uintptr_t word = slot % WORD_BYTES ? 0 : *(uintptr_t *)slot;
	uintptr_t object = find_object(word & ~settings.tags.mask);

	keep(&object);
}

void mark_begin(struct collection *collection)
{
	any_leaving = region_next(SET_LEAVING, 0) < heap.region_count;
	sweep_take_snapshot();
	collection->root_bytes = roots_each(false, keep_root, &collection->event);
	if (collection->event.background)
		roots_each_interrupted(keep_overwritten);
	for_each_handle(handle, 2) {
		if (handle->kind == TN_HANDLE_PINNED)
			keep_root(handle->object, NULL, &collection->event);
		else if (handle->kind == TN_HANDLE_STRONG)
			keep(&handle->object);
	}
	finalize_each_ready(2, keep);
	job_take_back(&mark_job, tracers);
	lap_end(collection, &collection->event.roots_ns);
}

static void *sample_fate(void *object, unsigned int *generation)
{
	*generation = generation_of((uintptr_t)object);
	return (void *)fate((uintptr_t)object);
}

static void *sample_fate_aged(void *object, unsigned int *generation)
{
	object = sample_fate(object, generation);
	*generation += *generation < 2;
	return object;
}

static size_t take_marked_bytes(void)
{
	size_t bytes = 0;

	for (struct tracer *tracer = tracers; tracer <= tracers + settings.workers; tracer++) {
		bytes += tracer->marked_bytes;
		tracer->marked_bytes = 0;
	}
	return bytes;
}

size_t mark_end(struct collection *collection)
{
	struct ev_gc_end *event = &collection->event;
	size_t loh_bytes = loh.used_bytes;

	event->finalizers_queued += weak_resolve(&marking);
	trace_on_survivors(event->seq, 2, true, event->background ? sample_fate : sample_fate_aged);
	lap_end(collection, &event->weak_ns);
	if (settings.verify)
		verify_or_die(verify_marks(&marking), "after marking");
	loh_sweep();
	event->loh_survived_bytes = event->loh_before_bytes - (loh_bytes - loh.used_bytes);
	sweep_begin();
	return take_marked_bytes();
}

void mark_abandon(void)
{
	for_each_thread(thread)
		if (thread->deleted)
			thread->deleted->count = 0;
	for (struct block *block; (block = list_take(&mark_job.shared));)
		block_put(block);
	mark_job.shared_blocks = 0;
	take_marked_bytes();
	for_each_region(index, SET_RESCAN_MARK)
		bit_clear(heap.sets[SET_RESCAN_MARK], index);
	for (uintptr_t object = loh_next(0); object; object = loh_next(object))
		block_of(object)->marked = false;
	heap_clear_marks();
}
