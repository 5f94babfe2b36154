/* One trace, arriving from a running process. */
#ifndef PROBES_DOTNET_STREAM_H
#define PROBES_DOTNET_STREAM_H

#include "probes/dotnet/ipc.h"
#include "probes/dotnet/nettrace.h"

struct stream {
	const struct ipc_port *port;
	uint64_t session;
	int fd; /* -1 once nothing more will come */
	struct nettrace *trace;
	uint64_t heard_ns; /* when bytes, or the end, last came */
};

/* stream_close() must follow, also on failure. */
int stream_open(struct stream *stream, const struct ipc_port *port, enum ipc_trace trace,
		const struct nettrace_handler *handler);
/* Reads once, without waiting. True if there were bytes. */
bool stream_read(struct stream *stream);
/* Reads what is left: of a running process, after asking it to stop. */
void stream_finish(struct stream *stream, bool running);
/* Stops the trace, and gives up what is left of it. */
void stream_abandon(struct stream *stream);
void stream_close(struct stream *stream);

#endif
