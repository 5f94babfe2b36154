#include "tests/unit/runtimes/trace_builder.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static void put_raw(struct bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return;
	if (bytes->size + size > malloc_usable_size(bytes->data))
		bytes->data = reallocarray(bytes->data, 2, bytes->size + size);
	if (!bytes->data)
		abort();
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

void bytes_put(struct bytes *bytes, uint64_t value, size_t size)
{
	put_raw(bytes, &value, size);
}

void bytes_pad(struct bytes *bytes, size_t size)
{
	while (size--)
		bytes_put(bytes, 0, 1);
}

void bytes_put_utf16(struct bytes *bytes, const uint_least16_t *text)
{
	do
		bytes_put(bytes, *text, 2);
	while (*text++);
}

static void put_varuint(struct bytes *bytes, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		bytes_put(bytes, value | 0x80, 1);
	bytes_put(bytes, value, 1);
}

static void put_string(struct bytes *bytes, const char *text)
{
	put_varuint(bytes, strlen(text));
	put_raw(bytes, text, strlen(text));
}

static void move_bytes(struct bytes *to, struct bytes *from)
{
	put_raw(to, from->data, from->size);
	free(from->data);
	*from = (struct bytes){ 0 };
}

static void put_block(struct builder *builder, unsigned int kind, const char *name,
		      struct bytes *body)
{
	uint32_t version = kind == 1 ? builder->version : 2;
	uint8_t begin = builder->version == 3 ? 4 : 5;
	struct bytes *trace = &builder->trace;

	if (builder->version == 6) {
		bytes_put(trace, kind << 24 | body->size, 4);
		move_bytes(trace, body);
		return;
	}
	put_raw(trace, (uint8_t[]){ begin, begin, 1 }, 3);
	bytes_put(trace, version, 4);
	bytes_put(trace, version < 4 ? version : 4, 4);
	bytes_put(trace, strlen(name), 4);
	put_raw(trace, name, strlen(name));
	bytes_put(trace, 6, 1);
	if (kind != 1) {
		bytes_put(trace, body->size, 4);
		bytes_pad(trace, -trace->size & 3);
	}
	move_bytes(trace, body);
	bytes_put(trace, 6, 1);
}

void builder_begin(struct builder *builder)
{
	static const uint16_t date[] = { 2024, 2, 4, 29, 12, 34, 56, 789 };
	struct bytes body = { 0 };

	if (builder->version > 3)
		put_raw(&builder->trace, "Nettrace", 8);
	if (builder->version == 6)
		put_raw(&builder->trace, (uint32_t[]){ 0, 6, 1 }, 12);
	else
		put_raw(&builder->trace, "\x14\0\0\0!FastSerialization.1", 24);
	put_raw(&body, date, sizeof(date));
	bytes_put(&body, BUILDER_START_TICKS, 8);
	bytes_put(&body, builder->ticks_per_second, 8);
	bytes_put(&body, builder->pointer_bytes, 4);
	if (builder->version == 6) {
		bytes_put(&body, 2, 4);
		put_string(&body, "HardwareThreadCount");
		put_string(&body, "8");
		put_string(&body, "ProcessId");
		put_string(&body, "4242");
	} else {
		put_raw(&body, (uint32_t[]){ BUILDER_PID, 8, 1000000 }, 12);
	}
	put_block(builder, 1, "Trace", &body);
}

static void put_compressed(struct builder *builder, const struct built_event *event)
{
	const struct built_event *last = &builder->last;
	uint32_t expected = last->sequence + (event->metadata_id != 0);
	bool new_id = event->metadata_id != last->metadata_id;
	bool jump = event->thread != last->thread || event->sequence != expected;
	bool new_size = event->payload.size != last->payload.size;
	struct bytes *rows = &builder->rows;

	bytes_put(rows,
		  (unsigned int)(new_id | jump * 6 | 8 | 16 | event->sorted << 6 | new_size << 7),
		  1);
	if (new_id)
		put_varuint(rows, event->metadata_id);
	if (jump) {
		put_varuint(rows, event->sequence - expected);
		put_varuint(rows, event->thread);
		put_varuint(rows, 1); /* processor */
		put_varuint(rows, event->thread);
	}
	put_varuint(rows, 300); /* stack */
	put_varuint(rows, event->ticks - last->ticks);
	bytes_pad(rows, builder->version == 6 ? 1 : 16); /* labels, or activity */
	if (new_size)
		put_varuint(rows, event->payload.size);
	put_raw(rows, event->payload.data, event->payload.size);
}

