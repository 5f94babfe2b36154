/*
 * Reads EventPipe's trace format, versions 3 (NetPerf) to 6, from bytes as they come.
 * It hands over the events that its user wants, in time order, and counts dropped ones.
 */
#ifndef PROBES_DOTNET_NETTRACE_H
#define PROBES_DOTNET_NETTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLR_PROVIDER_NAME "Microsoft-Windows-DotNETRuntime"

struct nettrace_info {
	unsigned int version;
	unsigned int pointer_bytes;
	uint32_t pid;	      /* 0 when the trace names none */
	uint64_t start_ns;    /* on the events' clock */
	int64_t start_utc_ns; /* the same moment, since 1970 */
};

struct nettrace_event {
	uint64_t time_ns;
	uint64_t thread;
	uint32_t pid;
	uint32_t id; /* never 0 */
	uint32_t size_bytes;
	const uint8_t *payload;
};

struct nettrace_handler {
	/* Asked about the runtime's own events; other providers' are skipped. */
	bool (*wants)(uint32_t id);
	void (*event)(void *arg, const struct nettrace_event *event);
	/* The writer dropped events of process `pid` just before this point in time. */
	void (*lost)(void *arg, uint32_t pid, uint64_t count);
	void *arg;
};

struct nettrace;

struct nettrace *nettrace_new(const struct nettrace_handler *handler);
void nettrace_free(struct nettrace *trace);

/* Returns 0, -ENOMEM or -EBADMSG. After an error nothing more is read. */
int nettrace_feed(struct nettrace *trace, const void *bytes, size_t size);
/* Hands over the events held back for sorting: at the end, or when the writer has gone quiet. */
void nettrace_flush(struct nettrace *trace);

/* NULL until the trace's head has been read. */
const struct nettrace_info *nettrace_info(const struct nettrace *trace);
/* The time of the latest event so far, wanted or not. */
uint64_t nettrace_latest_ns(const struct nettrace *trace);
/* The end marker has been read. */
bool nettrace_complete(const struct nettrace *trace);
/* What nettrace_feed() objected to, to follow the file's name; NULL if nothing. */
const char *nettrace_error(const struct nettrace *trace);

#endif
