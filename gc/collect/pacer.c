#include "gc/collect/pacer.h"

#define MIN_GEN0_BYTES (256 * KB)
#define MIN_GEN1_BYTES (2 * MB)
#define MIN_GEN2_BYTES (10 * MB)
#define MIN_LOH_BYTES (4 * MB)

/* The cost of a collection, in nanoseconds of one core. */
#define BASE_NS 4000
#define THREAD_NS 15000
#define SIGNAL_NS 15000
#define STACK_NS 500
#define ITEM_NS 12
#define COPIED_BYTES_PER_NS 8
#define ROOT_BYTES_PER_NS 16

#define PAUSE_GOAL_NS 5000000
/* Traced within that, whatever survives. */
#define CAUTIOUS_BYTES (4 * MB)
#define QUICK_PAUSE_NS 1000000
/* A program that does little else allocates 10 bytes a nanosecond; collecting may add 2%. */
#define BUDGET_BYTES_PER_NS 500
/* Large objects cost only their zeroing, which is several times as fast. */
#define LOH_BUDGET_BYTES_PER_NS 1000

/*
 * Percentages of survivors from which tracing frees too little to be worth its time:
 * even in a small generation; at its largest; and when the marking that takes its
 * place runs on another core, and tracing would overrun the pause goal.
 */
#define TOTAL_SURVIVAL 90
#define HIGH_SURVIVAL 70
#define COSTLY_SURVIVAL 40
#define JUDGED_BYTES (3 * MB)
/*
 * While gen0 goes untraced, a small one is traced now and then. Survival only falls
 * as gen0 grows, so if it is low there, the program has stopped keeping what it makes.
 */
#define PROBE_BYTES (512 * KB)
#define MIN_UNPROBED_BYTES (16 * MB)
#define MAX_UNPROBED_BYTES (128 * MB)
/* Gen2 collections without compaction, after one that found most things pinned. */
#define COMPACTION_REST 8

void pacer_init(struct pacer *pacer)
{
	*pacer = (struct pacer){
		.young = { { .budget_bytes = MIN_GEN0_BYTES }, { .budget_bytes = MIN_GEN1_BYTES } },
		.gen2_trigger_bytes = MIN_GEN2_BYTES,
		.gen2_growth_bytes = MIN_GEN2_BYTES,
		.gen2_goal_bytes = MIN_GEN2_BYTES,
		.loh_trigger_bytes = MIN_LOH_BYTES,
		.loh_budget_bytes = MIN_LOH_BYTES,
		.fixed_ns = BASE_NS,
	};
}

static size_t old_bytes(const struct heap_sizes *sizes)
{
	return sizes->gen2_bytes + sizes->loh_bytes;
}

static size_t headroom_bytes(const struct heap_sizes *sizes)
{
	return excess(sizes->limit_bytes / 8 * 7, old_bytes(sizes));
}

static size_t ceiling_bytes(const struct pacer *pacer, const struct heap_sizes *sizes,
			    unsigned int generation)
{
	size_t bytes = generation ? clamp_size(pacer->live_bytes / 4, 8 * MB, 32 * MB)
				  : clamp_size(16 * MB + pacer->live_bytes / 3, 16 * MB, 32 * MB);

	/* Many threads or huge roots make every collection dear, and only fewer of them help. */
	if (!generation)
		bytes = max_size(bytes,
				 min_size(pacer->fixed_ns * BUDGET_BYTES_PER_NS / 8, 128 * MB));
	return max_size(min_size(bytes, headroom_bytes(sizes) / 4), MIN_GEN0_BYTES);
}

/* Long enough to last until a gen2 collection has measured survival at no cost. */
static void stop_tracing(struct pacer *pacer, const struct heap_sizes *sizes,
			 unsigned int generation)
{
	struct young_pace *pace = &pacer->young[generation];

	pace->budget_bytes = ceiling_bytes(pacer, sizes, generation);
	pace->untraced_bytes =
		2 * (pacer->gen2_growth_bytes + old_bytes(sizes)) + 4 * pace->budget_bytes;
}

