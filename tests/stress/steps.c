/* What a world does in one step, and the phases that weight the choice. */
#include "tests/stress/stress.h"

#include <string.h>

#define LOH_THRESHOLD_BYTES 85000
#define CLUSTER_OBJECTS 24
#define PHASES_PER_ROUND 12

static const struct pair nothing;

static size_t target_bytes(const struct world *world)
{
	return (size_t)world->round->mode->live_kb * 1024 / world->round->mode->worlds;
}

/* Follows a few random edges from a random root. Never the table itself, which only grows. */
static struct pair pick(struct world *world)
{
	struct pair table = table_get(world);
	struct pair at =
		below(world, 2) ? pair_load(table, below(world, table.twin->length)) : nothing;

	if (!at.twin)
		at = root_get(world, below(world, ROOT_COUNT));
	for (size_t hops = below(world, 8); at.twin && hops && twin_slots(at.twin); hops--) {
		struct pair next = pair_load(at, below(world, twin_slots(at.twin)));

		if (next.twin)
			at = next;
	}
	return at;
}

static void link_to(struct world *world, struct pair holder, struct pair value)
{
	if (holder.twin && twin_slots(holder.twin))
		pair_store(world, holder, below(world, twin_slots(holder.twin)), value);
}

static struct pair new_small(struct world *world)
{
	size_t roll = below(world, 256);
	enum shape_id shape = roll < 128   ? SHAPE_NODE
			      : roll < 252 ? roll % SHAPE_FINALIZED
					   : SHAPE_FINALIZED + roll % 2;
	size_t length = below(world, below(world, 64) ? 12 : 300);

	return pair_new(world, shape, shape_type(shape)->element_size ? length : 0,
			!below(world, 2000));
}

/* An array within a few elements of the LOH threshold, or of any size up to two regions. */
static struct pair new_big(struct world *world)
{
	enum shape_id shape = SHAPE_BYTES + below(world, SHAPE_ALIGNED_64 - SHAPE_BYTES);
	size_t element = shape_type(shape)->element_size;
	size_t length = (LOH_THRESHOLD_BYTES - 16) / element - 2 + below(world, 5);

	if (below(world, 2))
		length = below(world, below(world, 8) ? 100000 : 600000) / element;
	return pair_new(world, shape, length, !below(world, 16));
}

static void step_garbage(struct world *world)
{
	enum shape_id shape = below(world, 2) ? SHAPE_NODE : SHAPE_BYTES;
	size_t length = shape == SHAPE_BYTES ? below(world, 600) : 0;

	for (size_t i = below(world, 200); i; i--)
		shape_new(shape, length, (uint32_t)i, false);
}

/* Replaces the oldest cluster of the table, so nearly everything allocated survives a while. */
static void step_cluster(struct world *world)
{
	struct pair members[CLUSTER_OBJECTS], last = nothing;

	for (size_t i = 0; i < CLUSTER_OBJECTS; i++) {
		struct pair fresh = members[i] = new_small(world);

		if (!fresh.twin)
			return;
		if (!twin_slots(fresh.twin)) {
			link_to(world, last, fresh);
			continue;
		}
		link_to(world, fresh, members[below(world, i + 1)]);
		pair_store(world, fresh, 0, last);
		last = fresh;
	}
	world->table_cursor = (world->table_cursor + 1) % world->table_twin->length;
	pair_store(world, table_get(world), world->table_cursor, last);
}

static void step_attach(struct world *world)
{
	struct pair fresh = new_small(world);

	link_to(world, fresh, pick(world));
	link_to(world, pick(world), fresh);
}

static void step_big(struct world *world)
{
	struct pair big = new_big(world);

	for (size_t i = below(world, 40); i; i--)
		link_to(world, big, below(world, 4) ? new_small(world) : pick(world));
	if (below(world, 2))
		root_set(world, below(world, ROOT_COUNT), big);
	else if (!below(world, 4))
		link_to(world, pick(world), big);
}

/* Two long arrays of the same new objects, over which parallel workers run into each other. */
static void step_share(struct world *world)
{
	size_t length = target_bytes(world) < (1 << 20) ? 100 : 20000;
	struct pair first = pair_new(world, SHAPE_REFS, 2 * length, false);
	struct pair second = pair_new(world, SHAPE_REFS, 2 * length, false);

	for (size_t i = 0; first.twin && second.twin && i < length; i++) {
		struct pair shared = pair_new(world, SHAPE_NODE, 0, false);

		if (!shared.twin)
			break;
		pair_store(world, first, i, shared);
		pair_store(world, second, i, shared);
	}
	root_set(world, below(world, ROOT_COUNT), first);
	root_set(world, below(world, ROOT_COUNT), second);
	MUST(tn_collect(0));
	world_compare(world);
}

