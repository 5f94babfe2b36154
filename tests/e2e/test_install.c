/* What `make install` leaves, used as a newcomer would. */
#include "tests/e2e/harness.h"

/* -o: take what is built as it is, whatever compiler and flags built it. */
#define MAKE                                                                         \
	"MAKEFLAGS= make -s -C " SOURCE_DIR " BUILD=" BUILD_DIR " -o lib -o " TENURE \
	" -o " BUILD_DIR "/man/tenure.1"
#define FIRST SOURCE_DIR "/tests/packaging/first.c"
#define PKG_CONFIG "PKG_CONFIG_LIBDIR=prefix/lib/pkgconfig pkg-config"

static void install(void)
{
	run_ok(MAKE " install PREFIX=\"$PWD/prefix\"");
}

static void assert_first_program_runs(const char *compiler, const char *package)
{
	/* A sanitized library needs its own compiler's runtime, which the .pc files do not name. */
	need_plain_library();
	install();
	run_ok("%s " FIRST " $(" PKG_CONFIG " --cflags --libs %s) -o first", compiler, package);
	assert_string_equal(run_ok("./first"), "9999999\n");
}

static void first_program_runs_with_gcc_against_a_versioned_library(void **state)
{
	(void)state;
	assert_first_program_runs("gcc -O2", "tenure");
	assert_contains(run_ok("readelf -d first"), "[libtenure.so.0]");
}

static void first_program_runs_with_clang(void **state)
{
	(void)state;
	assert_first_program_runs("clang -O2", "tenure-clang");
}

static void first_program_runs_linked_statically_with_lto(void **state)
{
	(void)state;
	assert_first_program_runs("gcc -O3 -flto -static", "tenure");
}

static void other_compilers_flags_are_refused(void **state)
{
	(void)state;
	install();
	assert_contains(
		run("clang -c " FIRST " $(" PKG_CONFIG " --cflags tenure | sed s/-fno-ivopts//)")
			.err,
		"tenure-clang");
}

static void uninstall_removes_every_file_of_a_staged_install(void **state)
{
	(void)state;
	run_ok(MAKE " install PREFIX=/usr DESTDIR=\"$PWD/a stage\"");
	assert_contains(file_text("a stage/usr/lib/pkgconfig/tenure.pc"), "\nlibdir=/usr/lib\n");
	run_ok("! grep -r -e rpath -e stage 'a stage/usr/lib/pkgconfig'");
	run_ok("touch 'a stage/usr/lib/libother.so'");
	run_ok(MAKE " uninstall PREFIX=/usr DESTDIR=\"$PWD/a stage\"");
	assert_string_equal(run_ok("find 'a stage' ! -type d"), "a stage/usr/lib/libother.so\n");
}

static void manual_has_a_page_for_each_subcommand(void **state)
{
	(void)state;
	install();
	run_ok("for name in $(sed -n 's/^COMMAND(\\(.*\\))/\\1/p' " SOURCE_DIR
	       "/cli/commands.def); do"
	       " grep -q \"tenure $name\" prefix/share/man/man1/tenure-$name.1 || exit 1; done");
	assert_contains(file_text("prefix/share/man/man1/tenure-record.1"), "\\-\\-transport");
	assert_contains(file_text("prefix/share/man/man3/tenure.3"), "int tn_collect(");
}

/* What bash offers for the last of these words. */
static const char *completions(const char *words)
{
	return run_ok(
		"PATH=$PWD/prefix/bin:$PATH bash -c '. /usr/share/bash-completion/bash_completion;"
		" . prefix/share/bash-completion/completions/tenure; COMP_WORDS=(tenure \"$@\");"
		" COMP_CWORD=$#; COMP_LINE=${COMP_WORDS[*]}; COMP_POINT=${#COMP_LINE};"
		" _tenure; echo ${COMPREPLY[*]}' bash %s",
		words);
}

static void bash_completes_subcommands_options_values_and_files(void **state)
{
	(void)state;
	install();
	run_ok("touch saved.db");
	assert_string_equal(completions("rec"), "record\n");
	assert_string_equal(completions("record --tr"), "--transport\n");
	assert_string_equal(completions("record --transport ''"), "auto bpf shm\n");
	assert_string_equal(completions("record --repeat ''"), "\n");
	assert_string_equal(completions("record -o sa"), "saved.db\n");
	assert_string_equal(completions("query saved.db worst-p"), "worst-pauses\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(first_program_runs_with_gcc_against_a_versioned_library),
		e2e_test(first_program_runs_with_clang),
		e2e_test(first_program_runs_linked_statically_with_lto),
		e2e_test(other_compilers_flags_are_refused),
		e2e_test(uninstall_removes_every_file_of_a_staged_install),
		e2e_test(manual_has_a_page_for_each_subcommand),
		e2e_test(bash_completes_subcommands_options_values_and_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
