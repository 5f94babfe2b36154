/* What the visitor of tn_walk() may not do. */
#include "tests/unit/gc/fixture.h"

static int allocate_in_walk(void *object, void *unused)
{
	(void)object, (void)unused;
	return !!new_node(0);
}

static int read_stats_in_walk(void *object, void *unused)
{
	(void)object, (void)unused;
	return !!stats_now().threads;
}

static int (*forbidden_visit)(void *object, void *arg);

static void walk_wrongly(void)
{
	TN_KEEP_SCOPE(new_node(0));
	tn_walk(forbidden_visit, NULL);
}

static void forbidden_call_in_a_walk_is_a_clear_fatal_error(void)
{
	for (int i = 0; i < 2; i++) {
		char errors[1000];
		int status;

		forbidden_visit = i ? read_stats_in_walk : allocate_in_walk;
		status = run_in_child(walk_wrongly, errors, sizeof(errors));
		assert_true(WIFSIGNALED(status));
		assert_mentions(errors, "tn_walk");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_unstarted(forbidden_call_in_a_walk_is_a_clear_fatal_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
