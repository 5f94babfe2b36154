#include "probes/foreign/follow.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "probes/dotnet/dotnet.h"
#include "probes/dotnet/hold.h"
#include "probes/dotnet/ipc.h"
#include "probes/family.h"
#include "probes/foreign/probed.h"
#include "probes/foreign/program.h"

#define MAX_FOLLOWED 256
#define MAX_NOTICES 5
/* A runtime maps its library well before it can be watched, so it is not blamed until then. */
#define EXCUSE_AFTER_NS 1000000000

static const struct probed_runtime *const probed[] = { &jvm_probed, &python_probed };
#define PROBED_COUNT (sizeof(probed) / sizeof(probed[0]))

struct follower {
	struct source source; /* its fd is an epoll set: sockets_fd, and those of `sources` */
	const struct watch_options *options;
	const char *name; /* the command's, without its folder */
	char program[PATH_MAX];
	char command[PROCESS_COMMAND_BYTES];
	struct family family;
	int sockets_fd; /* inotify, on the folder where .NET makes its socket */
	struct dotnet_hold hold;
	bool dotnet_starting; /* a socket has just been made */
	bool found_any;
	unsigned int notices;
	struct source *sources[MAX_FOLLOWED];
	size_t source_count;
};

static void notify(struct follower *self, const struct problem *problem)
{
	if (self->notices++ < MAX_NOTICES)
		watch_notice(self->options, "%s", problem->text);
}

