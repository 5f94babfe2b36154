/* For tests that watch programs/subject.c and keep its history in "h.db". */
#ifndef TESTS_E2E_TRACING_SUBJECT_H
#define TESTS_E2E_TRACING_SUBJECT_H

#include "tests/e2e/harness.h"

#define SUBJECT PROGRAM("subject")
#define HISTORY "h.db"
#define RECORD TENURE " record -o " HISTORY
#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups"

/* Each such test gets its transport from transport_of(). */
/* clang-format off */
#define by_shm(test) { #test "_by_shm", test, e2e_setup, e2e_teardown, "shm" }
#define by_each_transport(test) by_shm(test), { #test "_by_bpf", test, e2e_setup, e2e_teardown, "bpf" }
/* clang-format on */
const char *transport_of(void **state);

/* Starts the subject on these steps, and returns when it waits for more. */
struct child subject_start(const char *steps);
/* Has it take more steps, and returns when it has. */
void subject_do(const struct child *subject, const char *steps);
/* Starts a recorder on a process, and returns once the history has its sizes. */
struct child recorder_attach(const char *history, const char *transport, pid_t pid);
/* Copies the tool and the subject here, for a user who may not read the build folder. */
void share_with_nobody(void);

#define assert_holds(...) assert_holds_at(text_of(__VA_ARGS__), __FILE__, __LINE__)
void assert_holds_at(const char *sql, const char *file, int line);
/* The last heap row agrees with what the step `figures` printed last. */
void assert_final_figures(const char *history, const char *output);

#endif
