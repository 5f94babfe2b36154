#include "gc/trace/decode.h"

#include <errno.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define FIELD(name, unit, description) { #name, EV_UNIT_##unit, description },
#define EVENT(name, id, tail, description, fields)       \
	[id] = { #name,                                  \
		 EV_##name,                              \
		 EV_TAIL_##tail,                         \
		 description,                            \
		 (const struct event_field[]){ fields }, \
		 sizeof(struct ev_##name) / sizeof(uint64_t) },
static const struct event events[] = {
#include "gc/events.def"
};

static const char *const reason_names[] = {
	[EV_REASON_ALLOC_SMALL] = "alloc_small",
	[EV_REASON_ALLOC_LARGE] = "alloc_large",
	[EV_REASON_INDUCED] = "induced",
	[EV_REASON_LOW_MEMORY] = "low_memory",
	[EV_REASON_MEMORY_PRESSURE] = "memory_pressure",
	[EV_REASON_OUT_OF_MEMORY] = "out_of_memory",
	[EV_REASON_STRESS] = "stress",
	[EV_REASON_NO_GC_REGION] = "no_gc_region",
	[EV_REASON_SNAPSHOT] = "snapshot",
	[EV_REASON_IDLE] = "idle",
	[EV_REASON_OTHER] = "other",
};

static const uint64_t unit_max[] = {
	[EV_UNIT_COUNT] = INT64_MAX, [EV_UNIT_BYTES] = INT64_MAX,	 [EV_UNIT_NS] = INT64_MAX,
	[EV_UNIT_GEN] = 2,	     [EV_UNIT_REASON] = EV_REASON_OTHER, [EV_UNIT_FLAG] = 1,
	[EV_UNIT_ID] = INT32_MAX,    [EV_UNIT_TYPE] = UINT32_MAX,
};

const struct event *event_by_id(unsigned int id)
{
	return id && id < COUNT_OF(events) ? &events[id] : NULL;
}

const char *event_reason_name(uint64_t reason)
{
	return reason < COUNT_OF(reason_names) ? reason_names[reason] : NULL;
}

void record_init(struct record *record, enum ev_id id, uint64_t time_ns)
{
	record->id = id;
	record->stack = 0;
	record->time_ns = time_ns;
	record->text = "";
	record->text_bytes = 0;
	memset(record->fields, 0xff, sizeof(record->fields));
}

bool record_valid(const struct record *record)
{
	const struct event *event = event_by_id(record->id);

	if (!event || record->time_ns > INT64_MAX || record->text_bytes > EV_MAX_TEXT)
		return false;
	for (size_t i = 0; i < event->field_count; i++) {
		uint64_t value = record->fields[i];

		if (value != EV_UNKNOWN && value > unit_max[event->fields[i].unit])
			return false;
	}
	return true;
}

int record_decode(const void *bytes, size_t size_bytes, struct record *record,
		  struct raw_stack *stack)
{
	const char *fields = (const char *)bytes + sizeof(struct ev_header), *tail;
	size_t field_bytes, tail_bytes, known_bytes;
	const struct event *event;
	struct ev_header header;

	if (size_bytes < sizeof(header) || size_bytes > EV_MAX_BYTES)
		return -EBADMSG;
	memcpy(&header, bytes, sizeof(header));
	field_bytes = header.field_count * sizeof(uint64_t);
	if (header.size_bytes != size_bytes || field_bytes > size_bytes - sizeof(header))
		return -EBADMSG;
	stack->depth = 0;
	event = event_by_id(header.id);
	if (!event)
		return -ENOENT;

	record_init(record, event->id, header.time_ns);
	known_bytes = event->field_count * sizeof(uint64_t);
	memcpy(record->fields, fields, field_bytes < known_bytes ? field_bytes : known_bytes);
	tail = fields + field_bytes;
	tail_bytes = size_bytes - sizeof(header) - field_bytes;
	if (event->tail == EV_TAIL_TEXT) {
		record->text = tail;
		record->text_bytes = tail_bytes;
	} else if (event->tail == EV_TAIL_STACK) {
		if (tail_bytes % sizeof(uint64_t) || tail_bytes > sizeof(stack->addresses))
			return -EBADMSG;
		memcpy(stack->addresses, tail, tail_bytes);
		stack->depth = tail_bytes / sizeof(uint64_t);
	}
	return record_valid(record) ? 0 : -EBADMSG;
}