/* Survival was high a moment ago, and tracing a full budget of survivors would stall. */
static void resume_tracing(struct pacer *pacer, unsigned int generation)
{
	struct young_pace *pace = &pacer->young[generation];

	if (pace->untraced_bytes && !generation)
		pace->budget_bytes = min_size(pace->budget_bytes, CAUTIOUS_BYTES);
	pace->untraced_bytes = 0;
}

static unsigned int untraced_survival(const struct heap_sizes *sizes)
{
	return sizes->spare_core ? COSTLY_SURVIVAL : HIGH_SURVIVAL;
}

static bool is_probing(const struct pacer *pacer)
{
	return pacer->young[0].untraced_bytes &&
	       pacer->unprobed_bytes >= clamp_size(pacer->gen2_growth_bytes / 2, MIN_UNPROBED_BYTES,
						   MAX_UNPROBED_BYTES);
}

static unsigned int percent(size_t part, size_t whole)
{
	return (unsigned int)(part * 100 / whole);
}

static void adapt(struct pacer *pacer, const struct heap_sizes *sizes, unsigned int generation,
		  size_t before_bytes, size_t survived_bytes, size_t cost_ns)
{
	struct young_pace *pace = &pacer->young[generation];
	size_t budget = pace->budget_bytes, ceiling = ceiling_bytes(pacer, sizes, generation);
	size_t floor = generation ? MIN_GEN1_BYTES : MIN_GEN0_BYTES * max_size(sizes->threads, 1);
	size_t pause_ns = cost_ns / min_size(sizes->workers, 4) + 1;
	size_t within_pause = (size_t)((double)before_bytes * PAUSE_GOAL_NS / (double)pause_ns);
	unsigned int survival = percent(survived_bytes, before_bytes), earlier = pace->survival;
	unsigned int sustained = survival < earlier ? survival : earlier;
	bool largest = before_bytes >= min_size(ceiling, within_pause) / 4 * 3;

	pace->survival = survival;
	pace->untraced_bytes = 0;
	if (!generation)
		cost_ns += pacer->fixed_ns;
	budget = clamp_size(cost_ns * BUDGET_BYTES_PER_NS, budget - budget / 8, budget * 4);
	pace->budget_bytes = min_size(
		max_size(min_size(budget, max_size(within_pause, CAUTIOUS_BYTES)), floor), ceiling);

	if ((before_bytes >= JUDGED_BYTES && sustained >= TOTAL_SURVIVAL) ||
	    (largest && sustained >= HIGH_SURVIVAL) ||
	    (largest && within_pause < ceiling && sizes->spare_core &&
	     sustained >= COSTLY_SURVIVAL))
		stop_tracing(pacer, sizes, generation);
	/* The program has begun something else, so what was learnt of gen1 is stale. */
	if (!generation && survival < earlier / 4)
		pacer->young[1].untraced_bytes = 0;
}

static void judge_probe(struct pacer *pacer, const struct heap_sizes *sizes,
			const struct young_result *result)
{
	unsigned int survival = percent(result->survived_bytes[0], result->before_bytes[0] + 1);

	if (result->before_bytes[0] < PROBE_BYTES / 2)
		return;
	pacer->unprobed_bytes = 0;
	if (survival >= untraced_survival(sizes))
		return;
	pacer->young[0].survival = survival;
	resume_tracing(pacer, 0);
	resume_tracing(pacer, 1);
}

