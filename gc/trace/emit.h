/* Sends records to whoever listens, by probe and by ring. Safe in any hook. */
#ifndef GC_TRACE_EMIT_H
#define GC_TRACE_EMIT_H

#include "gc/os/sync.h"
#include "gc/trace/shared.h"

/* The kernel raises a probe's semaphore while something is attached to it. */
#define EVENT(name, id, tail, description, fields) \
	extern volatile unsigned short tenure_##name##_semaphore;
#include "gc/events.def"
#undef EVENT
/* This one carries all that the ring does: each probe takes a tenth of a second to detach. */
extern volatile unsigned short tenure_records_semaphore;

#define probe_attached(name) (tenure_##name##_semaphore != 0)
#define event_wanted(name) (ring_wanted() || probe_attached(records) || probe_attached(name))

static inline bool ring_wanted(void)
{
	return READ_ONCE(shared_ring_wanted);
}

static inline bool every_event_wanted(void)
{
	return READ_ONCE(shared_every_event);
}

/* The tail is cut at EV_MAX_TEXT. */
void emit_build(union record_words *record, enum ev_id id, const void *fields, size_t field_bytes,
		const void *tail, size_t tail_bytes);
void emit_record(const union record_words *record);
/* Drops what waited for a tool that has gone, or for the parent's. From a thread that cannot be
 * stopped. */
void emit_forget_batch(bool forked);

#define EVENT(name, id, tail, description, fields)                                             \
	static inline void emit_##name(const struct ev_##name *event, const void *tail_start,  \
				       size_t tail_bytes)                                      \
	{                                                                                      \
		union record_words record;                                                     \
                                                                                               \
		if (!event_wanted(name))                                                       \
			return;                                                                \
		emit_build(&record, EV_##name, event, sizeof(*event), tail_start, tail_bytes); \
		emit_record(&record);                                                          \
	}
#include "gc/events.def"
#undef EVENT

#endif