static void step_link(struct world *world)
{
	struct pair value = pick(world);

	link_to(world, pick(world), value);
}

/* Swaps what may be the only references to two objects: what a concurrent marker can miss. */
static void step_swap(struct world *world)
{
	struct pair a = below(world, 2) ? table_get(world) : pick(world);
	struct pair b = below(world, 2) ? table_get(world) : pick(world);
	struct pair from_a;
	size_t i, j;

	if (!a.twin || !b.twin || !twin_slots(a.twin) || !twin_slots(b.twin))
		return;
	i = below(world, twin_slots(a.twin));
	j = below(world, twin_slots(b.twin));
	from_a = pair_load(a, i);
	pair_store(world, a, i, pair_load(b, j));
	pair_store(world, b, j, from_a);
}

static void step_immediate(struct world *world)
{
	struct pair holder = pick(world);

	/* The bits are those of a heap address, which only the tag tells from a reference. */
	if (holder.twin && twin_slots(holder.twin)) {
		size_t index = below(world, twin_slots(holder.twin));

		pair_store_immediate(holder, index, tn_heap_.base + below(world, 1 << 22));
	}
}

static void step_drop(struct world *world)
{
	pair_store(world, table_get(world), below(world, world->table_twin->length), nothing);
}

static void step_root(struct world *world)
{
	struct pair value = below(world, 2) ? new_small(world) : pick(world);

	root_set(world, below(world, ROOT_COUNT), value);
}

/* Within one array, where the ranges may overlap, or into a new one that then takes a root. */
static void step_copy(struct world *world)
{
	struct pair from = below(world, 8) ? pick(world) : table_get(world), to = from;
	size_t length = from.twin ? from.twin->length : 0, count, source, destination, width;

	if (!length || !twin_slots(from.twin))
		return;
	count = below(world, (length < 600 || !below(world, 16) ? length : 600) + 1);
	if (below(world, 2) && from.twin != world->table_twin)
		to = pair_new(world, shape_of(from.twin->id), count + below(world, 3), false);
	else if (from.twin == world->table_twin)
		count %= 40;
	if (!to.twin)
		return;
	source = below(world, length - count + 1);
	destination = below(world, to.twin->length - count + 1);
	width = twin_slots(from.twin) / length;
	MUST(tn_copy(to.object, destination, from.object, source, count));
	memmove(to.twin->words + destination * width, from.twin->words + source * width,
		count * width * sizeof(uint64_t));
	if (to.twin != from.twin)
		root_set(world, below(world, ROOT_COUNT), to);
}

static void step_inspect(struct world *world)
{
	struct pair pair = pick(world);
	int generation;

	if (!pair.twin)
		return;
	generation = tn_generation(pair.object);
	REQUIRE(generation >= pair.twin->generation, "%p went from gen%d to gen%d",
		(void *)pair.object, pair.twin->generation, generation);
	pair.twin->generation = (uint8_t)generation;
	if (!pair.twin->hash)
		pair.twin->hash = tn_hash(pair.object);
	REQUIRE(pair.twin->hash && pair.twin->hash == tn_hash(pair.object),
		"the hash of %p changed", (void *)pair.object);
	shape_suppress(pair.object);
}

static void step_watch(struct world *world)
{
	/* The last ones are seldom reused, so their targets have time to grow old and die. */
	struct watch *watch = &world->watches[below(world, 1 + below(world, WATCH_COUNT))];
	struct pair target = below(world, 2) ? pick(world) : new_small(world);
	struct pair dependent = new_small(world);

	if (!target.twin)
		return;
	if (below(world, 2)) {
		tn_handle_free(watch->handle);
		watch->handle = tn_handle_new(watch->kind, target.object);
		REQUIRE(watch->handle, "no handle: %s", tn_error());
	} else {
		tn_handle_set(watch->handle, target.object);
	}
	watch->twin = target.twin;
	if (watch->kind == TN_HANDLE_DEPENDENT) {
		link_to(world, dependent, target);
		tn_handle_set_dependent(watch->handle, dependent.object);
		watch->dependent = dependent.twin;
	}
	if (below(world, 2)) {
		tn_handle_set(watch->stash, target.object);
		watch->stashed = target.twin;
	}
	TN_KEEP_ALIVE(target.object);
}