void pacer_after_traced(struct pacer *pacer, const struct heap_sizes *sizes,
			const struct young_result *result)
{
	size_t survived =
		result->survived_bytes[0] + (result->generation ? result->survived_bytes[1] : 0);
	size_t trace_ns = result->items * ITEM_NS + survived / COPIED_BYTES_PER_NS;

	pacer->fixed_ns = BASE_NS + excess(sizes->threads, 1) * THREAD_NS +
			  result->signalled * SIGNAL_NS + result->attached * STACK_NS +
			  result->root_bytes / ROOT_BYTES_PER_NS;
	if (is_probing(pacer)) {
		judge_probe(pacer, sizes, result);
		return;
	}
	for (unsigned int gen = 0; gen <= result->generation; gen++) {
		/* Each generation pays for its share of the survivors. */
		double share = (double)(result->survived_bytes[gen] + 1) / (double)(survived + 1);

		/* A collection that was asked for early says little about a full budget. */
		if (result->before_bytes[gen] > pacer->young[gen].budget_bytes / 4)
			adapt(pacer, sizes, gen, result->before_bytes[gen],
			      result->survived_bytes[gen], (size_t)((double)trace_ns * share));
	}
}

void pacer_after_untraced(struct pacer *pacer, unsigned int generation, size_t bytes)
{
	struct young_pace *pace = &pacer->young[generation];

	if (bytes < pace->untraced_bytes)
		pace->untraced_bytes -= bytes;
	else
		resume_tracing(pacer, generation);
	pacer->unprobed_bytes += generation ? 0 : bytes;
}

/* Gen1 is traced together with gen0 or not at all. */
bool pacer_traces(const struct pacer *pacer, unsigned int generation)
{
	if (!generation && is_probing(pacer))
		return true;
	return !pacer->young[0].untraced_bytes && !pacer->young[generation].untraced_bytes;
}

/* Untraced, gen0 and gen1 share the budget, and marking measures the two as one nursery. */
size_t pacer_gen0_bytes(const struct pacer *pacer)
{
	const struct young_pace *gen0 = &pacer->young[0];

	return is_probing(pacer) ? PROBE_BYTES
				 : gen0->budget_bytes / (gen0->untraced_bytes ? 2 : 1);
}

bool pacer_gen1_is_due(const struct pacer *pacer, const struct heap_sizes *sizes)
{
	if (pacer->young[0].untraced_bytes)
		return sizes->gen1_bytes && !is_probing(pacer);
	return sizes->gen1_bytes >= pacer->young[1].budget_bytes;
}

size_t pacer_gen2_bytes(const struct pacer *pacer, const struct heap_sizes *sizes)
{
	return sizes->gen2_bytes + sizes->gen1_bytes / (pacer_traces(pacer, 1) ? 2 : 1) +
	       (pacer_traces(pacer, 0) ? 0 : pacer_gen0_bytes(pacer));
}

bool pacer_gen2_is_due(const struct pacer *pacer, const struct heap_sizes *sizes)
{
	return !is_probing(pacer) && pacer_gen2_bytes(pacer, sizes) >= pacer->gen2_trigger_bytes;
}

static void judge_untraced(struct pacer *pacer, const struct heap_sizes *sizes,
			   const struct old_result *result)
{
	unsigned int generation = result->untraced & 1 ? 0 : 1;
	struct young_pace *pace = &pacer->young[generation];

	if (!result->untraced)
		return;
	/* Too little to judge by: it was asked for, as programs do between two phases. */
	if (result->untraced_bytes <= pace->budget_bytes / 4) {
		pacer->unprobed_bytes = MAX_UNPROBED_BYTES;
		return;
	}
	pace->survival = percent(result->proven_bytes, result->untraced_bytes);
	if (pace->untraced_bytes && pace->survival >= untraced_survival(sizes))
		stop_tracing(pacer, sizes, generation);
	else
		resume_tracing(pacer, generation);
}

static size_t mark_cost_ns(const struct pacer *pacer, const struct heap_sizes *sizes)
{
	const struct young_pace *gen0 = &pacer->young[0];
	size_t small_bytes = sizes->gen2_object_bytes + sizes->gen1_bytes +
			     gen0->budget_bytes / 100 * gen0->survival;

	return pacer->fixed_ns + small_bytes / 32 * ITEM_NS + sizes->loh_slot_bytes / 8 +
	       sizes->loh_objects * 50;
}

bool pacer_old_is_quick(const struct pacer *pacer, const struct heap_sizes *sizes)
{
	return mark_cost_ns(pacer, sizes) < QUICK_PAUSE_NS + pacer->fixed_ns;
}

