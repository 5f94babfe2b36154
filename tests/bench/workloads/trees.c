/* Binary trees: on one thread, on two, on 64, and at the bottom of a deep stack. */
#include "tests/bench/workloads/workload.h"

enum {
	DEPTH = 19,
	TWO_THREADS_DEPTH = 18,
	CROWD_THREADS = 64,
	CROWD_DEPTH = 14,
	DEEP_FRAMES = 50000,
	DEEP_DEPTH = 18,
	TICK_DEPTH = 10,
};

struct tree {
	SHIM_HEADER struct tree *left, *right;
};
static const shim_type tree_type = { sizeof(struct tree), 2 };

static struct tree *tree_make(int depth, struct stall_clock *clock)
{
	struct tree *left, *right, *tree;

	if (depth == 0)
		return shim_new_object(&tree_type);
	if (depth == TICK_DEPTH)
		tick(clock);
	left = tree_make(depth - 1, clock);
	right = tree_make(depth - 1, clock);
	tree = shim_new_object(&tree_type);
	INIT(tree, left, left);
	INIT(tree, right, right);
	return tree;
}

static uint64_t tree_count(struct tree *tree, int depth, struct stall_clock *clock)
{
	if (!tree->left)
		return 1;
	if (depth == TICK_DEPTH)
		tick(clock);
	return 1 + tree_count(tree->left, depth - 1, clock) +
	       tree_count(tree->right, depth - 1, clock);
}

static __attribute__((noinline)) uint64_t tree_once(int depth, struct stall_clock *clock)
{
	return tree_count(tree_make(depth, clock), depth, clock);
}

static uint64_t trees_to(int max, struct stall_clock *clock)
{
	uint64_t sum = tree_once(max + 1, clock);
	void **long_lived = shim_add_root(tree_make(max, clock));

	for (int depth = 4; depth <= max; depth += 2) {
		uint64_t nodes = 0;

		for (int i = 0; i < 1 << (max - depth + 4); i++) {
			if (i % 32 == 0)
				tick(clock);
			nodes += tree_once(depth, clock);
		}
		sum = sum * 31 + nodes;
	}
	return sum * 31 + tree_count(*long_lived, max, clock);
}

uint64_t trees(struct stall_clock *clock)
{
	return trees_to(DEPTH, clock);
}

static uint64_t one_of_two(struct stall_clock *clock)
{
	return trees_to(TWO_THREADS_DEPTH, clock);
}

uint64_t threads(struct stall_clock *clock)
{
	return on_threads(2, one_of_two, clock);
}

static uint64_t one_of_crowd(struct stall_clock *clock)
{
	return trees_to(CROWD_DEPTH, clock);
}

uint64_t crowd(struct stall_clock *clock)
{
	return on_threads(CROWD_THREADS, one_of_crowd, clock);
}

/* Every frame holds the only reference to a small tree. */
static __attribute__((noinline)) uint64_t descend(int frames, struct stall_clock *clock)
{
	struct tree *held;
	uint64_t sum;

	if (!frames)
		return trees_to(DEEP_DEPTH, clock);
	held = tree_make(1, clock);
	sum = descend(frames - 1, clock);
	return sum * 31 + tree_count(held, 1, clock);
}

uint64_t deep(struct stall_clock *clock)
{
	return descend(DEEP_FRAMES, clock);
}
