/* The source for a group of libtenure processes: a launched command's, or an attached one's. */
#include "probes/tenure/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "probes/family.h"
#include "probes/tenure/greeter.h"
#include "probes/tenure/watch.h"

#define SEARCH_EVERY_NS 1000000000
/* How long a child's handshake may follow its parent's end. */
#define ORPHAN_WAIT_NS 2000000000

struct group {
	struct source source;
	const struct watch_options *options;
	struct watch *watches;
	struct module *modules;
	bool transport_told;

	/* A launch's members announce themselves. */
	struct greeter greeter;
	int64_t forks_awaited;
	uint64_t last_end_ns;

	/* An attached process's descendants are searched for, if this has members. */
	struct family family;
	uint64_t next_search_ns;
};

static void wake_on(const struct group *group, int fd, int operation)
{
	epoll_ctl(group->source.fd, operation, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static int add_watch(struct group *group, pid_t pid, enum watch_origin origin,
		     struct problem *problem)
{
	struct watch_options options = *group->options;
	struct watch *watch, **end = &group->watches;
	int err;

	/* A probe is slow to attach and detach, and children may come by the hundred. */
	if (options.transport == TRANSPORT_AUTO && group->transport_told)
		options.transport = TRANSPORT_SHM;
	err = watch_open(&watch, pid, origin, &options, &group->modules, problem);
	if (err)
		return err;
	if (options.transport == TRANSPORT_AUTO) {
		group->transport_told = true;
		if (watch->usdt)
			watch_notice(&options, "watching through eBPF");
		else
			watch_notice(&options, "watching through shared memory, as %s",
				     problem->text);
	}
	if (options.attached)
		options.attached(options.attached_arg, pid);
	wake_on(group, watch->process.pidfd, EPOLL_CTL_ADD);
	/* Last, so that a parent's run begins before its child's. */
	while (*end)
		end = &(*end)->next;
	*end = watch;
	return 0;
}

static void remove_watch(struct group *group, struct watch **link, struct sink *sink)
{
	struct watch *watch = *link;

	*link = watch->next;
	group->next_search_ns = 0;
	group->forks_awaited += watch->view.page->forks;
	wake_on(group, watch->process.pidfd, EPOLL_CTL_DEL);
	watch_close(watch, sink);
	group->last_end_ns = monotonic_ns();
}

static void add_if_new(struct relative *relative, void *arg)
{
	pid_t pid = relative->pid;
	struct group *group = arg;
	struct problem problem;

	for (const struct watch *watch = group->watches; watch; watch = watch->next)
		if (watch->process.pid == pid)
			return;
	if (page_view_exists(pid))
		add_watch(group, pid, WATCH_ATTACHED, &problem);
}

static void search_descendants(struct group *group)
{
	uint64_t start_ns = monotonic_ns();

	if (!group->family.count || start_ns < group->next_search_ns ||
	    (group->watches && !group->watches->feed.begun))
		return;
	family_visit(&group->family, true, add_if_new, group);
	group->next_search_ns = start_ns + SEARCH_EVERY_NS;
}

static int greet(struct group *group, struct problem *problem)
{
	struct greeting greeting;
	int err;

	if (group->greeter.fd < 0 || !greeter_next(&group->greeter, &greeting))
		return 0;
	group->forks_awaited -= greeting.forked;
	for (struct watch *watch = group->watches; watch; watch = watch->next)
		watch->replaced |= watch->process.pid == greeting.pid;
	err = add_watch(group, greeting.pid, greeting.forked ? WATCH_FORKED : WATCH_LAUNCHED,
			problem);
	greeting_answer(&greeting);
	if (err && (group->watches || group->last_end_ns)) {
		/* One child that cannot be watched is no reason to drop the others. */
		if (err != -ESRCH)
			watch_notice(group->options, "%s", problem->text);
		return 0;
	}
	return err;
}

static enum source_state state_with_no_watch(const struct group *group)
{
	if (group->greeter.fd < 0)
		return SOURCE_DONE;
	if (group->forks_awaited > 0 && monotonic_ns() - group->last_end_ns < ORPHAN_WAIT_NS)
		return SOURCE_IDLE;
	return SOURCE_WAITING;
}

static int drain_group(struct source *source, struct sink *sink, struct problem *problem)
{
	struct group *group = (struct group *)source;
	int err = greet(group, problem);
	bool busy = false;

	if (err)
		return err;
	for (struct watch **link = &group->watches; *link;) {
		enum source_state state = watch_drain(*link, sink);

		busy |= state == SOURCE_BUSY;
		if (state == SOURCE_DONE)
			remove_watch(group, link, sink);
		else
			link = &(*link)->next;
	}
	search_descendants(group);
	if (!group->watches)
		return (int)state_with_no_watch(group);
	return busy ? SOURCE_BUSY : SOURCE_IDLE;
}

static void close_group(struct source *source, struct sink *sink)
{
	struct group *group = (struct group *)source;

	greeter_close(&group->greeter);
	while (group->watches)
		remove_watch(group, &group->watches, sink);
	close(source->fd);
	free(group);
}

static struct group *new_group(const struct watch_options *options, struct problem *problem)
{
	struct group *group = malloc(sizeof(*group));
	int fd = group ? epoll_create1(EPOLL_CLOEXEC) : -1;

	if (fd < 0) {
		problem_set(problem, -errno, "cannot start watching: %s", strerror(errno));
		free(group);
		return NULL;
	}
	*group = (struct group){
		.source = { .drain = drain_group, .close = close_group, .fd = fd },
		.options = options,
		.greeter = { .fd = -1, .inherited_fd = -1 },
	};
	return group;
}

static int attach(pid_t pid, const struct watch_options *options, struct source **source,
		  struct problem *problem)
{
	struct group *group = new_group(options, problem);
	int err;

	if (!group)
		return -ENOMEM;
	err = add_watch(group, pid, WATCH_ATTACHED, problem);
	if (err) {
		close_group(&group->source, NULL);
		return err;
	}
	if (options->follow)
		family_start(&group->family, pid);
	*source = &group->source;
	return 0;
}

static int prepare(struct launch *launch, const struct watch_options *options,
		   struct source **source, struct problem *problem)
{
	struct group *group = new_group(options, problem);
	int err;

	if (!group)
		return -ENOMEM;
	err = greeter_open(&group->greeter, launch);
	if (err) {
		close_group(&group->source, NULL);
		return problem_set(problem, err, "cannot listen for the command: %s",
				   strerror(-err));
	}
	wake_on(group, group->greeter.fd, EPOLL_CTL_ADD);
	*source = &group->source;
	return 0;
}

const struct runtime tenure_runtime = {
	.name = "tenure",
	.detect = page_view_exists,
	.attach = attach,
	.prepare = prepare,
};
