/* The program's side of the shared page. */
#ifndef GC_TRACE_SHARED_H
#define GC_TRACE_SHARED_H

#include "gc/trace/page.h"

/* NULL before shared_open(), and if the system refused it: only the probes work then. */
extern struct page *shared_page;
/* Which locks tools held at the last shared_look(). */
extern bool shared_ring_wanted, shared_every_event;

/* Makes the page unless it exists. */
void shared_open(void);
/* In a forked child: swaps the parent's page for a new one with the same types and phase. */
void shared_reopen(void);
/* The page's descriptor; -1 if there is none, or the program has closed it. */
int shared_fd(void);
void shared_look(void);
void shared_add_type(const union record_words *record);

#endif
