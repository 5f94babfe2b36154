/*
 * Framing. Version 6 is a header and then blocks, each after its kind and size. Versions
 * 3 to 5 wrap each block in a "FastSerialization" object that names its type.
 *
 * Each read_*() here takes one whole unit or returns -EAGAIN, having changed nothing.
 */
#include "probes/dotnet/nettrace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "probes/dotnet/blocks.h"

#define MAGIC "Nettrace"
#define SERIALIZER "\x14\0\0\0!FastSerialization.1"
#define OLDEST_VERSION 3
#define NEWEST_VERSION 6
#define MAX_BLOCK_BYTES (16u << 20) /* all that version 6 can express; .NET writes 100 KB */
#define MAX_TYPE_NAME_BYTES 256
#define TRACE_OBJECT_BYTES 48

enum tag { TAG_NULL = 1, TAG_BEGIN = 4, TAG_BEGIN_PRIVATE = 5, TAG_END = 6 };

enum stage { AT_HEADER, AT_OBJECT, AT_BLOCK, AT_END };

struct nettrace {
	struct nettrace_handler handler;
	struct blocks blocks;
	enum stage stage;
	uint8_t *buffer; /* bytes that do not make a whole unit yet */
	size_t used, capacity;
	uint64_t offset; /* of the next unit in the stream */
	int err;
	char error[128];
};

__attribute__((format(printf, 2, 3))) static int refuse(struct nettrace *trace, const char *format,
							...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(trace->error, sizeof(trace->error), format, args);
	va_end(args);
	return -EBADMSG;
}

static int refuse_version(struct nettrace *trace, uint32_t version)
{
	return refuse(trace, "has trace format version %u; this tenure reads %d to %d", version,
		      OLDEST_VERSION, NEWEST_VERSION);
}

/* Consumes `literal` if it comes next, or if the bytes end part of the way through it. */
static bool accept_bytes(struct cursor *c, const char *literal, size_t size)
{
	if (memcmp(c->at, literal, size < cursor_left(c) ? size : cursor_left(c)) != 0)
		return false;
	cursor_skip(c, size);
	return true;
}

static int read_header(struct nettrace *trace, struct cursor *c)
{
	bool magic = accept_bytes(c, MAGIC, sizeof(MAGIC) - 1);
	uint32_t version;

	if (accept_bytes(c, SERIALIZER, sizeof(SERIALIZER) - 1)) {
		if (c->failed)
			return -EAGAIN;
		trace->stage = AT_OBJECT;
		return 0;
	}
	if (!magic || !accept_bytes(c, "\0\0\0\0", 4))
		return refuse(trace, "is not a .nettrace file");
	version = cursor_u32(c);
	cursor_skip(c, 4); /* minor versions are compatible */
	if (c->failed)
		return -EAGAIN;
	if (version != NEWEST_VERSION)
		return refuse_version(trace, version);
	trace->blocks.info.version = version;
	trace->stage = AT_BLOCK;
	return 0;
}

static unsigned int kind_of_object(struct cursor name)
{
	if (cursor_equals(name, "EventBlock"))
		return BLOCK_EVENTS;
	if (cursor_equals(name, "MetadataBlock"))
		return BLOCK_METADATA;
	if (cursor_equals(name, "SPBlock"))
		return BLOCK_SEQUENCE_POINT;
	return BLOCK_STACKS; /* skipped, like any other block */
}

/* False only when another byte is there; a missing one is left to `failed`. */
static bool accept_tag(struct cursor *c, uint8_t tag)
{
	return cursor_u8(c) == tag || c->failed;
}

