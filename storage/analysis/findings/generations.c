/* Programs that work against the generations: by lifetime, by request or by pinning. */
#include <string.h>

#include "storage/analysis/findings/check.h"

#define LEAST_COLLECTIONS 10

#define EARLY_LEAST_COST 0.1
#define EARLY_LEAST_SAMPLES 30
#define EARLY_LEAST_SHARE_DEAD 0.8
#define EARLY_LEAST_SHARE_OF_ALLOCATION 0.25

#define GEN2_LEAST_COLLECTIONS 20
#define GEN2_LEAST_SHARE 0.3
#define GEN2_LEAST_COST 0.1
/* Where gen2 is so small that collecting it is quicker, the collector does so by choice. */
#define GEN2_LEAST_MEAN_NS 1e6

#define INDUCED_LEAST_SHARE_OF_PAUSES 0.25
#define INDUCED_LEAST_COST 0.005
#define INDUCED_LEAST_PAUSE_NS 20e6

#define PINNED_LEAST_OBJECTS 1000
#define PINNED_LEAST_GAP_BYTES 4e6
#define PINNED_LEAST_GAP_SHARE 0.25

static bool enough_collections(struct check *check)
{
	if (check->all.collections < LEAST_COLLECTIONS)
		check_verdict(check, FINDING_TOO_LITTLE_DATA, "needs %d collections, saw %.0f",
			      LEAST_COLLECTIONS, check->all.collections);
	return check->all.collections >= LEAST_COLLECTIONS;
}

static bool has_reasons(struct check *check)
{
	double without = overview_totals(check->overview, ANY_GENERATION, "unknown").collections;

	if (without == check->all.collections)
		check_verdict(check, FINDING_UNAVAILABLE, "no reasons for collections");
	return without < check->all.collections;
}

void check_early_death(struct check *check)
{
	const struct overview *o = check->overview;
	double allocated_bytes = o->last.allocated_bytes - o->first.allocated_bytes;
	struct totals full = overview_totals(o, 2, NULL);
	struct suspect early, promoted;

	if (!enough_collections(check))
		return;
	if (isnan(check->all.promoted_bytes)) {
		check_verdict(check, FINDING_UNAVAILABLE, "no figures for promotion");
		return;
	}
	if (!(full.collections >= LEAST_COLLECTIONS &&
	      check_cost(check, &check->all) >= EARLY_LEAST_COST))
		return;
	promoted = check_suspect(check, "promote", ESTIMATE_OLD);
	if (isnan(promoted.samples)) {
		check_verdict(check, FINDING_UNAVAILABLE,
			      "no sampled object was followed into gen2");
		return;
	}
	early = check_suspect(check, "death", ESTIMATE_OLD | ESTIMATE_SMALL | ESTIMATE_EARLY);
	if (!(early.samples >= EARLY_LEAST_SAMPLES &&
	      early.total_weight >= EARLY_LEAST_SHARE_DEAD * promoted.total_weight &&
	      early.total_weight >= EARLY_LEAST_SHARE_OF_ALLOCATION * allocated_bytes))
		return;

	check_verdict(
		check, FINDING_WARNING,
		"About %s of all that was allocated reached gen2, and about %s of that was dead within "
		"two full collections. There were %s of those; collection took %s of the time.",
		fmt_ratio(fmin(promoted.total_weight / allocated_bytes, 1)),
		fmt_ratio(fmin(early.total_weight / promoted.total_weight, 1)),
		fmt_count(full.collections), fmt_ratio(check_cost(check, &check->all)));
	check_say(check, culprit, "%s: about %s (+/- %s) died that way.", early.name.text,
		  fmt_bytes(early.weight), fmt_bytes(early.error));
	check_say(
		check, advice,
		"Drop these objects sooner (a shorter queue or batch), or reuse them. If their lifetime "
		"is fixed, a gen0 budget that outlasts it%s lets them die young.",
		check_if_libtenure(check, " (TENURE_GEN0_SIZE)"));
}

static void explain_gen2_reason(struct check *check, const char *reason)
{
	bool large = !strcmp(reason, "alloc_large");
	struct suspect top;

	if (!large && strcmp(reason, "alloc_small") != 0) {
		check_say(
			check, advice, "%s",
			strcmp(reason, "memory_pressure")
				? "The heap is close to its limit. Raise the limit, or keep less alive."
				: "Declared outside memory triggers them. Remove each amount when it is "
				  "freed, and free it by an explicit dispose.");
		return;
	}
	top = large ? check_suspect(check, "alloc", ESTIMATE_LARGE)
		    : check_suspect(check, "promote", ESTIMATE_OLD);
	if (!isnan(top.samples))
		check_say(check, culprit, " About %s of what %s is %s.",
			  fmt_ratio(top.weight / top.total_weight),
			  large ? "goes into the LOH" : "enters gen2", top.name.text);
	check_say(
		check, advice, "%s",
		large ? "Allocate fewer large objects: pool them, or split them."
		      : "Let less reach gen2: drop objects sooner, or give gen0 a larger budget.");
}

static bool are_costly(const struct check *check, double collections, double cost)
{
	return collections >= GEN2_LEAST_COLLECTIONS && cost >= GEN2_LEAST_COST &&
	       cost * check->overview->span_ns >= GEN2_LEAST_MEAN_NS * collections;
}

