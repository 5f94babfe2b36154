/* Writes traces as the specification describes them, for what no runtime here produces. */
#ifndef TESTS_UNIT_RUNTIMES_TRACE_BUILDER_H
#define TESTS_UNIT_RUNTIMES_TRACE_BUILDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILDER_PID 4242
#define BUILDER_START_TICKS 1000
#define BUILDER_START_UTC_NS 1709210096789000000 /* 2024-02-29 12:34:56.789 */

struct bytes {
	uint8_t *data;
	size_t size;
};

void bytes_put(struct bytes *bytes, uint64_t value, size_t size);
void bytes_pad(struct bytes *bytes, size_t size);
void bytes_put_utf16(struct bytes *bytes, const uint_least16_t *text);

struct built_event {
	uint32_t metadata_id, sequence;
	uint64_t thread, ticks;
	bool sorted;
	struct bytes payload;
};

/* Set the first four fields, then call builder_begin(). */
struct builder {
	unsigned int version, pointer_bytes;
	uint64_t ticks_per_second;
	bool compressed;
	struct bytes trace, rows;
	struct built_event last;
};

void builder_begin(struct builder *builder);
void builder_define(struct builder *builder, uint32_t metadata_id, const char *provider,
		    uint32_t event_id);
/* Frees the payload. */
void builder_event(struct builder *builder, struct built_event event);
/* Ends the block of events. */
void builder_flush(struct builder *builder);
void builder_sequence_point(struct builder *builder, uint64_t thread, uint32_t sequence);
/* Version 6 only. */
void builder_thread(struct builder *builder, uint64_t thread, uint32_t pid);
void builder_remove_thread(struct builder *builder, uint64_t thread, uint32_t sequence);
void builder_end(struct builder *builder);
void builder_free(struct builder *builder);

#endif
