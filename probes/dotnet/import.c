#include "probes/dotnet/import.h"

#include <errno.h>
#include <stdlib.h>

#include "probes/dotnet/clr.h"
#include "probes/dotnet/events.h"
#include "probes/dotnet/scout.h"

struct import {
	const char *name;
	struct sink *sink;
	struct scout scout;
	struct nettrace *trace;
	struct id_map pids; /* value[0] is the index in `runs` */
	struct clr *runs[IMPORT_MAX_PROCESSES];
	uint32_t run_count;
	uint64_t lost;
	uint64_t lost_early; /* before the process had a run; the next run to begin bears it */
	bool crowded;	     /* a process found no room */
};

static struct clr *find_run(struct import *import, uint32_t pid)
{
	struct id_entry *entry = id_map_find(&import->pids, pid);

	return entry ? import->runs[entry->value[0]] : NULL;
}

static struct clr *begin_run(struct import *import, uint32_t pid)
{
	const struct nettrace_info *trace = nettrace_info(import->trace);
	struct run_info info = {
		.pid = (int)(pid & INT32_MAX),
		.command = import->name,
		.runtime = "dotnet",
		.transport = "file",
		.start_ns = trace->start_ns & INT64_MAX,
		.started_at_ns = trace->start_utc_ns,
		.from_start = import->scout.from_start && import->scout.pid == pid,
	};
	struct clr *clr = import->run_count < IMPORT_MAX_PROCESSES ? malloc(sizeof(*clr)) : NULL;
	struct id_entry *entry = clr ? id_map_get(&import->pids, pid) : NULL;

	if (!entry) {
		free(clr);
		import->crowded = true;
		return NULL;
	}
	entry->value[0] = import->run_count;
	import->runs[import->run_count++] = clr;
	clr_begin(clr, import->sink, &info, NULL, trace->pointer_bytes);
	clr_lost(clr, import->lost_early);
	import->lost_early = 0;
	return clr;
}

/* Profilers suspend threads and name types too, in traces that say nothing of the collector. */
static bool is_of_collector(const struct nettrace_event *event)
{
	switch (event->id) {
	case CLR_SUSPEND_BEGIN:
		return event->size_bytes && event->payload[0] == CLR_SUSPEND_FOR_GC;
	case CLR_SUSPEND_END:
	case CLR_RESTART_END:
	case CLR_BULK_TYPE:
		return false;
	default:
		return true;
	}
}

static void on_event(void *arg, const struct nettrace_event *event)
{
	struct import *import = arg;
	struct clr *clr = find_run(import, event->pid);

	if (!clr && is_of_collector(event))
		clr = begin_run(import, event->pid);
	if (clr)
		clr_event(clr, event);
}

static void on_lost(void *arg, uint32_t pid, uint64_t count)
{
	struct import *import = arg;
	struct clr *clr = find_run(import, pid);

	import->lost += count;
	if (clr)
		clr_lost(clr, count);
	else
		import->lost_early += count;
}

struct import *import_new(const char *name, struct sink *sink)
{
	struct import *import = calloc(1, sizeof(*import));

	if (!import)
		return NULL;
	import->name = name;
	import->sink = sink;
	import->trace =
		nettrace_new(&(struct nettrace_handler){ clr_wants, on_event, on_lost, import });
	if (!import->trace) {
		free(import);
		return NULL;
	}
	scout_start(&import->scout);
	return import;
}

bool import_feed(struct import *import, const void *bytes, size_t size_bytes)
{
	if (scout_feed(&import->scout, bytes, size_bytes))
		return true;
	scout_finish(&import->scout, import->trace);
	return !nettrace_feed(import->trace, bytes, size_bytes) && !import->crowded;
}

static void describe_outcome(const struct import *import, struct problem *problem)
{
	const char *name = import->name;

	if (nettrace_error(import->trace))
		problem_set(problem, 0, "%s %s", name, nettrace_error(import->trace));
	else if (import->crowded)
		problem_set(problem, 0, "%s has over %d .NET processes", name,
			    IMPORT_MAX_PROCESSES);
	else if (!nettrace_info(import->trace))
		problem_set(problem, 0, "%s is empty, or cut before its first event", name);
	else if (import->run_count)
		problem_set(problem, 0, "%s is cut short", name);
	else
		problem_set(problem, 0,
			    "%s %s no GC events; trace the provider " CLR_PROVIDER_NAME ":1:5",
			    name,
			    nettrace_complete(import->trace) ? "holds" : "is cut short, and holds");
}

int import_finish(struct import *import, struct import_summary *summary, struct problem *problem)
{
	struct run_end end = { 0 };

	scout_finish(&import->scout, import->trace);
	nettrace_flush(import->trace);
	end.time_ns = nettrace_latest_ns(import->trace);
	*summary = (struct import_summary){
		.runs = import->run_count,
		.lost = import->lost,
		.complete = nettrace_complete(import->trace) && !import->crowded,
	};
	describe_outcome(import, problem);
	end.how = summary->complete ? RUN_DETACHED : RUN_CUT;
	for (uint32_t i = 0; i < import->run_count; i++) {
		clr_end(import->runs[i], &end);
		summary->collections += import->runs[i]->ledger.heap.gen0_collections;
		free(import->runs[i]);
	}
	id_map_clear(&import->pids);
	nettrace_free(import->trace);
	free(import);
	return summary->runs ? 0 : -ENODATA;
}
