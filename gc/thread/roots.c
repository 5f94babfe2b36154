#include "gc/thread/roots.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/os/memory.h"

#define SCAN_WORDS 16
/* Roots whose objects are being fetched into the cache while earlier ones are looked up. */
#define QUEUED_ROOTS 16

struct tn_fiber root_fibers = { .previous = &root_fibers, .next = &root_fibers };
struct tn_fiber root_ranges = { .previous = &root_ranges, .next = &root_ranges };

extern char __start_tenure_state[] __attribute__((visibility("hidden")));
extern char __stop_tenure_state[] __attribute__((visibility("hidden")));
extern void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end)
	__attribute__((weak));

struct scan {
	void (*found)(struct scan *scan, uintptr_t address);
	struct root_source source;
	size_t bytes;
	bool young_only;
	root_fn visit;
	void (*visit_address)(uintptr_t address);
	void *arg;
};

struct hold {
	void (*fn)(void *);
	void *arg;
};

/* glibc holds the lock on its list of objects, a recursive one, during this callback. */
static int call_held(struct dl_phdr_info *info, size_t size, void *arg)
{
	const struct hold *hold = arg;

	(void)info, (void)size;
	hold->fn(hold->arg);
	return 1;
}

void roots_hold(void (*fn)(void *), void *arg)
{
	dl_iterate_phdr(call_held, &(struct hold){ fn, arg });
}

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

/* Most words are no heap address, so they are ruled out many at a time. */
static UNCHECKED bool any_in_heap(const uintptr_t *words, uintptr_t untag)
{
	typedef uintptr_t __attribute__((vector_size(16), aligned(8))) pair;
	pair any = { 0, 0 };

	for (size_t i = 0; i < SCAN_WORDS; i += 2) {
		pair offset = (*(const pair *)(words + i) & untag) - heap.base;

		any |= (offset - (heap.bytes + 1)) & ~offset;
	}
	return (any[0] | any[1]) >> 63;
}

struct candidate {
	const uintptr_t *where;
	uintptr_t address;
};

/* The first byte of a line may also be one past the end of an object in the line before. */
INLINE bool is_candidate(const struct scan *scan, uintptr_t address)
{
	if (address - heap.base > heap.bytes)
		return false;
	return !scan->young_only || address % LINE_BYTES == 0 || !generation_of(address);
}

static void look_up(struct scan *scan, struct candidate candidate)
{
	scan->source.where = candidate.where;
	scan->found(scan, candidate.address);
}

static UNCHECKED void scan_range(struct scan *scan, uintptr_t from, uintptr_t to)
{
	const uintptr_t *word = (const uintptr_t *)align_up(from, WORD_BYTES);
	size_t left = excess(to, (uintptr_t)word) / WORD_BYTES, in = 0, out = 0;
	/* A low tag only makes the pointer an interior one. */
	uintptr_t untag = ~(settings.tags.mask & ~(uintptr_t)7);
	struct candidate queue[QUEUED_ROOTS];

	scan->bytes += left * WORD_BYTES;
	for (size_t count; left; left -= count, word += count) {
		count = min_size(left, SCAN_WORDS);
		if (count == SCAN_WORDS && !any_in_heap(word, untag))
			continue;
		for (size_t i = 0; i < count; i++) {
			uintptr_t address = *(const volatile uintptr_t *)&word[i] & untag;

			if (!is_candidate(scan, address))
				continue;
			find_prefetch(address);
			if (in - out == QUEUED_ROOTS)
				look_up(scan, queue[out++ % QUEUED_ROOTS]);
			queue[in++ % QUEUED_ROOTS] = (struct candidate){ &word[i], address };
		}
	}
	while (out < in)
		look_up(scan, queue[out++ % QUEUED_ROOTS]);
	/* Left on the stack, they could hold their objects in a later collection. */
	explicit_bzero(queue, min_size(in, QUEUED_ROOTS) * sizeof(*queue));
}

