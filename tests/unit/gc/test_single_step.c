/*
 * The inline paths, with a collection at each of their instructions in turn.
 *
 * The trap flag steps an operation to instruction N. There the stop signal is
 * taken by hand and passed to the library with that instruction's registers, so
 * whole collections fit between two instructions. Each N starts from fresh objects.
 */
#include "tests/unit/gc/fixture.h"

#include <semaphore.h>
#include <signal.h>

#ifdef __x86_64__

#define TRAP_FLAG 0x100
#define ANY_STEP (-1)
/* More than the inline allocation takes. Further into a slow path, each step is like the last. */
#define MAX_BUSY_STEPS 16

struct cell {
	TN_VALUE value;
};

static TN_TYPE(cell_type, struct cell, value);

/* Arguments arrive hidden, so that the operation's registers hold the only references. */
struct scene {
	void (*prepare)(void);
	void *(*operation)(uintptr_t holder, uintptr_t value);
	void (*check)(void *result);
	void (*interruption)(void); /* besides the usual ones; may be NULL */
};

static const struct scene *scene;
static void (*interruption)(void);
static struct tn_handle *holder, *value;
static struct sigaction library_stop;
static sem_t requests;
static int pending;
static long steps, busy_steps, target_step;

static void *interrupt_on_request(void *unused)
{
	for (;;) {
		if (sem_wait(&requests))
			continue;
		assert_int_equal(tn_thread_attach(), 0);
		interruption();
		assert_int_equal(tn_thread_detach(), 0);
		STORE(pending, 0);
	}
	return unused;
}

static void interrupt_here(ucontext_t *context)
{
	const struct timespec tick = { .tv_nsec = 50000 };
	sigset_t stop;
	siginfo_t info;

	sigemptyset(&stop);
	sigaddset(&stop, SIGURG);
	if (!__atomic_exchange_n(&pending, 1, __ATOMIC_ACQ_REL))
		sem_post(&requests);
	/* Bounded, since this thread may hold a lock that the collection needs. */
	for (int ticks = 2000; ticks && LOAD(pending); ticks--) {
		if (sigtimedwait(&stop, &info, &tick) != SIGURG)
			continue;
		library_stop.sa_sigaction(SIGURG, &info, context);
		/* It has declined to stop, and the collection waits for it to go on. */
		if (tn_buffer_.busy)
			break;
	}
}

static void on_trap(int signal, siginfo_t *info, void *arg)
{
	ucontext_t *context = arg;
	int saved_errno = errno;

	(void)signal, (void)info;
	busy_steps = tn_buffer_.busy ? busy_steps + 1 : 0;
	if (busy_steps > MAX_BUSY_STEPS)
		return;
	if (steps == target_step || (target_step == ANY_STEP && !tn_buffer_.busy))
		interrupt_here(context);
	if (steps++ == target_step)
		context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	errno = saved_errno;
}

/* Out of line, or the push could land in the caller's red zone. */
static NOINLINE void set_trap_flag(long on)
{
	__asm__ volatile("pushfq; andq %1, (%%rsp); orq %0, (%%rsp); popfq"
			 :
			 : "r"(on * TRAP_FLAG), "i"(~TRAP_FLAG)
			 : "memory", "cc");
}

static volatile uintptr_t pins[2];
static uintptr_t hidden_pins[2];

/* Reveals an argument, and drops the pin that kept its address right until now. */
TN_INLINE_ void *take(uintptr_t hidden, int index)
{
	void *object = REVEAL(hidden);

	__asm__ volatile("" : "+r"(object) : : "memory");
	pins[index] = 0;
	TN_FENCE_();
	return object;
}

static void *pin_arguments(void *unused)
{
	pins[0] = (uintptr_t)tn_handle_get(holder);
	pins[1] = (uintptr_t)tn_handle_get(value);
	tn_handle_set(value, NULL);
	hidden_pins[0] = HIDE(pins[0]);
	hidden_pins[1] = HIDE(pins[1]);
	return unused;
}

static void *perform(void *unused)
{
	void *result;

	/* Gives the thread a buffer, so that the inline path is the one that runs. */
	assert_non_null(tn_new_array(&bytes_type, 8));
	steps = 0;
	set_trap_flag(1);
	result = scene->operation(hidden_pins[0], hidden_pins[1]);
	set_trap_flag(0);
	await(!LOAD(pending));
	if (result)
		tn_handle_set(value, result);
	return unused;
}

