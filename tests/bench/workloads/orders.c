/*
 * An exchange's order book. Orders rest in doubly linked queues, collect fills,
 * and are traded away or expire: they live too long to die young, and none for good.
 */
#include "tests/bench/workloads/workload.h"

enum { ORDERS = 3000000, LEVELS = 4096, LIFETIME = 250000 };

struct fill {
	SHIM_HEADER struct fill *earlier;
	uint64_t quantity;
};
static const shim_type fill_type = { sizeof(struct fill), 1 };

/* A queue is a ring through one order that stands for its price level. */
struct order {
	SHIM_HEADER struct order *next, *previous;
	shim_bytes *client;
	struct fill *fills;
	uint64_t id, quantity;
};
static const shim_type order_type = { sizeof(struct order), 4 };

static void place(shim_refs *by_id, struct order *level, uint64_t id, uint64_t r)
{
	struct order *order = shim_new_object(&order_type), *last = level->previous;

	order->id = id;
	order->quantity = 1 + below(r >> 32, 400);
	INIT(order, next, level);
	INIT(order, previous, last);
	STORE(order, client, text_new(12 + r % 32, r >> 8));
	STORE(last, next, order);
	STORE(level, previous, order);
	store_item(by_id, id % LIFETIME, order);
}

static uint64_t retire(shim_refs *by_id, struct order *order)
{
	uint64_t sum = text_digest(order->client);

	STORE(order->previous, next, order->next);
	STORE(order->next, previous, order->previous);
	STORE(order, next, NULL);
	STORE(order, previous, NULL);
	store_item(by_id, order->id % LIFETIME, NULL);
	for (const struct fill *fill = order->fills; fill; fill = fill->earlier)
		sum = sum * 31 + fill->quantity;
	return sum;
}

static uint64_t trade(shim_refs *by_id, struct order *level, uint64_t wanted)
{
	uint64_t sum = 0;

	while (wanted && level->next != level) {
		struct order *order = level->next;
		struct fill *fill = shim_new_object(&fill_type);

		fill->quantity = wanted < order->quantity ? wanted : order->quantity;
		INIT(fill, earlier, order->fills);
		STORE(order, fills, fill);
		wanted -= fill->quantity;
		order->quantity -= fill->quantity;
		if (!order->quantity)
			sum += retire(by_id, order);
	}
	return sum;
}

uint64_t orders(struct stall_clock *clock)
{
	shim_refs *levels = *shim_add_root(shim_new_ref_array(LEVELS));
	shim_refs *by_id = *shim_add_root(shim_new_ref_array(LIFETIME));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < LEVELS; i++) {
		struct order *level = shim_new_object(&order_type);

		INIT(level, next, level);
		INIT(level, previous, level);
		store_item(levels, i, level);
	}
	for (uint64_t id = 0; id < ORDERS; id++) {
		uint64_t r = next(&state), s = next(&state);
		struct order *expired = by_id->item[id % LIFETIME];

		if (id % 128 == 0)
			tick(clock);
		if (expired)
			sum += retire(by_id, expired);
		place(by_id, levels->item[below(r, LEVELS)], id, r);
		sum = sum * 31 + trade(by_id, levels->item[below(s, LEVELS)], below(s >> 32, 200));
	}
	return sum;
}
