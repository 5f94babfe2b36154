/*
 * Loops that tempt an optimiser to keep only a pointer outside the object. Each
 * body collects, and verify mode poisons an object that was lost or moved.
 */
#include <stdio.h>
#include <tenure.h>

#define LENGTH 24L
#define NOINLINE __attribute__((noinline))

struct numbers {
	long first;
	long items[];
};

struct records {
	long first;
	struct record {
		long padding[40], key;
	} items[];
};

static TN_ARRAY_TYPE(numbers_type, struct numbers, items);
static TN_ARRAY_TYPE(records_type, struct records, items);

/* Volatile, so that link-time optimisation cannot fold the arguments in. */
static volatile long low = 100000, step = 3, length = LENGTH;

/* Item i holds i + 1. */
static NOINLINE struct numbers *new_numbers(void)
{
	struct numbers *numbers = tn_new_array(&numbers_type, LENGTH);

	for (long i = 0; i < LENGTH; i++)
		numbers->items[i] = i + 1;
	return numbers;
}

static NOINLINE struct records *new_records(void)
{
	struct records *records = tn_new_array(&records_type, LENGTH);

	for (long i = 0; i < LENGTH; i++)
		records->items[i].key = i + 1;
	return records;
}

/* What earlier calls left below the loop's frame would keep the object by luck. */
static NOINLINE void wipe_stack(void)
{
	volatile long area[1024];

	for (size_t i = 0; i < sizeof(area) / sizeof(area[0]); i++)
		area[i] = 0;
}

#define COLLECT() (wipe_stack(), tn_collect(1))
#define LOOP(name) static NOINLINE long name(long lo, long stride, long n)

LOOP(biased)
{
	long *p = new_numbers()->items, sum = 0;

	for (long i = lo; i < lo + n; i++) {
		COLLECT();
		sum += p[i - lo];
	}
	return sum * stride / 3;
}

LOOP(biased_strided)
{
	long *p = new_numbers()->items, sum = 0;

	for (long i = lo; i < lo + n; i += stride) {
		COLLECT();
		sum += p[i - lo];
	}
	return sum;
}

LOOP(biased_bytes)
{
	unsigned char *p = (unsigned char *)new_numbers()->items;
	long sum = 0;

	for (long i = lo; i < lo + n * 8; i += stride * 8) {
		COLLECT();
		sum += p[i - lo];
	}
	return sum;
}

LOOP(biased_by_a_constant)
{
	long *p = new_numbers()->items, sum = 0;

	for (long i = lo; i < lo + n; i += stride) {
		COLLECT();
		sum += p[i - 100000];
	}
	return sum;
}

LOOP(backward_index)
{
	long *p = new_numbers()->items, sum = 0;

	for (long i = lo + n - stride; i >= lo; i -= stride) {
		COLLECT();
		sum += p[i - lo];
	}
	return sum;
}

LOOP(backward_pointer)
{
	struct record *first = new_records()->items;
	long sum = 0;

	(void)lo, (void)stride;
	for (struct record *p = first + n; p != first;) {
		COLLECT();
		sum += (--p)->key;
	}
	return sum;
}

LOOP(backward_counted)
{
	struct record *p = new_records()->items + n;
	long sum = 0;

	(void)lo, (void)stride;
	while (n--) {
		COLLECT();
		sum += (--p)->key;
	}
	return sum;
}

LOOP(wide_stride)
{
	struct records *records = new_records();
	long sum = 0;

	(void)lo;
	for (long i = 0; i < n; i += stride) {
		long key = records->items[i].key;

		COLLECT();
		sum += key == records->items[i].key ? key : 0;
	}
	return sum;
}

/* One pointer and the distance between the arrays would do for both. */
LOOP(two_arrays)
{
	long *p = new_numbers()->items, *q = new_numbers()->items, sum = 0;

	for (long i = lo; i < lo + n; i += stride) {
		COLLECT();
		sum += p[i - lo] + q[i - lo];
	}
	return sum / 2;
}

LOOP(matrix_by_columns)
{
	long *p = new_numbers()->items, sum = 0;

	for (long column = lo; column < lo + stride; column++)
		for (long row = 1; row <= n / stride; row++) {
			COLLECT();
			sum += p[(row - 1) * stride + (column - lo)];
		}
	return sum;
}

/* The bias is the program's own here, so only a keep-alive can make it safe. */
LOOP(kept_alive)
{
	struct numbers *numbers = new_numbers();
	TN_KEEP_SCOPE(numbers);
	volatile uintptr_t origin = (uintptr_t)numbers->items - (uintptr_t)lo * 8;
	long sum = 0;

	for (long i = lo; i < lo + n; i += stride) {
		COLLECT();
		sum += *(long *)(origin + (uintptr_t)i * 8);
	}
	return sum;
}

static void *leave_garbage(void *weak)
{
	tn_handle_set(weak, new_numbers());
	return NULL;
}

/* The other way round: no leftover of the optimiser's outlives its thread. */
static bool garbage_of_a_joined_thread_dies(void)
{
	struct tn_handle *weak = tn_handle_new(TN_HANDLE_WEAK, NULL);
	pthread_t thread;

	for (int i = 0; i < 1000; i++)
		if (tn_thread_create(&thread, NULL, leave_garbage, weak) ||
		    pthread_join(thread, NULL) || tn_collect(0) || tn_handle_get(weak))
			return false;
	return true;
}

#define ALL (LENGTH * (LENGTH + 1) / 2)
#define EVERY_THIRD (1 + 4 + 7 + 10 + 13 + 16 + 19 + 22)
#define CASE(loop, sum)          \
	{                        \
#loop, loop, sum \
	}

int main(void)
{
	static const struct {
		const char *name;
		long (*run)(long lo, long stride, long n);
		long sum;
	} cases[] = {
		CASE(biased, ALL),
		CASE(biased_strided, EVERY_THIRD),
		CASE(biased_bytes, EVERY_THIRD),
		CASE(biased_by_a_constant, EVERY_THIRD),
		CASE(backward_index, EVERY_THIRD),
		CASE(backward_pointer, ALL),
		CASE(backward_counted, ALL),
		CASE(wide_stride, EVERY_THIRD),
		CASE(two_arrays, EVERY_THIRD),
		CASE(matrix_by_columns, ALL),
		CASE(kept_alive, EVERY_THIRD),
	};
	int lost = 0;

	if (tn_init(&(struct tn_config){ .verify = true }))
		return 2;
	if (!garbage_of_a_joined_thread_dies())
		lost = printf("garbage outlived its thread\n");
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
		if (cases[i].run(low, step, length) != cases[i].sum)
			lost = printf("lost its array: %s\n", cases[i].name);
	return lost != 0;
}
