/*
 * Reads ahead in a trace, as far as its first collection. That one's number tells whether the
 * trace covers its process from the start, which a run must say as it begins.
 */
#ifndef PROBES_DOTNET_SCOUT_H
#define PROBES_DOTNET_SCOUT_H

#include "probes/dotnet/nettrace.h"

struct scout {
	struct nettrace *trace; /* NULL once it has finished */
	uint8_t *bytes;		/* all that it was fed */
	size_t size_bytes;
	bool saw_collection;
	bool from_start; /* process `pid` had its collection 1 */
	uint32_t pid;
};

void scout_start(struct scout *scout);
/* False, and the bytes are not taken, when it needs no more. */
bool scout_feed(struct scout *scout, const void *bytes, size_t size_bytes);
/* Feeds what it took to `trace`, and frees it. */
void scout_finish(struct scout *scout, struct nettrace *trace);

#endif
