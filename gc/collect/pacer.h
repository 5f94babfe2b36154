/*
 * The pacer decides when to collect, what, and how. It is pure: it reads no
 * clock and no global, and knows the cost of a collection from the work counted.
 */
#ifndef GC_COLLECT_PACER_H
#define GC_COLLECT_PACER_H

#include "gc/os/base.h"

struct heap_sizes {
	size_t gen1_bytes;
	size_t gen2_bytes, gen2_object_bytes;
	size_t loh_bytes, loh_slot_bytes, loh_objects;
	size_t limit_bytes;
	unsigned int threads; /* that have allocated since the last pause */
	unsigned int workers;
	bool spare_core; /* gen2 can be marked beside the program */
};

struct young_pace {
	size_t budget_bytes;
	size_t untraced_bytes; /* may be promoted whole before survival is measured again */
	unsigned int survival; /* percent, when last measured */
};

struct pacer {
	struct young_pace young[2];
	size_t gen2_trigger_bytes; /* size at which a gen2 collection starts */
	size_t gen2_growth_bytes;  /* how far gen2 is meant to grow between two */
	size_t gen2_goal_bytes;	   /* size by which marking should have ended */
	size_t loh_trigger_bytes, loh_budget_bytes;
	size_t live_bytes;	      /* in gen2, at its last collection */
	size_t unprobed_bytes;	      /* gen0 promoted whole since a small one was last traced */
	size_t fixed_ns;	      /* what any collection costs before the first survivor */
	unsigned int compaction_rest; /* gen2 collections until it is tried again */
};

/* One traced young collection. */
struct young_result {
	unsigned int generation;
	size_t before_bytes[2], survived_bytes[2];
	size_t items, root_bytes;
	size_t attached, signalled; /* threads */
};

struct old_result {
	size_t floating_bytes; /* promoted to gen2 while marking ran */
	size_t floating_loh_bytes;
	/* Marking also measures the survival of what had just been promoted without a trace. */
	unsigned int untraced; /* a bit for each generation */
	size_t untraced_bytes, proven_bytes;
};

struct old_shape {
	size_t live_bytes;
	size_t gap_bytes;  /* dead, in lines that cannot be reused */
	size_t hole_bytes; /* free, in regions that cannot be given back */
};

void pacer_init(struct pacer *pacer);
void pacer_after_traced(struct pacer *pacer, const struct heap_sizes *sizes,
			const struct young_result *result);
void pacer_after_untraced(struct pacer *pacer, unsigned int generation, size_t bytes);
void pacer_after_old(struct pacer *pacer, const struct heap_sizes *sizes,
		     const struct old_result *result);
void pacer_after_compaction(struct pacer *pacer, size_t moved_bytes, size_t pinned_bytes);

size_t pacer_gen0_bytes(const struct pacer *pacer);
bool pacer_gen1_is_due(const struct pacer *pacer, const struct heap_sizes *sizes);
/* The size of gen2 and of what, with gen0 full, is bound to join it untraced. */
size_t pacer_gen2_bytes(const struct pacer *pacer, const struct heap_sizes *sizes);
bool pacer_gen2_is_due(const struct pacer *pacer, const struct heap_sizes *sizes);
/* Whether to trace a young generation, rather than promote it whole. */
bool pacer_traces(const struct pacer *pacer, unsigned int generation);
/* Whether a blocking gen2 collection would be over sooner than a pause is allowed to last. */
bool pacer_old_is_quick(const struct pacer *pacer, const struct heap_sizes *sizes);
/* How long a pause should help background marking that has fallen behind; mostly 0. */
uint64_t pacer_assist_ns(const struct pacer *pacer, const struct heap_sizes *sizes);
/* Whether small objects, in this much memory, may take more rather than fill short holes. */
bool pacer_can_spare_holes(const struct pacer *pacer, size_t resident_bytes);
/* Whether so much lies free between them that even a traced nursery should go there. */
bool pacer_wants_holes(size_t resident_bytes, size_t used_bytes);
bool pacer_wants_compaction(const struct pacer *pacer, const struct old_shape *shape);
/* Near the limit: whether gen2's gaps are worth compacting all but its densest regions. */
bool pacer_needs_compaction(const struct pacer *pacer, const struct heap_sizes *sizes,
			    const struct old_shape *shape);
/* How many live bytes one background collection may move. */
size_t pacer_compaction_bytes(const struct old_shape *shape);

#endif
