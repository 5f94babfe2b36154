#include "gc/collect/background.h"

#include "gc/collect/compact.h"
#include "gc/collect/housekeeping.h"
#include "gc/collect/mark.h"
#include "gc/collect/pause.h"
#include "gc/heap/cards.h"
#include "gc/heap/loh.h"
#include "gc/heap/sweep.h"

#define SWEEP_REGIONS 2

struct background background;

static struct marker {
	struct lock lock; /* held by whoever marks: the background thread, or a pause */
	bool wanted;	  /* by a pause */
	bool started, asleep;
	struct event work;
	uint64_t concurrent_ns;
} marker;

/* Of the collection under way; the heap lock guards them. */
static size_t opening_bytes, live_bytes;
static struct old_result result;

void background_hold(void)
{
	SEQ_STORE(marker.wanted, true);
	lock_take(&marker.lock);
}

void background_release(void)
{
	SEQ_STORE(marker.wanted, false);
	lock_drop(&marker.lock);
	marker.asleep = true;
}

void background_forget_thread(void)
{
	marker.started = false;
	marker.work.sleepers = 0;
}

static void mark_beside(void)
{
	struct tracer *tracer = &tracers[settings.workers];
	uint64_t start_ns = os_now_ns();

	lock_take(&marker.lock);
	while (READ_ONCE(background.phase) == BACKGROUND_MARKING && !READ_ONCE(marker.wanted) &&
	       !work_gang_active()) {
		if (!job_feed(&mark_job, tracer)) {
			WRITE_ONCE(background.ready, true);
			event_signal(&background.changed);
			break;
		}
		mark_job.round(tracer);
	}
	job_take_back(&mark_job, tracer);
	ATOMIC_ADD(marker.concurrent_ns, os_now_ns() - start_ns);
	lock_drop(&marker.lock);
}

static void sweep_beside(void)
{
	uint64_t start_ns;

	heap_lock_last();
	start_ns = os_now_ns();
	sweep_some(SWEEP_REGIONS);
	ATOMIC_ADD(marker.concurrent_ns, os_now_ns() - start_ns);
	background_sweep(0);
	heap_unlock();
}

static void *background_main(void *arg)
{
	os_thread_ready();
	for (uint64_t chores_ns = 0;;) {
		int seen = event_read(&marker.work);
		enum background_phase phase = READ_ONCE(background.phase);

		if (phase == BACKGROUND_SWEEPING) {
			sweep_beside();
		} else if (phase == BACKGROUND_MARKING && !READ_ONCE(background.ready) &&
			   !READ_ONCE(marker.wanted)) {
			work_yield_to_gang();
			mark_beside();
		} else {
			if (chores_ns == NO_DEADLINE || os_now_ns() >= chores_ns)
				chores_ns = housekeeping_run();
			event_wait(&marker.work, seen, chores_ns);
		}
	}
	return arg;
}

bool background_available(void)
{
	if (!marker.started)
		marker.started = !os_thread_start("tenure-gc", background_main, NULL);
	return marker.started;
}

void background_notify(void)
{
	bool needed =
		housekeeping_needed() || (marker.asleep && background.phase != BACKGROUND_IDLE);

	marker.asleep = false;
	if (needed && background_available())
		event_signal(&marker.work);
}

void background_open(void)
{
	struct old_shape shape = compact_survey();

	/* The marker may still be on its way out of the last collection. */
	background_hold();
	if (pacer_wants_compaction(&pacer, &shape))
		compact_choose(pacer_compaction_bytes(&shape), false);
	opening_bytes = heap.gen[2].object_bytes;
	mark_begin(&background.collection);
	WRITE_ONCE(marker.concurrent_ns, 0);
	WRITE_ONCE(background.ready, false);
	WRITE_ONCE(background.phase, BACKGROUND_MARKING);
	heap.logging = true;
	background_release();
}

static void close_marking(void)
{
	struct collection *collection = &background.collection;

	result.floating_bytes = heap.gen[2].object_bytes - opening_bytes;
	result.floating_loh_bytes = loh.used_bytes - collection->event.loh_before_bytes;
	heap.logging = false;
	live_bytes = mark_end(collection);
	heap.gen[2].object_bytes = live_bytes + result.floating_bytes;
	collection->event.compacted = compact_pending();
	WRITE_ONCE(background.phase, BACKGROUND_SWEEPING);
	lap_end(collection, &collection->event.sweep_ns);
}

void background_mark(uint64_t deadline_ns)
{
	struct collection *collection = &background.collection;
	bool done;

	background_hold();
	done = mark_drain(deadline_ns);
	lap_end(collection, &collection->event.trace_ns);
	if (done)
		close_marking();
	WRITE_ONCE(background.ready, false);
	background_release();
}

void background_sweep(size_t regions)
{
	struct collection *collection = &background.collection;
	struct heap_sizes sizes;
	size_t arrived_bytes;

	if (background.phase != BACKGROUND_SWEEPING || sweep_some(regions))
		return;
	sizes = heap_sizes();
	result.floating_bytes = excess(heap.gen[2].object_bytes, live_bytes);
	result.untraced = (unsigned int)collection->event.untraced;
	result.untraced_bytes = (result.untraced & 1 ? collection->before[0] : 0) +
				(result.untraced & 2 ? collection->before[1] : 0);
	result.proven_bytes = heap.proven_bytes;
	/* The young survivors were marked with the rest: all the traced ones, and the proven. */
	arrived_bytes = collection->survived[0] + collection->survived[1] - result.untraced_bytes +
			result.proven_bytes;
	collection->survived[2] =
		min_size(excess(live_bytes, arrived_bytes), collection->before[2]);
	pacer_after_old(&pacer, &sizes, &result);
	collection->event.concurrent_ns += READ_ONCE(marker.concurrent_ns);
	WRITE_ONCE(background.phase, BACKGROUND_IDLE);
	collection_end(collection);
	event_signal(&background.changed);
}

void background_finish(void)
{
	struct collection *collection = &background.collection;

	if (background.phase == BACKGROUND_IDLE)
		return;
	collection->this_pause_ns = 0;
	if (background.phase == BACKGROUND_MARKING)
		background_mark(NO_DEADLINE);
	sweep_some(SIZE_MAX);
	lap_end(collection, &collection->event.sweep_ns);
	lap_end_cpu(collection);
	background_sweep(0);
}

void background_abandon(void)
{
	if (background.phase == BACKGROUND_MARKING) {
		heap.logging = false;
		mark_abandon();
		compact_cancel();
	}
	sweep_some(SIZE_MAX);
	background.phase = BACKGROUND_IDLE;
	background.ready = false;
}
