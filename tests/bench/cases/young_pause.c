/* The pause of a gen0 collection beside a small and a huge gen2 that nothing touches. */
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

#include "tests/bench/cases/timing.h"

#define SMALL_MB 20
#define HUGE_MB 2048
#define TARGET_RATIO 1.5
#define SAMPLES 2001
#define RING 256

struct node {
	TN_REF(struct node) next;
	long payload[6];
};
static TN_TYPE(node_type, struct node, next);

static struct node *old;
static size_t old_bytes;

static struct node *node_new(void)
{
	struct node *node = tn_new(&node_type);

	if (!node) {
		fprintf(stderr, "young_pause: %s\n", tn_error());
		exit(1);
	}
	return node;
}

static void grow_gen2(size_t megabytes)
{
	for (; old_bytes < megabytes << 20; old_bytes += tn_size(old)) {
		struct node *node = node_new();

		TN_SET(node->next, old);
		old = node;
	}
	tn_collect(2);
	tn_collect(2);
	tn_wait_for_background();
}

/* Allocates short chains, of which the newest survives, and keeps the lone gen0 collections. */
static double median_pause_us(void)
{
	double *pauses = calloc(SAMPLES, sizeof(*pauses)), median_ns;
	struct tn_stats before, after;

	if (!pauses)
		abort();
	for (int taken = 0; taken < SAMPLES;) {
		struct node *chain = NULL;

		tn_get_stats(&before);
		for (long i = 0; i % RING || tn_collection_count(0) == before.collections[0]; i++) {
			struct node *node = node_new();

			TN_SET(node->next, i % RING ? chain : NULL);
			chain = node;
		}
		tn_get_stats(&after);
		if (after.collections[0] == before.collections[0] + 1 &&
		    after.collections[1] == before.collections[1])
			pauses[taken++] = (double)(after.pause_ns - before.pause_ns);
	}
	median_ns = median(pauses, SAMPLES);
	free(pauses);
	return median_ns / 1e3;
}

int main(void)
{
	double small_us, huge_us;

	if (tn_init(NULL)) {
		fprintf(stderr, "young_pause: %s\n", tn_error());
		return 1;
	}
	grow_gen2(SMALL_MB);
	small_us = median_pause_us();
	grow_gen2(HUGE_MB);
	huge_us = median_pause_us();
	TN_KEEP_ALIVE(old);
	printf("median gen0 pause: %.1f us with %d MB of gen2, %.1f us with %d MB\n", small_us,
	       SMALL_MB, huge_us, HUGE_MB);
	printf("ratio %.2f, target <= %.1f: %s\n", huge_us / small_us, TARGET_RATIO,
	       huge_us <= TARGET_RATIO * small_us ? "met" : "MISSED");
	return 0;
}
