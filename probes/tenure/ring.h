/* One reader's place in the shared ring. Each record is either read or counted as lost. */
#ifndef PROBES_TENURE_RING_H
#define PROBES_TENURE_RING_H

#include "gc/trace/page.h"

struct ring_reader {
	const struct page *page;
	uint64_t ticket;	 /* of the next frame */
	uint64_t lost;		 /* the caller takes it and leaves 0 */
	uint64_t stuck_since_ns; /* that frame has been unfinished; else 0 */
};

/* Starts at the present end. */
void ring_reader_init(struct ring_reader *reader, const struct page *page);
/*
 * False when no record is ready. A frame that its writer has not finished is waited
 * for, but not for long, and with `last` not at all.
 */
bool ring_read(struct ring_reader *reader, union record_words *record, bool last);

#endif