static void put_plain(struct builder *builder, const struct built_event *event)
{
	bool old = builder->version == 3;
	struct bytes row = { 0 };

	bytes_put(&row, event->metadata_id | (uint32_t)(event->sorted && !old) << 31, 4);
	if (old) {
		bytes_put(&row, event->thread, 4);
	} else {
		bytes_put(&row, event->sequence, 4);
		put_raw(&row, (uint64_t[]){ event->thread, event->thread, 0 }, 24);
	}
	bytes_put(&row, event->ticks, 8);
	bytes_pad(&row, builder->version == 6 ? 4 : 32);
	bytes_put(&row, event->payload.size, 4);
	put_raw(&row, event->payload.data, event->payload.size);
	bytes_pad(&row, old ? 4 : 0); /* an empty stack */
	bytes_put(&builder->rows, row.size, 4);
	move_bytes(&builder->rows, &row);
	if (builder->version < 6)
		bytes_pad(&builder->rows, -builder->rows.size & 3);
}

void builder_event(struct builder *builder, struct built_event event)
{
	if (!builder->rows.size && builder->version > 3) {
		bytes_put(&builder->rows, 24, 2); /* four bytes longer than today's header */
		bytes_put(&builder->rows, builder->compressed, 2);
		bytes_pad(&builder->rows, 20);
	}
	if (builder->compressed)
		put_compressed(builder, &event);
	else
		put_plain(builder, &event);
	builder->last = event;
	free(event.payload.data);
}

static void flush_as(struct builder *builder, unsigned int kind, const char *name)
{
	if (builder->rows.size)
		put_block(builder, kind, name, &builder->rows);
	builder->last = (struct built_event){ 0 };
}

void builder_flush(struct builder *builder)
{
	flush_as(builder, 2, "EventBlock");
}

static void put_sized_row(struct builder *builder, struct bytes *row)
{
	bytes_put(&builder->rows, row->size, 2);
	move_bytes(&builder->rows, row);
}

void builder_define(struct builder *builder, uint32_t metadata_id, const char *provider,
		    uint32_t event_id)
{
	struct bytes row = { 0 };

	builder_flush(builder);
	if (builder->version == 6) {
		put_varuint(&row, metadata_id);
		put_string(&row, provider);
		put_varuint(&row, event_id);
		bytes_pad(&row, 5); /* no name, fields or options */
		bytes_put(&builder->rows, 0, 2);
		put_sized_row(builder, &row);
	} else {
		bytes_put(&row, metadata_id, 4);
		do
			bytes_put(&row, (uint8_t)*provider, 2);
		while (*provider++);
		bytes_put(&row, event_id, 4);
		bytes_pad(&row, 22); /* no name; keywords, version and level; no fields */
		if (builder->version == 5)
			put_raw(&row, (uint8_t[]){ 1, 0, 0, 0, 1, 10 }, 6); /* an opcode tag */
		builder_event(builder, (struct built_event){ .payload = row });
	}
	flush_as(builder, 3, builder->version == 3 ? "EventBlock" : "MetadataBlock");
}

void builder_sequence_point(struct builder *builder, uint64_t thread, uint32_t sequence)
{
	struct bytes *rows = &builder->rows;

	builder_flush(builder);
	bytes_pad(rows, builder->version == 6 ? 12 : 8);
	bytes_put(rows, 1, 4);
	if (builder->version == 6) {
		put_varuint(rows, thread);
		put_varuint(rows, sequence);
	} else {
		bytes_put(rows, thread, 8);
		bytes_put(rows, sequence, 4);
	}
	flush_as(builder, 4, "SPBlock");
}

void builder_thread(struct builder *builder, uint64_t thread, uint32_t pid)
{
	struct bytes row = { 0 };

	builder_flush(builder);
	put_varuint(&row, thread);
	bytes_put(&row, 4, 1);
	put_string(&row, "key");
	put_string(&row, "value");
	bytes_put(&row, 2, 1);
	put_varuint(&row, pid);
	put_sized_row(builder, &row);
	flush_as(builder, 6, "");
}

void builder_remove_thread(struct builder *builder, uint64_t thread, uint32_t sequence)
{
	builder_flush(builder);
	put_varuint(&builder->rows, thread);
	put_varuint(&builder->rows, sequence);
	flush_as(builder, 7, "");
}

void builder_end(struct builder *builder)
{
	builder_flush(builder);
	bytes_pad(&builder->rows, 9);
	flush_as(builder, 99, "BlockOfTheFuture");
	if (builder->version == 6)
		bytes_put(&builder->trace, 0, 4);
	else
		bytes_put(&builder->trace, 1, 1);
}

void builder_free(struct builder *builder)
{
	free(builder->trace.data);
	free(builder->rows.data);
}
