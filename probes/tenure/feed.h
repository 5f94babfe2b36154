/* Turns one process's untrusted bytes, from either transport, into a run for a sink. */
#ifndef PROBES_TENURE_FEED_H
#define PROBES_TENURE_FEED_H

#include "gc/trace/page.h"
#include "probes/symbols/stacks.h"

struct feed {
	struct sink *sink; /* the caller sets it before each use */
	const struct page *page;
	struct run_info info;
	struct stacks stacks;
	uint64_t rss_bytes;    /* for heap records that come without it */
	uint64_t lost;	       /* since the last feed_flush() */
	int64_t clock_lead_ns; /* of the program's clock over ours */

	bool begun;
	int64_t run;
	uint64_t now_ns; /* when the clock was last read */
	uint32_t type_words;
	uint64_t heap_ns, phase_ns; /* times of the latest records of these two kinds */
	/* What held when watching began, until the run begins; an id of 0 is none. */
	struct record opening_heap;
	union record_words opening_phase;
};

void feed_init(struct feed *feed, const struct page *page, const struct run_info *info,
	       struct module **modules);
void feed_bytes(struct feed *feed, const void *bytes, size_t size_bytes);
/* After each batch. */
void feed_flush(struct feed *feed);
/* Ends the run and frees the feed. */
void feed_end(struct feed *feed, const struct run_end *end);

#endif
