#include "probes/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its hard limit is 0 until the limit has been raised. */
static struct rlimit first_file_limit;

void launch_raise_file_limit(void)
{
	if (!first_file_limit.rlim_max && !getrlimit(RLIMIT_NOFILE, &first_file_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ first_file_limit.rlim_max, first_file_limit.rlim_max });
}

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return -errno;
	return S_ISDIR(status.st_mode) ? -EISDIR : 0;
}

static int find_command(const char *name, char **path)
{
	const char *folder = getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin";

	if (strchr(name, '/')) {
		int err = check_executable(name);

		if (err)
			return err;
		*path = strdup(name);
		return *path ? 0 : -ENOMEM;
	}
	for (;;) {
		int length = (int)strcspn(folder, ":");

		if (asprintf(path, "%.*s/%s", length ?: 1, length ? folder : ".", name) < 0)
			return -ENOMEM;
		if (!check_executable(*path))
			return 0;
		free(*path);
		if (!folder[length])
			return -ENOENT;
		folder += length + 1;
	}
}

static int cannot_run(const struct launch *launch, int err, struct problem *problem)
{
	return problem_set(problem, err, "cannot run %s: %s", launch->argv[0], strerror(-err));
}

int launch_init(struct launch *launch, char *const argv[], struct problem *problem)
{
	int err;

	*launch = (struct launch){
		.argv = argv, .stdio = { -1, -1, -1 }, .inherited_fd = -1, .gate_fd = -1
	};
	err = find_command(argv[0], &launch->path);
	return err ? cannot_run(launch, err, problem) : 0;
}

int launch_setenv(struct launch *launch, const char *name, const char *value)
{
	if (launch->setting_count == LAUNCH_MAX_SETTINGS)
		return -E2BIG;
	if (asprintf(&launch->settings[launch->setting_count], "%s=%s", name, value) < 0)
		return -ENOMEM;
	launch->setting_count++;
	return 0;
}

static bool overridden(const struct launch *launch, const char *variable)
{
	for (size_t i = 0; i < launch->setting_count; i++)
		if (!strncmp(launch->settings[i], variable, strcspn(variable, "=") + 1))
			return true;
	return false;
}

static char **build_environment(const struct launch *launch)
{
	size_t count = 0;
	char **environment;

	while (environ[count])
		count++;
	environment = calloc(count + launch->setting_count + 1, sizeof(*environment));
	if (!environment)
		return NULL;
	count = launch->setting_count;
	memcpy(environment, launch->settings, count * sizeof(*environment));
	for (char **variable = environ; *variable; variable++)
		if (!overridden(launch, *variable))
			environment[count++] = *variable;
	return environment;
}

/* The tool has threads, so the child makes only async-signal-safe calls. */
static _Noreturn void run_child(const struct launch *launch, int gate_fd, char **environment)
{
	struct sigaction action;
	sigset_t none;
	int err;
	char go;

	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_IGN)
			signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int fd = 0; fd < 3; fd++)
		if (launch->stdio[fd] >= 0)
			dup2(launch->stdio[fd], fd);
	if (launch->inherited_fd >= 0)
		fcntl(launch->inherited_fd, F_SETFD, 0);
	if (first_file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &first_file_limit);
	if (read(gate_fd, &go, 1) == 1) {
		execvpe(launch->path, launch->argv, environment);
		err = -errno;
		send(gate_fd, &err, sizeof(err), MSG_NOSIGNAL);
	}
	_exit(127);
}

int launch_fork(struct launch *launch, struct problem *problem)
{
	char **environment;
	int gate[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return cannot_run(launch, -errno, problem);
	environment = build_environment(launch);
	pid = environment ? fork() : -1;
	if (!pid) {
		close(gate[0]);
		run_child(launch, gate[1], environment);
	}
	err = pid < 0 ? -errno : process_open(&launch->process, pid);
	free(environment);
	close(gate[1]);
	if (err) {
		close(gate[0]);
		if (pid > 0)
			waitpid(pid, NULL, 0);
		launch->process.pid = 0;
		return cannot_run(launch, err, problem);
	}
	launch->gate_fd = gate[0];
	return 0;
}

int launch_release(struct launch *launch, struct problem *problem)
{
	int err = 0;

	/* A successful exec closes the child's end, and nothing is read. */
	if (send(launch->gate_fd, "", 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(read(launch->gate_fd, &err, sizeof(err))) < 0)
		err = -errno;
	if (err)
		return cannot_run(launch, err, problem);
	close(launch->gate_fd);
	launch->gate_fd = -1;
	return 0;
}

void launch_destroy(struct launch *launch)
{
	bool held = launch->gate_fd >= 0;

	if (held)
		close(launch->gate_fd);
	if (launch->process.pid) {
		TEMP_FAILURE_RETRY(waitpid(launch->process.pid, NULL, held ? 0 : WNOHANG));
		process_close(&launch->process);
	}
	while (launch->setting_count)
		free(launch->settings[--launch->setting_count]);
	free(launch->path);
}
