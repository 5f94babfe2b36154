/* A client of the runtime's diagnostics socket. Each command takes a connection of its own. */
#ifndef PROBES_DOTNET_IPC_H
#define PROBES_DOTNET_IPC_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#define IPC_SOCKET_PREFIX "dotnet-diagnostic-"
#define IPC_TIMEOUT_MS 5000

struct ipc_port {
	pid_t pid;
	char path[PATH_MAX]; /* through /proc, so that it holds for a process in a container */
};

/* -ENOENT if the process has no socket. */
int ipc_find(struct ipc_port *port, pid_t pid);

/*
 * Errors are -ETIMEDOUT, -EPERM if another process owns the socket, -EPROTO if the
 * runtime refuses, or the system's.
 */

enum ipc_trace {
	IPC_TRACE_COLLECTOR,
	IPC_TRACE_TYPE_NAMES, /* of each object that is finalized, anew each time */
};

/* Gives the descriptor on which the trace arrives. */
int ipc_start_tracing(const struct ipc_port *port, enum ipc_trace trace, uint64_t *session);
/* Gives a descriptor to close once the trace has been read to its end. */
int ipc_stop_tracing(const struct ipc_port *port, uint64_t session);
/* Names and values are ASCII. From .NET 6. */
int ipc_set_variable(const struct ipc_port *port, const char *name, const char *value);
/* Lets a runtime go on that was told to wait at start-up. From .NET 5. */
int ipc_resume(const struct ipc_port *port);

#endif
