/* The collector's view of the whole heap, for snapshots and tn_walk(). */
#ifndef GC_TRACE_WALK_H
#define GC_TRACE_WALK_H

#include "gc/tenure.h"

enum root_kind {
	ROOT_STACK,	   /* conservative; tid names the thread, 0 a parked fiber */
	ROOT_THREAD_LOCAL, /* conservative; tid names the thread */
	ROOT_GLOBAL,	   /* conservative; `where` is the variable's address */
	ROOT_RANGE,	   /* conservative; from tn_add_roots() */
	ROOT_STRONG_HANDLE,
	ROOT_PINNED_HANDLE,
	ROOT_FREACHABLE,
};

struct root_source {
	enum root_kind kind;
	int tid;
	const void *where;
};

/*
 * Calls fn with the world stopped, no background collection under way and every
 * object findable, from any thread, attached or not. With `collect`, a blocking
 * gen2 collection runs first in the same pause, so that only live objects remain.
 * fn must take no libc lock and call no malloc(). Returns what fn returns.
 */
int walk_stopped(bool collect, int (*fn)(void *), void *arg);

/* The rest work only inside fn. Objects come in address order, large ones last. */
void walk_objects(void (*visit)(void *object, void *arg), void *arg);
/* The non-null references to objects; `offset` is the slot's, from the object's start. */
void walk_references(void *object, void (*visit)(size_t offset, void *target, void *arg),
		     void *arg);
void walk_roots(void (*visit)(void *object, const struct root_source *source, void *arg),
		void *arg);
void walk_dependents(void (*visit)(void *key, void *dependent, void *arg), void *arg);
uint32_t walk_type_id(const void *object);
bool walk_is_large(const void *object);
/* Copies of the descriptors, by id from 1; NULL past the last. */
const struct tn_type *walk_type(uint32_t id);

#endif
