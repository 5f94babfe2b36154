/*
 * The figures of a stretch of a run that reports and findings start from. They come
 * from the summaries, so their cost does not grow with the number of collections.
 * NAN is a figure that is not known.
 */
#ifndef STORAGE_ANALYSIS_OVERVIEW_H
#define STORAGE_ANALYSIS_OVERVIEW_H

#include "storage/reader.h"

/* Each field is the column of its name. */
/* clang-format off */
#define HEAP_FIELDS(F) \
	F(time_ns) F(heap_bytes) F(live_bytes) F(free_bytes) F(gen0_bytes) F(gen1_bytes) \
	F(gen2_bytes) F(loh_bytes) F(gen0_free_bytes) F(gen1_free_bytes) F(gen2_free_bytes) \
	F(loh_free_bytes) F(loh_largest_free_bytes) F(finalizer_queue) F(rss_bytes) \
	F(committed_bytes) F(limit_bytes) F(handles) F(threads) F(allocated_bytes) \
	F(loh_allocated_bytes) F(promoted_bytes) F(dirty_cards) F(finalizers_run) \
	F(gen0_collections) F(pause_ns)
#define TOTALS_FIELDS(F) \
	F(collections) F(pause_ns) F(promoted_bytes) F(dirty_cards) F(cpu_ns) F(stop_ns) \
	F(roots_ns) F(trace_ns) F(weak_ns) F(sweep_ns) F(compact_ns) F(concurrent_ns) \
	F(pinned_objects) F(pinned_bytes) F(gen0_examined_bytes) F(gen1_examined_bytes) \
	F(gen2_examined_bytes) F(loh_examined_bytes) F(gen0_survived_bytes) F(gen1_survived_bytes) \
	F(gen2_survived_bytes) F(loh_survived_bytes) F(untraced_collections)
/* clang-format on */

#define DECLARE_FIGURE(name) double name;
struct heap_point {
	HEAP_FIELDS(DECLARE_FIGURE)
};

struct totals {
	TOTALS_FIELDS(DECLARE_FIGURE)
	double max_pause_ns;
};
#undef DECLARE_FIGURE

#define ANY_GENERATION (-2) /* -1 is a collection whose generation is unknown */
#define MAX_TOTALS_GROUPS 48

struct overview {
	struct scope scope; /* widened to whole slices, and cut to the run's length */
	double span_ns;
	bool whole; /* the scope is the whole run */
	int64_t lost_events;
	bool has_all_detail;
	bool libtenure; /* whose running totals are its own, and so survive lost records */
	double allocation_step_bytes;
	struct heap_point first, last; /* running totals over the scope are last - first */
	size_t group_count;
	struct {
		int generation;
		char reason[24];
		struct totals totals;
	} groups[MAX_TOTALS_GROUPS];
};

/* Also sets reader->scope to overview->scope. */
int overview_read(struct reader *reader, struct overview *overview);

/* Over the collections of one generation, or any, with one reason, or NULL for any. */
struct totals overview_totals(const struct overview *overview, int generation, const char *reason);

/* The heap as last seen at or before a time; all NAN when it was not. */
struct heap_point heap_at(struct reader *reader, int64_t time_ns);
/* From a row of the view heap_sizes. */
struct heap_point heap_of_row(const struct rows *rows);

enum estimate_flags {
	ESTIMATE_BY_SITE = 1, /* a row for each type and site; else for each type */
	ESTIMATE_OLD = 2,     /* only in gen2, or entering it */
	ESTIMATE_LARGE = 4,
	ESTIMATE_SMALL = 8,
	ESTIMATE_EARLY = 16,
};

/*
 * The heaviest rows of a sampled event: type, site, weight, objects and error (of the
 * weight, at 95%), with total_weight and total_samples over all rows.
 */
struct rows overview_estimates(struct reader *reader, const struct overview *overview,
			       const char *event, unsigned int flags, int limit);
/* The types whose finalizers took longest: type, runs, total_ns, max_ns. */
struct rows overview_finalizers(struct reader *reader);

/* The steps in which a runtime counts the bytes allocated; 0 where it counts each one. */
double allocation_step_bytes(const char *runtime);

/* A sum in which NAN counts as nothing, unless both are. */
double add_known(double a, double b);

#endif
