#include "gc/thread/roots.h"

#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/thread/modules.h"
#include "gc/thread/scan.h"

struct tn_fiber root_fibers = { .previous = &root_fibers, .next = &root_fibers };
struct tn_fiber root_ranges = { .previous = &root_ranges, .next = &root_ranges };

extern void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end)
	__attribute__((weak));

static uintptr_t resolve(const struct scan *scan, uintptr_t address)
{
	if (!is_committed(address) || (scan->young_only && generation_of(address)))
		return 0;
	return find_object(address);
}

static void found_object(struct scan *scan, uintptr_t address)
{
	uintptr_t object = resolve(scan, address);

	if (object)
		scan->visit(object, &scan->source, scan->arg);
	if (object && address > object - HEADER_BYTES)
		return;
	object = resolve(scan, address - 1);
	if (object)
		scan->visit(object, &scan->source, scan->arg);
}

static void found_address(struct scan *scan, uintptr_t address)
{
	if (is_committed(address))
		scan->visit_address(address);
}

/* AddressSanitizer moves locals whose address is taken to frames that the real stack points at. */
static UNCHECKED void scan_fake_frames(struct scan *scan, void *fake_stack, uintptr_t from,
				       uintptr_t to)
{
	void *start, *end;

	for (; fake_stack && from + WORD_BYTES <= to; from += WORD_BYTES)
		if (__asan_addr_is_in_fake_stack(fake_stack, *(void *volatile *)from, &start, &end))
			scan_range(scan, (uintptr_t)start, (uintptr_t)end);
}

static bool stack_holds(const struct stack *stack, uintptr_t sp)
{
	return sp - stack->low < stack->top - stack->low;
}

/* A fiber's stack may itself be an array on the thread's. */
static const struct stack *current_stack(const struct thread *thread)
{
	bool own = stack_holds(&thread->stack, thread->sp);

	if (own && !thread->stack.parked_sp)
		return &thread->stack;
	for (struct tn_fiber *fiber = root_fibers.next; fiber != &root_fibers; fiber = fiber->next)
		if (thread->stack.parked_sp && stack_holds(&fiber->stack, thread->sp))
			return &fiber->stack;
	if (!own)
		die("thread %d runs on a stack that the collector does not know; see tn_fiber_new() and tn_fiber_switch()",
		    thread->tid);
	return &thread->stack;
}

static bool on_a_fiber(const struct thread *thread)
{
	return thread->stack.parked_sp && !thread->running_on;
}

/*
 * One pass over the fibers finds nearly all that are running, however many threads
 * there are. It misses only those that were stopped in the middle of a switch.
 */
void roots_locate_threads(void)
{
	size_t lost = 0;

	for_each_thread(thread) {
		thread->running_on = NULL;
		lost += on_a_fiber(thread);
	}
	for (struct tn_fiber *fiber = root_fibers.next; lost && fiber != &root_fibers;
	     fiber = fiber->next) {
		if (fiber->stack.parked_sp)
			continue;
		for_each_thread(thread)
			if (on_a_fiber(thread) && stack_holds(&fiber->stack, thread->sp)) {
				thread->running_on = &fiber->stack;
				lost--;
			}
	}
	for_each_thread(thread)
		thread->running_on = thread->running_on ?: current_stack(thread);
}

static void scan_stack(struct scan *scan, const struct thread *thread, uintptr_t from,
		       uintptr_t top)
{
	scan_around(scan, from, top, thread->buffer, sizeof(*thread->buffer));
	scan_fake_frames(scan, thread->fake_stack, from, top);
}

static void scan_threads(struct scan *scan)
{
	for_each_thread(thread) {
		scan->source = (struct root_source){ .kind = ROOT_STACK, .tid = thread->tid };
		scan_stack(scan, thread, thread->sp, thread->running_on->top);
		if (thread->stack.parked_sp)
			scan_stack(scan, thread, thread->stack.parked_sp, thread->stack.top);
		scan->source.kind = ROOT_THREAD_LOCAL;
		scan_around(scan, thread->static_tls.start, thread->static_tls.end, thread->buffer,
			    sizeof(*thread->buffer));
	}
}

static bool is_running(const struct stack *stack)
{
	for_each_thread(thread)
		if (stack_holds(stack, thread->sp))
			return true;
	return false;
}

static void scan_registered(struct scan *scan)
{
	scan->source = (struct root_source){ .kind = ROOT_STACK };
	for (struct tn_fiber *fiber = root_fibers.next; fiber != &root_fibers;
	     fiber = fiber->next) {
		const struct stack *stack = &fiber->stack;

		/* One that has not started yet may hold its arguments anywhere. */
		if (stack->parked_sp || !is_running(stack))
			scan_range(scan, stack->parked_sp ? stack->parked_sp : stack->low,
				   stack->top);
	}
	scan->source.kind = ROOT_RANGE;
	for (struct tn_fiber *range = root_ranges.next; range != &root_ranges; range = range->next)
		scan_range(scan, range->stack.low, range->stack.top);
}

size_t roots_each(bool young_only, root_fn visit, void *arg)
{
	struct scan scan = {
		.found = found_object, .young_only = young_only, .visit = visit, .arg = arg
	};

	scan_threads(&scan);
	scan_registered(&scan);
	modules_scan(&scan);
	return scan.bytes;
}

void roots_each_interrupted(void (*visit)(uintptr_t address))
{
	struct scan scan = { .found = found_address, .visit_address = visit };

	for_each_thread(thread)
		if (thread->interrupted)
			scan_stack(&scan, thread, thread->sp, thread->running_on->top);
}
