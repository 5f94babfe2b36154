/* Makes every shape that the benchmark shim allows, on several threads, and checks it later. */
#include <string.h>

#include "tests/bench/backend_tenure.h"

#define THREADS 3
#define SHAPES ((SHIM_MAX_WORDS + 1) * (SHIM_MAX_REFS + 1))

static long finalized;

static void count_finalized(void *object)
{
	(void)object;
	__atomic_fetch_add(&finalized, 1, __ATOMIC_RELAXED);
}

/* Sizes end in a part of a word where there is room. False for a shape that cannot be. */
static bool shape(size_t number, shim_type *type)
{
	size_t words = number / (SHIM_MAX_REFS + 1);

	type->refs = number % (SHIM_MAX_REFS + 1);
	type->size = words * 8 - (words > type->refs ? number % 8 : 0);
	return words && words >= type->refs;
}

/* The last reference is the one that a wrong count would miss. */
static void *object_new(size_t number, const shim_type *type)
{
	void **object = shim_new_object(type);

	memset(object + type->refs, (uint8_t)number, type->size - type->refs * 8);
	if (type->refs)
		shim_store(object, type->size, &object[type->refs - 1],
			   shim_new_bytes(number % 100));
	return object;
}

static bool intact(size_t number, const shim_type *type, void **object)
{
	for (size_t at = type->refs * 8; at < type->size; at++)
		if (((uint8_t *)object)[at] != (uint8_t)number)
			return false;
	return !type->refs || ((shim_bytes *)object[type->refs - 1])->length == number % 100;
}

static void *make_shapes(void *root)
{
	shim_refs *all = shim_new_ref_array(SHAPES);
	shim_type type;

	*(void **)root = all;
	for (size_t i = 0; i < SHAPES; i++) {
		if (shape(i, &type)) {
			shim_store(all, 0, &all->item[i], object_new(i, &type));
			if (i % 64 == 0)
				shim_new_finalizable(&type, count_finalized);
		}
	}
	return NULL;
}

static void *start_thread(void *root)
{
	shim_thread(make_shapes, root);
	return NULL;
}

static void *join_thread(void *thread)
{
	pthread_join(*(pthread_t *)thread, NULL);
	return NULL;
}

static void *check_shapes(void *arg)
{
	pthread_t threads[THREADS];
	void **roots[THREADS];
	long sound = 0;
	shim_type type;

	for (int t = 0; t < THREADS; t++) {
		roots[t] = shim_add_root(NULL);
		pthread_create(&threads[t], NULL, start_thread, roots[t]);
	}
	for (int t = 0; t < THREADS; t++)
		shim_blocking(join_thread, &threads[t]);
	shim_collect_and_finalize();
	for (int t = 0; t < THREADS; t++)
		for (size_t i = 0; i < SHAPES; i++)
			sound += shape(i, &type) &&
				 intact(i, &type, ((shim_refs *)*roots[t])->item[i]);
	printf("%ld intact, %s finalized\n", sound, finalized ? "some" : "none");
	return arg;
}

int main(void)
{
	shim_main(check_shapes, NULL);
	return 0;
}
