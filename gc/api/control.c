/* The calls that start, hold off and ask about collections. */
#include "gc/api/api.h"
#include "gc/collect/background.h"
#include "gc/collect/pause.h"
#include "gc/collect/trigger.h"
#include "gc/collect/verify.h"

#define COLLECT_FLAGS (TN_COLLECT_COMPACT | TN_COLLECT_BACKGROUND)

struct induced {
	struct call_site site;
	uint32_t generation, flags;
};

static void collect_frozen(void *arg)
{
	struct induced *call = arg;
	struct request request = {
		.generation = call->generation,
		.reason = EV_REASON_INDUCED,
		.background = call->generation == 2 && call->flags == TN_COLLECT_BACKGROUND,
		.compact = call->flags & TN_COLLECT_COMPACT,
		.induced_by = &call->site,
	};

	call_site_bound(&call->site, self);
	heap_lock();
	/* A new one, since the one under way keeps what has died since it began. */
	if (request.background)
		collect_help_background(NO_DEADLINE);
	collect(&request);
	heap_unlock();
}

/* The thread freezes at once, so that few words of stale stack lie among its roots. */
INLINE int collect_induced(int generation, unsigned int flags, struct call_site site)
{
	struct induced call = { site, generation > 2 ? 2 : (uint32_t)generation, flags };

	if (generation < 0)
		return fail(-EINVAL, "there is no generation %d", generation);
	if (flags & ~COLLECT_FLAGS)
		return fail(-EINVAL, "%#x holds an unknown flag", flags);
	if (!api_enter())
		return -errno;
	thread_freeze(collect_frozen, &call);
	api_leave();
	return 0;
}

NOINLINE int tn_collect(int generation)
{
	return collect_induced(generation, 0, CALL_SITE());
}

NOINLINE int tn_collect_with(int generation, unsigned int flags)
{
	return collect_induced(generation, flags, CALL_SITE());
}

/* The way into and out of a call that needs the heap lock. */
static void enter_locked(void)
{
	if (init_by_default())
		die("%s", tn_error());
	thread_enter();
	heap_lock();
}

static int leave_locked(int result)
{
	heap_unlock();
	thread_leave();
	return result;
}

static void *wait_for_change(void *seen)
{
	event_wait(&background.changed, *(int *)seen, os_now_ns() + 10 * MS);
	return NULL;
}

void tn_wait_for_background(void)
{
	uint64_t seq;

	enter_locked();
	seq = background.collection.event.seq;
	while (background.phase != BACKGROUND_IDLE && background.collection.event.seq == seq) {
		int seen = event_read(&background.changed);

		if (READ_ONCE(background.ready) || background.phase == BACKGROUND_SWEEPING) {
			collect_help_background(NO_DEADLINE);
			break;
		}
		leave_locked(0);
		tn_call_native(wait_for_change, &seen);
		enter_locked();
	}
	leave_locked(0);
}

uint64_t tn_collection_count(int generation)
{
	return generation < 0 || generation > 2 ? 0 : READ_ONCE(totals.collections[generation]);
}

static void verify_stopped(void *err)
{
	*(int *)err = verify_heap();
}

int tn_verify(void)
{
	int err = 0;

	enter_locked();
	collect_nothing(verify_stopped, &err);
	return leave_locked(err);
}

void tn_compact_loh_once(bool requested)
{
	enter_locked();
	WRITE_ONCE(compact_loh_requested, requested);
	leave_locked(0);
}

bool tn_compact_loh_requested(void)
{
	return READ_ONCE(compact_loh_requested);
}

int tn_set_latency(enum tn_latency mode)
{
	if ((unsigned int)mode > TN_LATENCY_SUSTAINED_LOW)
		return fail(-EINVAL, "%d is no latency mode that can be set", (int)mode);
	enter_locked();
	if (no_gc_active())
		return leave_locked(
			fail(-EBUSY, "the latency mode cannot change inside a no-GC region"));
	latency = mode;
	return leave_locked(0);
}

enum tn_latency tn_get_latency(void)
{
	enter_locked();
	return (enum tn_latency)leave_locked((int)(no_gc_active() ? TN_LATENCY_NO_GC : latency));
}

int tn_no_gc_start(size_t bytes)
{
	enter_locked();
	return leave_locked(no_gc_start(bytes));
}

int tn_no_gc_end(void)
{
	enter_locked();
	return leave_locked(no_gc_end());
}

void tn_add_memory_pressure(size_t bytes)
{
	enter_locked();
	trigger_pressure(bytes, 0);
	leave_locked(0);
}

void tn_remove_memory_pressure(size_t bytes)
{
	enter_locked();
	trigger_pressure(0, bytes);
	leave_locked(0);
}

void tn_get_stats(struct tn_stats *stats)
{
	thread_enter();
	heap_lock();
	stats_read(stats);
	leave_locked(0);
}
