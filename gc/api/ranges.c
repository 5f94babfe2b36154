/* Memory that the program asks to have scanned: root ranges and the stacks of fibers. */
#include <stdlib.h>

#include "gc/api/api.h"
#include "gc/thread/roots.h"

struct fiber_switch {
	struct stack *from;
	void (*swap)(void *);
	void *arg;
};

static struct tn_fiber *add(struct tn_fiber *ring, const void *start, size_t bytes)
{
	struct tn_fiber *entry;

	if (!start || bytes > UINTPTR_MAX - (uintptr_t)start || in_heap((uintptr_t)start)) {
		errno = -fail(-EINVAL, "%p and %zu bytes are no range of memory outside the heap",
			      start, bytes);
		return NULL;
	}
	entry = malloc(sizeof(*entry));
	if (!entry || !api_enter()) {
		free(entry);
		errno = -fail(-ENOMEM, "no memory to register a range");
		return NULL;
	}
	heap_lock();
	*entry = (struct tn_fiber){ { (uintptr_t)start, (uintptr_t)start + bytes, 0 },
				    ring,
				    ring->next };
	ring->next->previous = entry;
	ring->next = entry;
	heap_unlock();
	api_leave();
	return entry;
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

/* From both ends at once: ranges are mostly removed newest first, or oldest first. */
static struct tn_fiber *find_range(uintptr_t start)
{
	for (struct tn_fiber *newer = root_ranges.next, *older = root_ranges.previous;
	     newer != &root_ranges; newer = newer->next, older = older->previous) {
		if (newer->stack.low == start)
			return newer;
		if (older->stack.low == start)
			return older;
	}
	return NULL;
}

int tn_remove_roots(const void *start)
{
	struct tn_fiber *range;

	thread_enter();
	heap_lock();
	range = find_range((uintptr_t)start);
	if (range)
		unlink_entry(range);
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
