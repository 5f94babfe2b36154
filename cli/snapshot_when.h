/* The conditions of --snapshot-on. */
#ifndef CLI_SNAPSHOT_WHEN_H
#define CLI_SNAPSHOT_WHEN_H

#include <stdbool.h>

#include "gc/trace/decode.h"

#define SNAPSHOT_WHEN_USAGE                                                                     \
	"  --snapshot-on WHEN    take a heap snapshot at heap=SIZE, pause=TIME, exit or oom;\n" \
	"                        the first two again each time that figure has doubled\n"

/* Zero is never. */
struct snapshot_when {
	uint64_t heap_bytes, pause_ns;
	bool exit, out_of_memory;
};

/* Adds the conditions of a list that commas separate, or exits with one line. */
void snapshot_when_parse(struct snapshot_when *when, const char *list);
bool snapshot_when_any(const struct snapshot_when *when);
/* If the record meets a condition, words it and raises that condition's threshold. */
bool snapshot_when_met(struct snapshot_when *when, const struct record *record, char *reason,
		       size_t reason_bytes);

#endif
