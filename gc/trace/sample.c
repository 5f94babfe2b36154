/*
 * Samples fall on the allocated bytes as a Poisson process, so no pattern in a
 * program can hide from them. Each weighs its size divided by its chance of being
 * hit, which makes every sum of weights an unbiased estimate.
 */
#include "gc/trace/sample.h"

#include "gc/trace/emit.h"
#include "gc/trace/random.h"
#include "gc/trace/spacing.h"
#include "gc/trace/unwind.h"

/* How much a thread allocates before it notices a new watcher. */
#define UNWATCHED_DISTANCE_BYTES (128 << 10)
#define MAX_CARDS_A_COLLECTION 32

/* The mean distance that a sampler's countdown was drawn with; 0 if it was not drawn. */
#define DRAWN_WITH(sampler) ((sampler)->state[0])

static const struct pace tool_pace = { 2048, 5000, 1024 };
/* On the probe `alloc` each sample is a hit of its own. */
static const struct pace probe_pace = { 8192, 2500, 256 };
static const struct pace card_pace = { 1, 500, 64 };

static struct spacing alloc_spacing, card_spacing;
static uint64_t card_weight; /* of the cards of the collection under way */

static const struct pace *alloc_pace(void)
{
	return probe_attached(alloc) ? &probe_pace : &tool_pace;
}

void sample_restart(void)
{
	alloc_spacing = card_spacing = (struct spacing){ .round_start_ns = os_now_ns() };
}

void sample_tick(uint64_t now_ns)
{
	spacing_relax(&alloc_spacing, now_ns);
	spacing_relax(&card_spacing, now_ns);
}

void sample_count_sequel(void)
{
	spacing_count(&alloc_spacing, alloc_pace(), 0, 0);
}

static void draw(struct alloc_sampler *sampler)
{
	DRAWN_WITH(sampler) = spacing_distance(&alloc_spacing, alloc_pace());
	sampler->countdown = (int64_t)(random_gap() * (double)DRAWN_WITH(sampler)) + 1;
}

/* What the object stands for, or 0 if it is no sample. Sets the next countdown. */
static uint64_t weigh(struct alloc_sampler *sampler, size_t size_bytes)
{
	double chance;

	if (every_event_wanted()) {
		*sampler = (struct alloc_sampler){ 0 };
		return size_bytes;
	}
	if (!DRAWN_WITH(sampler)) {
		draw(sampler);
		sampler->countdown -= (int64_t)size_bytes;
		if (sampler->countdown > 0)
			return 0;
	}
	chance = random_gap_chance((double)size_bytes / (double)DRAWN_WITH(sampler));
	draw(sampler);
	return (uint64_t)((double)size_bytes / chance + 0.5);
}

static NOINLINE void take(struct sample *sample, const struct call_site *site)
{
	struct ev_alloc alloc = { .type = sample->type,
				  .size_bytes = sample->size_bytes,
				  .weight_bytes = sample->weight_bytes,
				  .large = sample->large,
				  .generation = sample->generation };
	union record_words record;

	sample->depth = (uint8_t)unwind(site, sample->stack);
	emit_build(&record, EV_alloc, &alloc, sizeof(alloc), sample->stack,
		   sample->depth * sizeof(uint64_t));
	emit_record(&record);
	spacing_count(&alloc_spacing, alloc_pace(), sample->weight_bytes, record.header.time_ns);
	follow_add(sample);
}

void trace_on_alloc(struct alloc_sampler *sampler, void *object, uint32_t type, size_t size_bytes,
		    bool large, const struct call_site *site)
{
	uint64_t weight_bytes;

	if (!event_wanted(alloc) && !probe_attached(promote) && !probe_attached(death)) {
		*sampler = (struct alloc_sampler){ .countdown = UNWATCHED_DISTANCE_BYTES };
		return;
	}
	weight_bytes = weigh(sampler, size_bytes);
	if (weight_bytes)
		take(&(struct sample){ .object = object,
				       .size_bytes = size_bytes,
				       .weight_bytes = weight_bytes,
				       .type = type,
				       .generation = (uint8_t)tn_generation(object),
				       .large = large },
		     site);
}

unsigned int trace_cards_wanted(uint64_t dirty_cards)
{
	uint64_t distance, wanted;

	if (!dirty_cards || !event_wanted(card_mark))
		return 0;
	if (every_event_wanted()) {
		card_weight = 1;
		return dirty_cards < UINT32_MAX ? (unsigned int)dirty_cards : UINT32_MAX;
	}
	distance = spacing_distance(&card_spacing, &card_pace);
	if (distance < dirty_cards / MAX_CARDS_A_COLLECTION)
		distance = dirty_cards / MAX_CARDS_A_COLLECTION;
	/* Rounded by chance, so that collections with few cards get their share. */
	wanted = (uint64_t)((double)dirty_cards / (double)distance + random_share());
	card_weight = distance;
	return (unsigned int)wanted;
}

void trace_on_card(const struct ev_card_mark *card)
{
	struct ev_card_mark weighed = *card;

	weighed.weight = card_weight;
	emit_card_mark(&weighed, NULL, 0);
	spacing_count(&card_spacing, &card_pace, card_weight, os_now_ns());
}
