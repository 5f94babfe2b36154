/* Changes an object and its twin together, and compares the two graphs. */
#include "tests/stress/stress.h"

#include <stdlib.h>

/* Deeper objects wait in handles, since other threads move objects during a comparison. */
#define MAX_DEPTH 200

struct deferred {
	struct deferred *next;
	struct tn_handle *handle;
	struct twin *twin;
};

struct comparison {
	struct world *world;
	struct deferred *deferred;
	bool rooted; /* false: what is met now may already have been found dead */
};

struct pair pair_new(struct world *world, enum shape_id shape, size_t length, bool pinned)
{
	struct head *object = shape_new(shape, length, ++world->serial, pinned);
	struct twin *twin;

	if (!object) {
		REQUIRE(world->round->mode->exhausts, "allocation of %zu bytes failed: %s",
			shape_bytes(shape, length), tn_error());
		world_shed(world);
		return (struct pair){ NULL, NULL };
	}
	twin = calloc(1, sizeof(*twin) + shape_slots(shape, length) * sizeof(twin->words[0]));
	REQUIRE(twin, "no memory for a twin");
	twin->id = object->id;
	twin->length = (uint32_t)length;
	twin->fixed_at = pinned ? (uintptr_t)object : 0;
	twin->next = world->twins;
	world->twins = twin;
	world->fresh_bytes += shape_bytes(shape, length) + 8;
	return (struct pair){ object, twin };
}

struct pair pair_checked(void *object, struct twin *twin)
{
	struct head *head = object;

	REQUIRE(!object == !twin, "found %p where the twin has %p", object, (void *)twin);
	REQUIRE(!object || head->id == twin->id, "%p (header %#lx) has id %#x, its twin %#x",
		object, ((uint64_t *)object)[-1], head->id, twin->id);
	return (struct pair){ object, twin };
}

struct pair pair_load(struct pair holder, size_t index)
{
	struct slot slot = shape_slot(holder.object, index);
	uint64_t word = *slot.word, expected = holder.twin->words[index];
	struct twin *twin = word_target(expected, slot.tagged);
	struct head *object = word_target(word, slot.tagged);

	REQUIRE(word - (uintptr_t)object == expected - (uintptr_t)twin && !object == !twin,
		"slot %zu of %s %p holds %#lx, its twin's %#lx", index,
		tn_type_of(holder.object)->name, (void *)holder.object, word, expected);
	REQUIRE(!object || object->id == twin->id,
		"slot %zu of %s %p (gen%d) points at %p (gen%d, header %#lx) with id %#x, not %#x",
		index, tn_type_of(holder.object)->name, (void *)holder.object,
		tn_generation(holder.object), (void *)object, tn_generation(object),
		((uint64_t *)object)[-1], object->id, twin->id);
	return (struct pair){ object, twin };
}

static void store(struct slot slot, uint64_t word)
{
	if (slot.tagged)
		TN_SET(*(TN_VALUE *)slot.word, word);
	else
		TN_SET(*(TN_REF(void) *)slot.word, (void *)word);
}

void pair_store(struct world *world, struct pair holder, size_t index, struct pair value)
{
	struct slot slot = shape_slot(holder.object, index);
	uint64_t tag = slot.tagged ? shape_tags.refs[below(world, shape_tags.count)] : 0;

	store(slot, (uintptr_t)value.object | tag);
	holder.twin->words[index] = (uintptr_t)value.twin | tag;
}

void pair_store_immediate(struct pair holder, size_t index, uint64_t bits)
{
	struct slot slot = shape_slot(holder.object, index);

	holder.twin->words[index] = word_immediate(bits, slot.tagged);
	store(slot, holder.twin->words[index]);
}

