#include <stdlib.h>
#include <string.h>

#include "storage/analysis/gate/budget.h"
#include "tests/e2e/harness.h"

static struct budget budget;
static struct problem problem;

static int read_bytes(const char *bytes, size_t length)
{
	FILE *file = fmemopen((void *)bytes, length, "r");
	int err;

	budget_free(&budget);
	err = budget_read(&budget, file, "gc.ini", &problem);
	fclose(file);
	return err;
}

static const struct rule *rules_of(const char *text, size_t count)
{
	if (read_bytes(text, strlen(text)))
		fail_msg("%s", problem.text);
	assert_int_equal(budget.count, count);
	return budget.rules;
}

static void assert_bound(double got, double want)
{
	if (isnan(got) != isnan(want) || fabs(got - want) > 1e-12 * want)
		fail_msg("%g is not %g", got, want);
}

static void values_are_read_with_the_units_people_type(void **state)
{
	static const struct {
		const char *line;
		double limit, share, amount;
	} cases[] = {
		{ "pause_p99 = 5ms", 5e6, NAN, NAN },
		{ "allocated = 10 MB", 10e6, NAN, NAN },
		{ "live_peak=1.5GiB", 1.5 * (1 << 30), NAN, NAN },
		{ "allocated = 3%", NAN, 0.03, NAN },
		{ "allocated = + 3 %", NAN, 0.03, NAN },
		{ "allocated = 0", 0, NAN, NAN },
		{ "time_in_gc = 3%", 0.03, NAN, NAN },
		{ "time_in_gc = +3%", NAN, 0.03, NAN },
		{ "objects = 1,200,000, +5%,+10k", 1.2e6, 0.05, 1e4 },
		{ "objects = \"9, +5%\"", 9, 0.05, NAN },
		{ "objects = \"9\", \"+5%\"", 9, 0.05, NAN },
		{ "pause_total_per_op = 0.5ns", 0.5, NAN, NAN },
		{ "pause_max = 2ms\npause_max = +1ms", 2e6, NAN, 1e6 },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct rule *rule = rules_of(cases[i].line, 1);

		assert_bound(rule->limit, cases[i].limit);
		assert_bound(rule->rise_share, cases[i].share);
		assert_bound(rule->rise_amount, cases[i].amount);
	}
}

static void a_file_reads_the_same_however_it_was_saved(void **state)
{
	static const char *const forms[] = {
		"[type struct a]\nallocated = 5 MB\nobjects = 7\n",
		"\xef\xbb\xbf[type struct a]\r\nallocated = 5 MB\r\n\r\nobjects = 7",
		"; note\r[type struct a]\rallocated = 5 MB\robjects = 7\r",
		"  [ Type  struct a ]  # note\n\tAllocated\t=\t5mb ; note\n\t  OBJECTS: 7#note\n",
		"[type\u00a0struct a]\nallocated\u00a0= 5\u00a0MB\nobjects = 7\n",
		"[type: \"struct a\"]\nallocated = \"5 MB\"\nobjects = '7'\n",
	};

	(void)state;
	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		const struct rule *rules = rules_of(forms[i], 2);

		assert_int_equal(rules[1].figure.kind, SUBJECT_TYPE);
		assert_string_equal(rules[1].figure.name, "struct a");
		assert_bound(rules[0].limit, 5e6);
		assert_bound(rules[1].limit, 7);
	}
}

static void long_and_bracketed_type_names_are_kept_whole(void **state)
{
	const char *name = text_of("Dictionary`2+Entry[System.String,%0300d][]", 0);

	(void)state;
	assert_string_equal(rules_of(text_of("[type %s] ; [a]\nobjects = 1", name), 1)->figure.name,
			    name);
}

static void a_mistake_is_named_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "[run]\r\n\r\nalocated = 1 MB",
		  "gc.ini:3: unknown key 'alocated'; did you mean 'allocated'?" },
		{ "p99 = 5ms", "did you mean 'pause_p99'?" },
		{ "[gate]\nskip = load", "did you mean 'skip_phases'?" },
		{ "\n[phse a]", "gc.ini:2: unknown section 'phse'; did you mean 'phase'?" },
		{ "pause_max = 5", "gc.ini:1: pause_max takes a time such as 5ms" },
		{ "allocated = 5ms", "allocated takes a size" },
		{ "allocated = 1,5 MB", "not '1,5 MB'" },
		{ "allocated = -3%", "not '-3%'" },
		{ "allocated =", "not ''" },
		{ "allocated = 1 MB\nallocated = 2 MB",
		  "gc.ini:2: allocated has such a bound already, from line 1" },
		{ "allocated = off, +3%", "both off and" },
		{ "[type a]\npause_max = 1ms", "belongs under [run] or [phase NAME]" },
		{ "defaults = off", "belongs under [gate]" },
		{ "[gate]\ndefaults = maybe", "on or off" },
		{ "[type]", "needs a name" },
		{ "[run", "must end with ]" },
		{ "[run] allocated = 1", "must end with ]" },
		{ "\npause_max < 5ms\nbad = 1", "gc.ini:2: expected KEY = VALUE" },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_int_not_equal(read_bytes(cases[i][0], strlen(cases[i][0])), 0);
		assert_contains(problem.text, cases[i][1]);
	}
}

static void input_past_a_limit_is_refused(void **state)
{
	const char *line = text_of("allocated = %0300d", 1);
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	(void)state;
	assert_int_not_equal(read_bytes(line, strlen(line)), 0);
	assert_contains(problem.text, "gc.ini:1: the line is longer");
	assert_int_not_equal(read_bytes("\xff\xfe[\0r\0", 6), 0);
	assert_contains(problem.text, "UTF-16");
	for (int i = 0; i <= BUDGET_MAX_RULES; i++)
		fprintf(out, "[type %d]\nobjects = 1\n", i);
	fflush(out);
	assert_int_not_equal(read_bytes(text, length), 0);
	assert_contains(problem.text, "at most 2000 rules");
	fprintf(out, "%*s", BUDGET_MAX_BYTES, "");
	fclose(out);
	assert_int_not_equal(read_bytes(text, length), 0);
	assert_contains(problem.text, "1 MiB");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(values_are_read_with_the_units_people_type),
		e2e_test(a_file_reads_the_same_however_it_was_saved),
		e2e_test(long_and_bracketed_type_names_are_kept_whole),
		e2e_test(a_mistake_is_named_with_its_line),
		e2e_test(input_past_a_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
