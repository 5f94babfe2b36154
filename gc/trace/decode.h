/*
 * Records as the tool holds them, and the table that describes every event.
 * This is the reading side of record.h: it goes into the tool, not the library.
 */
#ifndef GC_TRACE_DECODE_H
#define GC_TRACE_DECODE_H

#include <stdbool.h>
#include <stddef.h>

#include "gc/trace/record.h"

enum ev_unit {
	EV_UNIT_COUNT,
	EV_UNIT_BYTES,
	EV_UNIT_NS,
	EV_UNIT_GEN,	/* 0 to 2 */
	EV_UNIT_REASON, /* enum ev_reason */
	EV_UNIT_FLAG,	/* 0 or 1 */
	EV_UNIT_ID,	/* a thread's */
	EV_UNIT_TYPE,	/* a number that a type event explains */
};

enum ev_tail { EV_TAIL_NONE, EV_TAIL_TEXT, EV_TAIL_STACK };

struct event_field {
	const char *name;
	enum ev_unit unit;
	const char *description;
};

struct event {
	const char *name;
	enum ev_id id;
	enum ev_tail tail;
	const char *description;
	const struct event_field *fields;
	size_t field_count;
};

/* NULL for an id that events.def lacks. Ids count from 1 with no gap. */
const struct event *event_by_id(unsigned int id);
/* "alloc_small" and so on; NULL for a number that is no reason. */
const char *event_reason_name(uint64_t reason);

/* Each field is EV_UNKNOWN or within its unit's range, which ends at INT64_MAX at most. */
struct record {
	enum ev_id id;
	uint32_t stack;	  /* as given to the sink's stack(); 0 for none */
	uint64_t time_ns; /* on the clock of run_info.start_ns */
	const char *text; /* a TEXT tail: raw bytes, not terminated, valid during the call */
	size_t text_bytes;
	union {
		uint64_t fields[EV_MAX_FIELDS];
#define EVENT(name, id, tail, description, fields) struct ev_##name name;
#include "gc/events.def"
#undef EVENT
	};
};

/* A STACK tail, before it is resolved. */
struct raw_stack {
	uint64_t addresses[EV_MAX_STACK];
	size_t depth;
};

/* Starts a record with every field unknown. */
void record_init(struct record *record, enum ev_id id, uint64_t time_ns);
/* For a record built from outside values: whether it keeps the promise above. */
bool record_valid(const struct record *record);
/*
 * Checks untrusted bytes, which must not change meanwhile; record->text points
 * into them. -ENOENT for a newer writer's event, -EBADMSG for a damaged one.
 */
int record_decode(const void *bytes, size_t size_bytes, struct record *record,
		  struct raw_stack *stack);

#endif
