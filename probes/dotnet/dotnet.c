#include "probes/dotnet/dotnet.h"

#include <errno.h>
#include <stdlib.h>

#include "probes/dotnet/clr.h"
#include "probes/dotnet/events.h"
#include "probes/dotnet/stream.h"
#include "probes/foreign/follow.h"
#include "probes/maps.h"

/* The runtime sends what it has every 100 ms, so after this long nothing older is on its way. */
#define QUIET_NS 200000000
/*
 * A name triples what tracing adds to a finalizer, so names are given up past this many in
 * a second. Types that are so common are named by the allocation samples.
 */
#define MAX_NAMED_FINALIZERS 20000
#define EXIT_TIMEOUT_NS 2000000000 /* from the end of the trace to the end of the process */

struct dotnet_source {
	struct source source;
	struct process process;
	struct ipc_port port;
	struct run_info info;
	struct stream events, names;
	struct sink *sink;
	struct clr clr;
	bool begun;
	uint64_t second_ends_ns, names_this_second;
	/* The trace's clock less ours. Both are monotonic, but a time namespace can shift one. */
	uint64_t clock_offset_ns;
};

static void begin_run(struct dotnet_source *self)
{
	const struct nettrace_info *trace = nettrace_info(self->events.trace);

	if (self->begun)
		return;
	if (trace &&
	    llabs((int64_t)(trace->start_ns - self->info.start_ns)) > 1000000ll * IPC_TIMEOUT_MS)
		self->clock_offset_ns = trace->start_ns - self->info.start_ns;
	self->info.start_ns += self->clock_offset_ns;
	clr_begin(&self->clr, self->sink, &self->info, &self->process,
		  trace ? trace->pointer_bytes : sizeof(void *));
	self->begun = true;
}

static void on_event(void *arg, const struct nettrace_event *event)
{
	struct dotnet_source *self = arg;

	begin_run(self);
	clr_event(&self->clr, event);
}

static void on_lost(void *arg, uint32_t pid, uint64_t count)
{
	struct dotnet_source *self = arg;

	(void)pid;
	begin_run(self);
	clr_lost(&self->clr, count);
}

static bool is_type_name(uint32_t id)
{
	return id == CLR_BULK_TYPE;
}

static void on_name(void *arg, const struct nettrace_event *event)
{
	struct dotnet_source *self = arg;

	if (event->time_ns >= self->second_ends_ns) {
		self->second_ends_ns = event->time_ns + 1000000000;
		self->names_this_second = 0;
	}
	self->names_this_second++;
	on_event(self, event);
}

static void on_lost_name(void *arg, uint32_t pid, uint64_t count)
{
	(void)pid;
	((struct dotnet_source *)arg)->names_this_second += count;
}

/* True if there were some. */
static bool read_names(struct dotnet_source *self)
{
	if (!self->begun || !stream_read(&self->names))
		return false;
	nettrace_flush(self->names.trace);
	if (self->names.fd >= 0 && self->names_this_second > MAX_NAMED_FINALIZERS)
		stream_abandon(&self->names);
	return true;
}

static int dotnet_drain(struct source *source, struct sink *sink, struct problem *problem)
{
	struct dotnet_source *self = (struct dotnet_source *)source;
	struct stream *events = &self->events;
	struct run_end now;
	/* Asked first: all that an ended process sent is then there to read. */
	bool ended = process_ended(&self->process, &now), busy;

	self->sink = sink;
	busy = stream_read(events);
	busy |= read_names(self);
	source->fd = events->fd;
	if (busy)
		return SOURCE_BUSY;
	if (nettrace_error(events->trace))
		return problem_set(problem, -EBADMSG, "the trace of process %d %s",
				   self->process.pid, nettrace_error(events->trace));
	if (ended || (events->fd < 0 && now.time_ns > events->heard_ns + EXIT_TIMEOUT_NS))
		return SOURCE_DONE;

	if (nettrace_info(events->trace) && !self->begun) {
		begin_run(self);
		clr_advance(&self->clr, self->info.start_ns);
	}
	if (self->begun && now.time_ns > events->heard_ns + QUIET_NS) {
		nettrace_flush(events->trace);
		clr_advance(&self->clr, now.time_ns - QUIET_NS + self->clock_offset_ns);
	}
	return SOURCE_IDLE;
}

