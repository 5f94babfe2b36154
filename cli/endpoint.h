/* The HTTP side of `tenure serve`: /metrics, answered on a thread of its own. */
#ifndef CLI_ENDPOINT_H
#define CLI_ENDPOINT_H

#include "gc/trace/problem.h"
#include "storage/export/prometheus.h"

struct endpoint {
	struct MHD_Daemon *daemon;
	char url[128];
};

/* `address` is PORT, on loopback; or IP:PORT, with an IPv6 address in brackets. */
int endpoint_open(struct endpoint *endpoint, const char *address, struct fleet *fleet,
		  struct problem *problem);
void endpoint_close(struct endpoint *endpoint);

#endif