static void trial(long step)
{
	target_step = step;
	holder = value = NULL;
	scene->prepare();
	holder = holder ? holder : hold_new(&node_type, 0);
	value = value ? value : hold_new(&node_type, 0);
	on_thread(pin_arguments, NULL);
	on_thread(perform, NULL);
	pins[0] = pins[1] = 0;
	marker_allow(MARKER_FREE);
	tn_wait_for_background();
	/* Verify mode checks the cards before each of these, and poisons what they vacate. */
	collect_now(0);
	collect_now(1);
	with_held(scene->check, value);
	tn_handle_free(holder);
	tn_handle_free(value);
}

static void collect_gen0(void)
{
	collect_now(0);
}

static void collect_each_generation(void)
{
	collect_now(0);
	collect_now(1);
	compact();
}

static void step_through(struct scene stepped)
{
	void (*const interruptions[])(void) = { collect_gen0, collect_each_generation,
						start_background, stepped.interruption };
	struct sigaction trap = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };
	pthread_t thread;

	if (SANITIZED)
		skip_because("the instructions would be mostly the sanitizer's");
	scene = &stepped;
	sem_init(&requests, 0, 0);
	sigaddset(&trap.sa_mask, SIGURG);
	assert_int_equal(sigaction(SIGTRAP, &trap, NULL), 0);
	assert_int_equal(sigaction(SIGURG, NULL, &library_stop), 0);
	assert_int_equal(pthread_create(&thread, NULL, interrupt_on_request, NULL), 0);
	for (size_t i = 0; i < COUNT_OF(interruptions) && interruptions[i]; i++) {
		long step = 0;

		interruption = interruptions[i];
		do
			trial(step);
		while (steps > step++);
		assert_true(step > 10);
	}
	interruption = collect_gen0;
	trial(ANY_STEP);
}

static void make_old(struct tn_handle *object)
{
	holder = object;
	collect_now(1);
	collect_now(1);
}

static void young_holder(void)
{
}

static void old_holder(void)
{
	make_old(hold_new(&node_type, 0));
}

static void dirty_card(void *object)
{
	TN_SET(((struct node *)object)->next, new_node(0));
}

/* The barrier sees a dirty card, which a collection then cleans. */
static void old_holder_on_dirty_card(void)
{
	old_holder();
	with_held(dirty_card, holder);
}

static NOINLINE void *store_value(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	struct node *node = take(hidden_holder, 0);

	TN_SET(node->next, take(hidden_value, 1));
	return NULL;
}

static void check_stored(void *unused)
{
	(void)unused;
	assert_int_equal(((struct node *)tn_handle_get(holder))->next->value, NODE_VALUE);
}

static void store_into_a_young_object(void)
{
	step_through((struct scene){ young_holder, store_value, check_stored, NULL });
}

static void store_onto_a_clean_card(void)
{
	step_through((struct scene){ old_holder, store_value, check_stored, NULL });
}

static void store_onto_a_dirty_card(void)
{
	step_through((struct scene){ old_holder_on_dirty_card, store_value, check_stored, NULL });
}

/* The holder ages under the operation, so the new object is younger than the barrier thought. */
static NOINLINE void *store_new_object(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	struct node *node = take(hidden_holder, 0), *fresh = tn_new(&node_type);

	fresh->value = ((struct node *)take(hidden_value, 1))->value;
	TN_SET(node->next, fresh);
	return NULL;
}

static void allocate_an_object_and_store_it(void)
{
	step_through((struct scene){ young_holder, store_new_object, check_stored, NULL });
}

static volatile size_t array_length = 5;

static NOINLINE void *fill_new_array(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	struct refs *array = tn_new_array(&refs_type, array_length);

	(void)hidden_holder;
	TN_SET(array->items[4], take(hidden_value, 1));
	return array;
}

static void check_array(void *object)
{
	struct refs *array = object;

	assert_int_equal(tn_length(array), 5);
	assert_null(array->items[3]);
	assert_int_equal(((struct node *)array->items[4])->value, NODE_VALUE);
}

static void allocate_an_array_and_fill_it(void)
{
	step_through((struct scene){ young_holder, fill_new_array, check_array, NULL });
}

static void *hold_cell(void *unused)
{
	(void)unused;
	return tn_handle_new(TN_HANDLE_STRONG, tn_new(&cell_type));
}

static void old_cell(void)
{
	make_old(on_thread(hold_cell, NULL));
}

