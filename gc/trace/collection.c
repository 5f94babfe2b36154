/* Records of collections: their start and end, and that one is taking long. */
#include <errno.h>
#include <unistd.h>

#include "gc/trace/emit.h"
#include "gc/trace/timer.h"
#include "gc/trace/unwind.h"

#define BUSY_AFTER_NS 100000000
#define NAMED_THREADS 32
#define NAME_LASTS_NS 1000000000

/* Written under the heap lock. The timer cannot take that, and reads `since_ns` twice instead. */
struct under_way {
	uint64_t since_ns; /* 0 when none is */
	uint64_t seq, generation;
};

static struct under_way foreground, background;
static uint64_t stopped_since_ns, paused_ns;
static struct {
	uint64_t tid, at_ns;
} named[NAMED_THREADS];

void collection_forget(void)
{
	foreground.since_ns = background.since_ns = stopped_since_ns = 0;
	memset(named, 0, sizeof(named));
}

uint64_t collection_paused_ns(void)
{
	return READ_ONCE(paused_ns);
}

void trace_on_pause(bool stopped)
{
	uint64_t now_ns = os_now_ns();

	if (!stopped && stopped_since_ns)
		WRITE_ONCE(paused_ns, paused_ns + now_ns - stopped_since_ns);
	WRITE_ONCE(stopped_since_ns, stopped ? now_ns : 0);
}

void trace_on_gc_start(const struct ev_gc_start *start)
{
	struct under_way *state = start->background ? &background : &foreground;
	union record_words record;

	WRITE_ONCE(state->seq, start->seq);
	WRITE_ONCE(state->generation, start->generation);
	/* Pairs with the acquire in report_if_long(). */
	__atomic_store_n(&state->since_ns, os_now_ns(), __ATOMIC_RELEASE);
	if (!trace_watched())
		return;
	emit_build(&record, EV_gc_start, start, sizeof(*start), NULL, 0);
	if (shared_page)
		frame_write(shared_page->under_way[state == &background], 0, &record);
	emit_record(&record);
}

/* snprintf() may take a lock that a stopped thread holds. */
static ssize_t read_thread_name(uint64_t tid, char *name, size_t size_bytes)
{
	static const char folder[] = "/proc/self/task/", file[] = "/comm";
	char path[64], *start = path + sizeof(path) - sizeof(file);
	ssize_t length;
	int fd;

	memcpy(start, file, sizeof(file));
	for (; tid; tid /= 10)
		*--start = (char)('0' + tid % 10);
	start -= sizeof(folder) - 1;
	memcpy(start, folder, sizeof(folder) - 1);
	fd = open(start, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	length = read(fd, name, size_bytes);
	close(fd);
	return length - 1; /* without its newline */
}

/* Again after a while, for a new watcher or a new name. */
static void name_thread(uint64_t tid, uint64_t now_ns)
{
	size_t slot = tid % NAMED_THREADS;
	int saved_errno = errno, cancel_state;
	ssize_t length;
	char name[32];

	if (named[slot].tid == tid && now_ns - named[slot].at_ns < NAME_LASTS_NS)
		return;
	named[slot].tid = tid;
	named[slot].at_ns = now_ns;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	length = read_thread_name(tid, name, sizeof(name));
	pthread_setcancelstate(cancel_state, NULL);
	if (length > 0)
		emit_thread(&(struct ev_thread){ .tid = tid }, name, (size_t)length);
	errno = saved_errno;
}

void trace_on_gc_end(const struct ev_gc_end *end, const struct call_site *induced_by)
{
	struct under_way *state = end->background ? &background : &foreground;
	uint64_t stack[EV_MAX_STACK];
	size_t depth;

	WRITE_ONCE(state->since_ns, 0);
	if (shared_page)
		frame_erase(shared_page->under_way[state == &background]);
	if (!trace_watched())
		return;
	service_notice_probes();
	if (end->slowest_tid && event_wanted(thread))
		name_thread(end->slowest_tid, end->start_ns);
	depth = induced_by ? unwind(induced_by, stack) : 0;
	emit_gc_end(end, stack, depth * sizeof(*stack));
	if (event_wanted(heap))
		totals_report(end->seq, EV_UNKNOWN);
}

static bool report_if_long(const struct under_way *state, bool running, uint64_t now_ns)
{
	uint64_t since_ns = __atomic_load_n(&state->since_ns, __ATOMIC_ACQUIRE);
	struct ev_gc_busy busy = {
		.seq = __atomic_load_n(&state->seq, __ATOMIC_ACQUIRE),
		.generation = __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE),
		.background = running,
		.running_ns = now_ns - since_ns,
	};

	if (!since_ns || since_ns + BUSY_AFTER_NS > now_ns ||
	    since_ns != READ_ONCE(state->since_ns))
		return false;
	emit_gc_busy(&busy, NULL, 0);
	return true;
}

void collection_tick(uint64_t now_ns)
{
	uint64_t stopped_ns = READ_ONCE(stopped_since_ns);

	if (!report_if_long(&foreground, false, now_ns))
		report_if_long(&background, !stopped_ns || stopped_ns + BUSY_AFTER_NS > now_ns,
			       now_ns);
}
