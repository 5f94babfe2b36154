/*
 * The bytes of a record, as both transports carry them and as every other
 * runtime's source builds them: a header, the event's fields, then its tail.
 */
#ifndef GC_TRACE_RECORD_H
#define GC_TRACE_RECORD_H

#include <stdint.h>

#define EV_UNKNOWN UINT64_MAX

#define EV_MAX_FIELDS 48
#define EV_MAX_STACK 16 /* return addresses in a STACK tail */
#define EV_MAX_TEXT 512 /* bytes in a TEXT tail */
#define EV_MAX_BYTES 1024
#define EV_MAX_TYPES 65536 /* the ids of libtenure's types stay below this */

enum ev_reason {
	EV_REASON_ALLOC_SMALL,	   /* a generation's budget was spent */
	EV_REASON_ALLOC_LARGE,	   /* the LOH's budget was spent */
	EV_REASON_INDUCED,	   /* the program asked */
	EV_REASON_LOW_MEMORY,	   /* near the heap limit, or the system is short */
	EV_REASON_MEMORY_PRESSURE, /* declared outside memory */
	EV_REASON_OUT_OF_MEMORY,   /* an allocation failed */
	EV_REASON_STRESS,
	EV_REASON_NO_GC_REGION, /* making room for one */
	EV_REASON_SNAPSHOT,
	EV_REASON_IDLE,	 /* the program came to rest after the heap had grown */
	EV_REASON_OTHER, /* another runtime's reason with no counterpart here */
};

struct ev_header {
	uint16_t id;
	uint16_t size_bytes;  /* of the whole record, tail included */
	uint16_t field_count; /* a newer writer may send more than the reader knows */
	uint16_t reserved;
	uint64_t time_ns; /* CLOCK_MONOTONIC */
};

enum ev_id {
#define EVENT(name, id, tail, description, fields) EV_##name = (id),
#include "gc/events.def"
#undef EVENT
};

#define FIELD(name, unit, description) uint64_t name;
#define EVENT(name, id, tail, description, fields) \
	struct ev_##name {                         \
		fields                             \
	};
#include "gc/events.def"
#undef EVENT
#undef FIELD

#endif