static NOINLINE void *flip_tag(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	struct cell *cell = take(hidden_holder, 0);
	tn_value reference = (tn_value)take(hidden_value, 1);

	TN_SET(cell->value, reference);
	reference = *(const volatile tn_value *)&cell->value;
	TN_SET(cell->value, tn_heap_.base | 9);
	TN_SET(cell->value, reference);
	return NULL;
}

static void check_cell(void *unused)
{
	const struct cell *cell = tn_handle_get(holder);

	(void)unused;
	assert_int_equal(((struct node *)cell->value)->value, NODE_VALUE);
}

static void flip_a_value_between_integer_and_reference(void)
{
	step_through((struct scene){ old_cell, flip_tag, check_cell, NULL });
}

static void fill_last(void *object)
{
	TN_SET(((struct refs *)object)->items[4], new_node(NODE_VALUE));
}

static void old_array_and_young_source(void)
{
	make_old(hold_new(&refs_type, 5));
	value = hold_new(&refs_type, 5);
	with_held(fill_last, value);
}

static NOINLINE void *copy_elements(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	tn_copy(take(hidden_holder, 0), 3, take(hidden_value, 1), 3, 2);
	return NULL;
}

static void check_copy(void *unused)
{
	(void)unused;
	check_array(tn_handle_get(holder));
}

static void copy_references_in_bulk(void)
{
	step_through((struct scene){ old_array_and_young_source, copy_elements, check_copy, NULL });
}

/* Far enough into its array that the opening pause leaves it to the marker. */
#define FAR_SLOT 11000

static struct tn_handle *taken;

static void fill_far_slot(void *object)
{
	TN_SET(((struct refs *)object)->items[FAR_SLOT], new_node(NODE_VALUE));
}

/* With the card dirty, the barrier decides on a plain store before marking has begun. */
static void dirty_far_card(void *object)
{
	TN_SET(((struct refs *)object)->items[FAR_SLOT + 1], new_node(0));
}

static void large_holder_of_an_old_object(void)
{
	holder = hold_new(&refs_type, FAR_SLOT + 2);
	with_held(fill_far_slot, holder);
	make_old(holder);
	with_held(dirty_far_card, holder);
	taken = tn_handle_new(TN_HANDLE_STRONG, NULL);
}

static NOINLINE void *clear_far_slot(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	(void)hidden_value;
	TN_SET(((struct refs *)take(hidden_holder, 0))->items[FAR_SLOT], NULL);
	return NULL;
}

static void start_background_and_take(void)
{
	marker_allow(0);
	start_background();
	tn_handle_set(taken, ((struct refs *)tn_handle_get(holder))->items[FAR_SLOT]);
}

static void check_taken(void *unused)
{
	const struct node *node = tn_handle_get(taken);

	(void)unused;
	if (node)
		assert_int_equal(node->value, NODE_VALUE);
	tn_handle_free(taken);
}

static void overwrite_what_another_thread_took_after_marking_began(void)
{
	step_through((struct scene){ large_holder_of_an_old_object, clear_far_slot, check_taken,
				     start_background_and_take });
}

/* A leaf, whose volatile local lies below the stack pointer. */
static NOINLINE void *spill(uintptr_t hidden_holder, uintptr_t hidden_value)
{
	struct node *volatile spilled = take(hidden_value, 1);

	(void)hidden_holder;
	__asm__ volatile(".irp r, ax, cx, dx, si, di; xor %%e\\r, %%e\\r; .endr; nop"
			 :
			 :
			 : "rax", "rcx", "rdx", "rsi", "rdi", "memory");
	return spilled;
}

static void check_node(void *object)
{
	assert_int_equal(((struct node *)object)->value, NODE_VALUE);
}

static void spill_into_the_red_zone(void)
{
	step_through((struct scene){ young_holder, spill, check_node, NULL });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(store_into_a_young_object),
		gc_test(store_onto_a_clean_card),
		gc_test(store_onto_a_dirty_card),
		gc_test(allocate_an_object_and_store_it),
		gc_test(allocate_an_array_and_fill_it),
		gc_test(flip_a_value_between_integer_and_reference),
		gc_test(copy_references_in_bulk),
		gc_test(overwrite_what_another_thread_took_after_marking_began),
		gc_test(spill_into_the_red_zone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

static void single_step(void)
{
	skip_because("only x86-64 lets a program step itself");
}

int main(void)
{
	const struct CMUnitTest tests[] = { gc_test_unstarted(single_step) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
