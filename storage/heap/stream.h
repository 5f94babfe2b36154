/* What the two halves of the stream's parser share: the preamble's, and the objects'. */
#ifndef STORAGE_HEAP_STREAM_H
#define STORAGE_HEAP_STREAM_H

#include <errno.h>

#include "storage/heap/graph.h"

/* After its first error a stream gives zeros, so one check covers a whole record. */
struct stream {
	const uint8_t *at, *end;
	int err; /* -ENODATA when the bytes ran out */
};

static inline void stream_fail(struct stream *stream, int err)
{
	if (!stream->err)
		stream->err = err;
	stream->at = stream->end;
}

static inline uint64_t stream_number(struct stream *stream)
{
	uint64_t number = 0;
	const uint8_t *next = snapshot_get(stream->at, stream->end, &number);

	if (next)
		stream->at = next;
	else
		stream_fail(stream, stream->end - stream->at < SNAPSHOT_MAX_NUMBER_BYTES
					    ? -ENODATA
					    : -EBADMSG);
	return number;
}

/* An edge that no object's slot holds. `to` is an address, in words. */
struct link {
	uint64_t from, to;
};

struct links {
	struct link *items;
	size_t count;
};

struct preamble {
	struct links roots;	 /* from a root's node */
	struct links dependents; /* from a key's address */
};

/* Reads all that precedes the objects. The caller frees the links, also on failure. */
int preamble_read(struct stream *stream, struct heap_graph *graph, const struct heap_namer *namer,
		  struct preamble *preamble);

#endif
