#include "probes/dotnet/stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "probes/process.h"

#define READ_BYTES (128 << 10)
#define STOP_TIMEOUT_NS 2000000000

int stream_open(struct stream *stream, const struct ipc_port *port, enum ipc_trace trace,
		const struct nettrace_handler *handler)
{
	int fd;

	*stream = (struct stream){ .port = port, .fd = -1, .trace = nettrace_new(handler) };
	fd = stream->trace ? ipc_start_tracing(port, trace, &stream->session) : -ENOMEM;
	if (fd < 0)
		return fd;
	stream->fd = fd;
	stream->heard_ns = monotonic_ns();
	return 0;
}

static void hang_up(struct stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = -1;
}

bool stream_read(struct stream *stream)
{
	uint8_t bytes[READ_BYTES];
	ssize_t size;

	if (stream->fd < 0)
		return false;
	size = recv(stream->fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	stream->heard_ns = monotonic_ns();
	if (size <= 0 || nettrace_feed(stream->trace, bytes, (size_t)size) ||
	    nettrace_complete(stream->trace))
		hang_up(stream);
	return size > 0;
}

void stream_finish(struct stream *stream, bool running)
{
	int stop_fd =
		running && stream->fd >= 0 ? ipc_stop_tracing(stream->port, stream->session) : -1;
	uint64_t deadline_ns = monotonic_ns() + STOP_TIMEOUT_NS;

	while (stream->fd >= 0 && monotonic_ns() < deadline_ns) {
		if (stream_read(stream))
			continue;
		if (stop_fd < 0)
			break;
		poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1,
		     stream->fd < 0 ? 0 : 50);
	}
	if (stop_fd >= 0)
		close(stop_fd);
	if (stream->trace)
		nettrace_flush(stream->trace);
}

void stream_abandon(struct stream *stream)
{
	/* Left to itself, the runtime would notice only after writing out its backlog. */
	int stop_fd = ipc_stop_tracing(stream->port, stream->session);

	if (stop_fd >= 0)
		close(stop_fd);
	hang_up(stream);
}

void stream_close(struct stream *stream)
{
	hang_up(stream);
	nettrace_free(stream->trace);
}
