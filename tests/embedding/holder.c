/*
 * Leaves the only reference to an object in each variable of places.c, and in a local
 * whose address is taken, which ASan moves off the stack. Prints what was lost.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

typedef volatile uintptr_t *place_fn(int index);
place_fn linked_place;

struct box {
	void *owned;
};

static TN_TYPE(box_type, struct box);

static struct tn_handle *weak;
static place_fn *opened_place;
static pthread_barrier_t barrier;
static struct box *owner;
static int lost;

static void *put_box(void *word)
{
	void *box = tn_new(&box_type);

	*(volatile uintptr_t *)word = (uintptr_t)box;
	weak = tn_handle_new(TN_HANDLE_WEAK, box);
	return NULL;
}

static void *collect_and_look(void *word)
{
	tn_collect(2);
	return (uintptr_t)tn_handle_get(weak) == *(volatile uintptr_t *)word ? word : NULL;
}

static void *on_thread(void *(*fn)(void *), volatile void *arg)
{
	pthread_t thread;
	void *result;

	tn_thread_create(&thread, NULL, fn, (void *)arg);
	pthread_join(thread, &result);
	return result;
}

static void check(volatile uintptr_t *word, const char *where, int index)
{
	on_thread(put_box, word);
	if (!on_thread(collect_and_look, word))
		lost = printf("lost: %s %d\n", where, index);
	*word = 0;
}

static void *check_all(void *wait)
{
	volatile uintptr_t local;

	if (wait) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	check(&local, "local", 0);
	for (int i = 0; i < 3; i++) {
		check(linked_place(i), "linked", i);
		check(opened_place(i), "opened", i);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t earlier;
	void *library;

	if (argc != 2 || tn_init(NULL))
		return 2;
	/* LeakSanitizer must find this pointer, though it is in the collected heap. */
	owner = tn_new(&box_type);
	owner->owned = malloc(100);
	/* Thread-locals of an opened object are made on first use, for threads old and new. */
	pthread_barrier_init(&barrier, NULL, 2);
	tn_thread_create(&earlier, NULL, check_all, &barrier);
	pthread_barrier_wait(&barrier);
	tn_collect(2);
	library = dlopen(argv[1], RTLD_NOW);
	if (!library)
		return 2;
	opened_place = (place_fn *)dlsym(library, "opened_place");
	pthread_barrier_wait(&barrier);
	pthread_join(earlier, NULL);
	check_all(NULL);
	on_thread(check_all, NULL);
	/* Its variables are unmapped now, and must not be read. */
	dlclose(library);
	return tn_collect(2) || lost || !owner->owned;
}
