#include "gc/collect/trigger.h"

#include "gc/collect/background.h"
#include "gc/collect/compact.h"
#include "gc/collect/housekeeping.h"
#include "gc/collect/mark.h"
#include "gc/collect/pause.h"
#include "gc/heap/loh.h"

#define CLOSING_PAUSE_NS (2 * MS)
#define SWEEP_REGIONS 32
#define MIN_PRESSURE_BYTES (16 * MB)

/* Each of these holds as of a count of collections, and starts afresh after the next. */
static struct {
	uint64_t collections;
	size_t lines;
} gen0;

static struct {
	uint64_t collections;
	size_t bytes, baseline_bytes;
} pressure;

static struct {
	uint64_t collections;
	size_t baseline_bytes; /* of nearly empty regions */
} stranded;

static struct {
	uint64_t collections;
	uint64_t until_bytes; /* of all allocation; 0 outside a region */
} no_gc;

static size_t gen0_spent_bytes(void)
{
	if (gen0.collections != totals.collections[0]) {
		gen0.collections = totals.collections[0];
		gen0.lines = 0;
	}
	return gen0.lines * LINE_BYTES;
}

void trigger_charge(ptrdiff_t lines)
{
	gen0.lines = max_size(gen0_spent_bytes() / LINE_BYTES, lines < 0 ? (size_t)-lines : 0) +
		     (size_t)lines;
}

void trigger_pass_on(size_t index)
{
	const struct region *region = &heap.regions[index];

	bit_clear(heap.sets[SET_SPENT], index);
	pool_file(index);
	if (region->pool == POOL_OPEN)
		trigger_charge(-(ptrdiff_t)bits_count(region->free, LINE_SET_WORDS));
}

static size_t small_resident_bytes(void)
{
	return excess(heap.resident_bytes, loh.extent_bytes);
}

/* Pinned survivors leave holes that no evacuation fills. */
bool trigger_fills_holes(void)
{
	size_t old_bytes = (heap.gen[1].lines + heap.gen[2].lines) * LINE_BYTES;

	return pacer_traces(&pacer, 0) &&
	       pacer_wants_holes(small_resident_bytes(), old_bytes + gen0_spent_bytes());
}

enum pool_wish trigger_wish(void)
{
	if (pacer_traces(&pacer, 0))
		return WISH_OPEN;
	return pacer_can_spare_holes(&pacer, small_resident_bytes()) ? WISH_ROOMY : WISH_HOLES;
}

bool no_gc_active(void)
{
	return no_gc.until_bytes && no_gc.collections == totals.collections[0];
}

static bool near_limit(const struct heap_sizes *sizes)
{
	return sizes->gen2_bytes + sizes->loh_bytes > sizes->limit_bytes / 4 * 3;
}

/* False when the latency mode, or one already under way, rules it out. */
static bool collect_old(const struct heap_sizes *sizes, enum ev_reason reason, size_t budget_bytes,
			size_t spent_bytes)
{
	bool urgent = reason == EV_REASON_LOW_MEMORY || near_limit(sizes);
	bool beside = latency == TN_LATENCY_SUSTAINED_LOW ||
		      (latency == TN_LATENCY_INTERACTIVE && !pacer_old_is_quick(&pacer, sizes));

	if (background.phase != BACKGROUND_IDLE || (latency == TN_LATENCY_LOW && !urgent))
		return false;
	collect(&(struct request){ .generation = 2,
				   .reason = urgent ? EV_REASON_LOW_MEMORY : reason,
				   .background = beside && !urgent,
				   .may_skip_tracing = true,
				   .budget_bytes = budget_bytes,
				   .spent_bytes = spent_bytes });
	return true;
}

static void assist_background(void)
{
	struct heap_sizes sizes = heap_sizes();
	uint64_t assist_ns = pacer_assist_ns(&pacer, &sizes);

	if (assist_ns && background.phase == BACKGROUND_MARKING)
		collect_help_background(assist_ns);
	else if (assist_ns)
		background_sweep(SWEEP_REGIONS);
}

