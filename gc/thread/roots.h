/* Conservative roots: stacks, registers, thread-locals, globals and registered ranges. */
#ifndef GC_THREAD_ROOTS_H
#define GC_THREAD_ROOTS_H

#include "gc/thread/thread.h"
#include "gc/trace/walk.h"

/* A fiber's stack, or a range from tn_add_roots(). */
struct tn_fiber {
	struct stack stack;
	struct tn_fiber *previous, *next;
	struct tn_fiber *earlier; /* a range with the same start */
};

/* Rings, guarded by the heap lock. */
extern struct tn_fiber root_fibers, root_ranges;

/* Calls fn while no library can be loaded or unloaded. The scans below work only inside it. */
void roots_hold(void (*fn)(void *), void *arg);

/* Once the world has stopped, and before the scans: finds the stack that each thread is on. */
void roots_locate_threads(void);

/* On the main thread: where glibc keeps its static thread-locals. Empty in a static program. */
struct span roots_static_tls(void);
/* For any other thread: moves the thread-locals on top of its stack to thread->static_tls. */
void roots_split_stack(struct thread *thread);

typedef void (*root_fn)(uintptr_t object, const struct root_source *source, void *arg);

/* With the world stopped: each object that a root points at, into or just past. Returns bytes read.
 */
size_t roots_each(bool young_only, root_fn visit, void *arg);
/* Each heap address on the stack of a thread that the signal froze, maybe inside a barrier. */
void roots_each_interrupted(void (*visit)(uintptr_t address));

#endif
