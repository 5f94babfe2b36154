/*
 * What the workloads share. Each is deterministic, returns a checksum, and has
 * a twin in ../dotnet that must be changed with it.
 */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#ifndef SHIM_BACKEND
#define SHIM_BACKEND "tests/bench/backend_tenure.h"
#endif
#include SHIM_BACKEND

#define SEED 88172645463325252ull

/* The longest gap between two ticks, so it includes page faults and preemption. */
struct stall_clock {
	int64_t last_ns, longest_ns;
};

int64_t now_ns(void);
void tick(struct stall_clock *clock);
/* Runs fn on `count` threads at once, and adds up the checksums. */
uint64_t on_threads(int count, uint64_t (*fn)(struct stall_clock *), struct stall_clock *clock);

uint64_t trees(struct stall_clock *clock);
uint64_t churn(struct stall_clock *clock);
uint64_t cache(struct stall_clock *clock);
uint64_t large(struct stall_clock *clock);
uint64_t finalize(struct stall_clock *clock);
uint64_t threads(struct stall_clock *clock);
uint64_t splay(struct stall_clock *clock);
uint64_t graph(struct stall_clock *clock);
uint64_t compiler(struct stall_clock *clock);
uint64_t database(struct stall_clock *clock);
uint64_t orders(struct stall_clock *clock);
uint64_t search(struct stall_clock *clock);
uint64_t network(struct stall_clock *clock);
uint64_t crowd(struct stall_clock *clock);
uint64_t deep(struct stall_clock *clock);

/* xorshift64 */
static inline uint64_t next(uint64_t *state)
{
	uint64_t x = *state;

	x ^= x << 13;
	x ^= x >> 7;
	x ^= x << 17;
	return *state = x;
}

/* A number in [0, n) from the low 32 bits of r. */
static inline size_t below(uint64_t r, uint64_t n)
{
	return (r & 0xffffffff) * n >> 32;
}

#define STORE(object, field, value) \
	shim_store(object, sizeof(*(object)), (void **)&(object)->field, value)
/* For the object allocated last. */
#define INIT(object, field, value) shim_init(object, (void **)&(object)->field, value)

static inline void store_item(shim_refs *array, size_t i, void *value)
{
	shim_store(array, sizeof(*array) + array->length * sizeof(void *), &array->item[i], value);
}

/* Stands for a string whose first character is `tag`. */
static inline shim_bytes *text_new(size_t length, uint64_t tag)
{
	shim_bytes *text = shim_new_bytes(length);

	text->byte[0] = (uint8_t)tag;
	return text;
}

static inline uint64_t text_digest(const shim_bytes *text)
{
	return text->length + text->byte[0];
}

#endif
