#include "probes/tenure/snapshot_link.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/process.h"

#define PIPE_BYTES (1 << 20)
#define LEAST_ROOM_BYTES ((size_t)1 << 20)
#define MOST_PREPARED_BYTES ((size_t)128 << 20)
#define STAT_RSS_PAGES 24
#define POLL_MS 100
/* The first bytes wait for the world to stop, and so for any collection under way. */
#define SILENCE_NS 60000000000

static enum page_lock lock_of(const struct snapshot_link *link)
{
	return (enum page_lock)(PAGE_LOCK_SNAPSHOT +
				(link->client - link->view.page->snapshot.clients));
}

static bool claim(const struct snapshot_link *link, uint64_t history)
{
	if (page_lock(link->view.fd, lock_of(link), F_WRLCK))
		return false;
	__atomic_store_n(&link->client->wanted, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&link->client->offer, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&link->client->history, history, __ATOMIC_RELAXED);
	return true;
}

static bool lends(const struct snapshot_link *link, uint64_t history)
{
	return __atomic_load_n(&link->client->history, __ATOMIC_RELAXED) == history &&
	       snapshot_link_owned(link);
}

/* -EBUSY, with no words, when no slot suits. */
static int open_slot(struct snapshot_link *link, pid_t pid, uint64_t history,
		     bool (*suits)(const struct snapshot_link *, uint64_t), struct problem *problem)
{
	int err = page_view_open(&link->view, pid, problem);

	if (err)
		return err;
	link->pid = pid;
	for (int i = 0; i < SNAPSHOT_CLIENTS; i++) {
		link->client = &link->view.page->snapshot.clients[i];
		if (suits(link, history))
			return 0;
	}
	page_view_close(&link->view);
	return -EBUSY;
}

int snapshot_link_open(struct snapshot_link *link, pid_t pid, uint64_t history,
		       struct problem *problem)
{
	int err = open_slot(link, pid, history, claim, problem);

	if (err == -EBUSY)
		problem_set(problem, err,
			    "no snapshot of process %d: %d other tools are watching it", pid,
			    SNAPSHOT_CLIENTS);
	return err;
}

int snapshot_link_borrow(struct snapshot_link *link, pid_t pid, uint64_t history,
			 struct problem *problem)
{
	return open_slot(link, pid, history, lends, problem);
}

bool snapshot_link_owned(const struct snapshot_link *link)
{
	return page_locked(link->view.fd, lock_of(link));
}

void snapshot_link_close(struct snapshot_link *link)
{
	page_view_close(&link->view);
}

void snapshot_link_want(const struct snapshot_link *link, enum snapshot_trigger trigger)
{
	/* Pairs with the acquire in snapshot_serve(). */
	__atomic_fetch_or(&link->client->wanted, 1U << trigger, __ATOMIC_RELEASE);
	if (trigger == SNAPSHOT_REQUESTED)
		page_view_ring_doorbell(&link->view);
}

bool snapshot_link_wants(const struct snapshot_link *link, enum snapshot_trigger trigger)
{
	return __atomic_load_n(&link->client->wanted, __ATOMIC_RELAXED) & 1U << trigger;
}

bool snapshot_link_withdraw(const struct snapshot_link *link, enum snapshot_trigger trigger)
{
	return __atomic_fetch_and(&link->client->wanted, ~(1U << trigger), __ATOMIC_RELAXED) &
	       1U << trigger;
}

bool snapshot_link_offered(const struct snapshot_link *link)
{
	return __atomic_load_n(&link->client->offer, __ATOMIC_ACQUIRE);
}

static int open_pipe(pid_t pid, uint32_t number)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fd/%u", maps_live_thread(pid), number);
	fd = open_file_of_type(path, S_IFIFO, O_RDONLY);
	if (fd >= 0)
		fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
	return fd;
}

static bool make_room(struct snapshot_transfer *transfer, size_t capacity_bytes)
{
	size_t memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
	void *stream;

	/* The analysis takes several times the stream's size. */
	if (capacity_bytes > memory_bytes / 4)
		return false;
	if (transfer->stream)
		stream = mremap(transfer->stream, transfer->capacity_bytes, capacity_bytes,
				MREMAP_MAYMOVE);
	else
		stream = mmap(NULL, capacity_bytes, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (stream == MAP_FAILED)
		return false;
	madvise(stream, capacity_bytes, MADV_HUGEPAGE);
	transfer->stream = stream;
	transfer->capacity_bytes = capacity_bytes;
	return true;
}

/*
 * A page's first touch costs more than filling it, so that is done before the program
 * stops, for as long a stream as a heap of small objects would make.
 */
static void prepare_room(struct snapshot_transfer *transfer, pid_t pid)
{
	size_t page_bytes = (size_t)getpagesize();
	size_t rss_bytes = (size_t)process_stat_field(pid, STAT_RSS_PAGES) * page_bytes;

	if (make_room(transfer, MIN(rss_bytes / 3 + LEAST_ROOM_BYTES, MOST_PREPARED_BYTES)))
		for (size_t at = 0; at < transfer->capacity_bytes; at += page_bytes)
			transfer->stream[at] = 0;
}

int snapshot_link_accept(const struct snapshot_link *link, struct snapshot_transfer *transfer,
			 struct problem *problem)
{
	uint32_t offer = __atomic_load_n(&link->client->offer, __ATOMIC_ACQUIRE);
	bool in_time;

	*transfer = (struct snapshot_transfer){ .pipe_fd = open_pipe(link->pid, offer - 1) };
	variables_of_process(&transfer->variables, link->pid);
	prepare_room(transfer, link->pid);
	/* Once the program has given up, its descriptor's number may be another pipe's. */
	in_time = __atomic_compare_exchange_n(&link->client->offer, &offer, 0, false,
					      __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	futex_wake(&link->client->offer, ANY_PROCESS, 1);
	if (transfer->pipe_fd >= 0 && in_time)
		return 0;
	problem_set(problem, 0, "no snapshot of process %d: %s", link->pid,
		    in_time ? strerror(-transfer->pipe_fd) : "it gave up waiting for this tool");
	snapshot_transfer_destroy(transfer);
	return -EIO;
}

static void close_pipe(struct snapshot_transfer *transfer)
{
	if (transfer->pipe_fd >= 0)
		close(transfer->pipe_fd);
	transfer->pipe_fd = -1;
}

void snapshot_transfer_read(struct snapshot_transfer *transfer, const bool *abandoned)
{
	uint64_t heard_ns = monotonic_ns();

	while (transfer->stream_bytes < transfer->capacity_bytes ||
	       make_room(transfer, 2 * transfer->capacity_bytes + LEAST_ROOM_BYTES)) {
		ssize_t count = read(transfer->pipe_fd, transfer->stream + transfer->stream_bytes,
				     transfer->capacity_bytes - transfer->stream_bytes);

		if (count > 0) {
			transfer->stream_bytes += (size_t)count;
			heard_ns = monotonic_ns();
			continue;
		}
		if (!count || errno != EAGAIN || monotonic_ns() - heard_ns > SILENCE_NS ||
		    __atomic_load_n(abandoned, __ATOMIC_RELAXED))
			break;
		poll(&(struct pollfd){ .fd = transfer->pipe_fd, .events = POLLIN }, 1, POLL_MS);
	}
	close_pipe(transfer);
}

void snapshot_transfer_destroy(struct snapshot_transfer *transfer)
{
	close_pipe(transfer);
	variables_destroy(&transfer->variables);
	if (transfer->stream)
		munmap(transfer->stream, transfer->capacity_bytes);
	transfer->stream = NULL;
}