static void compare_object(const struct comparison *comparison, struct pair pair)
{
	void *object = pair.object;

	shape_check(object);
	REQUIRE(!shape_type(shape_of(pair.twin->id))->element_size ||
			tn_length(object) == pair.twin->length,
		"%p has length %zu, not %u", object, tn_length(object), pair.twin->length);
	REQUIRE(!pair.twin->hash || tn_hash(object) == pair.twin->hash, "the hash of %p changed",
		object);
	REQUIRE(!pair.twin->fixed_at || pair.twin->fixed_at == (uintptr_t)object,
		"%p was allocated pinned, and moved", object);
	REQUIRE(!comparison->rooted || !shape_was_finalized(object),
		"%p was finalized while reachable", object);
}

static void defer(struct comparison *comparison, struct pair pair)
{
	struct deferred *entry = malloc(sizeof(*entry));

	REQUIRE(entry, "no memory for the comparison");
	*entry = (struct deferred){ comparison->deferred,
				    tn_handle_new(TN_HANDLE_STRONG, pair.object), pair.twin };
	REQUIRE(entry->handle, "no handle: %s", tn_error());
	comparison->deferred = entry;
}

static void descend(struct comparison *comparison, struct pair pair, unsigned int depth)
{
	uint32_t stamp = comparison->world->stamp;

	if (!pair.twin)
		return;
	REQUIRE(pair.object->stamp == pair.twin->stamp, "%p is a stale or second copy of id %#x",
		(void *)pair.object, pair.twin->id);
	if (pair.twin->stamp == stamp)
		return;
	if (depth == MAX_DEPTH) {
		defer(comparison, pair);
		return;
	}
	pair.object->stamp = pair.twin->stamp = stamp;
	compare_object(comparison, pair);
	if (comparison->rooted)
		comparison->world->live_bytes +=
			shape_bytes(shape_of(pair.twin->id), pair.twin->length) + 8;
	for (size_t i = 0, count = twin_slots(pair.twin); i < count; i++)
		descend(comparison, pair_load(pair, i), depth + 1);
}

static void compare_from(struct comparison *comparison, struct pair pair)
{
	descend(comparison, pair, 0);
	while (comparison->deferred) {
		struct deferred *entry = comparison->deferred;

		comparison->deferred = entry->next;
		descend(comparison, pair_checked(tn_handle_get(entry->handle), entry->twin), 0);
		tn_handle_free(entry->handle);
		free(entry);
	}
}

/* A handle that still has its target must have all that the target refers to. */
static void compare_watch(struct comparison *comparison, struct watch *watch)
{
	void *target = tn_handle_get(watch->handle);

	compare_from(comparison, pair_checked(tn_handle_get(watch->stash), watch->stashed));
	if (!target) {
		watch->twin = watch->dependent = NULL;
		return;
	}
	compare_from(comparison, pair_checked(target, watch->twin));
	if (watch->kind == TN_HANDLE_DEPENDENT)
		compare_from(comparison, pair_checked(tn_handle_get_dependent(watch->handle),
						      watch->dependent));
	TN_KEEP_ALIVE(target);
}

static void free_unreached_twins(struct world *world)
{
	for (struct twin **link = &world->twins, *twin; (twin = *link);) {
		if (twin->stamp == world->stamp) {
			link = &twin->next;
		} else {
			*link = twin->next;
			free(twin);
		}
	}
}

void twins_free(struct world *world)
{
	world->stamp++;
	free_unreached_twins(world);
}

void world_compare(struct world *world)
{
	struct comparison comparison = { .world = world, .rooted = true };

	world->stamp++;
	world->live_bytes = world->fresh_bytes = 0;
	for (size_t i = 0; i < ROOT_COUNT; i++)
		compare_from(&comparison, root_get(world, i));
	compare_from(&comparison, table_get(world));
	for (struct watch *watch = world->watches; watch < world->watches + WATCH_COUNT; watch++)
		REQUIRE(!watch->twin || watch->twin->stamp != world->stamp ||
				tn_handle_get(watch->handle),
			"a handle of kind %d lost its reachable target", watch->kind);

	comparison.rooted = false;
	for (size_t i = 0; i < WATCH_COUNT; i++)
		compare_watch(&comparison, &world->watches[i]);
	free_unreached_twins(world);
}
