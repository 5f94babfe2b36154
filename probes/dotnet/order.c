#include "probes/dotnet/order.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The runtime promises order every 10 MB. A writer that does not is served unsorted past this. */
#define MAX_HELD_BYTES (32u << 20)
/* A long run is cut into pieces, so that each is freed once it is read. */
#define MAX_RUN_BYTES (64u << 10)

struct held_event {
	struct nettrace_event event;
	uint32_t lost;
	uint8_t payload[];
};

struct order_run {
	uint64_t number; /* equal times keep the order of the file */
	uint64_t last_ns;
	uint8_t *bytes;
	size_t read, used, capacity;
};

static size_t held_size(const struct nettrace_event *event)
{
	return sizeof(struct held_event) + (((size_t)event->size_bytes + 7) & ~(size_t)7);
}

static struct held_event *next_of(const struct order_run *run)
{
	return (struct held_event *)(run->bytes + run->read);
}

static bool comes_first(const struct order_run *a, const struct order_run *b)
{
	uint64_t a_ns = next_of(a)->event.time_ns, b_ns = next_of(b)->event.time_ns;

	return a_ns != b_ns ? a_ns < b_ns : a->number < b->number;
}

static void sift_down(struct order *order)
{
	struct order_run **heap = order->heap, *run = heap[0];
	size_t at = 0;

	for (size_t child = 1; child < order->count; at = child, child = 2 * at + 1) {
		if (child + 1 < order->count && comes_first(heap[child + 1], heap[child]))
			child++;
		if (!comes_first(heap[child], run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static void heap_insert(struct order *order, struct order_run *run)
{
	size_t at = order->count++;

	for (; at && comes_first(run, order->heap[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap[at] = order->heap[(at - 1) / 2];
	order->heap[at] = run;
}

static void run_free(struct order *order, struct order_run *run)
{
	order->held_bytes -= sizeof(*run) + run->capacity;
	if (order->open == run)
		order->open = NULL;
	free(run->bytes);
	free(run);
}

static int run_append(struct order *order, struct order_run *run,
		      const struct nettrace_event *event, uint32_t lost)
{
	size_t size = held_size(event);
	struct held_event *held;

	if (!run->bytes || run->used + size > run->capacity) {
		size_t capacity = 2 * run->capacity + size;
		uint8_t *bytes = realloc(run->bytes, capacity);

		if (!bytes)
			return -ENOMEM;
		order->held_bytes += capacity - run->capacity;
		run->bytes = bytes;
		run->capacity = capacity;
	}
	held = (struct held_event *)(run->bytes + run->used);
	held->event = *event;
	held->lost = lost;
	if (event->size_bytes)
		memcpy(held->payload, event->payload, event->size_bytes);
	run->used += size;
	run->last_ns = event->time_ns;
	return 0;
}

static int run_start(struct order *order, const struct nettrace_event *event, uint32_t lost)
{
	struct order_run *run;

	if (order->count == order->capacity) {
		size_t capacity = 2 * order->capacity + 16;
		struct order_run **heap = reallocarray(order->heap, capacity, sizeof(*heap));

		if (!heap)
			return -ENOMEM;
		order->heap = heap;
		order->capacity = capacity;
	}
	run = calloc(1, sizeof(*run));
	if (!run)
		return -ENOMEM;
	order->held_bytes += sizeof(*run);
	run->number = order->runs_made++;
	if (run_append(order, run, event, lost)) {
		run_free(order, run);
		return -ENOMEM;
	}
	heap_insert(order, run);
	order->open = run;
	return 0;
}

static void release_one(struct order *order)
{
	const struct nettrace_handler *handler = order->handler;
	struct order_run *run = order->heap[0];
	struct held_event *held = next_of(run);

	held->event.payload = held->payload;
	if (held->lost)
		handler->lost(handler->arg, held->event.pid, held->lost);
	if (held->event.id)
		handler->event(handler->arg, &held->event);

	run->read += held_size(&held->event);
	if (run->read == run->used) {
		order->heap[0] = order->heap[--order->count];
		run_free(order, run);
	}
	if (order->count > 1)
		sift_down(order);
}

int order_add(struct order *order, const struct nettrace_event *event, uint32_t lost)
{
	struct order_run *run;

	while (order->held_bytes > MAX_HELD_BYTES)
		release_one(order);
	run = order->open;
	if (run && run->last_ns <= event->time_ns && run->used + held_size(event) <= MAX_RUN_BYTES)
		return run_append(order, run, event, lost);
	return run_start(order, event, lost);
}

void order_release(struct order *order, uint64_t time_ns)
{
	while (order->count && next_of(order->heap[0])->event.time_ns <= time_ns)
		release_one(order);
}

void order_destroy(struct order *order)
{
	while (order->count)
		run_free(order, order->heap[--order->count]);
	free(order->heap);
}
