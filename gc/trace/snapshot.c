/* Answers requests for snapshots, as snapshot_port.h describes, and the public calls. */
#include "gc/trace/snapshot.h"

#include <unistd.h>

#include "gc/os/sync.h"
#include "gc/trace/shared.h"
#include "gc/trace/timer.h"
#include "gc/trace/walk.h"

/* For a tool to open the pipe. Only the calling thread waits meanwhile. */
#define ACCEPT_NS (5000 * MS)

struct heap_walk {
	int (*visit)(void *object, void *arg);
	void *arg;
	int result;
};

/* Held for a whole snapshot, so that a thread on its way to exit() waits for the end of it. */
static struct lock serving;
/* Guarded by `serving`. A child that kept it open would keep the tool from seeing the end. */
static int pipe_fd = -1;

/* A daemon that closed every descriptor cannot test the lock, and trusts the tool it had. */
static bool is_alive(const struct snapshot_client *client)
{
	int fd = shared_fd();

	return fd < 0 ||
	       page_locked(fd, (enum page_lock)(PAGE_LOCK_SNAPSHOT +
						(client - shared_page->snapshot.clients)));
}

static bool offer_accepted(struct snapshot_client *client)
{
	uint64_t deadline_ns = os_now_ns() + ACCEPT_NS;
	uint32_t offer = (uint32_t)pipe_fd + 1, seen = offer;

	/* Pairs with the acquire in snapshot_link_accept(). */
	__atomic_store_n(&client->offer, offer, __ATOMIC_RELEASE);
	while (READ_ONCE(client->offer) == offer && os_now_ns() < deadline_ns && is_alive(client))
		futex_wait(&client->offer, ANY_PROCESS, offer, os_now_ns() + 100 * MS);
	return !__atomic_compare_exchange_n(&client->offer, &seen, 0, false, __ATOMIC_ACQUIRE,
					    __ATOMIC_ACQUIRE);
}

static bool send_to(struct snapshot_client *client, enum snapshot_trigger trigger)
{
	int ends[2];
	bool sent;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return false;
	pipe_fd = ends[1];
	close(ends[0]);
	sent = offer_accepted(client) && !snapshot_write(pipe_fd, trigger);
	pipe_fd = -1;
	close(ends[1]);
	return sent;
}

static bool anyone_wants(enum snapshot_trigger trigger)
{
	for (int i = 0; i < SNAPSHOT_CLIENTS; i++)
		if (READ_ONCE(shared_page->snapshot.clients[i].wanted) & 1U << trigger)
			return true;
	return false;
}

int snapshot_serve(enum snapshot_trigger trigger)
{
	int saved_errno = errno, served = 0, cancel_state;

	if (!shared_page || (!anyone_wants(trigger) && !READ_ONCE(serving.state)))
		return 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock_take(&serving);
	for (int i = 0; i < SNAPSHOT_CLIENTS; i++) {
		struct snapshot_client *client = &shared_page->snapshot.clients[i];
		uint32_t once = trigger == SNAPSHOT_CALLED ? 0 : 1U << trigger;
		uint32_t wanted = __atomic_fetch_and(&client->wanted, ~once, __ATOMIC_ACQUIRE);

		if ((wanted & 1U << trigger) && is_alive(client))
			served += send_to(client, trigger);
	}
	lock_drop(&serving);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
	return served;
}

void snapshot_forget(void)
{
	if (pipe_fd >= 0)
		close(pipe_fd);
	pipe_fd = -1;
	serving = (struct lock){ 0 };
}

static int save(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0600);
	int err = fd < 0 ? -errno : snapshot_write(fd, SNAPSHOT_CALLED);

	if (fd >= 0 && close(fd) && !err)
		err = -errno;
	return err ? fail(err, "cannot write the snapshot %s: %s", path, strerror(-err)) : 0;
}

int tn_snapshot(const char *path)
{
	int cancel_state, err;

	if (!service_started())
		return fail(-EINVAL, "call tn_init() before tn_snapshot()");
	if (!path)
		return snapshot_serve(SNAPSHOT_CALLED)
			       ? 0
			       : fail(-ENOTCONN,
				      "no recorder took the snapshot: run the program under `tenure record`");
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	err = save(path);
	pthread_setcancelstate(cancel_state, NULL);
	return err;
}

static void visit_until_stopped(void *object, void *arg)
{
	struct heap_walk *walk = arg;

	if (!walk->result)
		walk->result = walk->visit(object, walk->arg);
}

static int walk_heap(void *arg)
{
	walk_objects(visit_until_stopped, arg);
	return ((struct heap_walk *)arg)->result;
}

int tn_walk(int (*visit)(void *object, void *arg), void *arg)
{
	return walk_stopped(true, walk_heap, &(struct heap_walk){ visit, arg, 0 });
}

void tn_walk_references(void *object, void (*visit)(size_t offset, void *target, void *arg),
			void *arg)
{
	walk_references(object, visit, arg);
}
