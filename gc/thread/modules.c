#include "gc/thread/modules.h"

#include <dlfcn.h>
#include <link.h>

#include "gc/os/memory.h"
#include "gc/os/settings.h"

extern char __start_tenure_state[] __attribute__((visibility("hidden")));
extern char __stop_tenure_state[] __attribute__((visibility("hidden")));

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
 * glibc's dynamic thread vector: a pair of words for each module, from 1, with the
 * length just before it. A pair starts with its block, or -1 for one not yet allocated.
 */
static UNCHECKED const uintptr_t *tls_vector(const struct thread *thread)
{
#ifdef __x86_64__
	return ((const uintptr_t *const *)thread->pointer)[1];
#else
	return ((const uintptr_t *const *)thread->pointer)[0];
#endif
}

static UNCHECKED uintptr_t tls_block(const struct thread *thread, size_t module)
{
	const uintptr_t *vector = tls_vector(thread);

	if (module > vector[-2] || vector[2 * module] == UINTPTR_MAX)
		return 0;
	return vector[2 * module];
}

/* Not by dl_iterate_phdr(), whose lock another thread's fork() would leave taken in the child. */
UNCHECKED void roots_split_stack(struct thread *thread)
{
	struct stack *stack = &thread->stack;

	thread->static_tls.end = stack->top;
	for (size_t module = tls_vector(thread)[-2]; module; module--) {
		uintptr_t block = tls_block(thread, module);

		if (block > stack->low && block < stack->top)
			stack->top = block - block % WORD_BYTES;
	}
	thread->static_tls.start = stack->top;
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

void modules_scan(struct scan *scan)
{
	dl_iterate_phdr(scan_module, scan);
}
