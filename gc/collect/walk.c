/* The heap as snapshots see it. */
#include "gc/trace/walk.h"

#include "gc/collect/background.h"
#include "gc/collect/collect.h"
#include "gc/collect/finalize.h"
#include "gc/heap/find.h"
#include "gc/heap/handles.h"
#include "gc/thread/roots.h"

struct walk {
	int (*fn)(void *);
	void *arg;
	bool collect;
	int result;
};

struct visitor {
	union {
		void (*object)(void *object, void *arg);
		void (*reference)(size_t offset, void *target, void *arg);
		void (*root)(void *object, const struct root_source *source, void *arg);
	};
	void *arg;
	uintptr_t holder;
};

static void call_stopped(void *arg)
{
	struct walk *walk = arg;

	thread_walking = true;
	walk->result = walk->fn(walk->arg);
	thread_walking = false;
}

static void walk_locked(void *arg)
{
	struct walk *walk = arg;

	collect_help_background(NO_DEADLINE);
	if (walk->collect)
		collect(&(struct request){ .generation = 2,
					   .reason = EV_REASON_SNAPSHOT,
					   .then = call_stopped,
					   .then_arg = walk });
	else
		collect_nothing(call_stopped, walk);
}

int walk_stopped(bool collect_first, int (*fn)(void *), void *arg)
{
	struct walk walk = { fn, arg, collect_first, 0 };

	if (!heap.base)
		return fail(-EINVAL, "the collector has not been started; call tn_init()");
	heap_with_lock(walk_locked, &walk);
	return walk.result;
}

static void visit_object(uintptr_t object, void *arg)
{
	const struct visitor *visitor = arg;

	visitor->object((void *)object, visitor->arg);
}

void walk_objects(void (*visit)(void *object, void *arg), void *arg)
{
	find_each_object(visit_object, &(struct visitor){ .object = visit, .arg = arg });
}

INLINE void visit_slot(uintptr_t *slot, bool tagged, void *arg)
{
	const struct visitor *visitor = arg;
	uintptr_t target = slot_decode(*slot, tagged);

	if (is_object(target))
		visitor->reference((uintptr_t)slot - visitor->holder, (void *)target, visitor->arg);
}

void walk_references(void *object, void (*visit)(size_t offset, void *target, void *arg), void *arg)
{
	struct visitor visitor = { .reference = visit, .arg = arg, .holder = (uintptr_t)object };

	slots_of(visitor.holder, header_read(visitor.holder), visit_slot, &visitor);
}

static void visit_root(uintptr_t object, const struct root_source *source, void *arg)
{
	const struct visitor *visitor = arg;

	if (is_object(object))
		visitor->root((void *)object, source, visitor->arg);
}

static struct visitor *queue_visitor;

static void visit_queued(uintptr_t *slot)
{
	visit_root(*slot, &(struct root_source){ .kind = ROOT_FREACHABLE }, queue_visitor);
}

void walk_roots(void (*visit)(void *object, const struct root_source *source, void *arg), void *arg)
{
	struct visitor visitor = { .root = visit, .arg = arg };

	roots_each(false, visit_root, &visitor);
	for_each_handle(handle, 2) {
		struct root_source source = {
			.kind = handle->kind == TN_HANDLE_STRONG ? ROOT_STRONG_HANDLE
								 : ROOT_PINNED_HANDLE,
			.where = handle,
		};

		if (handle->kind == TN_HANDLE_STRONG || handle->kind == TN_HANDLE_PINNED)
			visit_root(handle->object, &source, &visitor);
	}
	queue_visitor = &visitor;
	finalize_each_ready(2, visit_queued);
	queue_visitor = NULL;
}

void walk_dependents(void (*visit)(void *key, void *dependent, void *arg), void *arg)
{
	for_each_handle(handle, 2)
		if (is_object(handle->object) && is_object(handle->dependent))
			visit((void *)handle->object, (void *)handle->dependent, arg);
}

uint32_t walk_type_id(const void *object)
{
	return header_type(header_read((uintptr_t)object));
}

bool walk_is_large(const void *object)
{
	return is_large_address((uintptr_t)object);
}

const struct tn_type *walk_type(uint32_t id)
{
	return id <= type_count ? layouts[id].copy : NULL;
}
