#include "probes/dotnet/ipc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "probes/dotnet/clr.h"
#include "probes/dotnet/events.h"

#define MAGIC "DOTNET_IPC_V1"
#define HEADER_BYTES 20
#define BUFFER_MB 64 /* the most that unread events may take in the watched process */
#define STAT_START_TIME_FIELD 22
#define LISTEN_WAIT_MS 500

/* As on the wire: the set in the low byte, the command in the high one. */
enum command {
	STOP_TRACING = 0x0102,
	COLLECT_TRACING_2 = 0x0302, /* .NET Core 3: no rundown */
	COLLECT_TRACING_3 = 0x0402, /* .NET 8: no stacks */
	COLLECT_TRACING_5 = 0x0602, /* .NET 10: only the listed events */
	RESUME_RUNTIME = 0x0104,
	SET_VARIABLE = 0x0304,
	REPLY_OK = 0x00ff,
};

/* Every message here is far shorter. */
struct message {
	uint8_t bytes[512];
	size_t size;
};

static void put(struct message *message, uint64_t value, size_t size)
{
	value = htole64(value);
	memcpy(message->bytes + message->size, &value, size);
	message->size += size;
}

static void put_string(struct message *message, const char *ascii)
{
	put(message, strlen(ascii) + 1, 4);
	do
		put(message, (uint8_t)*ascii, 2);
	while (*ascii++);
}

static void begin_message(struct message *message, enum command command)
{
	memcpy(message->bytes, MAGIC, sizeof(MAGIC));
	message->size = sizeof(MAGIC);
	put(message, 0, 2); /* the size, set on sending */
	put(message, command, 2);
	put(message, 0, 2);
}

/* The id by which the process knows itself: the last of those in nested PID namespaces. */
static long innermost_pid(pid_t pid)
{
	char *ids = process_read_item(pid, "status", '\n', "NSpid:");
	const char *last = ids ? strrchr(ids, '\t') : NULL;
	long own = last ? strtol(last, NULL, 10) : pid;

	free(ids);
	return own;
}

int ipc_find(struct ipc_port *port, pid_t pid)
{
	char *setting = process_read_item(pid, "environ", '\0', "TMPDIR=");
	const char *folder = setting && *setting ? setting : "/tmp";
	struct stat status;

	port->pid = pid;
	snprintf(port->path, sizeof(port->path),
		 "/proc/%d/%s/%s/" IPC_SOCKET_PREFIX "%ld-%lld-socket", pid,
		 *folder == '/' ? "root" : "cwd", folder, innermost_pid(pid),
		 process_stat_field(pid, STAT_START_TIME_FIELD));
	free(setting);
	return !lstat(port->path, &status) && S_ISSOCK(status.st_mode) ? 0 : -ENOENT;
}

static int last_error(void)
{
	return errno == EAGAIN ? -ETIMEDOUT : -errno;
}

static int connect_socket(int fd, const struct ipc_port *port)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int file = open(port->path, O_PATH | O_NOFOLLOW | O_CLOEXEC), err;

	if (file < 0)
		return -errno;
	/* The path may be too long for an address. */
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	/* A starting runtime makes the socket a moment before it listens. */
	for (int waited_ms = 0;; waited_ms++) {
		err = connect(fd, (struct sockaddr *)&address, sizeof(address)) ? last_error() : 0;
		if ((err != -ECONNREFUSED && err != -EINTR) || waited_ms == LISTEN_WAIT_MS)
			break;
		usleep(1000);
	}
	close(file);
	return err;
}

/* Anyone may make a socket of that name in /tmp, so nothing is sent before this check. */
static int check_peer(int fd, pid_t pid)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return -errno;
	return peer.pid == pid ? 0 : -EPERM;
}

/* Gives the connection on which the reply will come. */
static int send_message(const struct ipc_port *port, struct message *message)
{
	struct timeval timeout = { .tv_sec = IPC_TIMEOUT_MS / 1000 };
	uint16_t size = htole16((uint16_t)message->size);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	memcpy(message->bytes + sizeof(MAGIC), &size, sizeof(size));
	err = connect_socket(fd, port) ?: check_peer(fd, port->pid);
	if (!err && send(fd, message->bytes, message->size, MSG_NOSIGNAL) < 0)
		err = last_error();
	if (err)
		close(fd);
	return err ?: fd;
}