/* Makes a weak target strong again. Steps never start from it, as its fate is the collector's. */
static void step_stash(struct world *world)
{
	struct watch *watch = &world->watches[below(world, WATCH_COUNT)];
	bool take_dependent = below(world, 2) && watch->kind == TN_HANDLE_DEPENDENT;
	bool release = below(world, 2);
	void *target = release ? NULL : tn_handle_get(watch->handle);
	struct pair stashed = target ? pair_checked(target, watch->twin) : nothing;

	if (target && take_dependent)
		stashed = pair_checked(tn_handle_get_dependent(watch->handle), watch->dependent);
	TN_KEEP_ALIVE(target);
	tn_handle_set(watch->stash, stashed.object);
	watch->stashed = stashed.twin;
}

static void step_collect(struct world *world)
{
	size_t roll = below(world, 32);

	if (roll < 22) {
		MUST(tn_collect(roll % 4 == 0));
	} else if (roll < 28) {
		MUST(tn_collect_with(2, TN_COLLECT_BACKGROUND));
		for (int i = 0; i < WATCH_COUNT; i++)
			step_stash(world);
	} else if (roll < 31) {
		tn_compact_loh_once(below(world, 2));
		MUST(tn_collect_with(2, below(world, 2) ? TN_COLLECT_COMPACT : 0));
	} else if (!tn_no_gc_start(1 + below(world, 1 << 20))) {
		/* Another thread may end the region first, so the result says nothing. */
		step_garbage(world);
		tn_no_gc_end();
	}
}

enum phase { PHASE_GROW, PHASE_CHURN, PHASE_MUTATE, PHASE_THIN, PHASE_COUNT };

/* Each column adds up to about 10,000. */
static const struct {
	void (*run)(struct world *world);
	unsigned int weight[PHASE_COUNT];
} steps[] = {
	{ step_cluster, { 6000, 20, 500, 100 } }, { step_garbage, { 0, 6000, 500, 1000 } },
	{ step_swap, { 1500, 500, 4000, 500 } },  { step_attach, { 1000, 1000, 1500, 500 } },
	{ step_drop, { 0, 20, 20, 6000 } },	  { step_link, { 200, 300, 700, 200 } },
	{ step_root, { 300, 600, 600, 400 } },	  { step_immediate, { 100, 200, 300, 300 } },
	{ step_copy, { 200, 300, 500, 200 } },	  { step_inspect, { 300, 300, 400, 300 } },
	{ step_watch, { 150, 300, 400, 200 } },	  { step_stash, { 150, 300, 400, 200 } },
	{ step_exchange, { 40, 60, 60, 40 } },	  { fiber_visit, { 20, 40, 40, 20 } },
	{ step_big, { 2, 20, 20, 10 } },	  { step_block, { 1, 2, 2, 1 } },
	{ step_share, { 0, 1, 0, 0 } },		  { step_collect, { 0, 3, 6, 4 } },
};

/* All worlds share one order of phases, so that survival is high or low in the whole heap. */
static enum phase phase_of(const struct world *world)
{
	uint64_t number = (uint64_t)world->step * PHASES_PER_ROUND / (world->round->steps + 1);

	return number % 4 == 0 ? PHASE_GROW : mix(world->round->seed * 64 + number) % PHASE_COUNT;
}

static void run_one(struct world *world)
{
	enum phase phase = phase_of(world);
	size_t total = 0, roll, i = 0;

	for (size_t j = 0; j < COUNT_OF(steps); j++)
		total += steps[j].weight[phase];
	for (roll = below(world, total); roll >= steps[i].weight[phase]; i++)
		roll -= steps[i].weight[phase];
	steps[i].run(world);
}

/* Drops about half of the graph. Twins stay until the next comparison. */
void world_shed(struct world *world)
{
	for (size_t i = world->table_twin->length; i; i--)
		step_drop(world);
	for (size_t i = 0; i < ROOT_COUNT; i += 1 + below(world, 2))
		root_set(world, i, nothing);
}

void world_step(struct world *world)
{
	world->step++;
	run_one(world);
	if (!below(world, world->round->steps / 2 + 1))
		step_fork(world);
	if (world->fresh_bytes > world->live_bytes + (256 << 10)) {
		world_compare(world);
		if (world->live_bytes > target_bytes(world) * 3 / 2 + (1 << 20))
			world_shed(world);
	}
}
