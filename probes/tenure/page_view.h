/* A tool's mapping of a program's shared page. */
#ifndef PROBES_TENURE_PAGE_VIEW_H
#define PROBES_TENURE_PAGE_VIEW_H

#include "gc/trace/page.h"
#include "probes/source.h"

struct page_view {
	struct page *page;
	int fd; /* its own open file, which holds this tool's locks */
	ino_t inode;
};

/* The id of the thread that libtenure keeps for tools, or 0. */
pid_t page_view_service_thread(pid_t pid);
/* Whether the process has a page of its own. */
bool page_view_exists(pid_t pid);
int page_view_open(struct page_view *view, pid_t pid, struct problem *problem);
void page_view_close(struct page_view *view);
/* Wakes the program's service thread. */
void page_view_ring_doorbell(const struct page_view *view);

#endif
