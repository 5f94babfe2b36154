#include "probes/tenure/feed.h"

#include <errno.h>

#include "probes/process.h"

/* A forked child that runs another program within this time, and did nothing else, gets no run. */
#define PROBATION_NS 150000000

void feed_init(struct feed *feed, const struct page *page, const struct run_info *info,
	       struct module **modules)
{
	*feed = (struct feed){ .page = page, .info = *info, .rss_bytes = EV_UNKNOWN };
	stacks_init(&feed->stacks, info->pid, modules);
	if (!frame_read(page->phase, 0, &feed->opening_phase))
		feed->opening_phase.header.id = 0;
}

/* A time in the future would stretch the run, and every view of it, that far. */
static uint64_t own_time(struct feed *feed, uint64_t time_ns)
{
	int64_t own_ns = (int64_t)(time_ns - (uint64_t)feed->clock_lead_ns);

	if (own_ns < 0)
		return 0;
	if ((uint64_t)own_ns > feed->now_ns)
		feed->now_ns = monotonic_ns();
	return (uint64_t)own_ns < feed->now_ns ? (uint64_t)own_ns : feed->now_ns;
}

static int decode(struct feed *feed, const void *bytes, size_t size_bytes, struct record *record,
		  struct raw_stack *stack)
{
	int err = record_decode(bytes, size_bytes, record, stack);

	if (err)
		return err;
	record->time_ns = own_time(feed, record->time_ns);
	if (record->id == EV_gc_end)
		record->gc_end.start_ns = own_time(feed, record->gc_end.start_ns);
	return 0;
}

static bool decode_kind(struct feed *feed, const union record_words *words, enum ev_id id,
			struct record *record)
{
	struct raw_stack stack;

	return words->header.id == id &&
	       !decode(feed, words, words->header.size_bytes, record, &stack);
}

static void deliver(struct feed *feed, struct record *record)
{
	if (record->id == EV_heap)
		feed->heap_ns = record->time_ns;
	else if (record->id == EV_phase)
		feed->phase_ns = record->time_ns;
	if (record->time_ns < feed->info.start_ns)
		record->time_ns = feed->info.start_ns;
	feed->sink->record(feed->sink, feed->run, record);
}

static void deliver_new_types(struct feed *feed)
{
	/* Pairs with the release in shared_add_type(). */
	uint32_t filled = __atomic_load_n(&feed->page->type_words, __ATOMIC_ACQUIRE);

	while (feed->type_words < filled && feed->type_words + FRAME_MAX_WORDS <= PAGE_TYPE_WORDS) {
		union record_words words;
		size_t count = frame_read(&feed->page->types[feed->type_words], 0, &words);
		struct record record;

		if (!count || !decode_kind(feed, &words, EV_type, &record)) {
			feed->type_words = PAGE_TYPE_WORDS;
			feed->lost++;
			return;
		}
		feed->type_words += (uint32_t)count;
		deliver(feed, &record);
	}
}

static void begin(struct feed *feed)
{
	struct record phase;

	feed->begun = true;
	feed->run = feed->sink->begin(feed->sink, &feed->info);
	if (feed->opening_heap.id)
		deliver(feed, &feed->opening_heap);
	if (!decode_kind(feed, &feed->opening_phase, EV_phase, &phase))
		return;
	/* Its count is from when the phase began: before the attach, or in the parent. */
	if (!feed->info.from_start)
		phase.phase.operations = EV_UNKNOWN;
	else if (feed->info.forked)
		phase.phase.operations = 0;
	deliver(feed, &phase);
}

static bool on_probation(const struct feed *feed, uint64_t time_ns)
{
	return feed->info.forked && time_ns < feed->info.start_ns + PROBATION_NS;
}

/* Keeps the first totals, and passes over what only repeats them while a child is on probation. */
static bool hold_back(struct feed *feed, const struct record *record)
{
	bool on_timer = record->id == EV_heap && !record->heap.seq;

	if (on_timer && !feed->opening_heap.id) {
		feed->opening_heap = *record;
		return true;
	}
	return on_probation(feed, record->time_ns) &&
	       (record->id == EV_loh_map ||
		(on_timer &&
		 record->heap.allocated_bytes == feed->opening_heap.heap.allocated_bytes));
}

void feed_bytes(struct feed *feed, const void *bytes, size_t size_bytes)
{
	struct raw_stack stack;
	struct record record;
	int err = decode(feed, bytes, size_bytes, &record, &stack);

	if (err) {
		feed->lost += err != -ENOENT;
		return;
	}
	if (record.id == EV_heap) {
		if (record.heap.rss_bytes == EV_UNKNOWN)
			record.heap.rss_bytes = feed->rss_bytes;
		feed->rss_bytes = record.heap.rss_bytes;
	}
	if (!feed->begun) {
		if (hold_back(feed, &record))
			return;
		begin(feed);
	}
	deliver_new_types(feed);
	record.stack = stacks_intern(&feed->stacks, &stack, feed->sink, feed->run);
	deliver(feed, &record);
}

void feed_flush(struct feed *feed)
{
	uint64_t now_ns = monotonic_ns();
	bool totals_due = !feed->opening_heap.id && now_ns < feed->info.start_ns + PROBATION_NS;

	if (!feed->begun && !feed->lost && (totals_due || on_probation(feed, now_ns)))
		return;
	if (!feed->begun)
		begin(feed);
	deliver_new_types(feed);
	if (feed->lost)
		feed->sink->lost(feed->sink, feed->run, feed->lost);
	feed->lost = 0;
}

/* The page keeps the last of these records, so that no loss costs the final totals. */
static void deliver_if_missed(struct feed *feed, const uint64_t *frame, enum ev_id id,
			      uint64_t latest_ns)
{
	union record_words words;
	struct record record;

	if (frame_read(frame, 0, &words) && decode_kind(feed, &words, id, &record) &&
	    record.time_ns > latest_ns && record.time_ns >= feed->info.start_ns)
		deliver(feed, &record);
}

void feed_end(struct feed *feed, const struct run_end *end)
{
	if (!feed->begun && !feed->info.forked)
		begin(feed);
	if (feed->begun) {
		feed_flush(feed);
		if (end->how != RUN_DETACHED) {
			deliver_if_missed(feed, feed->page->totals, EV_heap, feed->heap_ns);
			deliver_if_missed(feed, feed->page->phase, EV_phase, feed->phase_ns);
			for (size_t i = 0; i < 2; i++)
				deliver_if_missed(feed, feed->page->under_way[i], EV_gc_start, 0);
		}
		feed->sink->end(feed->sink, feed->run, end);
	}
	stacks_destroy(&feed->stacks);
}