void check_frequent_gen2(struct check *check)
{
	/* The others are asked for, by the program or by its tools. */
	static const char *const automatic[] = { "alloc_small", "alloc_large", "low_memory",
						 "memory_pressure", "out_of_memory" };
	double count = 0, cost = 0, top_count = 0;
	const char *top_reason = automatic[0];
	struct totals forced = overview_totals(check->overview, 2, "low_memory");

	if (!enough_collections(check) || !has_reasons(check))
		return;
	for (size_t i = 0; i < sizeof(automatic) / sizeof(*automatic); i++) {
		struct totals full = overview_totals(check->overview, 2, automatic[i]);

		count += full.collections;
		cost = add_known(cost, check_cost(check, &full));
		if (full.collections > top_count) {
			top_count = full.collections;
			top_reason = automatic[i];
		}
	}
	/* Near the limit young collections multiply too, so the share of gen2 says nothing. */
	if (are_costly(check, forced.collections, check_cost(check, &forced))) {
		top_count = forced.collections;
		top_reason = "low_memory";
	} else if (!(are_costly(check, count, cost) &&
		     count >= GEN2_LEAST_SHARE * check->all.collections)) {
		return;
	}
	/* A collector with one generation has no ratio to keep. */
	if (isnan(check->overview->last.gen0_bytes) && count == check->all.collections) {
		check_verdict(check, FINDING_UNAVAILABLE, "no young generation");
		return;
	}

	check_verdict(
		check, FINDING_WARNING,
		"Collections of gen0, gen1 and gen2 ran %s : %s : %s times, where about 100:10:1 is "
		"healthy. The automatic ones of gen2 took %s of the time.",
		fmt_count(overview_totals(check->overview, 0, NULL).collections),
		fmt_count(overview_totals(check->overview, 1, NULL).collections),
		fmt_count(overview_totals(check->overview, 2, NULL).collections), fmt_ratio(cost));
	check_say(check, culprit, "%s of them had the reason %s.", fmt_count(top_count),
		  top_reason);
	explain_gen2_reason(check, top_reason);
}

void check_induced(struct check *check)
{
	struct totals induced = overview_totals(check->overview, ANY_GENERATION, "induced");
	struct rows rows;

	if (!enough_collections(check) || !has_reasons(check))
		return;
	if (!(induced.collections >= LEAST_COLLECTIONS &&
	      induced.pause_ns >= INDUCED_LEAST_SHARE_OF_PAUSES * check->all.pause_ns &&
	      (induced.pause_ns >= INDUCED_LEAST_COST * check->overview->span_ns ||
	       induced.max_pause_ns >= INDUCED_LEAST_PAUSE_NS)))
		return;

	check_verdict(
		check, FINDING_WARNING,
		"The program asked for %s of its %s collections. They paused it for %s, which is %s "
		"of all its pauses.",
		fmt_count(induced.collections), fmt_count(check->all.collections),
		fmt_ns(induced.pause_ns), fmt_ratio(induced.pause_ns / check->all.pause_ns));
	rows = check_query(check, "induced_callers");
	if (rows_next(&rows) && row_text(&rows, "site"))
		check_say(check, culprit, "%s asked for %s of them.",
			  suspect_name(row_text(&rows, "site"), NULL).text,
			  fmt_count(row_number(&rows, "collections")));
	else
		check_say(check, culprit, "Unknown: the callers were not recorded.");
	rows_end(&rows);
	check_say(
		check, advice,
		"Remove the call and let the budgets decide: an induced collection ages every survivor "
		"early. To release a resource promptly, dispose of its object.");
}

void check_pinning(struct check *check)
{
	const struct heap_point *heap = &check->overview->last;
	double pinned = check->all.pinned_objects / check->all.collections;
	double size = add_known(heap->heap_bytes, -heap->loh_bytes);
	double gaps = add_known(heap->free_bytes, -heap->loh_free_bytes);
	bool by_handles = heap->handles >= pinned / 2;

	if (!enough_collections(check))
		return;
	if (isnan(pinned)) {
		check_verdict(check, FINDING_UNAVAILABLE, "no count of pinned objects");
		return;
	}
	if (pinned < PINNED_LEAST_OBJECTS)
		return;
	/* Deep stacks pin much and harmlessly; handles and gaps are what last. */
	if (!by_handles &&
	    !(gaps >= PINNED_LEAST_GAP_BYTES && gaps >= PINNED_LEAST_GAP_SHARE * size))
		return;

	check_verdict(check, FINDING_WARNING, "A collection found %s objects pinned on average",
		      fmt_count(round(pinned)));
	if (!isnan(check->all.pinned_bytes))
		check_say(check, evidence, " (%s)",
			  fmt_bytes(check->all.pinned_bytes / check->all.collections));
	check_say(check, evidence, ", and could not move them.");
	if (gaps > 0)
		check_say(check, evidence, " Gaps take %s of the generations' %s.", fmt_bytes(gaps),
			  fmt_bytes(size));
	if (by_handles)
		check_say(
			check, culprit,
			"Either pinned handles (%s handles of all kinds are in use), or else stacks, "
			"globals or registered roots.",
			fmt_count(heap->handles));
	else
		check_say(check, culprit,
			  "Stacks, globals or registered roots, which pin what they point at.");
	check_say(check, advice,
		  "Pin for less time, allocate long-pinned buffers where nothing moves%s, "
		  "and keep large tables of references in the heap.",
		  check_if_libtenure(check, " (tn_new_pinned)"));
}
