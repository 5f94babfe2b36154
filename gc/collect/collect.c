#include "gc/collect/collect.h"

#include "gc/collect/background.h"
#include "gc/collect/compact.h"
#include "gc/collect/mark.h"
#include "gc/collect/pause.h"
#include "gc/collect/verify.h"
#include "gc/collect/young.h"
#include "gc/heap/cards.h"
#include "gc/heap/sweep.h"
#include "gc/thread/thread.h"

/* What sweeping a region counts as, when the gang decides whether to call helpers. */
#define SWEEP_ITEMS_PER_REGION 256

bool compact_loh_requested;

struct run {
	const struct request *request;
	struct collection *collection;
};

static void promote_untraced(struct collection *collection, unsigned int generation)
{
	collection->event.untraced |= 1U << generation;
	if (collection->event.background)
		sweep_measure(generation);
	pacer_after_untraced(&pacer, generation, heap.gen[generation].object_bytes);
	young_promote_whole(generation);
	/* A dirty card spares the barrier its slow path, so they are cleaned only for a trace. */
	if (!generation && (collection->event.background || pacer_traces(&pacer, 0)))
		collection->event.dirty_cards += cards_dirty_to_remembered();
	young_report_whole(collection, generation);
	lap_end(collection, &collection->event.sweep_ns);
}

static void trace_young(struct collection *collection, unsigned int generation)
{
	bool leaving = generation && background.phase != BACKGROUND_MARKING && compact_pending();
	struct young_result result = { .generation = generation };
	struct heap_sizes sizes;

	young_evacuate(collection,
		       &(struct evacuation_plan){ .generation = generation,
						  .leaving_bytes = leaving ? SIZE_MAX : 0 });
	if (leaving)
		return;
	for (size_t gen = 0; gen <= generation; gen++) {
		result.before_bytes[gen] = collection->before[gen];
		result.survived_bytes[gen] = collection->survived[gen];
	}
	result.items = collection->items;
	result.root_bytes = collection->root_bytes;
	result.attached = thread_count;
	result.signalled = collection->event.hijacked;
	sizes = heap_sizes();
	pacer_after_traced(&pacer, &sizes, &result);
}

static void collect_young(struct collection *collection, unsigned int generation, bool may_skip)
{
	/* Only a trace finds the slots of new gen2 objects that point into leaving regions. */
	if (generation && (!may_skip || pacer_traces(&pacer, 1) || compact_pending())) {
		trace_young(collection, 1);
		return;
	}
	if (generation)
		promote_untraced(collection, 1);
	if (!may_skip || pacer_traces(&pacer, 0))
		trace_young(collection, 0);
	else
		promote_untraced(collection, 0);
}

static void open_background(struct collection *collection, bool may_skip)
{
	collect_young(collection, 1, may_skip);
	young_promote_whole(1);
	young_report_whole(collection, 1);
	background_open();
}

static size_t next_unswept;

static bool sweep_task(struct tracer *tracer)
{
	size_t index = ATOMIC_ADD(next_unswept, 1);

	if (index >= heap.small_end)
		return false;
	if (bit_test(heap.sets[SET_UNSWEPT], index)) {
		sweep_region(index);
		tracer->items += SWEEP_ITEMS_PER_REGION;
	}
	return true;
}

static void mark_and_sweep(struct collection *collection)
{
	struct job sweeping = { .round = mark_job.round, .task = sweep_task };
	size_t marked_bytes;

	mark_begin(collection);
	mark_drain(NO_DEADLINE);
	lap_end(collection, &collection->event.trace_ns);
	marked_bytes = mark_end(collection);

	heap.gen[0].object_bytes = heap.gen[1].object_bytes = 0;
	next_unswept = 0;
	work_run(&sweeping, NO_DEADLINE);
	heap.gen[2].object_bytes =
		marked_bytes - heap.gen[0].object_bytes - heap.gen[1].object_bytes;
	for (size_t gen = 0; gen < GENERATIONS; gen++)
		collection->survived[gen] = heap.gen[gen].object_bytes;
}

static void promote_marked_gen0(struct collection *collection)
{
	young_promote_whole(0);
	collection->event.dirty_cards += cards_dirty_to_remembered();
}

static void collect_blocking(struct collection *collection, const struct request *request)
{
	struct old_shape shape;
	struct heap_sizes sizes;
	bool thorough;

	compact_cancel();
	mark_and_sweep(collection);
	young_promote_whole(1);
	shape = compact_survey();
	lap_end(collection, &collection->event.sweep_ns);

	sizes = heap_sizes();
	thorough = request->compact || pacer_needs_compaction(&pacer, &sizes, &shape);
	if ((thorough || pacer_wants_compaction(&pacer, &shape)) &&
	    compact_choose(SIZE_MAX, thorough))
		compact_now(collection);
	else if (request->compact || heap.gen[0].object_bytes < collection->before[0] / 2)
		young_evacuate(collection, &(struct evacuation_plan){ .marked = true });
	else
		promote_marked_gen0(collection);
	if (request->compact_loh || compact_loh_requested)
		compact_loh(collection);
	WRITE_ONCE(compact_loh_requested, false);
	sizes = heap_sizes();
	pacer_after_old(&pacer, &sizes,
			&(struct old_result){ .untraced = 1,
					      .untraced_bytes = collection->before[0],
					      .proven_bytes = collection->survived[0] });
}

static void run_stopped(void *arg)
{
	const struct request *request = ((struct run *)arg)->request;
	struct collection *collection = ((struct run *)arg)->collection;

	if (settings.verify)
		verify_or_die(verify_heap(), "before a collection");
	collection_resolve_cards();
	if (request->generation == 2)
		background_finish();
	collection_note_sizes(collection);
	if (request->generation < 2)
		collect_young(collection, request->generation, request->may_skip_tracing);
	else if (collection->event.background)
		open_background(collection, request->may_skip_tracing);
	else
		collect_blocking(collection, request);
	if (collection->moved_bytes || collection->unmoved_bytes)
		pacer_after_compaction(&pacer, collection->moved_bytes, collection->unmoved_bytes);
	if (settings.verify)
		verify_or_die(verify_heap(), "after a collection");
	if (request->then)
		request->then(request->then_arg);
}

void collect(const struct request *request)
{
	bool beside = request->background && background.phase == BACKGROUND_IDLE &&
		      background_available();
	struct collection blocking, *collection = beside ? &background.collection : &blocking;

	collection_begin(collection, request->generation, request->reason, beside);
	collection->event.budget_bytes = request->budget_bytes;
	collection->event.spent_bytes = request->spent_bytes;
	collection->induced_by = beside ? NULL : request->induced_by;
	pause_run(collection, run_stopped, &(struct run){ request, collection });
	if (!beside)
		collection_end(collection);
	background_notify();
}

static void help_stopped(void *arg)
{
	uint64_t budget_ns = *(uint64_t *)arg;

	background_mark(budget_ns == NO_DEADLINE ? NO_DEADLINE : os_now_ns() + budget_ns);
}

void collect_help_background(uint64_t budget_ns)
{
	if (background.phase == BACKGROUND_MARKING)
		pause_run(&background.collection, help_stopped, &budget_ns);
	if (budget_ns == NO_DEADLINE)
		background_sweep(SIZE_MAX);
	background_notify();
}

void collect_finish_at_exit(void *unused)
{
	(void)unused;
	background.collection.exiting = true;
	collect_help_background(NO_DEADLINE);
}

void collect_nothing(void (*fn)(void *), void *arg)
{
	pause_run(&(struct collection){ 0 }, fn, arg);
	background_notify();
}
