/* What end-to-end tests share. Every helper fails the test rather than return an error. */
#ifndef TESTS_E2E_HARNESS_H
#define TESTS_E2E_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#define TENURE BUILD_DIR "/tenure"
/* The client built from tests/e2e/programs/NAME.c. */
#define PROGRAM(name) BUILD_DIR "/tests/e2e/programs/" name

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/*
 * Each test runs in an empty working directory of its own. Afterwards that is
 * removed, children still running are killed, and all strings given out are freed.
 */
#define e2e_test(test) cmocka_unit_test_setup_teardown(test, e2e_setup, e2e_teardown)
int e2e_setup(void **state);
int e2e_teardown(void **state);

struct outcome {
	int status; /* as a shell gives it: 128 + N after signal N */
	const char *out, *err;
};

struct child {
	pid_t pid;
	int input_fd; /* its standard input */
	int number;
};

PRINTF_LIKE(1) const char *text_of(const char *format, ...);
const char *file_text(const char *path);

/* Runs a shell command to its end. run_ok() wants status 0, and gives the output. */
PRINTF_LIKE(1) struct outcome run(const char *format, ...);
PRINTF_LIKE(1) const char *run_ok(const char *format, ...);
/* Starts one simple command in the background; `pid` is the command's own. */
PRINTF_LIKE(1) struct child start(const char *format, ...);
void child_send(const struct child *child, const char *text);
/* Waits until its stdout or stderr holds `text`, and gives that stream so far. */
const char *child_await(const struct child *child, const char *text);
/* Closes its input and waits for its end. */
struct outcome child_finish(struct child *child);

/* The first column of the first row. query_text() gives NULL for NULL or no row. */
PRINTF_LIKE(2) const char *query_text(const char *history, const char *format, ...);
PRINTF_LIKE(2) int64_t query_int(const char *history, const char *format, ...);
void change_with_sql(const char *history, const char *sql);
/* Waits until the history exists and the query gives a true value. */
PRINTF_LIKE(2) void await_query(const char *history, const char *format, ...);

/* Polls a condition, and fails after a minute. */
#define await(condition)                             \
	for (int tries_ = 0; !(condition); tries_++) \
	await_pause(tries_, #condition)
void await_pause(int tries, const char *what);

/* Unless `met`, skips the test and says what it needs; fails instead when CI is set. */
void require(bool met, const char *what);
void require_root(void);

/* Skips a test that builds its own clients, to which a sanitized build would add nothing. */
void need_plain_library(void);
/* For a shell command: pkg-config's answer for the library in the tree. */
const char *library_flags(const char *package, const char *which);

void assert_contains(const char *text, const char *part);
/* A non-zero status, and one line on stderr that holds `part`. */
void assert_refused(struct outcome outcome, const char *part);

#endif
