#include "cli/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/queue.h"
#include "cli/scribe.h"
#include "probes/launch.h"
#include "probes/usdt.h"

#define DRAIN_MS 50
/* A ring holds some 20,000 records, so a fast stream is read more often. */
#define FAST_DRAIN_MS 4
#define FAST_RECORDS_A_MS 60
#define MAX_POLLED 256

struct member {
	struct member *next;
	struct source *source;
	bool launched; /* it belongs to the command, and is closed with it */
};

struct session {
	struct session_options options;
	struct scribe *scribe;
	pthread_t drainer;
	int wake_fd;

	/* Guards the rest, and the filling side of the scribe's queue. */
	pthread_mutex_t lock;
	struct member *members;
	struct launch launch;
	bool launch_open, command_ended, stopping;
	uint32_t launches;
	int64_t additions, additions_done;
};

static void close_member(struct session *session, struct member **link)
{
	struct member *member = *link;

	*link = member->next;
	member->source->close(member->source, &scribe_queue(session->scribe)->sink);
	free(member);
}

static void close_launch(struct session *session)
{
	for (struct member **link = &session->members; *link;) {
		if ((*link)->launched)
			close_member(session, link);
		else
			link = &(*link)->next;
	}
	launch_destroy(&session->launch);
	session->launch_open = false;
}

static int drain_member(struct session *session, const struct member *member)
{
	struct queue *queue = scribe_queue(session->scribe);
	struct problem problem;
	int state;

	queue->repeat = member->launched ? session->launches : 0;
	state = member->source->drain(member->source, &queue->sink, &problem);
	if (state >= 0)
		return state;
	if (session->options.writer)
		scribe_fail(session->scribe, state, &problem);
	else
		watch_notice(&session->options.watch, "%s", problem.text);
	return SOURCE_DONE;
}

/* Gives the time until the next round; `waited_ms` is what it gave last. */
static int drain_round(struct session *session, int waited_ms)
{
	struct queue *queue = scribe_queue(session->scribe);
	uint64_t records_before = queue->records;
	bool busy = false, run_open = false;
	struct run_end end = { 0 };

	/* Asked first, so that the sources have seen all that the command did. */
	session->command_ended =
		session->launch_open && process_ended(&session->launch.process, &end);
	for (struct member **link = &session->members; *link;) {
		int state = drain_member(session, *link);

		busy |= state == SOURCE_BUSY;
		run_open |= (*link)->launched && state >= SOURCE_IDLE;
		if (state == SOURCE_DONE)
			close_member(session, link);
		else
			link = &(*link)->next;
	}
	if (session->command_ended) {
		int status = end.how == RUN_KILLED ? 128 + end.code : end.code;

		scribe_set_command(session->scribe, 0, status);
		if (!run_open) {
			close_launch(session);
			scribe_launch_ended(session->scribe, status);
		}
	}
	if (!session->members && !session->launch_open &&
	    session->additions_done != session->additions) {
		session->additions_done = session->additions;
		scribe_finish(session->scribe, session->additions);
	}
	queue_flush(queue);
	if (busy)
		return 0;
	if (session->options.watch.every_event ||
	    queue->records - records_before > (uint64_t)waited_ms * FAST_RECORDS_A_MS)
		return FAST_DRAIN_MS;
	return 2 * waited_ms < DRAIN_MS ? 2 * waited_ms : DRAIN_MS;
}

static nfds_t list_descriptors(const struct session *session, struct pollfd *fds)
{
	nfds_t count = 0;

	fds[count++] = (struct pollfd){ .fd = session->wake_fd, .events = POLLIN };
	if (session->launch_open && !session->command_ended)
		fds[count++] =
			(struct pollfd){ .fd = session->launch.process.pidfd, .events = POLLIN };
	for (const struct member *member = session->members; member && count < MAX_POLLED;
	     member = member->next)
		fds[count++] = (struct pollfd){ .fd = member->source->fd, .events = POLLIN };
	return count;
}

static void *drain(void *arg)
{
	struct session *session = arg;
	struct pollfd fds[MAX_POLLED];
	int timeout_ms = DRAIN_MS;
	eventfd_t wakes;

	pthread_mutex_lock(&session->lock);
	while (!__atomic_load_n(&session->stopping, __ATOMIC_RELAXED)) {
		nfds_t count;

		timeout_ms = drain_round(session, timeout_ms);
		count = list_descriptors(session, fds);
		pthread_mutex_unlock(&session->lock);
		/* A process that has just come may be a fast one. */
		if (poll(fds, count, timeout_ms) > 0 || !timeout_ms)
			timeout_ms = FAST_DRAIN_MS;
		if (fds[0].revents)
			eventfd_read(session->wake_fd, &wakes);
		pthread_mutex_lock(&session->lock);
	}
	pthread_mutex_unlock(&session->lock);
	return NULL;
}

