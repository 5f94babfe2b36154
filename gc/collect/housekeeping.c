#include "gc/collect/housekeeping.h"

#include <stdlib.h>

#include "gc/collect/background.h"
#include "gc/collect/pause.h"
#include "gc/collect/trigger.h"
#include "gc/heap/loh.h"
#include "gc/os/limits.h"
#include "gc/thread/thread.h"

#define TICK_NS (500 * MS)
#define ORPHAN_TICK_NS (20 * MS)
/* Memory goes back when it has been free for this many ticks. */
#define IDLE_TICKS 3
/* A smaller heap has too little to give back to be worth a thread. */
#define FROM_BYTES (16 * MB)
/* How many more ticks an idle collection waits for a moment when it disturbs no thread. */
#define PATIENT_TICKS 120

/* The heap lock guards these. */
static struct {
	unsigned int ticks_left, patience;
	bool shortage, orphaned;
	size_t shortage_bytes; /* how big the heap was at the last one */
	uint64_t tick_ns;
} chores;

bool housekeeping_needed(void)
{
	bool asleep = !chores.ticks_left;

	if (heap.resident_bytes < FROM_BYTES && !chores.orphaned)
		return false;
	chores.ticks_left = IDLE_TICKS + 2;
	chores.patience = PATIENT_TICKS;
	return asleep;
}

bool housekeeping_take_shortage(void)
{
	bool shortage = chores.shortage;

	chores.shortage = false;
	return shortage;
}

static bool release_some(uint32_t tick)
{
	return pool_trim(tick) || loh_trim(tick) || blocks_trim(heap.tick);
}

void housekeeping_release_all(void)
{
	while (release_some(UINT32_MAX))
		continue;
}

void housekeeping_watch_threads(void)
{
	chores.orphaned = true;
	chores.ticks_left = 0;
}

/* A program that has gone idle reaches no safepoint; but a pause costs frozen threads nothing. */
static bool all_frozen(void)
{
	for_each_thread(thread)
		if (!READ_ONCE(thread->frozen))
			return false;
	return true;
}

/* No budget will be spent for a while, and what the last burst of work left may be dead. */
static void collect_if_idle(void)
{
	size_t grown_bytes = totals_tenured_bytes() - totals.settled_bytes;

	if (grown_bytes < max_size(heap.resident_bytes / 4, FROM_BYTES) || no_gc_active() ||
	    latency == TN_LATENCY_BATCH || latency == TN_LATENCY_LOW)
		return;
	if (background.phase == BACKGROUND_IDLE && all_frozen()) {
		collect(&(struct request){ .generation = 2,
					   .reason = EV_REASON_IDLE,
					   .background = true,
					   .may_skip_tracing = true });
	} else if (chores.patience) {
		chores.patience--;
		chores.ticks_left++;
	}
}

static void tick(void)
{
	struct limits limits;
	bool short_of_memory;

	heap_unlock();
	limits_read(&limits);
	short_of_memory = limits.available_bytes < limits.memory_bytes / 10;
	heap_lock_last();
	if (READ_ONCE(background.ready) && all_frozen())
		collect_help_background(NO_DEADLINE);
	heap.tick++;
	while (release_some(short_of_memory ? heap.tick - 1
					    : (uint32_t)excess(heap.tick, IDLE_TICKS))) {
		heap_unlock();
		heap_lock_last();
	}
	/* Collecting again is of use only once the heap has grown. */
	if (short_of_memory && heap.resident_bytes > chores.shortage_bytes / 8 * 9) {
		chores.shortage = true;
		chores.shortage_bytes = heap.resident_bytes;
	}
	chores.shortage_bytes = min_size(chores.shortage_bytes, heap.resident_bytes);
	if (!--chores.ticks_left)
		collect_if_idle();
	chores.tick_ns = os_now_ns() + TICK_NS;
}

uint64_t housekeeping_run(void)
{
	uint64_t next_ns;
	bool orphaned;

	heap_lock_last();
	if (chores.ticks_left && os_now_ns() >= chores.tick_ns)
		tick();
	next_ns = chores.ticks_left ? chores.tick_ns : NO_DEADLINE;
	orphaned = chores.orphaned;
	heap_unlock();
	if (!orphaned)
		return next_ns;
	if (limits_count_threads() <= READ_ONCE(os_own_threads) + 1)
		exit(0);
	return os_now_ns() + ORPHAN_TICK_NS;
}
