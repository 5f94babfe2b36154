/*
 * Random graphs, each object mirrored by a twin in malloc() memory.
 *
 * A world is one graph with its roots and its random sequence. Every choice
 * reads the twins and never the heap, so a seed gives the same steps whatever
 * the collector does; only the interleaving of threads differs between runs.
 */
#ifndef TESTS_STRESS_STRESS_H
#define TESTS_STRESS_STRESS_H

#include <tenure.h>

#include "tests/unit/gc/sanitizer.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_WORLDS 8

struct mode {
	const char *name;
	const char *settings; /* NAME=value, separated by spaces */
	unsigned int worlds;
	unsigned int live_kb; /* what the worlds together try to keep alive */
	unsigned int steps;   /* of each world */
	bool exhausts;	      /* allocation is expected to fail */
};

struct round {
	const struct mode *mode;
	uint64_t seed;
	unsigned int steps;
	uint64_t deadline_ns;
};

/* Shapes: the types, and where their slots are */

enum shape_id {
	SHAPE_NODE,
	SHAPE_BYTES,
	SHAPE_REFS,
	SHAPE_VALUES,
	SHAPE_PAIRS,
	SHAPE_EARLY_LARGE,
	SHAPE_ALIGNED_16,
	SHAPE_ALIGNED_64,
	SHAPE_FINALIZED,
	SHAPE_CRITICAL,
	SHAPE_COUNT,
};

/* The start of every object. */
struct head {
	uint32_t id;	/* id % SHAPE_COUNT is the shape */
	uint32_t stamp; /* the last comparison that met it, which exposes a second copy */
};

struct slot {
	const volatile uint64_t *word;
	bool tagged;
};

extern struct tn_tags shape_tags;

void shapes_init(uint64_t seed);
struct tn_type *shape_type(enum shape_id shape);
size_t shape_slots(enum shape_id shape, size_t length);
size_t shape_bytes(enum shape_id shape, size_t length);
struct slot shape_slot(const struct head *object, size_t index);
bool shape_slot_is_tagged(enum shape_id shape, size_t index);
/* Zeroed but for the id and the plain data that follows from it; NULL on exhaustion. */
struct head *shape_new(enum shape_id shape, size_t length, uint32_t serial, bool pinned);
/* Checks what an object says about itself: type, alignment and plain data. */
void shape_check(const struct head *object);
bool shape_was_finalized(const struct head *object);
void shape_suppress(struct head *object);
int64_t shapes_awaiting_finalizer(void);
void shapes_stop_resurrecting(void);

/* The address in a slot's word, or NULL for an immediate, NULL or a pointer outside the heap. */
void *word_target(uint64_t word, bool tagged);
uint64_t word_immediate(uint64_t bits, bool tagged);

/* Twins */

struct twin {
	struct twin *next;
	uintptr_t fixed_at; /* where an object that never moves is */
	uint32_t id, stamp, hash, length;
	uint8_t generation; /* the oldest seen */
	uint64_t words[];   /* as the object's slots, with twins' addresses for objects' */
};

struct pair {
	struct head *object;
	struct twin *twin;
};

/* Roots */

enum root_place {
	PLACE_STACK,
	PLACE_THREAD_LOCAL,
	PLACE_FIBER,
	PLACE_GLOBAL,
	PLACE_RANGE,
	PLACE_STRONG,
	PLACE_PINNED,
	PLACE_SHARED_ARRAY,
	PLACE_COUNT,
};

#define ROOTS_PER_PLACE 3
#define ROOT_COUNT (PLACE_COUNT * ROOTS_PER_PLACE)
#define WATCH_COUNT 96

struct root {
	struct twin *twin;
	volatile uintptr_t *word; /* conservative places */
	uintptr_t bias;		  /* what the word holds beyond the object's address */
	struct tn_handle *handle;
	uintptr_t pinned_at;
};

/* A weak or dependent handle, and what it was given. */
struct watch {
	struct tn_handle *handle;
	enum tn_handle_kind kind;
	struct twin *twin, *dependent;
	struct tn_handle *stash; /* strong: a target read back, perhaps already unreachable */
	struct twin *stashed;
};

struct fiber;

struct world {
	const struct round *round;
	unsigned int index, step;
	uint64_t random;
	uint32_t serial, stamp;
	struct twin *twins;
	size_t live_bytes, fresh_bytes; /* at the last comparison, and since */
	struct root roots[ROOT_COUNT];
	uintptr_t *range;
	struct watch watches[WATCH_COUNT];
	struct tn_handle *table; /* an array of clusters: the bulk of the live data */
	struct twin *table_twin;
	size_t table_cursor;
	struct fiber *fibers, *running_fiber;
	bool forked;
};

static inline uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static inline size_t below(struct world *world, size_t bound)
{
	world->random += 0x9e3779b97f4a7c15;
	return (mix(world->random) >> 32) * bound >> 32;
}

static inline enum shape_id shape_of(uint32_t id)
{
	return id % SHAPE_COUNT;
}

static inline size_t twin_slots(const struct twin *twin)
{
	return shape_slots(shape_of(twin->id), twin->length);
}

__attribute__((noreturn, format(printf, 1, 2))) void stop(const char *format, ...);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : stop(__VA_ARGS__))
/* For calls that return 0 on success. */
#define MUST(call) REQUIRE(!(call), "%s failed: %s", #call, tn_error())

/* Both halves are NULL on exhaustion. */
struct pair pair_new(struct world *world, enum shape_id shape, size_t length, bool pinned);
struct pair pair_checked(void *object, struct twin *twin);
struct pair pair_load(struct pair holder, size_t index);
void pair_store(struct world *world, struct pair holder, size_t index, struct pair value);
void pair_store_immediate(struct pair holder, size_t index, uint64_t bits);
/* Compares all that is reachable with the twins, and frees the other twins. */
void world_compare(struct world *world);
void twins_free(struct world *world);

void roots_init(void);
void roots_open(struct world *world);
void roots_close(struct world *world);
/* Gives a place its words for as long as they exist; NULL takes them away again. */
void roots_lend(struct world *world, enum root_place place, size_t index, volatile uintptr_t *word);
struct pair root_get(struct world *world, size_t index);
void root_set(struct world *world, size_t index, struct pair value);
struct pair table_get(struct world *world);

void world_step(struct world *world);
void world_shed(struct world *world);

void fibers_open(struct world *world);
void fibers_close(struct world *world);
void fiber_visit(struct world *world);

void step_exchange(struct world *world);
void step_block(struct world *world);
void step_fork(struct world *world);
void round_run(const struct round *round);
uint64_t now_ns(void);

#endif
