/* Fibers that take turns at a world's steps, and hold roots while parked. */
#include "tests/stress/stress.h"

#include <stdlib.h>
#include <ucontext.h>

#define STACK_BYTES (256 << 10)

struct fiber {
	ucontext_t context, caller;
	struct tn_fiber *registered;
	void *stack;
};

static __thread struct world *starting;

static void swap_in(void *arg)
{
	struct fiber *fiber = arg;

	swapcontext(&fiber->caller, &fiber->context);
}

static void swap_out(void *arg)
{
	struct fiber *fiber = arg;

	swapcontext(&fiber->context, &fiber->caller);
}

static void fiber_main(void)
{
	struct world *world = starting;
	struct fiber *self = world->running_fiber;
	volatile uintptr_t root;

	roots_lend(world, PLACE_FIBER, (size_t)(self - world->fibers), &root);
	for (;;) {
		/* Held in whichever register or slot the compiler likes. */
		struct head *local = shape_new(SHAPE_BYTES, 40, world->step, false);
		uint32_t id = local ? local->id : 0;

		tn_fiber_switch(self->registered, swap_out, self);
		if (local) {
			REQUIRE(local->id == id, "a parked fiber lost %p", (void *)local);
			shape_check(local);
		}
		for (size_t i = below(world, 50); i; i--)
			world_step(world);
	}
}

static void resume(struct world *world, struct fiber *fiber)
{
	world->running_fiber = fiber;
	tn_fiber_switch(NULL, swap_in, fiber);
	world->running_fiber = NULL;
}

static void fiber_start(struct world *world, struct fiber *fiber)
{
	fiber->stack = malloc(STACK_BYTES);
	REQUIRE(fiber->stack, "no memory for a fiber");
	fiber->registered = tn_fiber_new(fiber->stack, STACK_BYTES);
	REQUIRE(fiber->registered, "no fiber: %s", tn_error());
	getcontext(&fiber->context);
	fiber->context.uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_BYTES };
	makecontext(&fiber->context, fiber_main, 0);
	starting = world;
	resume(world, fiber);
}

void fibers_open(struct world *world)
{
	/* The sanitizers lose track of a stack that is switched without telling them. */
	if (SANITIZED)
		return;
	world->fibers = calloc(ROOTS_PER_PLACE, sizeof(*world->fibers));
	REQUIRE(world->fibers, "no memory for fibers");
	for (size_t i = 0; i < ROOTS_PER_PLACE; i++)
		fiber_start(world, &world->fibers[i]);
}

void fibers_close(struct world *world)
{
	for (size_t i = 0; world->fibers && i < ROOTS_PER_PLACE; i++) {
		roots_lend(world, PLACE_FIBER, i, NULL);
		tn_fiber_free(world->fibers[i].registered);
		free(world->fibers[i].stack);
	}
	free(world->fibers);
	world->fibers = NULL;
}

void fiber_visit(struct world *world)
{
	if (world->fibers && !world->running_fiber)
		resume(world, &world->fibers[below(world, ROOTS_PER_PLACE)]);
}
