/* The source for a family of libtenure processes: a launched command's, or an attached one's. */
#include "probes/tenure/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "probes/tenure/greeter.h"
#include "probes/tenure/watch.h"

#define SEARCH_EVERY_NS 1000000000
/* How long a child's handshake may follow its parent's end. */
#define ORPHAN_WAIT_NS 2000000000

struct family {
	struct source source;
	const struct watch_options *options;
	struct watch *watches;
	struct module *modules;
	bool transport_told;

	/* A launch's members announce themselves. */
	struct greeter greeter;
	int64_t forks_awaited;
	uint64_t last_end_ns;

	/* An attached process's descendants are searched for; 0 if not. */
	pid_t root;
	uint64_t next_search_ns;
};

static void wake_on(const struct family *family, int fd, int operation)
{
	epoll_ctl(family->source.fd, operation, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static int add_watch(struct family *family, pid_t pid, enum watch_origin origin,
		     struct problem *problem)
{
	struct watch_options options = *family->options;
	struct watch *watch;
	int err;

	/* A probe is slow to attach and detach, and children may come by the hundred. */
	if (options.transport == TRANSPORT_AUTO && family->transport_told)
		options.transport = TRANSPORT_SHM;
	err = watch_open(&watch, pid, origin, &options, &family->modules, problem);
	if (err)
		return err;
	if (options.transport == TRANSPORT_AUTO) {
		family->transport_told = true;
		if (watch->usdt)
			watch_notice(&options, "watching through eBPF");
		else
			watch_notice(&options, "watching through shared memory, as %s",
				     problem->text);
	}
	if (options.attached)
		options.attached(options.attached_arg, pid);
	wake_on(family, watch->process.pidfd, EPOLL_CTL_ADD);
	watch->next = family->watches;
	family->watches = watch;
	return 0;
}

static void remove_watch(struct family *family, struct watch **link, struct sink *sink)
{
	struct watch *watch = *link;

	*link = watch->next;
	if (watch->process.pid == family->root && !watch->replaced)
		family->root = 0;
	family->next_search_ns = 0;
	family->forks_awaited += watch->view.page->forks;
	wake_on(family, watch->process.pidfd, EPOLL_CTL_DEL);
	watch_close(watch, sink);
	family->last_end_ns = monotonic_ns();
}

static void add_if_new(pid_t pid, void *arg)
{
	struct family *family = arg;
	struct problem problem;

	for (const struct watch *watch = family->watches; watch; watch = watch->next)
		if (watch->process.pid == pid)
			return;
	if (page_view_exists(pid))
		add_watch(family, pid, WATCH_ATTACHED, &problem);
}

static void search_descendants(struct family *family)
{
	uint64_t start_ns = monotonic_ns();

	if (!family->root || start_ns < family->next_search_ns)
		return;
	add_if_new(family->root, family);
	process_for_each_descendant(family->root, add_if_new, family);
	family->next_search_ns = start_ns + SEARCH_EVERY_NS;
}

static int greet(struct family *family, struct problem *problem)
{
	struct greeting greeting;
	int err;

	if (family->greeter.fd < 0 || !greeter_next(&family->greeter, &greeting))
		return 0;
	family->forks_awaited -= greeting.forked;
	for (struct watch *watch = family->watches; watch; watch = watch->next)
		watch->replaced |= watch->process.pid == greeting.pid;
	err = add_watch(family, greeting.pid, greeting.forked ? WATCH_FORKED : WATCH_LAUNCHED,
			problem);
	greeting_answer(&greeting);
	if (err && (family->watches || family->last_end_ns)) {
		/* One child that cannot be watched is no reason to drop the others. */
		if (err != -ESRCH)
			watch_notice(family->options, "%s", problem->text);
		return 0;
	}
	return err;
}

static enum source_state state_with_no_watch(const struct family *family)
{
	if (family->greeter.fd < 0)
		return SOURCE_DONE;
	if (family->forks_awaited > 0 && monotonic_ns() - family->last_end_ns < ORPHAN_WAIT_NS)
		return SOURCE_IDLE;
	return SOURCE_WAITING;
}

static int drain_family(struct source *source, struct sink *sink, struct problem *problem)
{
	struct family *family = (struct family *)source;
	int err = greet(family, problem);
	bool busy = false;

	if (err)
		return err;
	for (struct watch **link = &family->watches; *link;) {
		enum source_state state = watch_drain(*link, sink);

		busy |= state == SOURCE_BUSY;
		if (state == SOURCE_DONE)
			remove_watch(family, link, sink);
		else
			link = &(*link)->next;
	}
	search_descendants(family);
	if (!family->watches)
		return (int)state_with_no_watch(family);
	return busy ? SOURCE_BUSY : SOURCE_IDLE;
}

static void close_family(struct source *source, struct sink *sink)
{
	struct family *family = (struct family *)source;

	greeter_close(&family->greeter);
	while (family->watches)
		remove_watch(family, &family->watches, sink);
	close(source->fd);
	free(family);
}

static struct family *new_family(const struct watch_options *options, struct problem *problem)
{
	struct family *family = malloc(sizeof(*family));
	int fd = family ? epoll_create1(EPOLL_CLOEXEC) : -1;

	if (fd < 0) {
		problem_set(problem, -errno, "cannot start watching: %s", strerror(errno));
		free(family);
		return NULL;
	}
	*family = (struct family){
		.source = { .drain = drain_family, .close = close_family, .fd = fd },
		.options = options,
		.greeter = { .fd = -1, .inherited_fd = -1 },
	};
	return family;
}

static int attach(pid_t pid, const struct watch_options *options, struct source **source,
		  struct problem *problem)
{
	struct family *family = new_family(options, problem);
	int err;

	if (!family)
		return -ENOMEM;
	err = add_watch(family, pid, WATCH_ATTACHED, problem);
	if (err) {
		close_family(&family->source, NULL);
		return err;
	}
	family->root = options->follow ? pid : 0;
	*source = &family->source;
	return 0;
}

static int prepare(struct launch *launch, const struct watch_options *options,
		   struct source **source, struct problem *problem)
{
	struct family *family = new_family(options, problem);
	int err;

	if (!family)
		return -ENOMEM;
	err = greeter_open(&family->greeter, launch);
	if (err) {
		close_family(&family->source, NULL);
		return problem_set(problem, err, "cannot listen for the command: %s",
				   strerror(-err));
	}
	wake_on(family, family->greeter.fd, EPOLL_CTL_ADD);
	*source = &family->source;
	return 0;
}

const struct runtime tenure_runtime = {
	.name = "tenure",
	.detect = page_view_exists,
	.attach = attach,
	.prepare = prepare,
};
