/* Parked fibers hold the only references, and may resume on another thread. */
#define TN_NO_INLINE
#include "tests/unit/gc/fixture.h"

#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>

#define STACK_BYTES (128 * KB)
#define FIBER_COUNT 8
#define LIST_LENGTH 200

struct fiber {
	ucontext_t context;
	struct tn_fiber *registered; /* NULL for a thread's own stack */
	struct tn_handle *weak;
};

/* In malloc() memory, so that the saved registers are no roots by luck. */
static struct fiber *fibers, *home, *running;
static int done;

static void swap(void *arg)
{
	struct fiber *from = running;

	running = arg;
	swapcontext(&from->context, &running->context);
}

static void switch_to(struct fiber *to)
{
	tn_fiber_switch(running->registered, swap, to);
}

static void ring_member(void)
{
	struct fiber *self = running;

	for (int turn = 0;; turn++) {
		struct node *list = new_list(LIST_LENGTH);

		tn_handle_set(self->weak, list);
		assert_int_equal(tn_collect_with(turn % 3, TN_COLLECT_COMPACT), 0);
		switch_to(self + 1);
		assert_ptr_equal(tn_handle_get(self->weak), list);
		assert_list(list, LIST_LENGTH);
	}
}

static void make_fibers(void (*body)(void))
{
	if (SANITIZED)
		skip_because("the sanitizers lose track of a switched stack");
	fibers = calloc(FIBER_COUNT + 1, sizeof(*fibers));
	running = home = &fibers[FIBER_COUNT];
	for (struct fiber *fiber = fibers; fiber < home; fiber++) {
		getcontext(&fiber->context);
		fiber->context.uc_stack.ss_sp = malloc(STACK_BYTES);
		fiber->context.uc_stack.ss_size = STACK_BYTES;
		makecontext(&fiber->context, body, 0);
		fiber->registered = tn_fiber_new(fiber->context.uc_stack.ss_sp, STACK_BYTES);
		fiber->weak = tn_handle_new(TN_HANDLE_WEAK, NULL);
		assert_non_null(fiber->registered);
	}
}

static void *go_round(void *unused)
{
	struct node *list = new_list(LIST_LENGTH);

	switch_to(fibers);
	assert_list(list, LIST_LENGTH);
	return unused;
}

static void parked_fibers_and_the_threads_own_stack_are_roots(void)
{
	make_fibers(ring_member);
	for (int i = 0; i < 6; i++)
		go_round(NULL);
}

static void fibers_move_between_threads(void)
{
	make_fibers(ring_member);
	for (int i = 0; i < 6; i++) {
		on_thread(go_round, NULL);
		go_round(NULL);
	}
}

static void freed_fiber_keeps_nothing(void)
{
	make_fibers(ring_member);
	on_thread(go_round, NULL);
	tn_fiber_free(fibers[3].registered);
	collect_now(2);
	for (size_t i = 0; i < FIBER_COUNT; i++)
		assert_int_equal(is_alive(fibers[i].weak), i != 3);
}

static void switch_without_rest(void)
{
	struct fiber *self = running;

	for (;;) {
		struct node *list = new_list(3);

		switch_to(self + 1);
		assert_list(list, 3);
	}
}

static void *go_round_until_done(void *unused)
{
	while (!LOAD(done))
		go_round(NULL);
	return unused;
}

static void collections_may_arrive_in_mid_switch(void)
{
	pthread_t thread;

	make_fibers(switch_without_rest);
	thread = start_thread(go_round_until_done, NULL);
	for (int i = 0; i < 100; i++) {
		collect_now(i % 2);
		usleep(100);
	}
	STORE(done, 1);
	join_thread(thread);
}

static void collect_on_unknown_stack(void)
{
	make_fibers(ring_member);
	tn_fiber_free(fibers[0].registered);
	swap(fibers);
}

static void unregistered_stack_is_a_clear_fatal_error(void)
{
	char errors[1000];
	int status;

	if (SANITIZED)
		skip_because("the sanitizers lose track of a switched stack");
	status = run_in_child(collect_on_unknown_stack, errors, sizeof(errors));
	assert_true(WIFSIGNALED(status));
	assert_int_equal(WTERMSIG(status), SIGABRT);
	assert_mentions(errors, "tn_fiber_new");
}

static void detach_in_vain(void)
{
	assert_int_equal(tn_thread_detach(), -EBUSY);
	assert_mentions(tn_error(), "fiber");
	collect_now(0);
	switch_to(home);
}

static void detach_on_a_fiber_is_refused(void)
{
	make_fibers(detach_in_vain);
	go_round(NULL);
	assert_int_equal(tn_thread_detach(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(parked_fibers_and_the_threads_own_stack_are_roots),
		gc_test(fibers_move_between_threads),
		gc_test(freed_fiber_keeps_nothing),
		gc_test(collections_may_arrive_in_mid_switch),
		gc_test_unstarted(unregistered_stack_is_a_clear_fatal_error),
		gc_test(detach_on_a_fiber_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
