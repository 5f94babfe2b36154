#include "probes/dotnet/finalizers.h"

#define MAX_QUEUED INT32_MAX /* at once; it keeps a damaged count from overflowing the sum */

static void publish_depth(struct clr_finalizers *finalizers)
{
	bool known;

	if (finalizers->balance < 0 && !finalizers->count_is_due)
		finalizers->balance = 0;
	if (finalizers->itemized)
		known = finalizers->settled || finalizers->balance > 0;
	else
		known = finalizers->settled && finalizers->balance <= finalizers->fresh;

	if (!known)
		finalizers->ledger->heap.finalizer_queue = EV_UNKNOWN;
	else
		finalizers->ledger->heap.finalizer_queue =
			finalizers->balance > 0 ? (uint64_t)finalizers->balance : 0;
}

static void emit_batch(struct clr_finalizers *finalizers, struct ev_finalizer_run *batch,
		       uint64_t time_ns)
{
	struct record record;

	if (!batch->runs)
		return;
	record_init(&record, EV_finalizer_run, time_ns);
	record.finalizer_run = *batch;
	ledger_emit(finalizers->ledger, &record);
	*batch = (struct ev_finalizer_run){ 0 };
}

/* A finalizer lasts until the thread's next event. */
static void stop_running(struct clr_finalizers *finalizers, uint64_t time_ns)
{
	uint32_t type = finalizers->running_type;
	struct ev_finalizer_run *batch = &finalizers->batches[type % FINALIZER_BATCHES];
	uint64_t took_ns = excess(time_ns, finalizers->running_since_ns);

	if (!type)
		return;
	if (batch->type != type)
		emit_batch(finalizers, batch, time_ns);
	batch->type = type;
	batch->runs++;
	batch->total_ns += took_ns;
	if (took_ns > batch->max_ns)
		batch->max_ns = took_ns;
	total_add(&finalizers->ledger->heap.finalizers_run, 1);
	finalizers->running_type = 0;
}

void finalizers_queued(struct clr_finalizers *finalizers, uint64_t count)
{
	int64_t added = count < MAX_QUEUED ? (int64_t)count : MAX_QUEUED;

	finalizers->balance += added;
	finalizers->fresh += added;
	publish_depth(finalizers);
}

void finalizers_wake(struct clr_finalizers *finalizers)
{
	finalizers->fresh = 0;
	publish_depth(finalizers);
}

void finalizers_start(struct clr_finalizers *finalizers, uint32_t type, uint64_t time_ns)
{
	stop_running(finalizers, time_ns);
	finalizers->running_type = type;
	finalizers->running_since_ns = time_ns;
	finalizers->itemized = true;
	finalizers->started++;
	finalizers->balance--;
	finalizers_wake(finalizers);
}

void finalizers_drained(struct clr_finalizers *finalizers, uint32_t taken, uint64_t time_ns)
{
	/* Those suppressed while they waited, or all of them in a trace that is not verbose. */
	uint64_t unseen = excess(taken, finalizers->started);

	stop_running(finalizers, time_ns);
	total_add(&finalizers->ledger->heap.finalizers_run, finalizers->itemized ? 0 : taken);
	finalizers->started = 0;
	finalizers->settled = true;
	finalizers->balance -= (int64_t)unseen;
	/* The queue was empty a moment ago: only a collection since then can have added to it. */
	if (finalizers->balance > finalizers->fresh)
		finalizers->balance = finalizers->fresh;
	publish_depth(finalizers);
}

void finalizers_tick(struct clr_finalizers *finalizers, uint64_t now_ns)
{
	uint64_t running_ns = excess(now_ns, finalizers->running_since_ns);
	struct record busy;

	for (size_t i = 0; i < FINALIZER_BATCHES; i++)
		emit_batch(finalizers, &finalizers->batches[i], now_ns);
	if (!finalizers->running_type || running_ns < LEDGER_TIMER_NS)
		return;
	record_init(&busy, EV_finalizer_busy, now_ns);
	busy.finalizer_busy.type = finalizers->running_type;
	busy.finalizer_busy.running_ns = running_ns;
	ledger_emit(finalizers->ledger, &busy);
}