static int read_object(struct nettrace *trace, struct cursor *c)
{
	bool first = !trace->blocks.ticks_per_second;
	const uint8_t *start = c->at;
	uint8_t begin = cursor_u8(c);
	uint32_t version, oldest_reader, size;
	struct cursor name, body;

	if (begin == TAG_NULL && !first) {
		trace->stage = AT_END;
		return 0;
	}
	if ((begin != TAG_BEGIN && begin != TAG_BEGIN_PRIVATE) || !accept_tag(c, begin) ||
	    !accept_tag(c, TAG_NULL))
		return -EBADMSG;
	version = cursor_u32(c);
	oldest_reader = cursor_u32(c);
	size = cursor_u32(c);
	name = cursor_take(c, size);
	if (size > MAX_TYPE_NAME_BYTES || !accept_tag(c, TAG_END))
		return -EBADMSG;
	if (c->failed)
		return -EAGAIN;

	if (first) {
		if (version < OLDEST_VERSION || oldest_reader > 5)
			return refuse_version(trace, version);
		trace->blocks.info.version = version < 5 ? version : 5;
		size = TRACE_OBJECT_BYTES;
	} else {
		size = cursor_u32(c);
		cursor_skip(c, -(trace->offset + (uint64_t)(c->at - start)) & 3);
	}
	body = cursor_take(c, size);
	if (size > MAX_BLOCK_BYTES || !accept_tag(c, TAG_END))
		return -EBADMSG;
	if (c->failed)
		return -EAGAIN;
	return blocks_read(&trace->blocks, first ? BLOCK_TRACE : kind_of_object(name), body);
}

static int read_block(struct nettrace *trace, struct cursor *c)
{
	uint32_t header = cursor_u32(c);
	struct cursor body = cursor_take(c, header & 0xffffff);
	int err;

	if (c->failed)
		return -EAGAIN;
	err = blocks_read(&trace->blocks, header >> 24, body);
	if (!err && header >> 24 == BLOCK_END)
		trace->stage = AT_END;
	return err;
}

static int read_units(struct nettrace *trace)
{
	size_t done = 0;
	int err = 0;

	while (done < trace->used && trace->stage != AT_END) {
		struct cursor c = cursor_over(trace->buffer + done, trace->used - done);
		size_t size;

		if (trace->stage == AT_HEADER)
			err = read_header(trace, &c);
		else if (trace->stage == AT_OBJECT)
			err = read_object(trace, &c);
		else
			err = read_block(trace, &c);
		if (err)
			break;
		size = (size_t)(c.at - trace->buffer) - done;
		done += size;
		trace->offset += size;
	}
	trace->used -= done;
	if (done)
		memmove(trace->buffer, trace->buffer + done, trace->used);
	return err == -EAGAIN ? 0 : err;
}

static int append(struct nettrace *trace, const void *bytes, size_t size)
{
	if (trace->used + size > trace->capacity) {
		size_t capacity = 2 * trace->used + size;
		uint8_t *buffer = realloc(trace->buffer, capacity);

		if (!buffer)
			return -ENOMEM;
		trace->buffer = buffer;
		trace->capacity = capacity;
	}
	memcpy(trace->buffer + trace->used, bytes, size);
	trace->used += size;
	return 0;
}

int nettrace_feed(struct nettrace *trace, const void *bytes, size_t size)
{
	int err;

	if (trace->err || trace->stage == AT_END || !size)
		return trace->err;
	err = append(trace, bytes, size);
	if (!err)
		err = read_units(trace);

	if (err == -ENOMEM)
		refuse(trace, "needs more memory than there is");
	else if (err == -E2BIG)
		err = refuse(trace, "has over %d threads or kinds of event", MAX_TRACE_IDS);
	else if (err && !trace->error[0])
		refuse(trace, "is damaged after byte %" PRIu64, trace->offset);
	if (err || trace->stage == AT_END)
		nettrace_flush(trace);
	trace->err = err;
	return err;
}

void nettrace_flush(struct nettrace *trace)
{
	order_release(&trace->blocks.order, UINT64_MAX);
}

struct nettrace *nettrace_new(const struct nettrace_handler *handler)
{
	struct nettrace *trace = calloc(1, sizeof(*trace));

	if (!trace)
		return NULL;
	trace->handler = *handler;
	trace->blocks.order.handler = &trace->handler;
	return trace;
}

void nettrace_free(struct nettrace *trace)
{
	if (!trace)
		return;
	blocks_destroy(&trace->blocks);
	free(trace->buffer);
	free(trace);
}

const struct nettrace_info *nettrace_info(const struct nettrace *trace)
{
	return trace->blocks.ticks_per_second ? &trace->blocks.info : NULL;
}

uint64_t nettrace_latest_ns(const struct nettrace *trace)
{
	const struct blocks *blocks = &trace->blocks;

	return blocks->ticks_per_second ? blocks_ticks_to_ns(blocks, blocks->latest_ticks) : 0;
}

bool nettrace_complete(const struct nettrace *trace)
{
	return trace->stage == AT_END;
}

const char *nettrace_error(const struct nettrace *trace)
{
	return trace->err ? trace->error : NULL;
}
