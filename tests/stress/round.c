/* One round: each world is worked by a succession of threads, which also block, spin and fork. */
#include "tests/stress/stress.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SHIFTS_PER_ROUND 6
#define STEPS_IN_CHILD 500
/* All that may be left once every world is dropped: the shared array, and gaps around it. */
#define LEFTOVER_BYTES (64 << 10)

static __thread uintptr_t thread_roots[ROOTS_PER_PLACE];
static pthread_mutex_t mailbox_lock = PTHREAD_MUTEX_INITIALIZER;
static struct head *mailbox;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void *lock_mailbox(void *unused)
{
	pthread_mutex_lock(&mailbox_lock);
	return unused;
}

/* Passes an object to another thread, under a lock that the collector does not know. */
void step_exchange(struct world *world)
{
	struct head *sent = shape_new(SHAPE_BYTES, below(world, 200), world->step, false);
	struct head *received;

	if (world->forked)
		return;
	/* ThreadSanitizer holds signals back from a thread that waits for a mutex. */
	if (UNDER_TSAN)
		tn_call_native(lock_mailbox, NULL);
	else
		lock_mailbox(NULL);
	received = mailbox;
	mailbox = sent;
	pthread_mutex_unlock(&mailbox_lock);
	if (received)
		shape_check(received);
}

static void *check_managed(void *object)
{
	shape_new(SHAPE_NODE, 0, 0, false);
	shape_check(object);
	return object;
}

static void *sleep_native(void *object)
{
	usleep(300);
	return tn_call_managed(check_managed, object);
}

static void spin(uint64_t duration_ns, bool polls)
{
	for (uint64_t end_ns = now_ns() + duration_ns; now_ns() < end_ns;)
		if (polls)
			tn_safepoint();
}

/* Holds an object in a local through each way of keeping a collection waiting. */
void step_block(struct world *world)
{
	struct head *held = shape_new(SHAPE_BYTES, 100, world->step, false);
	size_t way = below(world, 5);
	pthread_t thread;

	if (!held)
		return;
	if (way == 0) {
		tn_call_native(sleep_native, held);
	} else if (way == 1) {
		usleep(1000);
	} else if (way == 2 && !(world->forked && SANITIZED)) {
		MUST(tn_thread_create(&thread, NULL, check_managed, held));
		pthread_join(thread, NULL);
		return;
	} else {
		spin(500000, way == 3);
	}
	shape_check(held);
}

static void run_child(struct world *world)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	world->forked = true;
	for (int i = 0; i < STEPS_IN_CHILD; i++)
		world_step(world);
	MUST(tn_collect_with(2, below(world, 2) ? TN_COLLECT_COMPACT : TN_COLLECT_BACKGROUND));
	MUST(tn_wait_for_finalizers(TN_FOREVER));
	world_compare(world);
	MUST(tn_verify());
	_exit(0);
}

void step_fork(struct world *world)
{
	int status;
	pid_t child;

	/* A sanitizer's allocator may be locked at the fork, and qemu's threads confused. */
	if (SANITIZED + EMULATED || world->forked || getenv("STRESS_NO_FORK"))
		return;
	child = fork();
	REQUIRE(child >= 0, "fork failed");
	if (!child)
		run_child(world);
	while (waitpid(child, &status, 0) < 0)
		REQUIRE(errno == EINTR, "waitpid failed");
	REQUIRE(!status, "a forked child ended with status %#x", status);
}

static bool finished(const struct world *world)
{
	return world->step >= world->round->steps || now_ns() > world->round->deadline_ns;
}

static void *run_shift(void *arg)
{
	struct world *world = arg;
	volatile uintptr_t stack_roots[ROOTS_PER_PLACE];
	size_t end = world->step + 1 + below(world, 2 * world->round->steps / SHIFTS_PER_ROUND);

	MUST(tn_thread_attach());
	if (!world->table)
		roots_open(world);
	for (size_t i = 0; i < ROOTS_PER_PLACE; i++) {
		roots_lend(world, PLACE_STACK, i, &stack_roots[i]);
		roots_lend(world, PLACE_THREAD_LOCAL, i, &thread_roots[i]);
	}
	fibers_open(world);
	while (world->step < end && (world->step % 64 || !finished(world)))
		world_step(world);
	if (finished(world))
		world_compare(world);
	fibers_close(world);
	for (size_t i = 0; i < ROOTS_PER_PLACE; i++) {
		roots_lend(world, PLACE_STACK, i, NULL);
		roots_lend(world, PLACE_THREAD_LOCAL, i, NULL);
	}
	if (below(world, 2))
		MUST(tn_thread_detach());
	return NULL;
}

static void *open_shared(void *unused)
{
	MUST(tn_thread_attach());
	roots_init();
	return unused;
}

static void *close_world(void *world)
{
	MUST(tn_thread_attach());
	roots_close(world);
	return NULL;
}

static pthread_t start(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, fn, arg), "cannot start a thread");
	return thread;
}

static void *run_world(void *world)
{
	do
		pthread_join(start(run_shift, world), NULL);
	while (!finished(world));
	pthread_join(start(close_world, world), NULL);
	twins_free(world);
	return NULL;
}

/* The main thread has touched no object, so nothing can be left of the worlds. */
static void require_nothing_left(void)
{
	struct tn_stats stats;
	uint64_t left_bytes;

	mailbox = NULL;
	MUST(tn_wait_for_finalizers(TN_FOREVER));
	for (int i = 0; i < 4; i++) {
		shapes_stop_resurrecting();
		MUST(tn_collect_with(2, TN_COLLECT_COMPACT));
		MUST(tn_wait_for_finalizers(TN_FOREVER));
	}
	MUST(tn_verify());
	tn_get_stats(&stats);
	left_bytes = stats.loh_bytes - stats.loh_free_bytes;
	for (int i = 0; i <= TN_MAX_GENERATION; i++)
		left_bytes += stats.generation_bytes[i] - stats.gap_bytes[i];
	REQUIRE(!shapes_awaiting_finalizer(), "%ld finalizers never ran",
		shapes_awaiting_finalizer());
	REQUIRE(left_bytes <= LEFTOVER_BYTES, "%lu bytes outlived their roots", left_bytes);
	REQUIRE(stats.handles == 1, "%lu handles are left, not 1", stats.handles);
}

static void *run_round(void *arg)
{
	const struct round *round = arg;
	struct world *worlds;
	pthread_t threads[MAX_WORLDS];
	unsigned int count = round->mode->worlds;

	/* Not a global array: a world notes addresses, which would then be roots. */
	worlds = calloc(count, sizeof(*worlds));
	REQUIRE(worlds, "no memory for the worlds");
	shapes_init(round->seed);
	MUST(tn_init(&(struct tn_config){ .tags = shape_tags }));
	/* Half the rounds leave the main thread attached, and blocked without saying so. */
	if (mix(round->seed) & 64)
		MUST(tn_thread_detach());
	pthread_join(start(open_shared, NULL), NULL);
	for (unsigned int i = 0; i < count; i++) {
		worlds[i] = (struct world){ .round = round, .index = i };
		worlds[i].random = mix(round->seed * MAX_WORLDS + i);
		threads[i] = start(run_world, &worlds[i]);
	}
	for (unsigned int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	require_nothing_left();
	free(worlds);
	return NULL;
}

void round_run(const struct round *round)
{
	/* With 64 KB pages, the /proc/self/maps that qemu makes up lacks the main thread's stack.
	 */
	if (EMULATED)
		pthread_join(start(run_round, (void *)round), NULL);
	else
		run_round((void *)round);
}