static int receive(int fd, void *bytes, size_t size)
{
	ssize_t got = size ? TEMP_FAILURE_RETRY(recv(fd, bytes, size, MSG_WAITALL)) : 0;

	if (got < 0)
		return errno == ECONNRESET ? -EPROTO : last_error();
	return (size_t)got == size ? 0 : -EPROTO;
}

/* A reply holds at most one number. */
static int receive_reply(int fd, uint64_t *result)
{
	uint8_t bytes[HEADER_BYTES + sizeof(*result)];
	struct cursor c = cursor_over(bytes, sizeof(bytes));
	int err = receive(fd, bytes, HEADER_BYTES);
	size_t size;

	if (err)
		return err;
	cursor_skip(&c, sizeof(MAGIC));
	size = (size_t)cursor_u16(&c) - HEADER_BYTES;
	if (memcmp(bytes, MAGIC, sizeof(MAGIC)) != 0 || size > sizeof(*result) ||
	    cursor_u16(&c) != REPLY_OK)
		return -EPROTO;
	cursor_skip(&c, 2);
	err = receive(fd, bytes + HEADER_BYTES, size);
	if (!err)
		*result = cursor_uint(&c, size);
	return err;
}

/* Gives the connection, still open. */
static int call(const struct ipc_port *port, struct message *message, uint64_t *result)
{
	int fd = send_message(port, message);
	int err = fd < 0 ? 0 : receive_reply(fd, result);

	if (err)
		close(fd);
	return err ?: fd;
}

static int call_and_close(const struct ipc_port *port, struct message *message)
{
	uint64_t hresult = 0;
	int fd = call(port, message, &hresult);

	if (fd < 0)
		return fd;
	close(fd);
	return hresult ? -EPROTO : 0;
}

static void build_tracing_request(struct message *message, enum command command,
				  enum ipc_trace trace)
{
	enum { STREAMING = 0, NETTRACE_FORMAT = 1 };
	enum { KEYWORD_GC = 0x1, KEYWORD_TYPE = 0x80000, KEYWORD_TYPE_NAMES = 0x1000000 };
	enum { INFORMATIONAL = 4, VERBOSE = 5 };
	bool filtered = command == COLLECT_TRACING_5, names = trace == IPC_TRACE_TYPE_NAMES;

	begin_message(message, command);
	if (filtered)
		put(message, STREAMING, 4);
	put(message, BUFFER_MB, 4);
	put(message, NETTRACE_FORMAT, 4);
	put(message, 0, filtered ? 8 : 1); /* no rundown */
	if (command != COLLECT_TRACING_2)
		put(message, false, 1); /* no stacks */
	put(message, 1, 4);		/* providers */
	put(message, names ? KEYWORD_TYPE | KEYWORD_TYPE_NAMES : KEYWORD_GC, 8);
	put(message, names ? INFORMATIONAL : VERBOSE,
	    4); /* allocations and finalizers are verbose */
	put_string(message, CLR_PROVIDER_NAME);
	put(message, 0, 4); /* no arguments */
	if (!filtered)
		return;
	put(message, true, 1); /* the list is of events to enable */
	put(message, clr_event_count + 1, 4);
	/* Unused, but on Linux the collector sends verbose events only while this one is on. */
	put(message, CLR_JOIN, 4);
	for (size_t i = 0; i < clr_event_count; i++)
		put(message, clr_event_ids[i], 4);
}

int ipc_start_tracing(const struct ipc_port *port, enum ipc_trace trace, uint64_t *session)
{
	static const enum command cheapest_first[] = { COLLECT_TRACING_5, COLLECT_TRACING_3,
						       COLLECT_TRACING_2 };
	int fd = -EPROTO;

	for (size_t i = 0; fd == -EPROTO && i < sizeof(cheapest_first) / sizeof(*cheapest_first);
	     i++) {
		struct message message;

		build_tracing_request(&message, cheapest_first[i], trace);
		fd = call(port, &message, session);
	}
	return fd;
}

int ipc_stop_tracing(const struct ipc_port *port, uint64_t session)
{
	struct message message;

	begin_message(&message, STOP_TRACING);
	put(&message, session, 8);
	return send_message(port, &message);
}

int ipc_set_variable(const struct ipc_port *port, const char *name, const char *value)
{
	struct message message;

	begin_message(&message, SET_VARIABLE);
	put_string(&message, name);
	put_string(&message, value);
	return call_and_close(port, &message);
}

int ipc_resume(const struct ipc_port *port)
{
	struct message message;

	begin_message(&message, RESUME_RUNTIME);
	return call_and_close(port, &message);
}
