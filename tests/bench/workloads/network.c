/*
 * A network simulation on each of two threads: a pairing heap of events, and packets
 * that log their hops. One of the untuned pair: do not tune the collector with it.
 */
#include "tests/bench/workloads/workload.h"

enum { PACKETS = 60000, EVENTS = 700000, HOPS = 8, MAX_DELAY = 1 << 20 };

struct hop {
	SHIM_HEADER struct hop *earlier;
	uint64_t time;
};
static const shim_type hop_type = { sizeof(struct hop), 1 };

struct packet {
	SHIM_HEADER shim_bytes *payload;
	struct hop *route;
	uint64_t hops;
};
static const shim_type packet_type = { sizeof(struct packet), 2 };

struct event {
	SHIM_HEADER struct event *child, *sibling;
	struct packet *packet;
	uint64_t time;
};
static const shim_type event_type = { sizeof(struct event), 3 };

static struct event *meld(struct event *a, struct event *b)
{
	struct event *first, *second;

	if (!a || !b)
		return a ? a : b;
	first = b->time < a->time ? b : a;
	second = b->time < a->time ? a : b;
	STORE(second, sibling, first->child);
	STORE(first, child, second);
	return first;
}

/* Melds the root's children in pairs, then the pairs from last to first. */
static struct event *without_root(const struct event *root)
{
	struct event *pairs = NULL, *heap = NULL, *after;

	for (struct event *a = root->child; a; a = after) {
		struct event *b = a->sibling, *pair;

		after = b ? b->sibling : NULL;
		pair = meld(a, b);
		STORE(pair, sibling, pairs);
		pairs = pair;
	}
	for (; pairs; pairs = after) {
		after = pairs->sibling;
		STORE(pairs, sibling, NULL);
		heap = meld(heap, pairs);
	}
	return heap;
}

static struct packet *packet_new(uint64_t r)
{
	struct packet *packet = shim_new_object(&packet_type);

	STORE(packet, payload, text_new(40 + below(r >> 32, 400), r));
	return packet;
}

static struct event *send_on(struct event *heap, struct packet *packet, uint64_t now, uint64_t r)
{
	struct hop *hop = shim_new_object(&hop_type);
	struct event *event;

	hop->time = now;
	INIT(hop, earlier, packet->route);
	STORE(packet, route, hop);
	packet->hops++;
	event = shim_new_object(&event_type);
	event->time = now + below(r, MAX_DELAY);
	INIT(event, packet, packet);
	return meld(heap, event);
}

static uint64_t simulate(struct stall_clock *clock)
{
	uint64_t state = SEED, sum = 0;
	struct event *heap = NULL;

	for (size_t i = 0; i < PACKETS + EVENTS; i++) {
		struct packet *packet = NULL;
		uint64_t r = next(&state), now = 0;

		if (i % 64 == 0)
			tick(clock);
		if (i >= PACKETS) {
			packet = heap->packet;
			now = heap->time;
			heap = without_root(heap);
		}
		if (packet && packet->hops == HOPS) {
			sum += text_digest(packet->payload);
			for (const struct hop *hop = packet->route; hop; hop = hop->earlier)
				sum = sum * 31 + hop->time;
			packet = NULL;
		}
		heap = send_on(heap, packet ? packet : packet_new(r), now, r);
	}
	return sum;
}

uint64_t network(struct stall_clock *clock)
{
	return on_threads(2, simulate, clock);
}
