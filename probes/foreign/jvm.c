/*
 * HotSpot. A collection is what its management beans count as one: a memory manager
 * reports every pool as it begins, and again as it ends. Pauses are the safepoints around
 * them. Eden is gen0, survivor space gen1, and the rest of the heap gen2.
 */
#include <string.h>

#include "probes/foreign/probed.h"

enum { POOL_BEGIN, POOL_END, OPERATION, SAFEPOINT_BEGIN, SAFEPOINT_END };
enum { MANAGER_NAME, POOL_NAME };	  /* a pool probe's ranges */
enum { USED_ARG = 5, COMMITTED_ARG = 6 }; /* and its arguments, from 0 */

static const struct usdt_probe probes[] = {
	[POOL_BEGIN] = { "hotspot", "mem__pool__gc__begin", .ranges = { { 1, 2 }, { 3, 4 } } },
	[POOL_END] = { "hotspot", "mem__pool__gc__end", .ranges = { { 1, 2 }, { 3, 4 } } },
	[OPERATION] = { "hotspot", "vmops__begin", .ranges = { { 1, 2 } } },
	[SAFEPOINT_BEGIN] = { .provider = "hs_private", .name = "safepoint__begin" },
	[SAFEPOINT_END] = { .provider = "hs_private", .name = "safepoint__end" },
};

#define GENERATIONS 3

struct jvm_collection {
	struct record record;
	bool open;
	bool old_only_grows; /* so its growth is what was promoted */
	unsigned int pools_begun, pools_ended;
	uint64_t before_bytes[GENERATIONS], after_bytes[GENERATIONS], committed_bytes;
};

/* Generational ZGC runs minor cycles during a major one. */
enum { BLOCKING, MINOR_CYCLE, MAJOR_CYCLE, SLOTS };

struct jvm {
	struct jvm_collection slots[SLOTS];
	bool paused, pause_is_for_gc;
	uint64_t paused_since_ns, stop_ns;
	struct jvm_collection *pause_owner;
	enum ev_reason reason; /* of the operation that the pause is for */
};

static bool has(const struct usdt_hit *hit, int range, const char *word)
{
	return memmem(hit->ranges[range].bytes, hit->ranges[range].size_bytes, word, strlen(word));
}

static bool starts_with(const struct usdt_hit *hit, const char *word)
{
	return hit->ranges[0].size_bytes >= strlen(word) &&
	       !memcmp(hit->ranges[0].bytes, word, strlen(word));
}

/* -1 for code and class metadata. */
static int generation_of_pool(const struct usdt_hit *hit)
{
	if (has(hit, POOL_NAME, "Eden") || has(hit, POOL_NAME, "Young"))
		return 0;
	if (has(hit, POOL_NAME, "Survivor"))
		return 1;
	if (has(hit, POOL_NAME, "Old") || has(hit, POOL_NAME, "Tenured") ||
	    has(hit, POOL_NAME, "ZHeap") || has(hit, POOL_NAME, "Shenandoah"))
		return 2;
	return -1;
}

/* NULL for the managers that count a concurrent collector's pauses over again. */
static struct jvm_collection *slot_of_manager(struct jvm *jvm, const struct usdt_hit *hit)
{
	if (has(hit, MANAGER_NAME, "Pauses"))
		return NULL;
	if (!has(hit, MANAGER_NAME, "Cycles"))
		return &jvm->slots[BLOCKING];
	return &jvm->slots[has(hit, MANAGER_NAME, "Minor") ? MINOR_CYCLE : MAJOR_CYCLE];
}

static bool has_ended(const struct jvm_collection *gc)
{
	return gc->open && gc->pools_ended == gc->pools_begun;
}

static void charge_pause(struct jvm *jvm, uint64_t time_ns)
{
	if (!jvm->pause_owner)
		return;
	collection_add_pause(&jvm->pause_owner->record, excess(time_ns, jvm->paused_since_ns));
	total_add(&jvm->pause_owner->record.gc_end.stop_ns, jvm->stop_ns);
	jvm->paused_since_ns = time_ns;
	jvm->stop_ns = 0;
}

static void retire(struct jvm *jvm, struct jvm_collection *gc, struct ledger *ledger,
		   uint64_t time_ns)
{
	struct ev_heap *heap = &ledger->heap;
	uint64_t *sizes[] = { &heap->gen0_bytes, &heap->gen1_bytes, &heap->gen2_bytes };
	struct ev_gc_end *end = &gc->record.gc_end;

	end->gen0_before_bytes = gc->before_bytes[0];
	end->gen1_before_bytes = gc->before_bytes[1];
	end->gen2_before_bytes = gc->before_bytes[2];
	if (gc->old_only_grows)
		end->promoted_bytes = excess(gc->after_bytes[2], gc->before_bytes[2]);
	for (int i = 0; i < GENERATIONS; i++) {
		uint64_t last_bytes = *sizes[i];

		if (last_bytes == EV_UNKNOWN && ledger->from_start)
			last_bytes = 0;
		/* A concurrent cycle frees while the program allocates, which hides both. */
		if (gc == &jvm->slots[BLOCKING] && gc->before_bytes[i] != EV_UNKNOWN)
			total_add(&heap->allocated_bytes, excess(gc->before_bytes[i], last_bytes));
		*sizes[i] = gc->after_bytes[i];
	}
	ledger->allocation_lags = true;
	heap->committed_bytes = gc->committed_bytes;
	ledger_close(ledger, &gc->record, time_ns);
	gc->open = false;
	if (jvm->pause_owner == gc)
		jvm->pause_owner = NULL;
}

