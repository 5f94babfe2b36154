/* Programs built against libtenure as its users build them, with both compilers. */
#include "tests/e2e/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SOURCES SOURCE_DIR "/tests/embedding/"
#define STRICT "-Wall -Wextra -Werror"
#define EVERY_MACRO_PRINTS "2 3 4 5 6 7 8\n"
#define MISTAKES 9

static const struct compiler {
	const char *c, *cxx, *package;
} compilers[] = { { "gcc", "g++", "tenure" }, { "clang", "clang++", "tenure-clang" } };

#define for_each_item(item, array) \
	for (__typeof__(&(array)[0]) item = (array); item < (&(array))[1]; item++)

static void build(const struct compiler *cc, const char *arguments)
{
	need_plain_library();
	run_ok("%s -o program %s %s", cc->c, arguments,
	       library_flags(cc->package, "--cflags --libs"));
}

static void loops_keep_their_arrays_at_every_optimisation_level(void **state)
{
	static const char *const levels[] = { "-O0", "-O1", "-O2",	 "-O3",
					      "-Os", "-Og", "-O2 -flto", "-O3 -flto" };

	(void)state;
	for_each_item(cc, compilers)
		for_each_item(level, levels) {
			struct outcome outcome;

			build(cc, text_of("%s " SOURCES "loops.c", *level));
			outcome = run("./program");
			if (outcome.status)
				fail_msg("%s %s: %s%s", cc->c, *level, outcome.out, outcome.err);
		}
}

static void loops_lose_their_arrays_without_the_flags(void **state)
{
	(void)state;
	need_plain_library();
	run_ok("gcc -O2 -o program -DTN_SAFE_FLAGS_GCC -I" SOURCE_DIR "/gc " SOURCES
	       "loops.c " BUILD_DIR "/libtenure.a -pthread");
	assert_contains(run("./program").out, "lost its array");
}

static void build_without_the_flags_is_refused(void **state)
{
	(void)state;
	for_each_item(cc, compilers) {
		/* The other compiler's marker is no better than none. */
		struct outcome outcome = run("%s -fsyntax-only -DTN_SAFE_FLAGS_%s -I" SOURCE_DIR
					     "/gc " SOURCES "every_macro.c",
					     cc->c, cc == compilers ? "CLANG" : "GCC");

		assert_int_not_equal(outcome.status, 0);
		assert_contains(outcome.err, text_of("--libs %s)", cc->package));
	}
}

static void raw_stores_and_wrong_fields_do_not_compile(void **state)
{
	(void)state;
	for_each_item(cc, compilers)
		for (int mistake = 0; mistake <= MISTAKES; mistake++)
			for (int cxx = 0; cxx <= 1; cxx++) {
				struct outcome outcome =
					run("%s -w -fsyntax-only -x %s -DMISTAKE=%d %s " SOURCES
					    "every_macro.c",
					    cc->c, cxx ? "c++" : "c", mistake,
					    library_flags(cc->package, "--cflags"));

				if (!outcome.status != !mistake)
					fail_msg("%s, %s, mistake %d: status %d %s", cc->c,
						 cxx ? "C++" : "C", mistake, outcome.status,
						 outcome.err);
			}
}

static void header_works_as_c11_and_as_cxx(void **state)
{
	(void)state;
	need_plain_library();
	for_each_item(cc, compilers) {
		const char *ways[] = { text_of("%s -std=c11 -Wpedantic", cc->c),
				       text_of("%s -std=c++14 -x c++", cc->cxx),
				       text_of("%s -std=c++20 -x c++", cc->cxx) };

		for_each_item(way, ways) {
			run_ok("%s -O2 " STRICT " -o program " SOURCES "every_macro.c %s", *way,
			       library_flags(cc->package, "--cflags --libs"));
			assert_string_equal(run_ok("TENURE_VERIFY=1 TENURE_STRESS=1 ./program"),
					    EVERY_MACRO_PRINTS);
		}
	}
}

static void check_places(const struct compiler *cc, const char *options, const char *environment)
{
	run_ok("for name in linked opened; do %s -O2 -fPIC -shared -DPLACE=${name}_place "
	       "-o $name.so " SOURCES "places.c || exit; done",
	       cc->c);
	build(cc, text_of("-O2 %s " SOURCES "holder.c ./linked.so", options));
	assert_string_equal(run("%s ./program ./opened.so", environment).out, "");
	run_ok("%s TENURE_VERIFY=1 ./program ./opened.so", environment);
}

static void variables_of_shared_and_opened_objects_are_roots(void **state)
{
	(void)state;
	check_places(&compilers[0], "", "");
	check_places(&compilers[0], "-no-pie " BUILD_DIR "/libtenure.a", "");
}

