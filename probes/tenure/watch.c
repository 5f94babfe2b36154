#include "probes/tenure/watch.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "probes/maps.h"
#include "probes/usdt.h"

#define BATCH_RECORDS 8192
/* Enough to empty either ring, and no more, in case the program keeps filling it. */
#define LAST_BATCHES 32

_Static_assert(PAGE_BATCH_BYTES <= USDT_MAX_LONE_RANGE_BYTES, "a hit holds a whole batch");

static int attach_probes(struct watch *watch, enum usdt_ring ring, struct problem *problem)
{
	static const struct usdt_probe probe = {
		.provider = "tenure",
		.name = "records",
		.ranges = { { 1, 2 } },
		.ranges_only = true,
		.count_arg = 3,
	};
	pid_t pid = watch->process.pid;
	char path[PATH_MAX];
	int err;

	if (usdt_find(pid, "tenure", path, sizeof(path)))
		return problem_set(problem, -ENOENT,
				   "no readable file of process %d has its probes", pid);
	/* The service thread lasts as long as the process does; the main thread may not. */
	err = usdt_attach(&watch->usdt, page_view_service_thread(pid) ?: pid, path, &probe, 1, ring,
			  problem);
	/*
	 * From 1.3, libbpf uses a multi-uprobe link, which takes a process and not a thread.
	 * Once the main thread has gone, that would attach and never fire.
	 */
	if (err == -ESRCH && maps_live_thread(pid) == pid)
		err = usdt_attach(&watch->usdt, pid, path, &probe, 1, ring, problem);
	return err;
}

static int take_lock(struct watch *watch, enum page_lock byte, struct problem *problem)
{
	if (page_lock(watch->view.fd, byte, F_RDLCK))
		return problem_set(problem, -errno, "cannot lock the shared page of process %d: %s",
				   watch->process.pid, strerror(errno));
	return 0;
}

static int subscribe(struct watch *watch, const struct watch_options *options,
		     struct problem *problem)
{
	int err = options->every_event ? take_lock(watch, PAGE_LOCK_EVERY_EVENT, problem) : 0;

	if (err)
		return err;
	if (options->transport != TRANSPORT_SHM) {
		err = attach_probes(watch, usdt_ring_for(options), problem);
		if (!err || options->transport == TRANSPORT_BPF)
			return err;
	}
	ring_reader_init(&watch->ring, watch->view.page);
	return take_lock(watch, PAGE_LOCK_RING, problem);
}

static int explain_open_failure(pid_t pid, int err, struct problem *problem)
{
	char *group = process_read_item(pid, "status", '\n', "Tgid:");
	long leader = group ? strtol(group, NULL, 10) : pid;

	free(group);
	if (leader != pid)
		return problem_set(problem, err, "%d is a thread; give its process, %ld", pid,
				   leader);
	return problem_set(problem, err, "cannot watch process %d: %s", pid, strerror(-err));
}

int watch_open(struct watch **result, pid_t pid, enum watch_origin origin,
	       const struct watch_options *options, struct module **modules,
	       struct problem *problem)
{
	struct watch *watch = calloc(1, sizeof(*watch));
	int err = watch ? process_open(&watch->process, pid) : -ENOMEM;
	struct run_info info, later;

	if (err) {
		free(watch);
		return explain_open_failure(pid, err, problem);
	}
	err = page_view_open(&watch->view, pid, problem);
	if (err)
		goto err_close_process;
	process_describe(&watch->process, &info);
	err = subscribe(watch, options, problem);
	if (err)
		goto err_close_view;

	info.runtime = "tenure";
	info.transport = watch->usdt ? "bpf" : "shm";
	info.from_start = origin != WATCH_ATTACHED;
	info.forked = origin == WATCH_FORKED;
	feed_init(&watch->feed, watch->view.page, &info, modules);
	watch->feed.clock_lead_ns = process_clock_lead_ns(pid);
	if (origin == WATCH_ATTACHED) {
		page_view_ring_doorbell(&watch->view);
	} else {
		/* The time it has waited for the tool is no part of its run. */
		process_describe(&watch->process, &later);
		watch->feed.info.start_ns = later.start_ns;
		watch->feed.info.started_at_ns = later.started_at_ns;
	}
	*result = watch;
	return 0;

err_close_view:
	page_view_close(&watch->view);
err_close_process:
	process_close(&watch->process);
	free(watch);
	return err;
}

