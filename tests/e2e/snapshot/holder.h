/* Drives tests/e2e/programs/holder.c. */
#ifndef TESTS_E2E_SNAPSHOT_HOLDER_H
#define TESTS_E2E_SNAPSHOT_HOLDER_H

#include "tests/e2e/harness.h"

#define HOLDER PROGRAM("holder")
#define SESSION_PATH(links) \
	"global g_cache -> table.buckets[] -> entry.next (x" links ") -> entry.value"

/* Runs a command line that ends in the holder, and waits until that is ready. */
struct child holder_start(const char *command);
/* Waits for the answer, and gives it: the result, then any error. */
const char *holder_obey(const struct child *holder, const char *order);

#endif