/* What any allocation attends to. False inside a no-GC region that still has room. */
static bool attend(void)
{
	if (no_gc_active()) {
		if (totals_allocated_bytes() <= no_gc.until_bytes)
			return false;
		collect(&(struct request){ .reason = EV_REASON_ALLOC_SMALL });
	}
	if (READ_ONCE(background.ready))
		collect_help_background(CLOSING_PAUSE_NS);
	background_sweep(0);
	if (background.phase == BACKGROUND_IDLE && housekeeping_take_shortage()) {
		struct heap_sizes sizes = heap_sizes();

		collect_old(&sizes, EV_REASON_LOW_MEMORY, 0, 0);
		housekeeping_release_all();
	}
	return true;
}

static bool collect_gen2(const struct heap_sizes *sizes)
{
	return collect_old(sizes, EV_REASON_ALLOC_SMALL, pacer.gen2_trigger_bytes,
			   pacer_gen2_bytes(&pacer, sizes));
}

/* A few dead objects that were once pinned can leave many regions useless to long objects. */
static bool collect_gen2_if_stranded(size_t gen0_budget_bytes)
{
	size_t bytes = bits_count(heap.sets[POOL_OPEN], (heap.small_end + 63) / 64) * REGION_BYTES;
	size_t budget_bytes = pacer.gen2_growth_bytes + gen0_budget_bytes;
	struct heap_sizes sizes;

	/* The baseline waits for the sweep, or what that freed would count as stranded. */
	if (background.phase != BACKGROUND_IDLE)
		return false;
	if (stranded.collections != totals.collections[2])
		stranded.baseline_bytes = bytes;
	stranded.collections = totals.collections[2];
	bytes = excess(bytes, stranded.baseline_bytes);
	if (bytes < max_size(budget_bytes, stranded.baseline_bytes))
		return false;
	sizes = heap_sizes();
	return collect_old(&sizes, EV_REASON_ALLOC_SMALL, budget_bytes, bytes);
}

/*
 * A small budget gives a thread one region; the slack keeps that from becoming two.
 * Threads are charged by the region, so several can use up a budget and allocate little;
 * that excuses the regions that they still hold, and not those of threads that have left.
 */
static bool gen0_is_spent(size_t budget_bytes)
{
	size_t spent_bytes = gen0_spent_bytes();

	return spent_bytes && spent_bytes + REGION_BYTES / 8 >= budget_bytes &&
	       (spent_bytes >= budget_bytes + 2 * REGION_BYTES * thread_count ||
		totals_small_bytes() - totals.aged_bytes >= budget_bytes / 4);
}

void trigger_small(void)
{
	size_t budget_bytes = settings.gen0_bytes ? settings.gen0_bytes : pacer_gen0_bytes(&pacer);
	struct request request = { .reason = EV_REASON_ALLOC_SMALL, .may_skip_tracing = true };
	struct heap_sizes sizes;

	if (!attend() || collect_gen2_if_stranded(budget_bytes) || !gen0_is_spent(budget_bytes))
		return;
	sizes = heap_sizes();
	request.generation = pacer_gen1_is_due(&pacer, &sizes) ||
			     (background.phase != BACKGROUND_MARKING && compact_pending());
	if (!compact_pending() && pacer_gen2_is_due(&pacer, &sizes) && collect_gen2(&sizes))
		return;
	request.budget_bytes = request.generation ? pacer.young[1].budget_bytes : budget_bytes;
	request.spent_bytes = request.generation ? sizes.gen1_bytes : gen0_spent_bytes();
	collect(&request);
	assist_background();
}

void trigger_old(void)
{
	struct heap_sizes sizes;

	if (!attend())
		return;
	sizes = heap_sizes();
	if (background.phase != BACKGROUND_IDLE)
		assist_background();
	else if (sizes.loh_bytes >= pacer.loh_trigger_bytes)
		collect_old(&sizes, EV_REASON_ALLOC_LARGE, pacer.loh_budget_bytes,
			    sizes.loh_bytes - pacer.loh_trigger_bytes + pacer.loh_budget_bytes);
	else if (sizes.gen2_bytes >= pacer.gen2_trigger_bytes)
		collect_gen2(&sizes);
}