/* The default on aarch64 does the same for small ones. */
static void static_thread_locals_of_an_opened_object_are_roots(void **state)
{
	(void)state;
	check_places(&compilers[0], "", "");
	run_ok("%s -O2 -fPIC -shared -DPLACE=opened_place -ftls-model=initial-exec -o opened.so " SOURCES
	       "places.c",
	       compilers[0].c);
	assert_string_equal(run_ok("./program ./opened.so"), "");
}

static void asan_client_works_with_the_plain_library(void **state)
{
	(void)state;
	for_each_item(cc, compilers)
		check_places(cc, "-fsanitize=address",
			     "ASAN_OPTIONS=detect_stack_use_after_return=1");
}

static void library_works_linked_statically_and_opened_late(void **state)
{
	(void)state;
	build(&compilers[0], "-O2 -static " SOURCES "every_macro.c");
	assert_string_equal(run_ok("TENURE_STRESS=1 ./program"), EVERY_MACRO_PRINTS);
	build(&compilers[0], "-O2 -fPIC -shared " SOURCES "every_macro.c");
	run_ok("gcc -o host " SOURCES "plugin_host.c");
	assert_string_equal(run_ok("TENURE_STRESS=1 ./host ./program"), EVERY_MACRO_PRINTS);
}

static void library_exports_only_its_own_names(void **state)
{
	(void)state;
	need_plain_library();
	assert_string_equal(
		run_ok("readelf -sW " BUILD_DIR "/libtenure.a " BUILD_DIR "/libtenure.so | "
		       "awk '$5 == \"GLOBAL\" && $6 == \"DEFAULT\" && $7 != \"UND\" && $8 !~ /^tn_/'"),
		"");
}

static void set_uid_program_ignores_the_environment(void **state)
{
	(void)state;
	require_root();
	build(&compilers[0], "-O2 -static " SOURCES "every_macro.c");
	assert_refused(run("TENURE_WORKERS=many ./program"), "TENURE_WORKERS");
	if (!run("findmnt -no OPTIONS -T . | grep -w nosuid").status)
		skip();
	run_ok("chown nobody program && chmod u+s program");
	assert_string_equal(run_ok("TENURE_WORKERS=many ./program"), EVERY_MACRO_PRINTS);
}

static void gdb_runs_a_client_with_no_set_up(void **state)
{
	(void)state;
	require(!run("command -v gdb").status, "gdb");
	check_places(&compilers[0], "-g", "");
	assert_contains(run_ok("gdb -nx -batch -ex run --args ./program ./opened.so"),
			"exited normally");
}

/* Each c block of the guide is a whole program, and the text block after it is what it prints. */
static void examples_of_the_guide_print_what_it_says(void **state)
{
	int count = 0;

	(void)state;
	run_ok("awk '/^```c$/ { file = ++n \".c\"; next } /^```text$/ { file = n \".txt\"; next } "
	       "/^```/ { file = \"\" } file { print > file }' " SOURCE_DIR "/docs/embedding.md");
	while (!access(text_of("%d.c", count + 1), F_OK)) {
		count++;
		build(&compilers[count % 2], text_of("-O2 " STRICT " %d.c", count));
		assert_string_equal(run_ok("./program"), file_text(text_of("%d.txt", count)));
		assert_string_equal(run_ok("TENURE_VERIFY=1 TENURE_STRESS=3 ./program"),
				    file_text(text_of("%d.txt", count)));
	}
	assert_true(count >= 5);
}

/* clang gives no line to a call that it has merged from several. */
static void a_site_is_never_inside_the_header(void **state)
{
	(void)state;
	for_each_item(cc, compilers) {
		build(cc, "-O2 -g " SOURCES "merged_calls.c");
		run_ok("rm -f h.db; " TENURE " record --transport shm -o h.db -- ./program");
		assert_string_equal(
			query_text("h.db",
				   "SELECT group_concat(DISTINCT substr(ifnull(site, ''), 1, 5))"
				   " FROM allocations"),
			"make_");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(loops_keep_their_arrays_at_every_optimisation_level),
		e2e_test(loops_lose_their_arrays_without_the_flags),
		e2e_test(build_without_the_flags_is_refused),
		e2e_test(raw_stores_and_wrong_fields_do_not_compile),
		e2e_test(header_works_as_c11_and_as_cxx),
		e2e_test(variables_of_shared_and_opened_objects_are_roots),
		e2e_test(static_thread_locals_of_an_opened_object_are_roots),
		e2e_test(asan_client_works_with_the_plain_library),
		e2e_test(library_works_linked_statically_and_opened_late),
		e2e_test(library_exports_only_its_own_names),
		e2e_test(set_uid_program_ignores_the_environment),
		e2e_test(gdb_runs_a_client_with_no_set_up),
		e2e_test(a_site_is_never_inside_the_header),
		e2e_test(examples_of_the_guide_print_what_it_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
