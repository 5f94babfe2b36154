#include "gc/collect/pause.h"

#include "gc/collect/finalize.h"
#include "gc/collect/mark.h"
#include "gc/heap/cards.h"
#include "gc/heap/loh.h"
#include "gc/thread/buffer.h"
#include "gc/thread/roots.h"

/* No collection of a smaller heap lasts long enough to call helpers. */
#define HELPERS_FROM_BYTES (4 * MB)
/* With fewer stores than this between two pauses, a card is seldom hit twice. */
#define CALLS_BEFORE_HOT 65536
/* About 2 ms of scanning for each worker. */
#define SPARE_CARDS_PER_WORKER 65536

struct pacer pacer;
enum tn_latency latency;
struct space fixed_space NOT_A_ROOT = { .generation = 2 };

static unsigned int allocating_threads;

struct pause {
	struct collection *collection;
	void (*fn)(void *);
	void *arg;
};

struct heap_sizes heap_sizes(void)
{
	struct heap_sizes sizes = {
		.gen1_bytes = heap.gen[1].lines * LINE_BYTES,
		.gen2_bytes = max_size(heap.gen[2].lines * LINE_BYTES, heap.gen[2].object_bytes),
		.gen2_object_bytes = heap.gen[2].object_bytes,
		.loh_bytes = loh.used_bytes,
		.loh_slot_bytes = loh.slot_bytes,
		.loh_objects = loh.objects,
		.limit_bytes = heap.limit_bytes,
		.threads = allocating_threads,
		.workers = settings.workers,
		.spare_core = settings.workers > max_size(allocating_threads, 1) &&
			      latency != TN_LATENCY_BATCH,
	};

	return sizes;
}

void pause_retire_thread(struct thread *thread)
{
	buffer_retire(thread);
	finalize_adopt(&thread->finalizable);
	if (thread->deleted && thread->deleted->count) {
		job_give(&mark_job, thread->deleted);
		thread->deleted = NULL;
	}
}

static void retire_all(void)
{
	unsigned int allocating = 0;

	for_each_thread(thread) {
		allocating +=
			thread->cursors[0].region || thread->cursors[1].region || thread == self;
		pause_retire_thread(thread);
	}
	/* Two pauses in quick succession see few threads, so the count falls slowly. */
	allocating_threads = (unsigned int)max_size(allocating, allocating_threads * 3 / 4);
	for_each_thread(thread) {
		thread->needless_calls = CALLS_BEFORE_HOT;
		thread->spare_cards = SPARE_CARDS_PER_WORKER * settings.workers /
				      (unsigned int)max_size(allocating_threads, 1);
	}
	space_close(&fixed_space);
	pool_file_spent();
	heap.gen[0].object_bytes = totals_small_bytes() - totals.aged_bytes;
}

static void stop_and_call(void *arg)
{
	const struct pause *pause = arg;
	struct ev_gc_end *event = &pause->collection->event;
	struct stop_report report;

	pause->collection->this_pause_ns = 0;
	trace_on_pause(true);
	lap_start();
	world_stop(&report);
	lap_end(pause->collection, &event->stop_ns);
	lap_start_cpu();
	event->hijacked += report.interrupted;
	if (report.slowest_tid)
		event->slowest_tid = (uint64_t)report.slowest_tid;
	roots_locate_threads();
	retire_all();

	pause->fn(pause->arg);

	totals.aged_bytes = totals_small_bytes() - heap.gen[0].object_bytes;
	/* An interrupted barrier may have seen its card dirty, or its slot young, and not stored
	 * yet. */
	roots_each_interrupted(card_dirty);
	lap_end_cpu(pause->collection);
	lap_end(pause->collection, &event->sweep_ns);
	world_resume();
	trace_on_pause(false);
}

static void hold_and_stop(void *arg)
{
	roots_hold(stop_and_call, arg);
}

void pause_run(struct collection *collection, void (*fn)(void *), void *arg)
{
	int saved_errno = errno;

	if (settings.server || heap.resident_bytes >= HELPERS_FROM_BYTES)
		work_start_helpers();
	thread_freeze(hold_and_stop, &(struct pause){ collection, fn, arg });
	if (finalize_backlog())
		event_signal(&finalization.filled);
	errno = saved_errno;
}
