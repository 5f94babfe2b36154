/* Verify mode names what a program did wrong, and says nothing about a correct one. */
#include "tests/unit/gc/fixture.h"

#include <signal.h>
#include <sys/wait.h>

static struct tn_handle *hold_old(struct tn_type *type, size_t length)
{
	struct tn_handle *handle = hold_new(type, length);

	collect_now(1);
	collect_now(1);
	return handle;
}

static void store_raw(const void *field, const void *value)
{
	*(const void *volatile *)field = value;
}

static void skip_barrier(void *object)
{
	store_raw(&((struct node *)object)->other, new_node(1));
}

static void skip_barrier_in_array(void *object)
{
	store_raw(&((struct refs *)object)->items[12345], new_node(1));
}

static void point_inside(void *object)
{
	TN_SET(((struct node *)object)->next, (struct node *)&new_node(1)->value);
}

static uintptr_t hidden;

static void point_at_freed(void *object)
{
	TN_SET(((struct node *)object)->next, REVEAL(hidden));
}

static void assert_damage(const char *type, const char *field)
{
	assert_int_equal(tn_verify(), -EFAULT);
	assert_mentions(tn_error(), type);
	assert_mentions(tn_error(), field);
}

static void missed_barrier_is_named(void)
{
	with_held(skip_barrier, hold_old(&node_type, 0));
	assert_damage("struct node", "other");
}

static void missed_barrier_in_a_large_array_is_named(void)
{
	with_held(skip_barrier_in_array, hold_old(&refs_type, 20000));
	assert_damage("struct refs", "items[12345]");
}

static void interior_reference_is_named(void)
{
	with_held(point_inside, hold_new(&node_type, 0));
	assert_damage("struct node", "next");
}

static void reference_to_a_freed_object_is_named(void)
{
	struct tn_handle *holder = hold_old(&node_type, 0), *freed = hold_after_gap(5000, false);

	hidden = hidden_address(freed);
	tn_handle_free(freed);
	collect_now(0);
	with_held(point_at_freed, holder);
	assert_damage("struct node", "next");
}

/* With `aged`, both objects have survived a collection, in place. */
static void overrun(bool aged)
{
	struct bytes *first = tn_new_array(&bytes_type, 16);
	struct node *second = new_node(1);

	if (aged)
		collect_now(0);
	memset(first->data, 0x41, tn_size(first));
	TN_KEEP_ALIVE(second);
}

static void overrun_of_a_new_object_is_named(void)
{
	overrun(false);
	assert_damage("past the end of a struct bytes", "header");
}

static void overrun_of_a_survivor_is_named(void)
{
	overrun(true);
	assert_damage("past the end of a struct bytes", "header");
}

static void overrun_into_a_header(void)
{
	overrun(false);
	collect_now(0);
}

static void collect_after_missed_barrier(void)
{
	with_held(skip_barrier, hold_old(&node_type, 0));
	collect_now(0);
}

static void assert_aborts(void (*fn)(void), const char *message)
{
	char errors[1000];
	int status = run_in_child(fn, errors, sizeof(errors));

	assert_true(WIFSIGNALED(status));
	assert_int_equal(WTERMSIG(status), SIGABRT);
	assert_mentions(errors, message);
}

static void collection_aborts_on_damage_and_names_it(void)
{
	apply_settings("TENURE_VERIFY=1");
	assert_aborts(collect_after_missed_barrier, "struct node.other");
	assert_aborts(overrun_into_a_header, "wrote outside an object");
}

static void vacated_memory_is_poisoned(void)
{
	struct tn_handle *moved = hold_new(&node_type, 0);
	/* Or the compiler could reveal it early, which would pin the object. */
	volatile uintptr_t before = hidden_address(moved);

	collect_now(0);
	assert_int_not_equal(hidden_address(moved), before);
	assert_int_not_equal(((struct node *)REVEAL(before))->value, NODE_VALUE);
	assert_int_not_equal(((struct node *)REVEAL(before))->value, 0);
}

static void keep_the_rules(void)
{
	struct node *old = new_node(0);

	for (int i = 0; i < 9; i++) {
		TN_SET(old->next, new_list(100));
		assert_heap_sound();
		collect_now(i % 3);
	}
}

static void correct_program_stays_silent(void)
{
	char errors[1000];

	apply_settings("TENURE_VERIFY=1");
	assert_int_equal(run_in_child(keep_the_rules, errors, sizeof(errors)), 0);
	assert_string_equal(errors, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(missed_barrier_is_named),
		gc_test_with(missed_barrier_is_named, ""),
		gc_test(missed_barrier_in_a_large_array_is_named),
		gc_test(interior_reference_is_named),
		gc_test(reference_to_a_freed_object_is_named),
		gc_test(overrun_of_a_new_object_is_named),
		gc_test(overrun_of_a_survivor_is_named),
		gc_test_unstarted(collection_aborts_on_damage_and_names_it),
		gc_test(vacated_memory_is_poisoned),
		gc_test_unstarted(correct_program_stays_silent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
