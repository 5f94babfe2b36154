/* Made-up histories with known figures, for the tests of the commands that read them. */
#ifndef TESTS_UNIT_STORAGE_SAMPLE_H
#define TESTS_UNIT_STORAGE_SAMPLE_H

#include <jansson.h>

#include "tests/unit/storage/fixture.h"

#define HOSTILE_NAME "=cmd|\"<script>alert(1)</script>';\033]52;c;x\a\x9b%n"

/*
 * Adds a run of 10 s with something in every table. Collection N of 1,000 begins at
 * (N - 1) * 10 ms and pauses for N us; every tenth is of gen1, and every hundredth of gen2
 * and induced. Before each, 1 MB is allocated: of "struct early" in the first half, and
 * then of a type called `name`, which also names a function, a thread, a phase and the command.
 */
void sample_write(const char *path, const char *name);

/* Parses text that must be JSON. It is freed by the next call. */
json_t *sample_json(const char *text);
/* The member at a path such as "runs/0/summary"; it must exist. */
json_t *json_at(json_t *json, const char *path);

#endif
