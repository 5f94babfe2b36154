/* The contents of a trace's blocks. nettrace.c finds where each starts and ends. */
#ifndef PROBES_DOTNET_BLOCKS_H
#define PROBES_DOTNET_BLOCKS_H

#include "probes/dotnet/cursor.h"
#include "probes/dotnet/id_map.h"
#include "probes/dotnet/order.h"

#define MAX_TRACE_IDS 500000 /* threads, and kinds of event */

/* Version 6's numbers. Stacks and labels are skipped: no figure needs them. */
enum block_kind {
	BLOCK_END = 0,
	BLOCK_TRACE = 1,
	BLOCK_EVENTS = 2,
	BLOCK_METADATA = 3,
	BLOCK_SEQUENCE_POINT = 4,
	BLOCK_STACKS = 5,
	BLOCK_THREADS = 6,
	BLOCK_REMOVE_THREADS = 7,
};

struct blocks {
	struct nettrace_info info;
	uint64_t ticks_per_second; /* 0 until the trace block is read */
	uint64_t latest_ticks;
	struct id_map metadata; /* of wanted events only */
	struct id_map threads;
	struct order order;
};

/* Returns 0, -ENOMEM, -EBADMSG, or -E2BIG past MAX_TRACE_IDS. */
int blocks_read(struct blocks *blocks, unsigned int kind, struct cursor body);
uint64_t blocks_ticks_to_ns(const struct blocks *blocks, uint64_t ticks);
void blocks_destroy(struct blocks *blocks);

#endif
