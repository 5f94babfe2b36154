#include "probes/dotnet/scout.h"

#include <stdlib.h>

#include "probes/dotnet/cursor.h"
#include "probes/dotnet/events.h"

#define MAX_AHEAD_BYTES (16 << 20)

static bool is_start(uint32_t id)
{
	return id == CLR_GC_START;
}

static void on_start(void *arg, const struct nettrace_event *event)
{
	struct cursor payload = cursor_over(event->payload, event->size_bytes);
	struct scout *scout = arg;

	scout->saw_collection = true;
	if (cursor_u32(&payload) == 1 && !scout->from_start) {
		scout->from_start = true;
		scout->pid = event->pid;
	}
}

static void on_lost(void *arg, uint32_t pid, uint64_t count)
{
	(void)arg, (void)pid, (void)count;
}

void scout_start(struct scout *scout)
{
	*scout = (struct scout){
		.trace = nettrace_new(
			&(struct nettrace_handler){ is_start, on_start, on_lost, scout }),
	};
}

bool scout_feed(struct scout *scout, const void *bytes, size_t size_bytes)
{
	size_t total_bytes = scout->size_bytes + size_bytes;
	uint8_t *grown;

	if (!scout->trace || scout->saw_collection || nettrace_error(scout->trace) ||
	    total_bytes > MAX_AHEAD_BYTES)
		return false;
	grown = realloc(scout->bytes, total_bytes ?: 1);
	if (!grown)
		return false;
	scout->bytes = grown;
	memcpy(scout->bytes + scout->size_bytes, bytes, size_bytes);
	scout->size_bytes = total_bytes;
	nettrace_feed(scout->trace, bytes, size_bytes);
	return true;
}

void scout_finish(struct scout *scout, struct nettrace *trace)
{
	if (scout->trace)
		nettrace_flush(scout->trace);
	nettrace_feed(trace, scout->bytes, scout->size_bytes);
	nettrace_free(scout->trace);
	free(scout->bytes);
	scout->trace = NULL;
	scout->bytes = NULL;
	scout->size_bytes = 0;
}
