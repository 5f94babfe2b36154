#include "probes/dotnet/clr.h"

#include <string.h>

#include "probes/dotnet/events.h"

const uint32_t clr_event_ids[] = {
	CLR_GC_START,	      CLR_GC_END,	  CLR_RESTART_END,     CLR_HEAP_STATS,
	CLR_SUSPEND_END,      CLR_SUSPEND_BEGIN,  CLR_ALLOCATION_TICK, CLR_FINALIZERS_END,
	CLR_FINALIZERS_BEGIN, CLR_BULK_TYPE,	  CLR_FINALIZE_OBJECT, CLR_MARK_WITH_TYPE,
	CLR_HEAP_HISTORY,     CLR_GLOBAL_HISTORY,
};
const size_t clr_event_count = sizeof(clr_event_ids) / sizeof(clr_event_ids[0]);

bool clr_wants(uint32_t id)
{
	for (size_t i = 0; i < clr_event_count; i++)
		if (clr_event_ids[i] == id)
			return true;
	return false;
}

/* Only a verbose trace has allocation totals and single finalizers. */
static void note_verbose(struct clr *clr)
{
	total_add(&clr->ledger.heap.allocated_bytes, 0);
	total_add(&clr->ledger.heap.loh_allocated_bytes, 0);
	clr->finalizers.itemized = true;
}

void clr_begin(struct clr *clr, struct sink *sink, const struct run_info *info,
	       const struct process *process, unsigned int pointer_bytes)
{
	memset(clr, 0, sizeof(*clr));
	ledger_begin(&clr->ledger, sink, info, process);
	clr->pointer_bytes = pointer_bytes;
	clr->types.ledger = &clr->ledger;
	clr->finalizers.ledger = &clr->ledger;
	clr->finalizers.settled = info->from_start;
	clr->collections.ledger = &clr->ledger;
	clr->collections.finalizers = &clr->finalizers;
	clr->collections.pointer_bytes = pointer_bytes;
	if (process)
		note_verbose(clr);
}

/* Sent for the object that takes a heap past each 100 KB or so. */
static void on_allocation(struct clr *clr, struct cursor *c, uint64_t time_ns)
{
	enum { KIND_SMALL, KIND_LARGE }; /* the third kind is pinned */
	struct record record;
	struct ev_alloc *alloc = &record.alloc;
	struct cursor name;
	uint64_t handle;
	uint32_t kind;

	record_init(&record, EV_alloc, time_ns);
	cursor_skip(c, 4); /* the amount in 32 bits */
	kind = cursor_u32(c);
	alloc->large = kind == KIND_LARGE;
	alloc->generation = kind == KIND_SMALL ? 0 : 2;
	cursor_skip(c, 2);
	alloc->weight_bytes = cursor_u64(c);
	handle = cursor_uint(c, clr->pointer_bytes);
	name = cursor_utf16(c);
	if (c->failed)
		return;
	if (cursor_left(c) >= 4 + clr->pointer_bytes + 8) {
		cursor_skip(c, 4 + clr->pointer_bytes); /* heap and address */
		alloc->size_bytes = cursor_u64(c);
	}
	alloc->type = clr_type(&clr->types, handle, name);
	ledger_emit(&clr->ledger, &record);

	note_verbose(clr);
	total_add(&clr->ledger.heap.allocated_bytes, alloc->weight_bytes);
	if (alloc->large)
		total_add(&clr->ledger.heap.loh_allocated_bytes, alloc->weight_bytes);
}

static void on_types(struct clr *clr, struct cursor *c)
{
	uint32_t count = cursor_u32(c);

	cursor_skip(c, 2);
	for (; count && !c->failed; count--) {
		uint64_t handle = cursor_u64(c);
		struct cursor name;

		cursor_skip(c, 17); /* module, token, flags and element type */
		name = cursor_utf16(c);
		cursor_skip(c, (uint64_t)cursor_u32(c) * 8); /* type parameters */
		if (!c->failed)
			clr_type(&clr->types, handle, name);
	}
}

static void on_finalize(struct clr *clr, struct cursor *c, uint64_t time_ns)
{
	uint64_t handle = cursor_uint(c, clr->pointer_bytes);

	if (!c->failed)
		finalizers_start(&clr->finalizers,
				 clr_type(&clr->types, handle, cursor_over("", 0)), time_ns);
}

void clr_event(struct clr *clr, const struct nettrace_event *event)
{
	struct cursor c = cursor_over(event->payload, event->size_bytes);

	if (event->id != CLR_BULK_TYPE) /* names may come by a trace of their own, out of step */
		clr_advance(clr, event->time_ns);
	switch (event->id) {
	case CLR_ALLOCATION_TICK:
		on_allocation(clr, &c, event->time_ns);
		break;
	case CLR_BULK_TYPE:
		on_types(clr, &c);
		break;
	case CLR_FINALIZE_OBJECT:
		on_finalize(clr, &c, event->time_ns);
		break;
	case CLR_FINALIZERS_BEGIN:
		finalizers_wake(&clr->finalizers);
		break;
	case CLR_FINALIZERS_END:
		finalizers_drained(&clr->finalizers, cursor_u32(&c), event->time_ns);
		break;
	default:
		collections_event(&clr->collections, event, &c);
	}
	if (c.failed)
		ledger_lost(&clr->ledger, 1);
}

void clr_lost(struct clr *clr, uint64_t count)
{
	ledger_lost(&clr->ledger, count);
	collections_interrupt(&clr->collections);
	clr->finalizers.running_type = 0;
}

void clr_advance(struct clr *clr, uint64_t now_ns)
{
	if (now_ns >= clr->ledger.timer_ns) {
		ledger_tick(&clr->ledger, now_ns, collections_under_way(&clr->collections));
		finalizers_tick(&clr->finalizers, now_ns);
	}
}

void clr_end(struct clr *clr, const struct run_end *end)
{
	collections_finish(&clr->collections);
	finalizers_tick(&clr->finalizers, end->time_ns);
	ledger_end(&clr->ledger, end);
	clr_types_destroy(&clr->types);
}
