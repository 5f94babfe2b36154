/* Runs a test in a process of its own. */
#include "tests/unit/gc/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define SKIPPED_STATUS 77
#define TIME_LIMIT_SECONDS 200

static const struct isolated *current;

/* GC_TEST=pattern runs the tests whose names match; `*` and `?` are wildcards. */
__attribute__((constructor)) static void choose_tests(void)
{
	cmocka_set_test_filter(getenv("GC_TEST"));
}

void apply_settings(const char *settings)
{
	char name[64], value[64];

	for (int used; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2;
	     settings += used)
		setenv(name, value, 1);
}

void skip_because(const char *reason)
{
	fprintf(stderr, "skipped: %s\n", reason);
	_exit(SKIPPED_STATUS);
}

void need_threads_after_fork(void)
{
	if (EMULATED)
		skip_because("the emulator cannot start threads after a fork");
}

void assert_mentions(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("\"%s\" does not mention \"%s\"", text, part);
}

/* cmocka leaves a failed test by longjmp(), which suits neither a child nor a thread. */
static void fail_by_dying(void)
{
	static const int caught[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS };

	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		signal(caught[i], SIG_DFL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(TIME_LIMIT_SECONDS);
}

int run_in_child(void (*fn)(void), char *errors, size_t errors_bytes)
{
	int status, file = errors ? memfd_create("stderr", 0) : -1;
	pid_t child;

	fflush(NULL);
	child = fork();
	assert_true(child >= 0);
	if (!child) {
		if (errors)
			dup2(file, STDERR_FILENO);
		fail_by_dying();
		fn();
		_exit(0);
	}
	while (waitpid(child, &status, 0) < 0)
		assert_int_equal(errno, EINTR);
	if (errors) {
		ssize_t bytes = pread(file, errors, errors_bytes - 1, 0);

		errors[bytes > 0 ? bytes : 0] = '\0';
		close(file);
	}
	return status;
}

static void run_current(void)
{
	if (current->settings) {
		apply_settings(current->settings);
		if (tn_init(NULL))
			fail_msg("tn_init: %s", tn_error());
	}
	current->test();
}

void run_isolated(void **state)
{
	int status;

	current = *state;
	status = run_in_child(run_current, NULL, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED_STATUS)
		skip();
	if (WIFSIGNALED(status))
		fail_msg("%s", WTERMSIG(status) == SIGALRM ? "hung" : strsignal(WTERMSIG(status)));
	assert_int_equal(status, 0);
}
