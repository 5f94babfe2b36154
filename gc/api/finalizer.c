/* The finalizer thread, and the calls that steer finalization. */
#include <string.h>

#include "gc/api/api.h"
#include "gc/collect/collect.h"
#include "gc/collect/finalize.h"
#include "gc/heap/object.h"
#include "gc/trace/finalizers.h"

/* At exit, a finalizer that takes longer than this is taken to be stuck. */
#define EXIT_PATIENCE_MS 2000
/* Likewise when an allocation waits for the memory that finalizable garbage holds. */
#define MEMORY_PATIENCE_MS 500

static bool started;

/* The batch in finalization.running. */
static struct {
	enum finalize_class order;
	uint64_t finished_after;
} batch;

static bool take_suppression(uintptr_t object)
{
	uint64_t *header = header_of(object);

	return (READ_ONCE(*header) & H_SUPPRESSED) &&
	       (__atomic_fetch_and(header, ~H_SUPPRESSED, __ATOMIC_RELAXED) & H_SUPPRESSED);
}

/* Uses up a suppression, or else claims the run. One step, because tn_dispose() may compete. */
static bool claim_run(uintptr_t object)
{
	uint64_t *word = header_of(object), header = READ_ONCE(*word);

	while (!__atomic_compare_exchange_n(word, &header,
					    header & H_SUPPRESSED ? header & ~H_SUPPRESSED
								  : header | H_FINALIZED,
					    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
	return !(header & H_SUPPRESSED);
}

static NOINLINE void run_batch(struct block *block)
{
	uint64_t *finished = &finalization.finished[batch.order];

	for (size_t i = 0; i < block->count; i++) {
		uintptr_t object = READ_ONCE(block->items[i]);
		uint64_t header;

		/* From here on the register holds it. */
		WRITE_ONCE(block->items[i], 0);
		header = header_read(object);
		if (claim_run(object)) {
			trace_before_finalizer(header_type(header));
			layout_of(header)->type->finalizer((void *)object);
			trace_after_finalizer();
			WRITE_ONCE(finalization.runs, finalization.runs + 1);
		}
		TN_KEEP_ALIVE(object);
		/* The last one counts once this thread holds none of them any more. */
		if (i + 1 < block->count)
			__atomic_store_n(finished, *finished + 1, __ATOMIC_RELEASE);
		tn_safepoint();
	}
}

/* What the finalizers left below would otherwise show through the frames of the wait. */
static NOINLINE UNCHECKED void scrub_stack(void)
{
	char below[2048];

	explicit_bzero(below, sizeof(below));
}

static void next_batch(void *arg)
{
	(void)arg;
	if (finalization.running) {
		block_put(finalization.running);
		__atomic_store_n(&finalization.finished[batch.order], batch.finished_after,
				 __ATOMIC_RELEASE);
	}
	finalization.running = finalize_take_batch(&batch.order);
	if (finalization.running)
		batch.finished_after =
			finalization.finished[batch.order] + finalization.running->count;
}

static void *wait_for_work(void *seen)
{
	event_wait(&finalization.filled, *(int *)seen, NO_DEADLINE);
	return NULL;
}

static void *finalizer_main(void *arg)
{
	while (tn_thread_attach())
		os_wait(&(int){ 0 }, 0, os_now_ns() + 10 * MS);
	self->finalizes = true;
	os_thread_ready();
	for (;;) {
		int seen = event_read(&finalization.filled);

		heap_with_lock(next_batch, NULL);
		event_signal(&finalization.progressed);
		if (!finalization.running) {
			tn_call_native(wait_for_work, &seen);
			continue;
		}
		run_batch(finalization.running);
		if (finalize_backlog() == 1)
			trace_on_finalizers_idle();
		scrub_stack();
	}
	return arg;
}

int finalizer_start(void)
{
	int err = started ? 0 : os_thread_start("tenure-final", finalizer_main, NULL);

	started = !err;
	return err ? fail(err, "cannot start the finalizer thread (errno %d)", -err) : 0;
}

bool finalizer_forget(void)
{
	struct block *block = finalization.running;
	bool had_thread = started;
	size_t left = 0;

	if (self && self->finalizes) {
		os_own_threads++;
		return false;
	}
	started = false;
	if (!block)
		return had_thread;
	/* The finalizer that was running is not run again, and those after it go back to the queue.
	 */
	for (size_t i = 0; i < block->count; i++)
		if (block->items[i])
			block->items[left++] = block->items[i];
	block->count = left;
	finalization.finished[batch.order] = batch.finished_after - left;
	finalization.running = NULL;
	list_absorb(&finalization.ready[batch.order][1], block);
	return had_thread;
}

struct wait {
	uint64_t queued[CLASSES], deadline_ns;
};

static bool caught_up(const struct wait *wait)
{
	for (enum finalize_class order = 0; order < CLASSES; order++)
		if (__atomic_load_n(&finalization.finished[order], __ATOMIC_ACQUIRE) <
		    wait->queued[order])
			return false;
	return true;
}

static void *wait_until_caught_up(void *arg)
{
	const struct wait *wait = arg;

	for (;;) {
		int seen = event_read(&finalization.progressed);

		if (caught_up(wait) || os_now_ns() >= wait->deadline_ns)
			return NULL;
		event_wait(&finalization.progressed, seen, wait->deadline_ns);
	}
}

int tn_wait_for_finalizers(int64_t timeout_ms)
{
	bool forever = timeout_ms < 0 || timeout_ms > INT64_MAX / (int64_t)MS;
	struct wait wait = { .deadline_ns = forever ? NO_DEADLINE
						    : os_now_ns() + (uint64_t)timeout_ms * MS };

	if (self && self->finalizes)
		return fail(-EDEADLK, "a finalizer cannot wait for the finalizers");
	for (enum finalize_class order = 0; order < CLASSES; order++)
		wait.queued[order] = READ_ONCE(finalization.queued[order]);
	tn_call_native(wait_until_caught_up, &wait);
	if (caught_up(&wait))
		return 0;
	return fail(-ETIMEDOUT, "%zu objects still wait for their finalizers",
		    (size_t)finalize_backlog());
}

static uintptr_t all_dead(uintptr_t object)
{
	(void)object;
	return 0;
}

static void leave_in_place(uintptr_t *slot)
{
	(void)slot;
}

static void queue_everything(void *arg)
{
	(void)arg;
	finalize_find_dead(
		&(struct tracing){ .generation = 2, .fate = all_dead, .keep = leave_in_place });
}

static void collect_and_queue(void *arg)
{
	(void)arg;
	collect(&(struct request){
		.generation = 2, .reason = EV_REASON_INDUCED, .then = queue_everything });
}

/* False when it gave up. */
static bool wait_unless_stuck(int64_t patience_ms)
{
	uint64_t before;
	int err;

	do {
		before = finalize_backlog();
		err = tn_wait_for_finalizers(patience_ms);
	} while (err == -ETIMEDOUT && finalize_backlog() < before);
	return !err;
}

void finalizer_run_at_exit(void)
{
	heap_with_lock(collect_and_queue, NULL);
	wait_unless_stuck(EXIT_PATIENCE_MS);
}

bool finalizer_catch_up(void)
{
	static __thread uint64_t seen_runs;
	static __thread bool stuck;
	uint64_t before = seen_runs;

	/* A finalizer that is stuck delays one failing allocation, not each. */
	if (!stuck || READ_ONCE(finalization.runs) != before)
		stuck = !wait_unless_stuck(MEMORY_PATIENCE_MS);
	seen_runs = READ_ONCE(finalization.runs);
	return seen_runs != before;
}

void tn_suppress_finalizer(void *object)
{
	if (tn_type_of(object)->finalizer)
		__atomic_fetch_or(header_of((uintptr_t)object), H_SUPPRESSED, __ATOMIC_RELAXED);
}

int tn_reregister_finalizer(void *object)
{
	struct thread *thread;
	bool registered;

	if (!tn_type_of(object)->finalizer)
		return fail(-EINVAL, "type %.80s has no finalizer", tn_type_of(object)->name);
	__atomic_fetch_and(header_of((uintptr_t)object), ~H_FINALIZED, __ATOMIC_RELAXED);
	if (take_suppression((uintptr_t)object))
		return 0;
	thread = api_enter();
	if (!thread)
		return -errno;
	registered = list_push(&thread->finalizable, (uintptr_t)object);
	api_leave();
	return registered ? 0 : fail(-ENOMEM, "no memory to register a finalizer");
}

/* The counterpart of claim_run(): it also suppresses the run that a collection queues. */
static bool claim_disposal(uintptr_t object)
{
	uint64_t *word = header_of(object), header = READ_ONCE(*word);

	/* An owner's finalizer may dispose of what was finalized just before it. */
	while (!(header & H_FINALIZED))
		if (__atomic_compare_exchange_n(word, &header, header | H_FINALIZED | H_SUPPRESSED,
						false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return !(header & H_SUPPRESSED);
	return false;
}

void tn_dispose(void *object)
{
	if (object && tn_type_of(object)->finalizer && claim_disposal((uintptr_t)object))
		tn_type_of(object)->finalizer(object);
	TN_KEEP_ALIVE(object);
}

void tn_dispose_at_(const void *variable)
{
	tn_dispose(*(void *const *)variable);
}