/* A batch holds records end to end, each padded to whole words. */
static void feed_batch(struct feed *feed, const char *at, size_t size_bytes)
{
	const char *end = at + size_bytes;
	struct ev_header header;

	do {
		header.size_bytes = 0;
		if (end - at >= (ptrdiff_t)sizeof(header))
			memcpy(&header, at, sizeof(header));
		if (header.size_bytes < sizeof(header) || header.size_bytes > end - at) {
			feed->lost++;
			return;
		}
		feed_bytes(feed, at, header.size_bytes);
		at += (header.size_bytes + 7) & ~7;
	} while (at < end);
}

static void feed_hit(const struct usdt_hit *hit, void *feed)
{
	feed_batch(feed, hit->ranges[0].bytes, hit->ranges[0].size_bytes);
}

/* True when more is ready. */
static bool read_batch(struct watch *watch, bool last)
{
	struct feed *feed = &watch->feed;
	union record_words record;
	size_t count = 0;
	bool more;

	if (watch->usdt) {
		more = usdt_drain(watch->usdt, feed_hit, feed);
		feed->lost += usdt_take_lost(watch->usdt);
		return more;
	}
	for (; count < BATCH_RECORDS && ring_read(&watch->ring, &record, last); count++)
		feed_bytes(feed, &record, record.header.size_bytes);
	feed->lost += watch->ring.lost;
	watch->ring.lost = 0;
	return count == BATCH_RECORDS;
}

/* Empties the ring, then takes what was waiting for a hit, unless it has had one meanwhile. */
static void read_rest(struct watch *watch, bool ended)
{
	const struct page *page = watch->view.page;
	uint64_t mark = __atomic_load_n(&page->batch_mark, __ATOMIC_ACQUIRE);
	uint32_t size_bytes = watch->usdt && (uint32_t)mark <= PAGE_BATCH_BYTES ? mark : 0;
	uint64_t waiting[PAGE_BATCH_BYTES / 8];

	memcpy(waiting, page->batch, size_bytes);
	for (int i = 0; i < LAST_BATCHES && read_batch(watch, ended); i++)
		;
	if (size_bytes && __atomic_load_n(&page->batch_mark, __ATOMIC_ACQUIRE) >> 32 == mark >> 32)
		feed_batch(&watch->feed, (const char *)waiting, size_bytes);
	else if (size_bytes)
		read_batch(watch, ended);
}

static bool has_ended(struct watch *watch, struct run_end *end)
{
	uint32_t exit_status = watch->view.page->exit_status;
	bool ended = process_ended(&watch->process, end);

	/* A dying process lets go of the page too, but by then it has no memory left. */
	if (!ended && !page_locked(watch->view.fd, PAGE_LOCK_PROGRAM) &&
	    process_rss_bytes(&watch->process) != EV_UNKNOWN)
		watch->replaced = true;
	if (watch->replaced)
		end->how = RUN_GONE;
	if (end->how == RUN_GONE && exit_status) {
		end->how = RUN_EXITED;
		end->code = (uint8_t)(exit_status - 1);
	}
	return ended || watch->replaced;
}

enum source_state watch_drain(struct watch *watch, struct sink *sink)
{
	uint64_t rss_bytes = process_rss_bytes(&watch->process);
	struct run_end end;
	bool more;

	if (has_ended(watch, &end))
		return SOURCE_DONE;
	watch->feed.sink = sink;
	if (rss_bytes != EV_UNKNOWN)
		watch->feed.rss_bytes = rss_bytes;
	more = read_batch(watch, false);
	feed_flush(&watch->feed);
	return more ? SOURCE_BUSY : SOURCE_IDLE;
}

void watch_close(struct watch *watch, struct sink *sink)
{
	struct run_end end;
	bool ended = has_ended(watch, &end);

	watch->feed.sink = sink;
	read_rest(watch, ended);
	if (!ended)
		end.time_ns = monotonic_ns();
	feed_end(&watch->feed, &end);
	usdt_close(watch->usdt);
	page_view_close(&watch->view);
	process_close(&watch->process);
	free(watch);
}
