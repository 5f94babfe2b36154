/* Names of roots that depend on how a program was compiled and linked. */
#include <string.h>

#include "tests/e2e/harness.h"

static void build(const char *arguments)
{
	need_plain_library();
	run_ok("gcc %s %s", arguments, library_flags("tenure", "--cflags --libs"));
}

static void statics_of_one_name_are_separate_roots(void **state)
{
	(void)state;
	run_ok("echo 'static void *volatile cache; void keep(void *p) { cache = p; }' >io.c");
	run_ok("cat >app.c <<END\n"
	       "#include <tenure.h>\n"
	       "static TN_TYPE(type, long);\n"
	       "static void *volatile cache;\n"
	       "void keep(void *);\n"
	       "int main(void) { keep(cache = tn_new(&type)); return tn_snapshot(\"a.heap\"); }\n"
	       "END");
	build("-o app app.c io.c");
	run_ok("./app");
	assert_contains(run_ok(TENURE " why a.heap"), "global app.c:cache\n");
	assert_contains(run_ok(TENURE " why a.heap"), "global io.c:cache\n");
}

/* glibc keeps them in the mapping of the thread's stack. */
static void thread_local_of_a_worker_is_not_also_its_stack(void **state)
{
	(void)state;
	run_ok("cat >app.c <<END\n"
	       "#include <tenure.h>\n"
	       "static TN_TYPE(type, long);\n"
	       "static __thread void *local;\n"
	       "static void *fill(void *at) { *(void **)at = tn_new(&type); return NULL; }\n"
	       "static void *run(void *(*fn)(void *)) { pthread_t t;\n"
	       "  tn_thread_create(&t, NULL, fn, &local); pthread_join(t, NULL); return NULL; }\n"
	       "static void *work(void *arg) { run(fill); tn_snapshot(\"a.heap\"); return arg; }\n"
	       "int main(void) { return tn_init(NULL) || run(work); }\n"
	       "END");
	build("-o app app.c");
	run_ok("./app");
	assert_contains(run_ok(TENURE " why a.heap long"), "thread-local of thread");
	assert_null(strstr(run_ok(TENURE " why a.heap long"), "stack of"));
}

static void static_of_a_function_matches_across_builds(void **state)
{
	(void)state;
	run_ok("cat >app.c <<END\n"
	       "#include <tenure.h>\n"
	       "static TN_TYPE(type, long);\n"
	       "int main(int argc, char **argv) {\n"
	       "  static void *volatile kept; kept = tn_new(&type); return tn_snapshot(argv[1]); }\n"
	       "END");
	build("-o old app.c");
	run_ok("echo 'int count(void) { static int calls; return ++calls; }' >>app.c");
	build("-o new app.c");
	run_ok("./old old.heap && ./new new.heap");
	assert_null(strstr(run_ok(TENURE " diff old.heap new.heap"), "global"));
	assert_contains(run_ok(TENURE " why new.heap"), "global kept\n");
}

static void library_opened_by_relative_path_is_named_after_chdir(void **state)
{
	(void)state;
	run_ok("echo 'void *in_library;' >lib.c && mkdir elsewhere");
	run_ok("cat >app.c <<END\n"
	       "#include <dlfcn.h>\n"
	       "#include <tenure.h>\n"
	       "#include <unistd.h>\n"
	       "static TN_TYPE(type, long);\n"
	       "int main(void) {\n"
	       "  *(void **)dlsym(dlopen(\"./lib.so\", RTLD_NOW), \"in_library\") = tn_new(&type);\n"
	       "  return chdir(\"elsewhere\") || tn_snapshot(\"a.heap\"); }\n"
	       "END");
	build("-shared -fPIC -o lib.so lib.c");
	build("-o app app.c -ldl");
	run_ok("./app");
	assert_contains(run_ok(TENURE " why elsewhere/a.heap"), "global in_library\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(statics_of_one_name_are_separate_roots),
		e2e_test(thread_local_of_a_worker_is_not_also_its_stack),
		e2e_test(static_of_a_function_matches_across_builds),
		e2e_test(library_opened_by_relative_path_is_named_after_chdir),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
