#include "probes/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* PIDFD_GET_INFO of Linux 6.15, which older headers lack. */
struct pidfd_exit_info {
	uint64_t mask, cgroup;
	uint32_t ids[11];
	int32_t status;
};
#define PIDFD_GET_EXIT_INFO _IOWR(0xff, 11, struct pidfd_exit_info)
#define PIDFD_EXIT_BIT 8

#define STAT_VIRTUAL_SIZE_FIELD 23
#define STAT_EXIT_CODE_FIELD 52

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static int open_entry(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Gives the length of the text, which it terminates. */
static size_t read_text(int fd, char *text, size_t size_bytes)
{
	ssize_t length = fd < 0 ? 0 : pread(fd, text, size_bytes - 1, 0);

	if (length < 0)
		length = 0;
	text[length] = '\0';
	return (size_t)length;
}

size_t process_read(pid_t pid, const char *name, char *text, size_t size_bytes)
{
	int fd = open_entry(pid, name);
	size_t length = read_text(fd, text, size_bytes);

	if (fd >= 0)
		close(fd);
	return length;
}

int process_check_access(pid_t pid)
{
	int fd = open_entry(pid, "maps");

	if (fd < 0)
		return errno == ENOENT || errno == ESRCH ? -ESRCH : -EACCES;
	close(fd);
	return 0;
}

void process_read_command(pid_t pid, char *command, size_t size_bytes)
{
	size_t length = process_read(pid, "cmdline", command, size_bytes);

	if (!length) {
		process_read(pid, "comm", command, size_bytes);
		command[strcspn(command, "\n")] = '\0';
	}
	while (length && !command[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!command[i])
			command[i] = ' ';
}

static FILE *open_stream(pid_t pid, const char *name)
{
	int fd = open_entry(pid, name);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

char *process_read_item(pid_t pid, const char *name, char separator, const char *prefix)
{
	FILE *stream = open_stream(pid, name);
	char *item = NULL, *value = NULL;
	size_t capacity = 0;

	if (!stream)
		return NULL;
	while (!value && getdelim(&item, &capacity, separator, stream) > 0)
		if (!strncmp(item, prefix, strlen(prefix)))
			value = strdup(item + strlen(prefix));
	free(item);
	fclose(stream);
	return value;
}

long long process_stat_field(pid_t pid, int number)
{
	char text[1024], *field;

	process_read(pid, "stat", text, sizeof(text));
	field = strrchr(text, ')');
	for (int i = 2; field && i < number; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoll(field, NULL, 10) : 0;
}

bool process_is_running(pid_t pid)
{
	return process_stat_field(pid, STAT_VIRTUAL_SIZE_FIELD);
}

/* The first number in a folder for which matches() is true, or 0. */
static pid_t find_id(const char *path, bool (*matches)(pid_t id, void *arg), void *arg)
{
	DIR *folder = opendir(path);
	struct dirent *entry;
	pid_t found = 0;

	if (!folder)
		return 0;
	while (!found && (entry = readdir(folder))) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0 && matches(id, arg))
			found = id;
	}
	closedir(folder);
	return found;
}

pid_t process_find_thread(pid_t pid, bool (*matches)(pid_t tid, void *arg), void *arg)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return find_id(path, matches, arg);
}

struct visitor {
	void (*visit)(pid_t pid, void *arg);
	void *arg;
};

static bool visit_process(pid_t pid, void *arg)
{
	const struct visitor *visitor = arg;

	if (pid != getpid())
		visitor->visit(pid, visitor->arg);
	return false;
}

void process_for_each(void (*visit)(pid_t pid, void *arg), void *arg)
{
	find_id("/proc", visit_process, &(struct visitor){ visit, arg });
}

static int64_t clock_offset_ns(pid_t pid)
{
	char text[256], *numbers;
	int64_t seconds;

	process_read(pid, "timens_offsets", text, sizeof(text));
	numbers = strstr(text, "monotonic");
	if (!numbers)
		return 0;
	seconds = strtoll(numbers + strlen("monotonic"), &numbers, 10);
	return seconds * 1000000000 + strtoll(numbers, NULL, 10);
}

int64_t process_clock_lead_ns(pid_t pid)
{
	return clock_offset_ns(pid) - clock_offset_ns(getpid());
}

int process_open(struct process *process, pid_t pid)
{
	process->pid = pid;
	process->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process->pidfd < 0)
		return -errno;
	process->statm_fd = open_entry(pid, "statm");
	process_read_command(pid, process->command, sizeof(process->command));
	return 0;
}

void process_close(struct process *process)
{
	if (process->statm_fd >= 0)
		close(process->statm_fd);
	close(process->pidfd);
}

void process_describe(const struct process *process, struct run_info *info)
{
	*info = (struct run_info){
		.pid = process->pid,
		.command = process->command,
		.start_ns = monotonic_ns(),
		.started_at_ns = (int64_t)clock_ns(CLOCK_REALTIME),
	};
}

uint64_t process_rss_bytes(const struct process *process)
{
	char text[128], *resident;
	uint64_t pages;

	read_text(process->statm_fd, text, sizeof(text));
	resident = strchr(text, ' ');
	pages = resident ? strtoull(resident, NULL, 10) : 0;
	return pages ? pages * (uint64_t)getpagesize() : EV_UNKNOWN;
}

/* The wait status of a process that its parent has not reaped yet, or -1. */
static int zombie_status(const struct process *process)
{
	int status = (int)process_stat_field(process->pid, STAT_EXIT_CODE_FIELD);

	/* The kernel shows 0 to a reader it does not trust, and the id may have been reused. */
	if (syscall(SYS_pidfd_send_signal, process->pidfd, 0, NULL, 0))
		return -1;
	return status;
}

static int wait_status(const struct process *process)
{
	struct pidfd_exit_info info = { .mask = PIDFD_EXIT_BIT };
	siginfo_t child = { 0 };
	int status;

	if (!waitid(P_PIDFD, (id_t)process->pidfd, &child, WEXITED | WNOHANG | WNOWAIT) &&
	    child.si_pid)
		return child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0)
						   : child.si_status;
	status = zombie_status(process);
	if (status < 0 && !ioctl(process->pidfd, PIDFD_GET_EXIT_INFO, &info) &&
	    (info.mask & PIDFD_EXIT_BIT))
		return info.status;
	return status;
}

bool process_ended(const struct process *process, struct run_end *end)
{
	struct pollfd ended = { .fd = process->pidfd, .events = POLLIN };
	int status;

	*end = (struct run_end){ .how = RUN_DETACHED, .time_ns = monotonic_ns() };
	if (poll(&ended, 1, 0) <= 0)
		return false;
	status = wait_status(process);
	if (status < 0) {
		end->how = RUN_GONE;
	} else if (WIFEXITED(status)) {
		end->how = RUN_EXITED;
		end->code = WEXITSTATUS(status);
	} else {
		end->how = RUN_KILLED;
		end->code = WTERMSIG(status);
	}
	return true;
}
