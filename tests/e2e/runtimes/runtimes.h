/* What the tests of other runtimes share. Each *_command() skips the test if it is absent. */
#ifndef TESTS_E2E_RUNTIMES_RUNTIMES_H
#define TESTS_E2E_RUNTIMES_RUNTIMES_H

#include "tests/e2e/harness.h"

#define RUNTIME_SOURCES SOURCE_DIR "/tests/e2e/runtimes/"
#define RUNTIME_PROGRAMS BUILD_DIR "/tests/e2e/runtimes/"
#define HISTORY "history.db"

const char *dotnet_command(const char *program);
const char *java_command(const char *collector);
const char *python_command(void);

/* A prefix under which a command has no privilege, though it still reads the caller's files. */
const char *unprivileged(void);

/* The number after the first " NAME=" in `text`. */
int64_t figure(const char *text, const char *name);

/* Starts a program that prints "ready" and waits. */
struct child start_ready(const char *command);
/* Starts `tenure record` into HISTORY, and waits until it is attached. */
struct child start_recorder(const char *prefix, pid_t pid);

#endif