/* Mostly gen0, and every kind of collection in turn. */
void trigger_stress(void)
{
	static unsigned int turn;
	struct request request = { .reason = EV_REASON_STRESS };

	if (!attend())
		return;
	turn++;
	request.generation = (turn % 4 == 0) + (turn % 32 == 0);
	request.compact = turn % 128 == 0;
	request.background = turn % 64 == 32 && latency != TN_LATENCY_BATCH;
	collect(&request);
}

bool trigger_exhausted(unsigned int attempt)
{
	/* Small and large objects share the limit, so first the other's free memory goes back. */
	if (attempt == 0) {
		background_sweep(SIZE_MAX);
	} else if (attempt < 3) {
		collect(&(struct request){ .generation = 2,
					   .reason = EV_REASON_OUT_OF_MEMORY,
					   .compact = attempt == 2,
					   .compact_loh = attempt == 2 });
	}
	housekeeping_release_all();
	return attempt < 3;
}

void trigger_pressure(size_t added_bytes, size_t removed_bytes)
{
	struct heap_sizes sizes = heap_sizes();
	size_t budget_bytes;

	if (pressure.collections != totals.collections[2])
		pressure.baseline_bytes = pressure.bytes;
	pressure.collections = totals.collections[2];
	pressure.bytes = excess(pressure.bytes + min_size(added_bytes, SIZE_MAX - pressure.bytes),
				removed_bytes);
	pressure.baseline_bytes = min_size(pressure.baseline_bytes, pressure.bytes);
	budget_bytes = max_size(max_size(pressure.baseline_bytes, sizes.gen2_object_bytes),
				MIN_PRESSURE_BYTES);
	if (!added_bytes || !attend() || pressure.bytes - pressure.baseline_bytes < budget_bytes)
		return;
	if (background.phase != BACKGROUND_IDLE) {
		collect_help_background(CLOSING_PAUSE_NS);
		background_sweep(SWEEP_REGIONS);
	}
	collect_old(&sizes, EV_REASON_MEMORY_PRESSURE, budget_bytes,
		    pressure.bytes - pressure.baseline_bytes);
}

void trigger_log(void)
{
	collect_help_background(CLOSING_PAUSE_NS);
}

static bool fits(size_t bytes)
{
	struct heap_sizes sizes = heap_sizes();
	size_t used = gen0_spent_bytes() + sizes.gen1_bytes + sizes.gen2_bytes + sizes.loh_bytes;

	return bytes <= excess(heap.limit_bytes / 8 * 7, used);
}

int no_gc_start(size_t bytes)
{
	if (no_gc_active()) {
		no_gc.until_bytes = 0;
		return fail(-EALREADY,
			    "a no-GC region was started inside another, which that ends");
	}
	if (!bytes)
		return fail(-EINVAL, "a no-GC region needs a size");
	collect_help_background(NO_DEADLINE);
	if (!fits(bytes) && bytes < heap.limit_bytes)
		collect(&(struct request){
			.generation = 2, .reason = EV_REASON_NO_GC_REGION, .compact = true });
	if (!fits(bytes))
		return fail(-ENOMEM,
			    "a no-GC region of %zu bytes does not fit under the heap limit of %zu",
			    bytes, heap.limit_bytes);
	no_gc.collections = totals.collections[0];
	no_gc.until_bytes = totals_allocated_bytes() + bytes;
	return 0;
}

int no_gc_end(void)
{
	bool started = no_gc.until_bytes, intact = no_gc_active();

	no_gc.until_bytes = 0;
	if (!started)
		return fail(-EINVAL, "no no-GC region has been started");
	return intact ? 0 : fail(-ECANCELED, "a collection ended the no-GC region early");
}
