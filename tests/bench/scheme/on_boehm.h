/*
 * Included before each file of the Scheme interpreter, this runs it on Boehm's
 * collector: allocation and stores change here, and on_boehm.c has the rest.
 */
#ifndef BENCH_ON_BOEHM_H
#define BENCH_ON_BOEHM_H

#include <gc.h>
#include <string.h>
#include <tenure.h>

void boehm_add_finalizer(void *object, struct tn_type *type);

static inline void *boehm_new(struct tn_type *type, size_t length)
{
	size_t bytes = type->size + length * type->element_size;
	void *object;

	/* Only a string has elements of one byte, and it holds no reference. */
	if (type->element_size == 1) {
		object = GC_MALLOC_ATOMIC(bytes);
		return object ? memset(object, 0, bytes) : NULL;
	}
	object = GC_MALLOC(bytes);
	if (type->finalizer && object)
		boehm_add_finalizer(object, type);
	return object;
}

#define tn_new(type) boehm_new(type, 0)
#define tn_new_array(type, length) boehm_new(type, length)

#undef TN_SET
#define TN_SET(field, value)                                         \
	do {                                                         \
		__typeof__(field) stored_ = (value);                 \
		memcpy((void *)&(field), &stored_, sizeof(stored_)); \
	} while (0)

#endif