static void open_collection(struct jvm *jvm, struct jvm_collection *gc, struct ledger *ledger,
			    const struct usdt_hit *hit)
{
	bool blocking = gc == &jvm->slots[BLOCKING], in_pause = blocking && jvm->paused;
	bool copying = starts_with(hit, "Copy") || starts_with(hit, "PS Scavenge");
	bool young = copying || has(hit, MANAGER_NAME, "Young") || gc == &jvm->slots[MINOR_CYCLE];
	struct ev_gc_start start = {
		.seq = ledger->last_seq + 1,
		.generation = young ? 0 : 2,
		.reason = in_pause ? jvm->reason : EV_UNKNOWN,
		.background = !blocking || has(hit, MANAGER_NAME, "Concurrent"),
	};

	/* One pause can hold a young collection and then a full one. */
	if (in_pause)
		charge_pause(jvm, hit->time_ns);
	if (has_ended(gc))
		retire(jvm, gc, ledger, hit->time_ns);
	*gc = (struct jvm_collection){ .open = true, .old_only_grows = copying };
	for (int i = 0; i < GENERATIONS; i++)
		gc->before_bytes[i] = gc->after_bytes[i] = EV_UNKNOWN;
	ledger_open(ledger, &gc->record, in_pause ? jvm->paused_since_ns : hit->time_ns, &start);
	if (in_pause)
		jvm->pause_owner = gc;
}

static void on_pool(struct jvm *jvm, struct ledger *ledger, const struct usdt_hit *hit)
{
	struct jvm_collection *gc = slot_of_manager(jvm, hit);
	int generation = generation_of_pool(hit);

	if (!gc || generation < 0)
		return;
	if (hit->probe == POOL_BEGIN) {
		if (!gc->open || gc->pools_ended)
			open_collection(jvm, gc, ledger, hit);
		gc->pools_begun++;
		total_add(&gc->before_bytes[generation], hit->args[USED_ARG]);
	} else if (gc->open && !has_ended(gc)) {
		gc->pools_ended++;
		total_add(&gc->after_bytes[generation], hit->args[USED_ARG]);
		gc->committed_bytes += hit->args[COMMITTED_ARG];
		if (has_ended(gc) && jvm->pause_owner != gc)
			retire(jvm, gc, ledger, hit->time_ns);
	}
}

static enum ev_reason reason_of_operation(const struct usdt_hit *hit)
{
	if (has(hit, 0, "ForAllocation") || has(hit, 0, "FailedAllocation"))
		return EV_REASON_ALLOC_SMALL;
	if (has(hit, 0, "CollectFull") || has(hit, 0, "SystemGC") || has(hit, 0, "GCCollect"))
		return EV_REASON_INDUCED;
	return EV_REASON_OTHER;
}

/* An operation starts once the threads have stopped. Nested ones change nothing. */
static void on_operation(struct jvm *jvm, const struct usdt_hit *hit)
{
	struct jvm_collection *minor = &jvm->slots[MINOR_CYCLE], *major = &jvm->slots[MAJOR_CYCLE];

	if (!jvm->paused || jvm->stop_ns != EV_UNKNOWN)
		return;
	jvm->stop_ns = excess(hit->time_ns, jvm->paused_since_ns);
	jvm->reason = reason_of_operation(hit);
	jvm->pause_is_for_gc = starts_with(hit, "G1");
	if (!starts_with(hit, "Z") && !starts_with(hit, "X") && !starts_with(hit, "Shenandoah"))
		return;
	if (minor->open && has(hit, 0, "Young"))
		jvm->pause_owner = minor;
	else if (major->open)
		jvm->pause_owner = major;
}

static void end_pause(struct jvm *jvm, struct ledger *ledger, uint64_t time_ns)
{
	struct jvm_collection *owner = jvm->pause_owner;

	/* G1's Remark and Cleanup belong to no collection before JDK 20. */
	if (!owner && jvm->pause_is_for_gc)
		total_add(&ledger->heap.pause_ns, excess(time_ns, jvm->paused_since_ns));
	charge_pause(jvm, time_ns);
	if (owner && has_ended(owner))
		retire(jvm, owner, ledger, time_ns);
	jvm->pause_owner = NULL;
	jvm->paused = jvm->pause_is_for_gc = false;
}

static void jvm_on_hit(void *state, struct ledger *ledger, const struct usdt_hit *hit)
{
	struct jvm *jvm = state;

	switch (hit->probe) {
	case SAFEPOINT_BEGIN:
		jvm->paused = true;
		jvm->paused_since_ns = hit->time_ns;
		jvm->stop_ns = EV_UNKNOWN;
		jvm->reason = EV_REASON_OTHER;
		break;
	case SAFEPOINT_END:
		end_pause(jvm, ledger, hit->time_ns);
		break;
	case OPERATION:
		on_operation(jvm, hit);
		break;
	default:
		on_pool(jvm, ledger, hit);
	}
}

static const struct record *jvm_under_way(const void *state)
{
	const struct jvm *jvm = state;

	for (int i = 0; i < SLOTS; i++)
		if (jvm->slots[i].open)
			return &jvm->slots[i].record;
	return NULL;
}

const struct probed_runtime jvm_probed = {
	.runtime = &jvm_runtime,
	.title = "a JVM",
	.remedy = "use one configured with --enable-dtrace, such as Debian's OpenJDK",
	.program = "java",
	.library = "libjvm",
	.library_pattern = "../{lib,lib/*,jre/lib/*}/server/",
	.probes = probes,
	.probe_count = sizeof(probes) / sizeof(probes[0]),
	.state_bytes = sizeof(struct jvm),
	.on_hit = jvm_on_hit,
	.under_way = jvm_under_way,
};

DEFINE_PROBED_RUNTIME(jvm);