void pacer_after_old(struct pacer *pacer, const struct heap_sizes *sizes,
		     const struct old_result *result)
{
	size_t live = excess(sizes->gen2_object_bytes, result->floating_bytes);
	size_t size = excess(sizes->gen2_bytes, result->floating_bytes);
	size_t loh_size = excess(sizes->loh_bytes, result->floating_loh_bytes);
	size_t room = max_size((headroom_bytes(sizes) + result->floating_bytes) / 2,
			       sizes->limit_bytes / 64);
	/* Gaps that compaction has not closed will come with what is promoted, too. */
	size_t held = max_size(live + sizes->loh_slot_bytes, size / 2);
	size_t growth = min_size(max_size(held, MIN_GEN2_BYTES), room);
	size_t loh_budget = clamp_size(mark_cost_ns(pacer, sizes) * LOH_BUDGET_BYTES_PER_NS,
				       MIN_LOH_BYTES, max_size(live + loh_size, 4 * MIN_LOH_BYTES));

	pacer->live_bytes = live;
	pacer->compaction_rest -= pacer->compaction_rest != 0;
	pacer->gen2_growth_bytes = growth;
	pacer->gen2_goal_bytes = size + growth;
	/* Start early by what arrived during the last marking. */
	pacer->gen2_trigger_bytes = size + growth - min_size(result->floating_bytes, growth / 4);
	pacer->loh_budget_bytes = min_size(loh_budget, room);
	pacer->loh_trigger_bytes = loh_size + pacer->loh_budget_bytes;
	judge_untraced(pacer, sizes, result);
}

uint64_t pacer_assist_ns(const struct pacer *pacer, const struct heap_sizes *sizes)
{
	size_t over = excess(pacer_gen2_bytes(pacer, sizes), pacer->gen2_goal_bytes) +
		      excess(sizes->loh_bytes, pacer->loh_trigger_bytes);
	/* With no core of its own, the marker only falls further behind. */
	size_t allowed = sizes->spare_core ? max_size(pacer->gen2_growth_bytes / 2, 40 * MB)
					   : pacer->gen2_growth_bytes / 4;

	allowed = min_size(allowed, headroom_bytes(sizes));
	if (over <= allowed)
		return 0;
	return over <= 2 * allowed ? PAUSE_GOAL_NS / 2 : PAUSE_GOAL_NS;
}

bool pacer_can_spare_holes(const struct pacer *pacer, size_t resident_bytes)
{
	return resident_bytes < pacer->live_bytes / 2 * 7;
}

bool pacer_wants_holes(size_t resident_bytes, size_t used_bytes)
{
	return excess(resident_bytes, used_bytes) > max_size(used_bytes / 2, 16 * MB);
}

void pacer_after_compaction(struct pacer *pacer, size_t moved_bytes, size_t pinned_bytes)
{
	pacer->compaction_rest =
		pinned_bytes > max_size(moved_bytes, 64 * KB) ? COMPACTION_REST : 0;
}

bool pacer_wants_compaction(const struct pacer *pacer, const struct old_shape *shape)
{
	/* Holes are no waste as far as gen2 and the nursery will fill them before the next
	 * collection. */
	size_t needed = max_size(shape->live_bytes, MIN_GEN2_BYTES) + pacer->young[0].budget_bytes;
	size_t waste = shape->gap_bytes + excess(shape->hole_bytes, needed);

	return !pacer->compaction_rest && waste > max_size(shape->live_bytes, 4 * MB);
}

/* Without it, each collection would make room for little, and the next one follow at once. */
bool pacer_needs_compaction(const struct pacer *pacer, const struct heap_sizes *sizes,
			    const struct old_shape *shape)
{
	return !pacer->compaction_rest &&
	       shape->gap_bytes > max_size(headroom_bytes(sizes), shape->live_bytes / 16);
}

size_t pacer_compaction_bytes(const struct old_shape *shape)
{
	return clamp_size(shape->live_bytes / 16, 4 * MB, 8 * MB);
}
