/*
 * Counts and times finalizers. Reading the clock costs more than a short finalizer,
 * so runs of one type are timed as a group: one at first, and more while they
 * prove short. The finalizer thread only adds to totals, and other threads report
 * the differences, so a finalizer that blocks holds nothing back.
 */
#include "gc/trace/finalizers.h"

#include "gc/trace/emit.h"
#include "gc/trace/table.h"
#include "gc/trace/timer.h"

#define SHORT_GROUP_NS 5000
#define MAX_GROUP 256
#define BUSY_AFTER_NS 100000000

struct tally {
	/* Written by the finalizer thread; a report takes max_ns and leaves 0. */
	uint64_t runs, total_ns, max_ns;
	uint32_t group_size, typical_ns;
	/* Guarded by report_lock. */
	uint64_t reported_runs, reported_ns;
};

struct finalizer_group finalizer_group;

/* The rest of the group, likewise written by the finalizer thread. */
static struct {
	_Alignas(64) struct tally *tally; /* NULL between groups */
	uint64_t start_ns, paused_before_ns;
} group;

static void *tallies;
static uint32_t highest_type;
static struct lock report_lock;

static void end_group(uint64_t now_ns)
{
	struct tally *tally = group.tally;
	uint64_t runs = tally->group_size - finalizer_group.left;
	uint64_t elapsed_ns = now_ns - group.start_ns;
	uint64_t paused_ns = collection_paused_ns() - group.paused_before_ns, slowest_ns, others_ns;

	group.tally = NULL;
	finalizer_group.type = 0;
	if (!runs)
		return;
	if (paused_ns < elapsed_ns)
		elapsed_ns -= paused_ns;
	slowest_ns = elapsed_ns / runs;
	if (elapsed_ns < SHORT_GROUP_NS) {
		tally->typical_ns = (uint32_t)slowest_ns;
		if (!finalizer_group.left && tally->group_size < MAX_GROUP)
			tally->group_size *= 2;
	} else if (elapsed_ns > 4 * SHORT_GROUP_NS) {
		/* Blame one of them for what the group took beyond the usual. */
		others_ns = (runs - 1) * tally->typical_ns;
		if (others_ns < elapsed_ns - slowest_ns)
			slowest_ns = elapsed_ns - others_ns;
		tally->group_size = 1;
	}
	WRITE_ONCE(tally->total_ns, tally->total_ns + elapsed_ns);
	if (slowest_ns > READ_ONCE(tally->max_ns))
		WRITE_ONCE(tally->max_ns, slowest_ns);
}

static void report_type(uint32_t type, struct tally *tally, bool discard)
{
	struct ev_finalizer_run batch = { .type = type,
					  .runs = READ_ONCE(tally->runs) - tally->reported_runs,
					  .total_ns =
						  READ_ONCE(tally->total_ns) - tally->reported_ns };

	if (!batch.runs && !batch.total_ns)
		return;
	batch.max_ns = __atomic_exchange_n(&tally->max_ns, 0, __ATOMIC_RELAXED);
	tally->reported_runs += batch.runs;
	tally->reported_ns += batch.total_ns;
	if (!discard)
		emit_finalizer_run(&batch, NULL, 0);
}

static void report_all(bool discard)
{
	struct tally *all = __atomic_load_n(&tallies, __ATOMIC_ACQUIRE);

	for (uint32_t type = 1; all && type <= READ_ONCE(highest_type); type++)
		report_type(type, &all[type], discard);
}

void finalizers_notice_watchers(void)
{
	static bool was_watched; /* written under report_lock */
	bool watched;

	if (READ_ONCE(was_watched) == trace_watched())
		return;
	lock_take(&report_lock);
	watched = trace_watched();
	if (watched && !was_watched)
		report_all(true);
	WRITE_ONCE(was_watched, watched);
	lock_drop(&report_lock);
}

void finalizer_group_begin(uint32_t type)
{
	static struct tally unreported; /* when there is no memory for the table */
	struct tally *all;
	uint64_t now_ns;

	/* Unwatched, types may share a group: it only dates a finalizer that gets stuck. */
	if (finalizer_group.left > 1 && !event_wanted(finalizer_run))
		return;
	all = table_get(&tallies, EV_MAX_TYPES * sizeof(*all));
	finalizers_notice_watchers();
	service_notice_probes();
	now_ns = os_now_ns();
	if (group.tally)
		end_group(now_ns);
	if (type > highest_type)
		WRITE_ONCE(highest_type, type);
	group.tally = all ? &all[type] : &unreported;
	if (!group.tally->group_size || every_event_wanted())
		group.tally->group_size = 1;
	finalizer_group.runs = &group.tally->runs;
	finalizer_group.type = type;
	finalizer_group.left = group.tally->group_size;
	group.paused_before_ns = collection_paused_ns();
	WRITE_ONCE(group.start_ns, now_ns);
}

void finalizer_group_end(void)
{
	struct tally *tally = group.tally;
	uint32_t type = finalizer_group.type;

	end_group(os_now_ns());
	if (type && every_event_wanted()) {
		lock_take(&report_lock);
		report_type(type, tally, false);
		lock_drop(&report_lock);
	}
}

void trace_on_finalizers_idle(void)
{
	if (group.tally)
		end_group(os_now_ns());
	finalizer_group.left = 0;
}

void finalizers_report(void)
{
	lock_take(&report_lock);
	report_all(false);
	lock_drop(&report_lock);
}

void finalizers_tick(uint64_t now_ns)
{
	uint64_t start_ns = READ_ONCE(group.start_ns);
	uint32_t type = READ_ONCE(finalizer_group.running_type);

	finalizers_report();
	if (type && start_ns + BUSY_AFTER_NS < now_ns && start_ns == READ_ONCE(group.start_ns))
		emit_finalizer_busy(&(struct ev_finalizer_busy){ .type = type,
								 .running_ns = now_ns - start_ns },
				    NULL, 0);
}

void finalizers_forget(void)
{
	lock_drop(&report_lock);
	report_all(true);
	/* The group's tally stays, in case it is a finalizer that forked. */
	finalizer_group.type = finalizer_group.running_type = 0;
	group.start_ns = os_now_ns();
}
