/*
 * Follows sampled objects through collections, to report their promotion and death.
 * The table is in order of allocation, so a young collection reads only its end.
 * When it fills, entries are dropped by chance and the rest weigh more.
 */
#include "gc/trace/emit.h"
#include "gc/trace/random.h"
#include "gc/trace/sample.h"
#include "gc/trace/table.h"

#define CAPACITY 32768
/* Each may cost a probe hit in a full collection's pause. */
#define KEPT_WHEN_SAMPLING 2048
#define KEPT_FOR_EVERY_EVENT (CAPACITY / 2)

static void *table;
/* Allocating threads add to `count` atomically; all else changes with the world stopped. */
static size_t count;
/* No entry before first_of[g] is in generation g or a younger one. */
static size_t first_of[TN_MAX_GENERATION + 1];
static size_t first_newborn;
static uint64_t latest_seq;

void follow_forget(void)
{
	count = first_newborn = first_of[0] = first_of[1] = 0;
}

void follow_add(const struct sample *sample)
{
	struct sample *samples = table_get(&table, CAPACITY * sizeof(*samples));
	size_t newborn = READ_ONCE(count) - first_newborn, index;
	size_t step = KEPT_WHEN_SAMPLING / 4;
	uint64_t odds;

	if (every_event_wanted())
		newborn =
			newborn > KEPT_FOR_EVERY_EVENT / 2 ? newborn - KEPT_FOR_EVERY_EVENT / 2 : 0;
	odds = UINT64_C(1) << (newborn / step < 32 ? newborn / step : 32);
	if (!samples || (odds > 1 && random_share() * (double)odds > 1))
		return;
	index = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
	if (index >= CAPACITY)
		return;
	samples[index] = *sample;
	samples[index].weight_bytes *= odds;
	samples[index].entered_seq = latest_seq;
}

static void report_death(const struct sample *sample, uint64_t seq)
{
	emit_death(&(struct ev_death){ .type = sample->type,
				       .size_bytes = sample->size_bytes,
				       .weight_bytes = sample->weight_bytes,
				       .generation = sample->generation,
				       .large = sample->large,
				       .survived = sample->survived,
				       .seq = seq },
		   sample->stack, sample->depth * sizeof(uint64_t));
	sample_count_sequel();
}

static void report_promotion(const struct sample *sample, uint64_t seq)
{
	emit_promote(&(struct ev_promote){ .type = sample->type,
					   .size_bytes = sample->size_bytes,
					   .weight_bytes = sample->weight_bytes,
					   .generation = sample->generation,
					   .seq = seq },
		     sample->stack, sample->depth * sizeof(uint64_t));
	sample_count_sequel();
}

/* False if the object has died. */
static bool update(struct sample *sample, uint64_t seq, bool aged, trace_fate_fn fate)
{
	unsigned int generation = sample->generation;

	sample->object = fate(sample->object, &generation);
	if (!sample->object) {
		if (sample->generation)
			report_death(sample, seq);
		return false;
	}
	if (generation > sample->generation) {
		sample->generation = (uint8_t)generation;
		sample->survived = 0;
		sample->entered_seq = latest_seq;
		report_promotion(sample, seq);
	} else if (sample->entered_seq < seq) {
		/* A background collection does not judge what arrives once it has begun. */
		sample->survived += aged;
	}
	return true;
}

/* Raises each weight to a common floor, or drops the entry; sums keep their expectation. */
static void thin_out(struct sample *samples, size_t target)
{
	uint64_t floor_bytes = 0;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		floor_bytes += samples[i].weight_bytes;
	floor_bytes /= target;
	for (size_t i = 0; i < count; i++) {
		if (samples[i].weight_bytes < floor_bytes) {
			if (random_share() * (double)floor_bytes > (double)samples[i].weight_bytes)
				continue;
			samples[i].weight_bytes = floor_bytes;
		}
		samples[kept++] = samples[i];
	}
	count = kept;
}

void trace_on_survivors(uint64_t seq, unsigned int generation, bool aged, trace_fate_fn fate)
{
	size_t limit = every_event_wanted() ? KEPT_FOR_EVERY_EVENT : KEPT_WHEN_SAMPLING;
	size_t kept = first_of[generation];
	struct sample *samples = table;

	if (seq > latest_seq)
		latest_seq = seq;
	if (!count)
		return;
	if (!trace_watched()) {
		follow_forget();
		return;
	}
	for (size_t i = kept; i < count && i < CAPACITY; i++)
		if (samples[i].generation > generation || update(&samples[i], seq, aged, fate))
			samples[kept++] = samples[i];
	count = kept;
	if (count > limit) {
		thin_out(samples, limit * 3 / 4);
		generation = TN_MAX_GENERATION;
	}
	first_newborn = count;
	for (unsigned int g = generation; g-- > 0;)
		first_of[g] = first_of[generation];
	for (unsigned int g = 0; g < TN_MAX_GENERATION; g++)
		while (first_of[g] < count && samples[first_of[g]].generation > g)
			first_of[g]++;
}