static void scan_around(struct scan *scan, uintptr_t from, uintptr_t to, const void *skip,
			size_t bytes)
{
	if ((uintptr_t)skip - from < to - from) {
		scan_range(scan, from, (uintptr_t)skip);
		from = (uintptr_t)skip + bytes;
	}
	scan_range(scan, from, to);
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

/*
 * A library opened later can get its thread-locals there, and then the vector below
 * never lists them. The names are private to glibc, so they are not linked against.
 */
struct span roots_static_tls(void)
{
	void (*get_info)(size_t * bytes, size_t * align) =
		dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info");
	const uint32_t *descriptor_bytes = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
	uintptr_t pointer = (uintptr_t)__builtin_thread_pointer();
	size_t bytes, align;

	if (!get_info || !descriptor_bytes)
		return (struct span){ 0, 0 };
	get_info(&bytes, &align);
#ifdef __x86_64__
	return (struct span){ pointer + *descriptor_bytes - bytes, pointer };
#else
	return (struct span){ pointer, pointer + bytes };
#endif
}

/*
 * A thread's block for a module, from glibc's dynamic thread vector: pairs of
 * words, the length just before the first, -1 for a block not yet allocated.
 */
static UNCHECKED uintptr_t tls_block(const struct thread *thread, size_t module)
{
#ifdef __x86_64__
	const uintptr_t *vector = ((const uintptr_t *const *)thread->pointer)[1];
#else
	const uintptr_t *vector = ((const uintptr_t *const *)thread->pointer)[0];
#endif

	if (module > vector[-2] || vector[2 * module] == UINTPTR_MAX)
		return 0;
	return vector[2 * module];
}

static void scan_thread_locals(struct scan *scan, const struct dl_phdr_info *info, size_t bytes)
{
	for_each_thread(thread) {
		uintptr_t start = tls_block(thread, info->dlpi_tls_modid);
		__typeof__(&thread->checked_tls[0]) checked =
			&thread->checked_tls[info->dlpi_tls_modid % 8];

		/* The entry may be a smaller one of an unloaded module, until the thread next
		 * looks. */
		if (checked->start != start || checked->unloads != info->dlpi_subs) {
			if (!start || !os_is_mapped((void *)start, bytes))
				continue;
			checked->start = start;
			checked->unloads = info->dlpi_subs;
		}
		scan->source =
			(struct root_source){ .kind = ROOT_THREAD_LOCAL, .tid = thread->tid };
		if (start)
			scan_around(scan, start, start + bytes, thread->buffer,
				    sizeof(*thread->buffer));
	}
}

static int scan_module(struct dl_phdr_info *info, size_t size, void *arg)
{
	uintptr_t constant_end = 0;
	struct scan *scan = arg;

	(void)size;
	for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++)
		if (part->p_type == PT_GNU_RELRO)
			constant_end = info->dlpi_addr + part->p_vaddr + part->p_memsz;
	for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++) {
		uintptr_t from = info->dlpi_addr + part->p_vaddr, to = from + part->p_memsz;

		if (part->p_type == PT_TLS)
			scan_thread_locals(scan, info, part->p_memsz);
		if (part->p_type != PT_LOAD || !(part->p_flags & PF_W) || settings.skip_globals)
			continue;
		/* What is made read-only after loading comes first, and may be padded past the end.
		 */
		if (from < constant_end)
			from = min_size(constant_end, to);
		scan->source = (struct root_source){ .kind = ROOT_GLOBAL };
		scan_around(scan, from, to, __start_tenure_state,
			    (size_t)(__stop_tenure_state - __start_tenure_state));
	}
	return 0;
}

size_t roots_each(bool young_only, root_fn visit, void *arg)
{
	struct scan scan = {
		.found = found_object, .young_only = young_only, .visit = visit, .arg = arg
	};

	scan_threads(&scan);
	scan_registered(&scan);
	dl_iterate_phdr(scan_module, &scan);
	return scan.bytes;
}

void roots_each_interrupted(void (*visit)(uintptr_t address))
{
	struct scan scan = { .found = found_address, .visit_address = visit };

	for_each_thread(thread)
		if (thread->interrupted)
			scan_stack(&scan, thread, thread->sp, thread->running_on->top);
}
