#include "cli/scribe.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "probes/process.h"
#include "storage/writer.h"

#define COMMIT_NS 200000000

struct scribe {
	struct sink sink;
	struct queue queue;
	const struct session_options *options;
	pthread_t thread;
	int news_fd; /* readable when the session may be done, or has failed */

	/* The thread's own. */
	struct sink *history; /* or NULL */
	uint64_t runs, records, lost, commit_due_ns;
	int64_t first_run;
	bool sizes_awaited; /* a new run's first sizes are committed at once, for the dashboard */
	uint32_t repeat;    /* of the launch under way, once the history has a run of it */

	pthread_mutex_t lock; /* guards the rest */
	struct session_status status;
	int64_t expected;
	int err;
	struct problem problem;
};

static int64_t on_begin(struct sink *sink, const struct run_info *info)
{
	struct scribe *scribe = (struct scribe *)sink;
	int64_t run = (int64_t)++scribe->runs;

	if (scribe->history) {
		run = scribe->history->begin(scribe->history, info);
		scribe->repeat = info->repeat ?: scribe->repeat;
	}
	scribe->first_run = scribe->first_run ?: run;
	scribe->commit_due_ns = 0;
	scribe->sizes_awaited = true;
	for (const struct session_hooks *hooks = &scribe->options->hooks; hooks;
	     hooks = hooks->next)
		if (hooks->begin)
			hooks->begin(hooks->arg, run, info);
	return run;
}

static void on_stack(struct sink *sink, int64_t run, uint32_t id, const struct frame *frames,
		     size_t count)
{
	struct scribe *scribe = (struct scribe *)sink;

	if (scribe->history)
		scribe->history->stack(scribe->history, run, id, frames, count);
}

static void on_record(struct sink *sink, int64_t run, const struct record *record)
{
	struct scribe *scribe = (struct scribe *)sink;

	scribe->records++;
	if (scribe->sizes_awaited && record->id == EV_heap) {
		scribe->sizes_awaited = false;
		scribe->commit_due_ns = 0;
	}
	if (scribe->history)
		scribe->history->record(scribe->history, run, record);
	for (const struct session_hooks *hooks = &scribe->options->hooks; hooks;
	     hooks = hooks->next)
		if (hooks->record)
			hooks->record(hooks->arg, run, record);
}

static void on_lost(struct sink *sink, int64_t run, uint64_t count)
{
	struct scribe *scribe = (struct scribe *)sink;

	scribe->lost += count;
	if (scribe->history)
		scribe->history->lost(scribe->history, run, count);
	for (const struct session_hooks *hooks = &scribe->options->hooks; hooks;
	     hooks = hooks->next)
		if (hooks->lost)
			hooks->lost(hooks->arg, run, count);
}

static void on_end(struct sink *sink, int64_t run, const struct run_end *end)
{
	struct scribe *scribe = (struct scribe *)sink;

	if (scribe->history)
		scribe->history->end(scribe->history, run, end);
	for (const struct session_hooks *hooks = &scribe->options->hooks; hooks;
	     hooks = hooks->next)
		if (hooks->end)
			hooks->end(hooks->arg, run, end);
}

void scribe_fail(struct scribe *scribe, int err, const struct problem *problem)
{
	pthread_mutex_lock(&scribe->lock);
	if (!scribe->err) {
		scribe->err = err;
		scribe->problem = *problem;
		scribe->status.failed = true;
		eventfd_write(scribe->news_fd, 1);
	}
	pthread_mutex_unlock(&scribe->lock);
}

static void commit(struct scribe *scribe)
{
	struct problem problem;
	int err = scribe->history ? writer_commit(scribe->options->writer, &problem) : 0;

	scribe->commit_due_ns = monotonic_ns() + COMMIT_NS;
	if (err) {
		scribe_fail(scribe, err, &problem);
		return;
	}
	pthread_mutex_lock(&scribe->lock);
	scribe->status.first_run = scribe->first_run;
	scribe->status.runs = scribe->runs;
	scribe->status.records = scribe->records;
	scribe->status.lost = scribe->lost;
	pthread_mutex_unlock(&scribe->lock);
	for (const struct session_hooks *hooks = &scribe->options->hooks; hooks;
	     hooks = hooks->next)
		if (hooks->committed)
			hooks->committed(hooks->arg);
}

