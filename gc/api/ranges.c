/* Memory that the program asks to have scanned: root ranges and the stacks of fibers. */
#include <search.h>
#include <stdlib.h>

#include "gc/api/api.h"
#include "gc/thread/roots.h"

struct fiber_switch {
	struct stack *from;
	void (*swap)(void *);
	void *arg;
};

/* The root ranges by their start, for tn_remove_roots(). The heap lock guards the tree. */
static void *ranges_by_start;

static int compare_starts(const void *a, const void *b)
{
	const struct tn_fiber *left = a, *right = b;

	return (left->stack.low > right->stack.low) - (left->stack.low < right->stack.low);
}

static bool index_range(struct tn_fiber *range)
{
	struct tn_fiber **node = tsearch(range, &ranges_by_start, compare_starts);

	if (!node)
		return false;
	range->earlier = *node == range ? NULL : *node;
	*node = range;
	return true;
}

static bool link_entry(struct tn_fiber *ring, struct tn_fiber *entry)
{
	bool linked;

	api_enter_or_die();
	/* No pause is under way while this thread holds the lock, so it may call malloc(). */
	heap_lock();
	linked = ring != &root_ranges || index_range(entry);
	if (linked) {
		entry->previous = ring;
		entry->next = ring->next;
		ring->next = entry->next->previous = entry;
	}
	heap_unlock();
	api_leave();
	return linked;
}

static struct tn_fiber *add(struct tn_fiber *ring, const void *start, size_t bytes)
{
	struct tn_fiber *entry;
	int err;

	if (!start || bytes > UINTPTR_MAX - (uintptr_t)start || in_heap((uintptr_t)start)) {
		errno = -fail(-EINVAL, "%p and %zu bytes are no range of memory outside the heap",
			      start, bytes);
		return NULL;
	}
	err = tn_thread_attach();
	if (err) {
		errno = -err;
		return NULL;
	}
	entry = malloc(sizeof(*entry));
	if (entry)
		entry->stack = (struct stack){ (uintptr_t)start, (uintptr_t)start + bytes, 0 };
	if (entry && link_entry(ring, entry))
		return entry;
	free(entry);
	errno = -fail(-ENOMEM, "no memory to register a range");
	return NULL;
}

static void unlink_entry(void *arg)
{
	const struct tn_fiber *entry = arg;

	entry->previous->next = entry->next;
	entry->next->previous = entry->previous;
}

int tn_add_roots(const void *start, size_t bytes)
{
	return add(&root_ranges, start, bytes) ? 0 : -errno;
}

int tn_remove_roots(const void *start)
{
	struct tn_fiber **node, *range;

	thread_enter();
	heap_lock();
	node = tfind(&(struct tn_fiber){ .stack.low = (uintptr_t)start }, &ranges_by_start,
		     compare_starts);
	range = node ? *node : NULL;
	if (range) {
		unlink_entry(range);
		if (range->earlier)
			*node = range->earlier;
		else
			tdelete(range, &ranges_by_start, compare_starts);
	}
	heap_unlock();
	thread_leave();
	if (!range)
		return fail(-ENOENT, "no range of roots starts at %p", start);
	free(range);
	return 0;
}

struct tn_fiber *tn_fiber_new(void *stack, size_t bytes)
{
	return add(&root_fibers, stack, bytes);
}

void tn_fiber_free(struct tn_fiber *fiber)
{
	if (fiber)
		heap_with_lock(unlink_entry, fiber);
	free(fiber);
}

/* The stack counts as parked from before the switch until it runs again, so any moment is safe. */
static void switch_away(void *arg, uintptr_t sp)
{
	const struct fiber_switch *call = arg;

	WRITE_ONCE(call->from->parked_sp, sp);
	call->swap(call->arg);
	WRITE_ONCE(call->from->parked_sp, 0);
}

void tn_fiber_switch(struct tn_fiber *from, void (*swap)(void *), void *arg)
{
	struct thread *thread = api_enter_or_die();

	api_leave();
	with_registers_spilled(
		switch_away,
		&(struct fiber_switch){ from ? &from->stack : &thread->stack, swap, arg });
}
