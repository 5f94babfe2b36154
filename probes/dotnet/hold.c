#include "probes/dotnet/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/dotnet/ipc.h"

#define SUSPEND_VARIABLE "DOTNET_DefaultDiagnosticPortSuspend"
#define GUARD_POLL_MS 10
#define GUARD_PATIENCE_MS 60000 /* a host with no socket by then is not waiting for anyone */

static bool is_host(const char *program)
{
	char config[PATH_MAX + 32];

	snprintf(config, sizeof(config), "%s.runtimeconfig.json", program);
	return !strcmp(basename(program), "dotnet") || !access(config, F_OK);
}

void hold_prepare(struct dotnet_hold *hold, struct launch *launch, const char *program,
		  const struct watch_options *options)
{
	static const char *const switches[] = { "DOTNET_EnableDiagnostics",
						"DOTNET_EnableDiagnostics_IPC",
						"COMPlus_EnableDiagnostics" };

	if (!is_host(program))
		return;
	for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++) {
		if (strcmp(getenv(switches[i]) ?: "", "0") != 0)
			continue;
		watch_notice(options, "cannot watch %s: its diagnostics are off; unset %s",
			     launch->argv[0], switches[i]);
		return;
	}
	/* If the user set it, another tool is to release the runtime. */
	hold->active = !getenv(SUSPEND_VARIABLE) && !launch_setenv(launch, SUSPEND_VARIABLE, "1");
}

static void resume(const struct ipc_port *port)
{
	/* Its children must not wait for a tool that may be gone by then. */
	ipc_set_variable(port, SUSPEND_VARIABLE, "0");
	ipc_resume(port);
}

static _Noreturn void run_guard(pid_t pid, int fd)
{
	struct ipc_port port;
	sigset_t all;
	char byte;

	/* Neither a signal to the tool's group nor a reader of the tool's output is to notice it.
	 */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	dup2(fd, 0);
	closefrom(1);
	while (read(0, &byte, 1) > 0)
		;
	for (int ms = 0; ms < GUARD_PATIENCE_MS && process_is_running(pid); ms += GUARD_POLL_MS) {
		if (!ipc_find(&port, pid)) {
			resume(&port);
			break;
		}
		usleep(GUARD_POLL_MS * 1000);
	}
	_exit(0);
}

int hold_forked(struct dotnet_hold *hold, pid_t pid)
{
	int ends[2], err;
	pid_t guard;

	if (!hold->active)
		return 0;
	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	guard = fork();
	if (!guard)
		run_guard(pid, ends[0]);
	err = -errno;
	close(ends[0]);
	if (guard < 0) {
		close(ends[1]);
		return err;
	}
	*hold = (struct dotnet_hold){ true, pid, guard, ends[1] };
	return 0;
}

static void dismiss_guard(struct dotnet_hold *hold)
{
	kill(hold->guard, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(hold->guard, NULL, 0));
	close(hold->guard_fd);
	hold->guard = 0;
}

void hold_release(struct dotnet_hold *hold, pid_t pid)
{
	struct ipc_port port;

	if (!hold->active || ipc_find(&port, pid))
		return;
	resume(&port);
	if (hold->guard && pid == hold->held)
		dismiss_guard(hold);
}

void hold_close(struct dotnet_hold *hold)
{
	if (hold->guard && process_is_running(hold->held))
		close(hold->guard_fd);
	else if (hold->guard)
		dismiss_guard(hold);
}