/* Edge-triggered, because a source that has more says so, and one at its end stays readable. */
static void wake_on(struct follower *self, int fd)
{
	if (fd >= 0)
		epoll_ctl(self->source.fd, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

/* Takes the outcome of an attach, and does not try that runtime in that process again. */
static void adopt(struct follower *self, struct relative *relative, const struct runtime *runtime,
		  struct source *source, const struct problem *problem)
{
	relative->tried = runtime;
	self->found_any = true;
	if (source) {
		self->sources[self->source_count++] = source;
		wake_on(self, source->fd);
	} else if (process_is_running(relative->pid)) {
		notify(self, problem); /* a helper that has already ended is not worth a line */
	}
}

static bool try_dotnet(struct follower *self, struct relative *relative)
{
	bool from_start = self->hold.active || self->dotnet_starting;
	struct source *source = NULL;
	struct problem problem;

	if (relative->tried == &dotnet_runtime || !dotnet_runtime.detect(relative->pid))
		return false;
	problem_set(&problem, 0, "not watching process %d: %d are watched already", relative->pid,
		    MAX_FOLLOWED);
	if (self->source_count < MAX_FOLLOWED)
		dotnet_attach(relative->pid, from_start, &source, &problem);
	hold_release(&self->hold, relative->pid);
	adopt(self, relative, &dotnet_runtime, source, &problem);
	return true;
}

static bool try_probed(struct follower *self, struct relative *relative,
		       const struct probed_runtime *kind)
{
	struct source *source = NULL;
	struct problem problem;

	if (relative->tried == kind->runtime || self->source_count == MAX_FOLLOWED ||
	    !probed_is_mapped(kind, relative->pid) || !probed_detect(kind, relative->pid))
		return false;
	/* It may be a fork that is about to run something else. */
	probed_attach(kind, relative->pid, true, USDT_LARGE_RING, &source, &problem);
	adopt(self, relative, kind->runtime, source, &problem);
	return true;
}

static void examine(struct relative *relative, void *arg)
{
	struct follower *self = arg;
	struct problem problem;

	if (try_dotnet(self, relative) || self->dotnet_starting)
		return;
	for (size_t i = 0; i < PROBED_COUNT; i++)
		if (try_probed(self, relative, probed[i]))
			return;
	if (relative->tried || relative->excused || relative->age_ns < EXCUSE_AFTER_NS)
		return;
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		if ((*runtime)->excuse && (*runtime)->excuse(relative->pid, &problem))
			relative->excused = true;
	if (relative->excused)
		notify(self, &problem);
}

static bool socket_was_made(struct follower *self)
{
	_Alignas(struct inotify_event) char events[4096];
	bool made = false;
	ssize_t size;

	while (self->sockets_fd >= 0 && (size = read(self->sockets_fd, events, sizeof(events))) > 0)
		made |= !!memmem(events, (size_t)size, IPC_SOCKET_PREFIX,
				 strlen(IPC_SOCKET_PREFIX));
	return made;
}

static void drop_source(struct follower *self, size_t index, struct sink *sink)
{
	self->sources[index]->close(self->sources[index], sink);
	self->sources[index] = self->sources[--self->source_count];
}

static int follower_drain(struct source *source, struct sink *sink, struct problem *problem)
{
	struct follower *self = (struct follower *)source;
	struct epoll_event ready[MAX_FOLLOWED + 1];
	int busiest = SOURCE_WAITING;

	epoll_wait(source->fd, ready, MAX_FOLLOWED + 1, 0);
	self->dotnet_starting = socket_was_made(self);
	family_visit(&self->family, self->dotnet_starting, examine, self);
	for (size_t i = self->source_count; i--;) {
		int state = self->sources[i]->drain(self->sources[i], sink, problem);

		if (state < 0)
			notify(self, problem);
		if (state < 0 || state == SOURCE_DONE)
			drop_source(self, i, sink);
		else if (state > busiest)
			busiest = state;
	}
	return busiest;
}

static int follower_forked(struct source *source, pid_t pid, struct problem *problem)
{
	struct follower *self = (struct follower *)source;
	struct relative *command = family_start(&self->family, pid);
	int err = hold_forked(&self->hold, pid);

	if (err)
		return problem_set(problem, err, "cannot start a helper process: %s",
				   strerror(-err));
	for (size_t i = 0; i < PROBED_COUNT; i++) {
		struct source *found = NULL;

		if (probed_launch(probed[i], pid, self->program, self->command, &found, problem) !=
		    -ENOEXEC)
			adopt(self, command, probed[i]->runtime, found, problem);
	}
	return 0;
}

/* Version managers put a script named python or java in PATH. */
static void explain_silence(const struct follower *self)
{
	for (size_t i = 0; i < PROBED_COUNT && !self->found_any && !self->notices; i++)
		if (probed_is_launcher(probed[i], self->name))
			watch_notice(
				self->options,
				"%s is a wrapper, and what it ran has no USDT probes or ended too soon; "
				"give the real program's path",
				self->name);
}

static void follower_close(struct source *source, struct sink *sink)
{
	struct follower *self = (struct follower *)source;

	hold_close(&self->hold);
	explain_silence(self);
	while (self->source_count)
		drop_source(self, self->source_count - 1, sink);
	if (self->sockets_fd >= 0)
		close(self->sockets_fd);
	close(source->fd);
	free(self);
}

static void join_arguments(char *const *argv, char *text, size_t size_bytes)
{
	for (size_t used = 0; *argv && used < size_bytes; argv++)
		used += (size_t)snprintf(text + used, size_bytes - used, "%s%s", used ? " " : "",
					 *argv);
}

int follow_prepare(struct launch *launch, const struct watch_options *options,
		   struct source **source, struct problem *problem)
{
	struct follower *self = calloc(1, sizeof(*self));
	int fd = self ? epoll_create1(EPOLL_CLOEXEC) : -1, err = -errno;
	const char *folder = getenv("TMPDIR");

	if (fd < 0) {
		free(self);
		return problem_set(problem, err, "cannot follow %s: %s", launch->argv[0],
				   strerror(-err));
	}
	self->source = (struct source){ follower_forked, follower_drain, follower_close, fd };
	self->options = options;
	self->name = basename(launch->argv[0]);
	join_arguments(launch->argv, self->command, sizeof(self->command));
	program_behind(launch->path, self->program);
	hold_prepare(&self->hold, launch, self->program, options);

	/* Without it, .NET is found at the next look like the others. */
	self->sockets_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	inotify_add_watch(self->sockets_fd, folder && *folder ? folder : "/tmp", IN_CREATE);
	wake_on(self, self->sockets_fd);
	*source = &self->source;
	return 0;
}