int session_open(struct session **result, const struct session_options *options,
		 struct problem *problem)
{
	struct session *session = malloc(sizeof(*session));
	sigset_t all, before;
	int err;

	if (!session)
		return problem_set(problem, -ENOMEM, "out of memory");
	*session = (struct session){ .options = *options,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .wake_fd = eventfd(0, EFD_CLOEXEC) };
	launch_raise_file_limit();
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	err = session->wake_fd < 0 ? -errno : scribe_start(&session->scribe, &session->options);
	if (!err) {
		err = -pthread_create(&session->drainer, NULL, drain, session);
		if (err)
			scribe_stop(session->scribe, problem);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!err) {
		*result = session;
		return 0;
	}
	if (session->wake_fd >= 0)
		close(session->wake_fd);
	free(session);
	return problem_set(problem, err, "cannot start recording: %s", strerror(-err));
}

static void begin_addition(struct session *session)
{
	pthread_mutex_lock(&session->lock);
	scribe_expect(session->scribe, ++session->additions);
}

static void end_addition(struct session *session)
{
	pthread_mutex_unlock(&session->lock);
	eventfd_write(session->wake_fd, 1);
}

static int add_member(struct session *session, struct source *source, bool launched,
		      struct problem *problem)
{
	struct member *member = malloc(sizeof(*member));

	if (!member) {
		source->close(source, &scribe_queue(session->scribe)->sink);
		return problem_set(problem, -ENOMEM, "out of memory");
	}
	*member = (struct member){ session->members, source, launched };
	session->members = member;
	return 0;
}

int session_add(struct session *session, struct source *source, struct problem *problem)
{
	int err;

	begin_addition(session);
	err = add_member(session, source, false, problem);
	end_addition(session);
	return err;
}

int session_attach(struct session *session, pid_t pid, struct problem *problem)
{
	const struct runtime *runtime = runtime_of(pid, problem);
	struct source *source;

	if (!runtime)
		return -ESRCH;
	return runtime->attach(pid, &session->options.watch, &source, problem)
		       ?: session_add(session, source, problem);
}

static int start_command(struct session *session, struct problem *problem)
{
	struct launch *launch = &session->launch;
	int err = 0;

	for (const struct runtime *const *runtime = runtimes; *runtime && !err; runtime++) {
		struct source *source = NULL;

		if ((*runtime)->prepare)
			err = (*runtime)->prepare(launch, &session->options.watch, &source,
						  problem);
		if (!err && source)
			err = add_member(session, source, true, problem);
	}
	if (!err)
		err = launch_fork(launch, problem);
	for (struct member *member = session->members; member && !err; member = member->next)
		if (member->launched && member->source->forked)
			err = member->source->forked(member->source, launch->process.pid, problem);
	return err ?: launch_release(launch, problem);
}

int session_launch(struct session *session, char *const argv[], const int stdio[3],
		   struct problem *problem)
{
	int err;

	begin_addition(session);
	if (session->launch_open)
		err = problem_set(problem, -EBUSY, "a command is running already");
	else
		err = launch_init(&session->launch, argv, problem);
	if (!err) {
		if (stdio)
			memcpy(session->launch.stdio, stdio, sizeof(session->launch.stdio));
		session->launch_open = true;
		session->launches++;
		err = start_command(session, problem);
		if (err)
			close_launch(session);
		else
			scribe_set_command(session->scribe, session->launch.process.pid, -1);
	}
	end_addition(session);
	return err;
}

void session_wait(struct session *session, int timeout_ms, struct session_status *status)
{
	scribe_wait(session->scribe, timeout_ms, status);
}

int session_close(struct session *session, struct problem *problem)
{
	int err;

	__atomic_store_n(&session->stopping, true, __ATOMIC_RELAXED);
	eventfd_write(session->wake_fd, 1);
	pthread_join(session->drainer, NULL);
	if (session->launch_open)
		close_launch(session);
	while (session->members)
		close_member(session, &session->members);
	err = scribe_stop(session->scribe, problem);
	usdt_await_closes();
	close(session->wake_fd);
	free(session);
	return err;
}