static void dotnet_close(struct source *source, struct sink *sink)
{
	struct dotnet_source *self = (struct dotnet_source *)source;
	struct run_end end;
	bool running = !process_ended(&self->process, &end);

	self->sink = sink;
	stream_finish(&self->events, running);
	begin_run(self);
	stream_finish(&self->names, running);
	running = !process_ended(&self->process, &end);
	if (!nettrace_complete(self->events.trace)) {
		if (running)
			end.how = RUN_CUT;
		else
			ledger_lost(&self->clr.ledger, 1); /* its last batch, of unknown size */
	}
	end.time_ns += self->clock_offset_ns;
	clr_end(&self->clr, &end);

	stream_close(&self->names);
	stream_close(&self->events);
	process_close(&self->process);
	free(self);
}

static int explain_failure(pid_t pid, int err, struct problem *problem)
{
	const char *cause = strerror(-err);

	if (err == -ETIMEDOUT)
		cause = "it does not answer; is it stopped?";
	else if (err == -EPERM)
		cause = "its diagnostics socket belongs to another process";
	else if (err == -EPROTO)
		cause = "its runtime refused to start a trace";
	return problem_set(problem, err, "cannot watch .NET process %d: %s", pid, cause);
}

int dotnet_attach(pid_t pid, bool from_start, struct source **source, struct problem *problem)
{
	struct dotnet_source *self = calloc(1, sizeof(*self));
	int err = self ? process_open(&self->process, pid) : -ENOMEM;

	if (err)
		goto err_free;
	err = ipc_find(&self->port, pid);
	if (err)
		goto err_close_process;
	process_describe(&self->process, &self->info);
	err = stream_open(&self->events, &self->port, IPC_TRACE_COLLECTOR,
			  &(struct nettrace_handler){ clr_wants, on_event, on_lost, self });
	if (err)
		goto err_close_events;
	/* Without it the figures are the same, and some types have no name. */
	stream_open(&self->names, &self->port, IPC_TRACE_TYPE_NAMES,
		    &(struct nettrace_handler){ is_type_name, on_name, on_lost_name, self });

	self->info.runtime = dotnet_runtime.name;
	self->info.transport = "eventpipe";
	self->info.from_start = from_start;
	self->source = (struct source){ .drain = dotnet_drain,
					.close = dotnet_close,
					.fd = self->events.fd };
	*source = &self->source;
	return 0;

err_close_events:
	stream_close(&self->events);
err_close_process:
	process_close(&self->process);
err_free:
	free(self);
	return explain_failure(pid, err, problem);
}

static bool dotnet_detect(pid_t pid)
{
	struct ipc_port port;

	return !ipc_find(&port, pid);
}

static bool is_runtime_library(const struct mapping *mapping, void *arg)
{
	(void)arg;
	return strstr(mapping->path, "/libcoreclr.so");
}

static bool dotnet_excuse(pid_t pid, struct problem *problem)
{
	if (!maps_find(pid, is_runtime_library, NULL))
		return false;
	problem_set(
		problem, -ENOTSUP,
		"process %d runs .NET but has no diagnostics socket: its diagnostics are off "
		"(DOTNET_EnableDiagnostics=0), or the socket in its temporary folder was deleted",
		pid);
	return true;
}

static int attach_late(pid_t pid, const struct watch_options *options, struct source **source,
		       struct problem *problem)
{
	(void)options;
	return dotnet_attach(pid, false, source, problem);
}

const struct runtime dotnet_runtime = {
	.name = "dotnet",
	.detect = dotnet_detect,
	.excuse = dotnet_excuse,
	.attach = attach_late,
	.prepare = follow_prepare, /* for the JVM and CPython too: one look serves all three */
};
