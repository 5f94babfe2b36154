/* Turns a .nettrace file into runs, one for each process that has GC events in it. */
#ifndef PROBES_DOTNET_IMPORT_H
#define PROBES_DOTNET_IMPORT_H

#include "gc/trace/problem.h"
#include "gc/trace/sink.h"

#define IMPORT_MAX_PROCESSES 1024

struct import;

struct import_summary {
	uint64_t runs, collections, lost;
	bool complete;
};

/* `name` is the file's, for messages and as the runs' command. NULL when out of memory. */
struct import *import_new(const char *name, struct sink *sink);
/* False once the trace has proved unreadable from here on. */
bool import_feed(struct import *import, const void *bytes, size_t size_bytes);
/*
 * Ends the runs and frees the import. It fails if there was no run. Otherwise, unless the
 * trace was complete, `problem` says where it broke off.
 */
int import_finish(struct import *import, struct import_summary *summary, struct problem *problem);

#endif
