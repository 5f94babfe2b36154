/*
 * Back end for tenure, through the public header and default settings alone.
 *
 * A shim type is known by its size and its count of references, so each pair
 * has a descriptor in a table. Globals are scanned at every collection, which is
 * why only the few small shapes live in one, where a constant type costs no load.
 * The others are in calloc() memory and are described at their first use.
 */
#ifndef BACKEND_TENURE_H
#define BACKEND_TENURE_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

#define SHIM_HEADER /* tenure's is hidden before the object */
#include "shim.h"

#define SHIM_MAX_WORDS 128
#define SHIM_MAX_REFS 64
#define SHIM_SMALL_WORDS 8
/* A type has no more references than words, so the small shapes form a triangle. */
#define SHIM_SMALL_INDEX(words, refs) ((words) * ((words) + 1) / 2 + (refs))
#define SHIM_ROOT_BLOCK 64

struct shim_tables {
	struct tn_field fields[SHIM_MAX_REFS + 1][2];
	struct tn_type shapes[2][SHIM_MAX_WORDS + 1][SHIM_MAX_REFS + 1]; /* [1]: finalizable */
};

struct shim_state {
	struct tn_type small[SHIM_SMALL_INDEX(SHIM_SMALL_WORDS + 1, 0)];
	struct shim_tables *tables;
	pthread_mutex_t lock; /* guards the roots and the describing of shapes */
	void **next_root, **roots_end;
};

struct shim_ref_array {
	size_t length;
	TN_REF(void) item[];
};

/* Weak, so that every file of a program shares one of each. */
#define SHIM_SHARED __attribute__((weak, visibility("hidden")))
SHIM_SHARED struct shim_state shim_state = { .lock = PTHREAD_MUTEX_INITIALIZER };
SHIM_SHARED TN_ARRAY_TYPE(shim_refs_type, struct shim_ref_array, item);
SHIM_SHARED TN_ARRAY_TYPE(shim_bytes_type, shim_bytes, byte);

static inline __attribute__((noreturn)) void shim_fail(const char *why)
{
	fprintf(stderr, "tenure back end: %s\n", why);
	exit(1);
}

static __attribute__((noinline, unused)) void shim_describe(struct tn_type *shape, size_t words,
							    size_t refs, shim_finalizer fn)
{
	pthread_mutex_lock(&shim_state.lock);
	if (!shape->name) {
		shape->size = words * 8;
		shape->fields = shim_state.tables->fields[refs];
		shape->finalizer = fn;
		/* Pairs with the acquire in shim_shape(). */
		__atomic_store_n(&shape->name, fn ? "shim_finalizable" : "shim_object",
				 __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&shim_state.lock);
}

static inline struct tn_type *shim_shape(const shim_type *type, shim_finalizer fn)
{
	size_t words = (type->size + 7) / 8;
	struct tn_type *shape;

	if (!fn && words <= SHIM_SMALL_WORDS)
		return &shim_state.small[SHIM_SMALL_INDEX(words, type->refs)];
	if (words > SHIM_MAX_WORDS || type->refs > SHIM_MAX_REFS)
		shim_fail("a type may have up to 1 KB and 64 references");
	shape = &shim_state.tables->shapes[fn != NULL][words][type->refs];
	if (__builtin_expect(!__atomic_load_n(&shape->name, __ATOMIC_ACQUIRE), 0))
		shim_describe(shape, words, type->refs, fn);
	return shape;
}

static inline void shim_main(shim_fn fn, void *arg)
{
	shim_state.tables = calloc(1, sizeof(*shim_state.tables));
	if (!shim_state.tables)
		shim_fail("out of memory");
	for (size_t refs = 1; refs <= SHIM_MAX_REFS; refs++)
		shim_state.tables->fields[refs][0] =
			(struct tn_field){ .name = "ref", .kind = TN_SLOT_REF, .count = refs };
	for (size_t words = 0; words <= SHIM_SMALL_WORDS; words++)
		for (size_t refs = 0; refs <= words; refs++)
			shim_describe(&shim_state.small[SHIM_SMALL_INDEX(words, refs)], words, refs,
				      NULL);
	if (tn_init(NULL))
		shim_fail(tn_error());
	fn(arg);
}

static inline void shim_thread(shim_fn fn, void *arg)
{
	if (tn_thread_attach())
		shim_fail(tn_error());
	fn(arg);
	tn_thread_detach();
}

static inline void shim_blocking(shim_fn fn, void *arg)
{
	tn_call_native(fn, arg);
}

static inline void shim_safepoint(void)
{
	tn_safepoint();
}

static inline __attribute__((always_inline)) void *shim_new_object(const shim_type *type)
{
	return tn_new(shim_shape(type, NULL));
}

static inline __attribute__((always_inline)) shim_refs *shim_new_ref_array(size_t length)
{
	shim_refs *array = tn_new_array(&shim_refs_type, length);

	array->length = length;
	return array;
}

static inline __attribute__((always_inline)) shim_bytes *shim_new_bytes(size_t length)
{
	shim_bytes *array = tn_new_array(&shim_bytes_type, length);

	array->length = length;
	return array;
}

static inline __attribute__((always_inline)) void shim_store(void *object, size_t object_size,
							     void **field, void *value)
{
	(void)object, (void)object_size;
	TN_SET(*(void *const *)field, value);
}

/* Another thread's collection can age even the newest object, so this needs the barrier too. */
static inline __attribute__((always_inline)) void shim_init(void *object, void **field, void *value)
{
	shim_store(object, 0, field, value);
}

/* A registered range and not a handle, because the shim lets a program write to the slot. */
static inline void **shim_add_root(void *object)
{
	void **slot;

	pthread_mutex_lock(&shim_state.lock);
	if (shim_state.next_root == shim_state.roots_end) {
		slot = calloc(SHIM_ROOT_BLOCK, sizeof(*slot));
		if (!slot || tn_add_roots(slot, SHIM_ROOT_BLOCK * sizeof(*slot)))
			shim_fail("no memory for a root");
		shim_state.next_root = slot;
		shim_state.roots_end = slot + SHIM_ROOT_BLOCK;
	}
	slot = shim_state.next_root++;
	*slot = object;
	pthread_mutex_unlock(&shim_state.lock);
	return slot;
}

static inline void *shim_new_finalizable(const shim_type *type, shim_finalizer fn)
{
	return tn_new(shim_shape(type, fn));
}

static inline void shim_suppress_finalizer(void *object)
{
	tn_suppress_finalizer(object);
}

static inline void shim_collect_and_finalize(void)
{
	tn_collect(TN_MAX_GENERATION);
	tn_wait_for_finalizers(TN_FOREVER);
}

#endif