static void *write_history(void *arg)
{
	struct scribe *scribe = arg;

	while (queue_replay(&scribe->queue, &scribe->sink, scribe->commit_due_ns))
		if (monotonic_ns() >= scribe->commit_due_ns)
			commit(scribe);
	commit(scribe);
	return NULL;
}

int scribe_start(struct scribe **result, const struct session_options *options)
{
	struct scribe *scribe = malloc(sizeof(*scribe));
	int err;

	if (!scribe)
		return -ENOMEM;
	*scribe = (struct scribe){
		.sink = { .begin = on_begin,
			  .stack = on_stack,
			  .record = on_record,
			  .lost = on_lost,
			  .end = on_end },
		.options = options,
		.news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.history = options->writer ? writer_sink(options->writer) : NULL,
		.commit_due_ns = monotonic_ns() + COMMIT_NS,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.status.command_status = -1,
	};
	queue_init(&scribe->queue);
	err = scribe->news_fd < 0 ? -errno
				  : -pthread_create(&scribe->thread, NULL, write_history, scribe);
	if (!err) {
		*result = scribe;
		return 0;
	}
	if (scribe->news_fd >= 0)
		close(scribe->news_fd);
	free(scribe);
	return err;
}

int scribe_stop(struct scribe *scribe, struct problem *problem)
{
	int err;

	queue_close(&scribe->queue);
	pthread_join(scribe->thread, NULL);
	err = scribe->err;
	if (err)
		*problem = scribe->problem;
	else if (scribe->queue.out_of_memory)
		err = problem_set(problem, -ENOMEM, "records were dropped for lack of memory");
	queue_destroy(&scribe->queue);
	close(scribe->news_fd);
	free(scribe);
	return err;
}

struct queue *scribe_queue(struct scribe *scribe)
{
	return &scribe->queue;
}

void scribe_set_command(struct scribe *scribe, pid_t pid, int status)
{
	pthread_mutex_lock(&scribe->lock);
	scribe->status.command_pid = pid;
	scribe->status.command_status = status;
	pthread_mutex_unlock(&scribe->lock);
}

void scribe_expect(struct scribe *scribe, int64_t number)
{
	eventfd_t news;

	pthread_mutex_lock(&scribe->lock);
	scribe->expected = number;
	scribe->status.done = false;
	if (!scribe->err)
		eventfd_read(scribe->news_fd, &news);
	pthread_mutex_unlock(&scribe->lock);
}

static void on_launch_ended(void *arg, int64_t status)
{
	struct scribe *scribe = arg;

	if (scribe->repeat)
		writer_end_launch(scribe->options->writer, scribe->repeat, (int)status);
	scribe->repeat = 0;
}

void scribe_launch_ended(struct scribe *scribe, int status)
{
	queue_call(&scribe->queue, on_launch_ended, scribe, status);
}

static void on_finish(void *arg, int64_t number)
{
	struct scribe *scribe = arg;

	commit(scribe);
	pthread_mutex_lock(&scribe->lock);
	if (number == scribe->expected) {
		scribe->status.done = true;
		eventfd_write(scribe->news_fd, 1);
	}
	pthread_mutex_unlock(&scribe->lock);
}

void scribe_finish(struct scribe *scribe, int64_t number)
{
	queue_call(&scribe->queue, on_finish, scribe, number);
}

void scribe_wait(struct scribe *scribe, int timeout_ms, struct session_status *status)
{
	poll(&(struct pollfd){ .fd = scribe->news_fd, .events = POLLIN }, 1, timeout_ms);
	pthread_mutex_lock(&scribe->lock);
	*status = scribe->status;
	pthread_mutex_unlock(&scribe->lock);
}
