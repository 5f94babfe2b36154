/* Every place in which a program can keep the only reference to an object. */
#include "tests/stress/stress.h"

#include <stdlib.h>

/* What one cluster of the table takes, roughly. */
#define CLUSTER_BYTES 2048

static uintptr_t globals[MAX_WORLDS][ROOTS_PER_PLACE];
/* The worlds' slots share cards, so that threads race to dirty them. */
static struct tn_handle *shared_array;

static struct tn_handle *new_handle(enum tn_handle_kind kind, void *object)
{
	struct tn_handle *handle = tn_handle_new(kind, object);

	REQUIRE(handle, "no handle: %s", tn_error());
	return handle;
}

void roots_init(void)
{
	shared_array = new_handle(TN_HANDLE_STRONG,
				  shape_new(SHAPE_REFS, MAX_WORLDS * ROOTS_PER_PLACE, 0, false));
	REQUIRE(tn_handle_get(shared_array), "no shared array: %s", tn_error());
}

static TN_REF(void) * shared_slot(const struct world *world, size_t index)
{
	index = index % ROOTS_PER_PLACE * MAX_WORLDS + world->index;
	return (TN_REF(void) *)shape_slot(tn_handle_get(shared_array), index).word;
}

static struct root *root_at(struct world *world, enum root_place place, size_t index)
{
	return &world->roots[(size_t)place * ROOTS_PER_PLACE + index];
}

void roots_lend(struct world *world, enum root_place place, size_t index, volatile uintptr_t *word)
{
	struct root *root = root_at(world, place, index);

	if (root->word)
		*root->word = 0;
	*root = (struct root){ .word = word };
	if (word)
		*word = 0;
}

void roots_open(struct world *world)
{
	const struct mode *mode = world->round->mode;
	size_t clusters = (size_t)mode->live_kb * 1024 / mode->worlds / CLUSTER_BYTES;
	struct pair table = pair_new(world, SHAPE_REFS, clusters, false);

	REQUIRE(table.object, "no room for the table");
	world->table = new_handle(TN_HANDLE_STRONG, table.object);
	world->table_twin = table.twin;
	world->range = calloc(ROOTS_PER_PLACE, sizeof(*world->range));
	REQUIRE(world->range, "no memory for a range");
	MUST(tn_add_roots(world->range, ROOTS_PER_PLACE * sizeof(*world->range)));
	for (size_t i = 0; i < ROOTS_PER_PLACE; i++) {
		roots_lend(world, PLACE_GLOBAL, i, &globals[world->index][i]);
		roots_lend(world, PLACE_RANGE, i, &world->range[i]);
		root_at(world, PLACE_STRONG, i)->handle = new_handle(TN_HANDLE_STRONG, NULL);
		root_at(world, PLACE_PINNED, i)->handle = new_handle(TN_HANDLE_PINNED, NULL);
	}
	for (size_t i = 0; i < WATCH_COUNT; i++) {
		struct watch *watch = &world->watches[i];

		watch->kind = TN_HANDLE_WEAK + i % 3;
		watch->handle = new_handle(watch->kind, NULL);
		watch->stash = new_handle(TN_HANDLE_STRONG, NULL);
	}
}

void roots_close(struct world *world)
{
	for (size_t i = 0; i < ROOT_COUNT; i++) {
		root_set(world, i, (struct pair){ NULL, NULL });
		if (world->roots[i].handle)
			tn_handle_free(world->roots[i].handle);
	}
	for (size_t i = 0; i < WATCH_COUNT; i++) {
		tn_handle_free(world->watches[i].handle);
		tn_handle_free(world->watches[i].stash);
	}
	tn_handle_free(world->table);
	MUST(tn_remove_roots(world->range));
	free(world->range);
}

struct pair root_get(struct world *world, size_t index)
{
	struct root *root = &world->roots[index];
	void *object = NULL;

	if (root->word)
		object = (void *)(*root->word - root->bias);
	else if (root->handle)
		object = tn_handle_get(root->handle);
	else if (index / ROOTS_PER_PLACE == PLACE_SHARED_ARRAY)
		object = *shared_slot(world, index);
	REQUIRE(index / ROOTS_PER_PLACE != PLACE_PINNED || (uintptr_t)object == root->pinned_at,
		"a pinned handle's object moved from %#lx to %p", root->pinned_at, object);
	return pair_checked(object, root->twin);
}

/* A conservative root may point at the start, inside, just past the end, or carry a tag. */
static uintptr_t pick_bias(struct world *world, const struct twin *twin)
{
	size_t bytes = shape_bytes(shape_of(twin->id), twin->length);

	switch (below(world, 4)) {
	case 0:
		return below(world, bytes);
	case 1:
		return bytes;
	case 2:
		return shape_tags.refs[below(world, shape_tags.count)];
	default:
		return 0;
	}
}

void root_set(struct world *world, size_t index, struct pair value)
{
	struct root *root = &world->roots[index];

	if (root->word) {
		root->bias = value.twin ? pick_bias(world, value.twin) : 0;
		*root->word = (uintptr_t)value.object + root->bias;
	} else if (root->handle) {
		tn_handle_set(root->handle, value.object);
		root->pinned_at = (uintptr_t)value.object;
		TN_KEEP_ALIVE(value.object);
	} else if (index / ROOTS_PER_PLACE == PLACE_SHARED_ARRAY) {
		TN_SET(*shared_slot(world, index), value.object);
	} else {
		return;
	}
	root->twin = value.twin;
}

struct pair table_get(struct world *world)
{
	return pair_checked(tn_handle_get(world->table), world->table_twin);
}
