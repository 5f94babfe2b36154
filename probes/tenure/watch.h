/* One libtenure process, watched through eBPF or through its shared ring. */
#ifndef PROBES_TENURE_WATCH_H
#define PROBES_TENURE_WATCH_H

#include "probes/process.h"
#include "probes/tenure/feed.h"
#include "probes/tenure/page_view.h"
#include "probes/tenure/ring.h"

enum watch_origin { WATCH_ATTACHED, WATCH_LAUNCHED, WATCH_FORKED };

struct watch {
	struct watch *next;
	struct process process;
	struct page_view view;
	struct usdt *usdt; /* NULL when the ring is read */
	struct ring_reader ring;
	struct feed feed;
	bool replaced; /* the process has run another program */
};

/* After a fall back to the ring, it succeeds and `problem` says why. */
int watch_open(struct watch **result, pid_t pid, enum watch_origin origin,
	       const struct watch_options *options, struct module **modules,
	       struct problem *problem);
/* SOURCE_IDLE, SOURCE_BUSY, or SOURCE_DONE when only watch_close() remains. */
enum source_state watch_drain(struct watch *watch, struct sink *sink);
void watch_close(struct watch *watch, struct sink *sink);

#endif
