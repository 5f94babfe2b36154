/* Keeps a known number of bytes alive, collects, and prints that number. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>

#define THREADS 3
#define SLOTS 16
#define ROUNDS 150
#define SMALL_OBJECTS 100000

struct buffer {
	long used;
	char bytes[];
};

struct shelf {
	long used;
	TN_REF(struct buffer) slots[];
};

static TN_ARRAY_TYPE(buffer_type, struct buffer, bytes);
static TN_ARRAY_TYPE(shelf_type, struct shelf, slots);

/* By handle, and worked on by threads that are then joined, so that no stray word keeps more. */
static struct tn_handle *handle;

static void put(size_t slot, size_t length)
{
	struct buffer *buffer = length ? tn_new_array(&buffer_type, length) : NULL;

	TN_SET(((struct shelf *)tn_handle_get(handle))->slots[slot], buffer);
}

static void *replace_large(void *thread)
{
	for (size_t i = 0; i < ROUNDS; i++) {
		put((uintptr_t)thread * SLOTS + i % SLOTS, 100000 + i * 1000);
		if (i % 20 == 0)
			tn_collect_with(2, TN_COLLECT_BACKGROUND);
	}
	return NULL;
}

/* Drops runs of objects, some shorter and some longer than a line. */
static void *riddle_gen2(void *arg)
{
	for (size_t i = 0; i < SMALL_OBJECTS; i++)
		put(i, 40);
	tn_collect(2);
	tn_collect(2);
	for (size_t i = 0; i < SMALL_OBJECTS; i++)
		if (i % 16 == 2 || i % 16 > 10)
			put(i, 0);
	return arg;
}

int main(int argc, char **argv)
{
	bool large = argc > 1 && !strcmp(argv[1], "large");
	uintptr_t count = large ? THREADS : 1;
	pthread_t threads[THREADS];
	struct shelf *shelf;
	size_t kept_bytes = 0;

	if (tn_init(NULL))
		return 1;
	handle = tn_handle_new(TN_HANDLE_STRONG,
			       tn_new_array(&shelf_type, large ? THREADS * SLOTS : SMALL_OBJECTS));
	for (uintptr_t i = 0; i < count; i++)
		if (tn_thread_create(&threads[i], NULL, large ? replace_large : riddle_gen2,
				     (void *)i))
			return 1;
	for (uintptr_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	tn_wait_for_background();
	tn_collect_with(2, TN_COLLECT_BACKGROUND);
	tn_wait_for_background();

	shelf = tn_handle_get(handle);
	for (size_t i = 0; i < tn_length(shelf); i++)
		kept_bytes += shelf->slots[i] ? tn_size(shelf->slots[i]) : 0;
	printf("%zu\n", kept_bytes);
	return 0;
}
