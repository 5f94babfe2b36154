#include "gc/trace/emit.h"

#define _SDT_HAS_SEMAPHORES 1
/* libbpf cannot parse every memory operand that a compiler may choose. */
#define STAP_SDT_ARG_CONSTRAINT nr
#include <sys/sdt.h>

#include "gc/trace/hooks.h"

#define HEADER_WORDS (sizeof(struct ev_header) / 8)

/* The kernel only writes to a semaphore in a file-backed mapping, which .bss is not. */
#define SEMAPHORE(name) \
	__attribute__((section(".probes"), used)) volatile unsigned short tenure_##name##_semaphore;
#define EVENT(name, id, tail, description, fields) SEMAPHORE(name)
#include "gc/events.def"
#undef EVENT
SEMAPHORE(record)

bool trace_watched(void)
{
	unsigned int attached = tenure_record_semaphore;

#define EVENT(name, id, tail, description, fields) attached |= tenure_##name##_semaphore;
#include "gc/events.def"
#undef EVENT
	return attached || ring_wanted();
}

void emit_build(union record_words *record, enum ev_id id, const void *fields, size_t field_bytes,
		const void *tail, size_t tail_bytes)
{
	char *at = (char *)(record->words + HEADER_WORDS);

	if (tail_bytes > EV_MAX_TEXT)
		tail_bytes = EV_MAX_TEXT;
	record->header = (struct ev_header){
		.id = (uint16_t)id,
		.size_bytes = (uint16_t)(sizeof(record->header) + field_bytes + tail_bytes),
		.field_count = (uint16_t)(field_bytes / 8),
		.time_ns = os_now_ns(),
	};
	memcpy(at, fields, field_bytes);
	if (tail_bytes)
		memcpy(at + field_bytes, tail, tail_bytes);
	/* Pads the last word, and ends a text for bpftrace's str(). */
	memset(at + field_bytes + tail_bytes, 0, 8);
}

#define FIELD_ARG(name, n) \
	((n) < sizeof(struct ev_##name) / 8 ? record->words[HEADER_WORDS + (n)] : 0)

/* Out of line, so that each probe has one site. */
NOINLINE void emit_record(const union record_words *record)
{
	uint64_t size_bytes = record->header.size_bytes;

	/* The probes read the record behind the compiler's back. */
	__asm__ volatile("" : : "r"(record) : "memory");
	/* Tools take these two from other parts of the page. */
	if (record->header.id != EV_type && record->header.id != EV_gc_start) {
		if (ring_wanted())
			ring_write(shared_page, record);
		STAP_PROBE2(tenure, record, record, size_bytes);
	}
	switch (record->header.id) {
#define EVENT(name, id, tail, description, fields)                                       \
	case EV_##name:                                                                  \
		STAP_PROBE6(tenure, name, record, size_bytes, FIELD_ARG(name, 0),        \
			    FIELD_ARG(name, 1), FIELD_ARG(name, 2), FIELD_ARG(name, 3)); \
		break;
#include "gc/events.def"
	}
}
