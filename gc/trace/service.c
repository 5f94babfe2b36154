/*
 * The start and end of tracing in a process, and the service thread. That sleeps on
 * the page's doorbell, with no timer while nobody watches. It never waits for the
 * heap lock, so it can tell of a pause while the pause lasts.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "gc/trace/emit.h"
#include "gc/trace/random.h"
#include "gc/trace/sample.h"
#include "gc/trace/snapshot.h"
#include "gc/trace/timer.h"

#define TICK_NS 200000000
#define LOCK_RETRY_NS 5000000
/* However often the doorbell rings. */
#define LEAST_TICK_NS 1000000
#define TICKS_A_MAP 3

struct tick {
	uint64_t count;
	bool rung;
};

static bool started, stopped;
static pid_t owner; /* a child of vfork() or a raw clone() shares the page, and is not it */
static bool asleep; /* waiting with no timer */
static bool was_watched;
static uint32_t spare_doorbell;

static uint32_t *doorbell(void)
{
	return shared_page ? &shared_page->doorbell : &spare_doorbell;
}

bool service_started(void)
{
	return started;
}

void service_notice_probes(void)
{
	if (READ_ONCE(asleep) && trace_watched() &&
	    __atomic_exchange_n(&asleep, false, __ATOMIC_RELAXED))
		doorbell_ring(doorbell());
}

/* Finds out who watches. For the first of them, counting starts afresh. */
static bool look_around(void)
{
	bool watched;

	shared_look();
	watched = trace_watched();
	finalizers_notice_watchers();
	if (!__atomic_exchange_n(&was_watched, watched, __ATOMIC_RELAXED) && watched)
		sample_restart();
	return watched;
}

static void report_heap(void *arg)
{
	const struct tick *tick = arg;

	/* Reading its own size would take a descriptor, which the program might close and reuse. */
	totals_report(0, EV_UNKNOWN);
	if (tick->rung || tick->count % TICKS_A_MAP == 0)
		totals_report_loh(tick->rung);
}

static void run_tick(struct tick *tick)
{
	uint64_t now_ns = os_now_ns();
	bool reported = false;

	tick->count++;
	for (int tries = 0; tries < 4 && !reported; tries++) {
		if (tries)
			nanosleep(&(struct timespec){ .tv_nsec = LOCK_RETRY_NS }, NULL);
		reported = heap_try_with_lock(report_heap, tick);
	}
	collection_tick(now_ns);
	finalizers_tick(now_ns);
	sample_tick(now_ns);
}

static void *serve(void *arg)
{
	struct tick tick = { 0 };
	uint32_t heard = 0;
	bool watched = false;

	(void)arg;
	/* Tools know it by name, and naming it from outside needs a /proc of this namespace. */
	pthread_setname_np(pthread_self(), PAGE_SERVICE_THREAD);
	os_thread_ready();
	for (;;) {
		uint32_t rings;

		WRITE_ONCE(asleep, !watched);
		futex_wait(doorbell(), ANY_PROCESS, heard,
			   watched ? os_now_ns() + TICK_NS : NO_DEADLINE);
		WRITE_ONCE(asleep, false);
		rings = __atomic_load_n(doorbell(), __ATOMIC_ACQUIRE);
		tick.rung = rings != heard;
		heard = rings;
		watched = look_around();
		if (watched && !READ_ONCE(stopped))
			run_tick(&tick);
		if (!probe_attached(records))
			emit_forget_batch(false);
		snapshot_serve(SNAPSHOT_REQUESTED);
		nanosleep(&(struct timespec){ .tv_nsec = LEAST_TICK_NS }, NULL);
	}
	return NULL;
}

static void note_exit_status(int status, void *arg)
{
	(void)arg;
	if (shared_page && getpid() == owner)
		shared_page->exit_status = ((uint32_t)status & 0xff) + 1;
}

static void count_fork(void)
{
	if (shared_page)
		ATOMIC_ADD(shared_page->forks, 1);
}

static void report_opening_totals(void *rss_bytes)
{
	totals_report(0, *(const uint64_t *)rss_bytes);
}

static void start(bool forked)
{
	owner = getpid();
	started = true;
	random_seed();
	os_thread_start(PAGE_SERVICE_THREAD, serve, NULL);
	if (shared_page)
		handshake(forked);
	if (!look_around())
		return;
	heap_with_lock(report_opening_totals, &(uint64_t){ totals_rss_bytes() });
	doorbell_ring(doorbell());
}

void trace_start(void)
{
	int saved_errno = errno;

	shared_open();
	on_exit(note_exit_status, NULL);
	pthread_atfork(NULL, count_fork, NULL);
	start(false);
	errno = saved_errno;
}

void trace_start_child(void)
{
	int saved_errno = errno;

	shared_reopen();
	was_watched = asleep = false;
	emit_forget_batch(true);
	collection_forget();
	finalizers_forget();
	follow_forget();
	operations_forget();
	snapshot_forget();
	start(true);
	errno = saved_errno;
}

static void report_last_map(void *arg)
{
	(void)arg;
	totals_report_loh(false);
}

void trace_stop(void)
{
	if (getpid() != owner || !look_around())
		return;
	WRITE_ONCE(stopped, true);
	heap_with_lock(report_last_map, NULL);
	phase_report("", totals_rss_bytes());
	snapshot_serve(SNAPSHOT_EXIT);
}
