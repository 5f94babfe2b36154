/* Start-up, fork and exit. */
#include <stdlib.h>

#include "gc/api/api.h"
#include "gc/collect/background.h"
#include "gc/collect/mark.h"
#include "gc/collect/pause.h"
#include "gc/collect/trigger.h"

#include "gc/heap/handles.h"
#include "gc/heap/types.h"
#include "gc/os/memory.h"

#define START_PATIENCE_NS (3000 * MS)

static struct lock init_lock;
static bool started;

/*
 * Whoever has the lock may start threads: the helpers, the marker or the finalizer thread.
 * The last needs the lock to get ready, so they are waited for without it.
 */
static void lock_heap_between_thread_starts(void)
{
	uint64_t deadline_ns = os_now_ns() + START_PATIENCE_NS;

	for (;;) {
		thread_enter();
		heap_lock();
		if (!os_threads_starting() || os_now_ns() >= deadline_ns)
			return;
		heap_unlock();
		thread_leave();
		os_await_threads(deadline_ns);
	}
}

/*
 * The world is not stopped, since a stopped thread might hold a lock that fork()
 * needs. What threads do without these locks leaves the heap sound after any store.
 */
static void before_fork(void)
{
	lock_heap_between_thread_starts();
	background_hold();
	lock_take(&handles.lock);
	lock_take(&mark_job.lock);
	lock_take(&blocks_lock);
}

static void drop_inner_locks(void)
{
	lock_drop(&blocks_lock);
	lock_drop(&mark_job.lock);
	lock_drop(&handles.lock);
	background_release();
}

static void after_fork_in_parent(void)
{
	drop_inner_locks();
	background_notify();
	heap_unlock();
	thread_leave();
}

static void restart_finalizer(void *arg)
{
	(void)arg;
	finalizer_start();
}

static void after_fork_in_child(void)
{
	bool had_finalizer;

	drop_inner_locks();
	os_forget_threads();
	work_forget_helpers();
	background_forget_thread();
	had_finalizer = finalizer_forget();
	threads_drop_others();
	/* The child is a run of its own, and takes no collection over from the parent. */
	background_abandon();
	heap_unlock();
	thread_leave();
	trace_start_child();
	if (had_finalizer)
		heap_with_lock(restart_finalizer, NULL);
}

static void at_exit(void)
{
	if (settings.finalize_at_exit)
		finalizer_run_at_exit();
	/* It has been counted, so it gets its record. */
	if (trace_watched())
		heap_with_lock(collect_finish_at_exit, NULL);
	trace_stop();
}

/* Each step can be repeated after a later one has failed. */
static int start(const struct tn_config *config)
{
	int err = settings_load(config);

	if (!err)
		err = world_init();
	if (!err)
		err = threads_init();
	if (!err)
		err = types_init();
	if (!err)
		err = work_init();
	if (!err)
		err = heap_init(settings.heap_limit_bytes);
	if (err)
		return err;
	os_show_to_leak_checker((void *)heap.base, heap.bytes);
	os_show_to_leak_checker(layouts, (MAX_TYPES + 1) * sizeof(*layouts));
	pacer_init(&pacer);
	latency = settings.latency;
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
	trace_start();
	atexit(at_exit);
	return 0;
}

static int start_once(const struct tn_config *config)
{
	int err = -EALREADY;

	lock_take(&init_lock);
	if (!started)
		err = start(config);
	if (!err)
		__atomic_store_n(&started, true, __ATOMIC_RELEASE);
	lock_drop(&init_lock);
	return err;
}

int init_by_default(void)
{
	int err = __atomic_load_n(&started, __ATOMIC_ACQUIRE) ? 0 : start_once(NULL);

	return err == -EALREADY ? 0 : err;
}

int tn_init(const struct tn_config *config)
{
	int err = config ? start_once(config) : init_by_default();

	if (err == -EALREADY)
		return fail(
			err,
			"tn_init(): the collector is already running, so its settings are fixed");
	/* Many programs only test the result, and whoever set the variable should learn of it. */
	if (err)
		say("%s", tn_error());
	return err ? err : tn_thread_attach();
}
