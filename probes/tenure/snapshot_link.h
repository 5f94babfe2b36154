/* The tool's side of the exchange that gc/trace/snapshot_port.h describes. */
#ifndef PROBES_TENURE_SNAPSHOT_LINK_H
#define PROBES_TENURE_SNAPSHOT_LINK_H

#include "probes/symbols/variables.h"
#include "probes/tenure/page_view.h"

struct snapshot_link {
	pid_t pid;
	struct page_view view;
	struct snapshot_client *client;
};

/* One snapshot on its way. */
struct snapshot_transfer {
	int pipe_fd;
	struct variables variables;
	uint8_t *stream;
	size_t stream_bytes, capacity_bytes;
};

/* Takes a client slot. `history` tells other tools where this one's snapshots go. */
int snapshot_link_open(struct snapshot_link *link, pid_t pid, uint64_t history,
		       struct problem *problem);
/* Finds the slot of another tool that records into `history`, to make requests through. */
int snapshot_link_borrow(struct snapshot_link *link, pid_t pid, uint64_t history,
			 struct problem *problem);
/* Whether the owner of a borrowed slot is still there. */
bool snapshot_link_owned(const struct snapshot_link *link);
void snapshot_link_close(struct snapshot_link *link);

void snapshot_link_want(const struct snapshot_link *link, enum snapshot_trigger trigger);
bool snapshot_link_wants(const struct snapshot_link *link, enum snapshot_trigger trigger);
/* Withdraws the wish, and says whether the program had yet to take it up. */
bool snapshot_link_withdraw(const struct snapshot_link *link, enum snapshot_trigger trigger);
bool snapshot_link_offered(const struct snapshot_link *link);
/* Takes up an offer. The program stops from now until the transfer has been read. */
int snapshot_link_accept(const struct snapshot_link *link, struct snapshot_transfer *transfer,
			 struct problem *problem);

/* Reads until the stream ends or breaks off, or until `*abandoned`. The parser tells which. */
void snapshot_transfer_read(struct snapshot_transfer *transfer, const bool *abandoned);
void snapshot_transfer_destroy(struct snapshot_transfer *transfer);

#endif
