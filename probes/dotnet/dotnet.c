#include "probes/dotnet/dotnet.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "probes/dotnet/clr.h"
#include "probes/dotnet/ipc.h"
#include "probes/foreign/follow.h"

#define SUSPEND_VARIABLE "DOTNET_DefaultDiagnosticPortSuspend"
#define READ_BYTES (128 << 10)
/* The runtime sends what it has every 100 ms, so after this long nothing older is on its way. */
#define QUIET_NS 200000000
#define STOP_TIMEOUT_MS 2000
#define EXIT_TIMEOUT_NS 2000000000 /* from the end of the trace to the end of the process */

struct dotnet_source {
	struct source source;
	struct process process;
	struct ipc_port port;
	struct run_info info;
	uint64_t session;
	int stream_fd;
	struct nettrace *trace;
	struct sink *sink;
	struct clr clr;
	bool begun;
	uint64_t heard_ns; /* when bytes, or the stream's end, last came */
	bool at_end;
	/* The trace's clock less ours. Both are monotonic, but a time namespace can shift one. */
	uint64_t clock_offset_ns;
};

static void begin_run(struct dotnet_source *self)
{
	const struct nettrace_info *trace = nettrace_info(self->trace);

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

/* True if it read some bytes. */
static bool read_stream(struct dotnet_source *self)
{
	uint8_t bytes[READ_BYTES];
	ssize_t size;

	if (self->at_end)
		return false;
	size = recv(self->stream_fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	self->heard_ns = monotonic_ns();
	self->at_end = size <= 0 || nettrace_feed(self->trace, bytes, (size_t)size) ||
		       nettrace_complete(self->trace);
	if (self->at_end)
		self->source.fd = -1; /* it would be readable for ever */
	return size > 0;
}

static int dotnet_drain(struct source *source, struct sink *sink, struct problem *problem)
{
	struct dotnet_source *self = (struct dotnet_source *)source;
	uint64_t now_ns = monotonic_ns();
	struct run_end end;
	/* Asked first: all that an ended process sent is then there to read. */
	bool ended = process_ended(&self->process, &end);

	self->sink = sink;
	if (read_stream(self))
		return SOURCE_BUSY;
	if (nettrace_error(self->trace))
		return problem_set(problem, -EBADMSG, "the trace of process %d %s",
				   self->process.pid, nettrace_error(self->trace));
	if (ended || (self->at_end && now_ns > self->heard_ns + EXIT_TIMEOUT_NS))
		return SOURCE_DONE;

	if (nettrace_info(self->trace) && now_ns > self->heard_ns + QUIET_NS) {
		begin_run(self);
		nettrace_flush(self->trace);
		clr_advance(&self->clr, now_ns - QUIET_NS + self->clock_offset_ns);
	} else if (nettrace_info(self->trace) && !self->begun) {
		begin_run(self);
		clr_advance(&self->clr, self->info.start_ns);
	}
	return SOURCE_IDLE;
}

/* Closing the socket would end the session too, but lose the events still in the runtime. */
static void stop_tracing(struct dotnet_source *self)
{
	struct pollfd stream = { .fd = self->stream_fd, .events = POLLIN };
	uint64_t deadline_ns = monotonic_ns() + 1000000ull * STOP_TIMEOUT_MS;
	int fd = ipc_stop_tracing(&self->port, self->session);

	while (!self->at_end && monotonic_ns() < deadline_ns)
		if (!read_stream(self))
			poll(&stream, 1, 50);
	if (fd >= 0)
		close(fd);
}

static void dotnet_close(struct source *source, struct sink *sink)
{
	struct dotnet_source *self = (struct dotnet_source *)source;
	struct run_end end;

	self->sink = sink;
	if (process_ended(&self->process, &end))
		while (read_stream(self))
			;
	else if (!self->at_end)
		stop_tracing(self);
	begin_run(self);
	nettrace_flush(self->trace);
	if (!process_ended(&self->process, &end) && !nettrace_complete(self->trace))
		end.how = RUN_CUT;
	end.time_ns += self->clock_offset_ns;
	clr_end(&self->clr, &end);

	close(self->stream_fd);
	nettrace_free(self->trace);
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
	self->trace =
		nettrace_new(&(struct nettrace_handler){ clr_wants, on_event, on_lost, self });
	err = self->trace ? ipc_find(&self->port, pid) : -ENOMEM;
	if (err)
		goto err_close;
	process_describe(&self->process, &self->info);
	self->stream_fd = ipc_start_tracing(&self->port, &self->session);
	if (self->stream_fd < 0) {
		err = self->stream_fd;
		goto err_close;
	}
	self->info.runtime = dotnet_runtime.name;
	self->info.transport = "eventpipe";
	self->info.from_start = from_start;
	self->heard_ns = monotonic_ns();
	self->source = (struct source){ .drain = dotnet_drain,
					.close = dotnet_close,
					.fd = self->stream_fd };
	*source = &self->source;
	return 0;

err_close:
	nettrace_free(self->trace);
	process_close(&self->process);
err_free:
	free(self);
	return explain_failure(pid, err, problem);
}

static bool is_host(const char *program)
{
	char config[PATH_MAX + 32];

	snprintf(config, sizeof(config), "%s.runtimeconfig.json", program);
	return !strcmp(basename(program), "dotnet") || !access(config, F_OK);
}

bool dotnet_hold(struct launch *launch, const char *program, const struct watch_options *options)
{
	static const char *const switches[] = { "DOTNET_EnableDiagnostics",
						"DOTNET_EnableDiagnostics_IPC",
						"COMPlus_EnableDiagnostics" };

	if (!is_host(program))
		return false;
	for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++) {
		if (strcmp(getenv(switches[i]) ?: "", "0") != 0)
			continue;
		watch_notice(options, "cannot watch %s: its diagnostics are off; unset %s",
			     launch->argv[0], switches[i]);
		return false;
	}
	/* If the user set it, another tool is to release the runtime. */
	return !getenv(SUSPEND_VARIABLE) && !launch_setenv(launch, SUSPEND_VARIABLE, "1");
}

void dotnet_release(pid_t pid)
{
	struct ipc_port port;

	if (ipc_find(&port, pid))
		return;
	/* Its children must not wait for a tool that may be gone by then. */
	ipc_set_variable(&port, SUSPEND_VARIABLE, "0");
	ipc_resume(&port);
}

static bool dotnet_detect(pid_t pid)
{
	struct ipc_port port;

	return !ipc_find(&port, pid);
}

static bool dotnet_excuse(pid_t pid, struct problem *problem)
{
	if (!process_has_mapped(pid, "libcoreclr.so"))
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
