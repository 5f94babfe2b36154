/* A history in the formats of other tools. Each streams, in bounded memory. */
#ifndef STORAGE_EXPORT_EXPORT_H
#define STORAGE_EXPORT_EXPORT_H

#include <stdio.h>

#include "storage/reader.h"

/* What a flame graph weighs, in bytes. */
enum export_weight { WEIGHT_ALLOCATED, WEIGHT_PROMOTED, WEIGHT_KEPT };

struct export
{
	sqlite3 *db;
	const struct scope *scopes;
	size_t scope_count;
	enum export_weight weight;
	void (*progress)(double share);
	FILE *out;
};

/* The Trace Event JSON that Perfetto and chrome://tracing open; a process for each run. */
int export_perfetto(const struct export *export, struct problem *problem);

/* "main;parse;struct node 1234" lines, for flamegraph.pl and speedscope. -ENOENT for none. */
int export_folded(const struct export *export, struct problem *problem);

#endif
