#include "cli/snapshotter.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/snapshot_file.h"
#include "probes/process.h"
#include "probes/tenure/snapshot_link.h"
#include "storage/snapshot/query.h"
#include "storage/writer.h"

/* A program that has made an offer runs on meanwhile, but for the thread that made it. */
#define LOOK_NS 200000000
#define LOOK_WHEN_ARMED_NS 20000000
#define LOOK_AFTER_REQUEST_NS 2000000
#define ANSWER_NS 10000000000
/* With more than this received and not yet stored, offers wait. */
#define BACKLOG_BYTES 1000000000
#define BACKLOG_JOBS 64
#define REASON_BYTES 64

/* A watched process. It lasts until its run has ended and its jobs are stored. */
struct subject {
	struct subject *next;
	struct snapshot_link link;
	int64_t run; /* 0 until it begins */
	uint64_t start_ns, requested_ns;
	struct snapshot_when when;
	char reason[REASON_BYTES]; /* of the open request, if a condition made it */
	int jobs;
	bool ended;
};

struct job {
	struct job *next;
	struct snapshotter *owner;
	struct subject *subject;
	pthread_t thread;
	uint64_t accepted_ns;
	char reason[REASON_BYTES];
	size_t stream_bytes;
	bool finished;

	/* Its thread's, until `finished`. */
	struct snapshot_transfer transfer;
	struct snapshot snapshot;
	struct problem problem;
	int err;
};

struct snapshotter {
	struct session_hooks hooks;
	struct watch_options watch;
	struct writer *writer;
	uint64_t history;
	struct snapshot_when when;
	pthread_t watcher;
	pthread_mutex_t analysing; /* one at a time, for the memory that it takes */
	bool closing;

	pthread_mutex_t lock; /* guards the rest, with the subjects and jobs */
	pthread_cond_t hurry; /* an offer is due, or it is time to close */
	struct subject *subjects;
	struct job *jobs; /* oldest first */
	struct snapshot_tally tally;
};

uint64_t snapshot_history_key(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : (uint64_t)status.st_dev << 40 ^ status.st_ino;
}

static void note_failure(struct snapshotter *self, const struct problem *problem)
{
	watch_notice(&self->watch, "%s", problem->text);
	self->tally.failed++;
}

static void *run_job(void *arg)
{
	struct job *job = arg;
	struct snapshotter *self = job->owner;
	struct snapshot_transfer *transfer = &job->transfer;

	snapshot_transfer_read(transfer, &self->closing);
	pthread_mutex_lock(&self->lock);
	job->stream_bytes = transfer->stream_bytes;
	self->tally.received++;
	pthread_mutex_unlock(&self->lock);

	pthread_mutex_lock(&self->analysing);
	job->err =
		snapshot_parse(&job->snapshot, transfer->stream, transfer->stream_bytes,
			       &(struct heap_namer){ snapshot_name_variable, &transfer->variables },
			       &job->problem);
	snapshot_transfer_destroy(transfer);
	if (!job->err)
		job->err = snapshot_analyse(&job->snapshot, &job->problem);
	pthread_mutex_unlock(&self->analysing);

	/* Pairs with the acquire in take_finished(). */
	__atomic_store_n(&job->finished, true, __ATOMIC_RELEASE);
	return NULL;
}

/* Gives the end of the list of jobs, or NULL while that is too long. */
static struct job **place_for_job(struct snapshotter *self)
{
	struct job **link = &self->jobs;
	size_t count = 0, bytes = 0;

	for (; *link; link = &(*link)->next, count++)
		bytes += (*link)->stream_bytes;
	return count < BACKLOG_JOBS && bytes < BACKLOG_BYTES ? link : NULL;
}

static int start_job(struct snapshotter *self, struct subject *subject, struct job **place,
		     struct problem *problem)
{
	struct job *job = calloc(1, sizeof(*job));
	int err;

	if (!job)
		return problem_set(problem, -ENOMEM, "no memory for a snapshot");
	job->owner = self;
	job->subject = subject;
	job->accepted_ns = monotonic_ns();
	/* A condition may have been met again since the offer, and then a request stays open. */
	memcpy(job->reason, subject->reason, sizeof(job->reason));
	if (!snapshot_link_wants(&subject->link, SNAPSHOT_REQUESTED)) {
		*subject->reason = '\0';
		subject->requested_ns = 0;
	}
	err = snapshot_link_accept(&subject->link, &job->transfer, problem);
	if (!err && pthread_create(&job->thread, NULL, run_job, job)) {
		snapshot_transfer_destroy(&job->transfer);
		err = problem_set(problem, -EAGAIN, "cannot start a thread for a snapshot");
	}
	if (err) {
		free(job);
		return err;
	}
	subject->jobs++;
	*place = job;
	return 0;
}

static void give_up_request(struct snapshotter *self, struct subject *subject, const char *why)
{
	struct problem problem;

	snapshot_link_withdraw(&subject->link, SNAPSHOT_REQUESTED);
	subject->requested_ns = 0;
	*subject->reason = '\0';
	problem_set(&problem, 0, "no snapshot of process %d: %s", subject->link.pid, why);
	note_failure(self, &problem);
}

static void look_at(struct snapshotter *self, struct subject *subject)
{
	struct problem problem;
	struct job **place;

	if (snapshot_link_offered(&subject->link)) {
		place = place_for_job(self);
		if (place && start_job(self, subject, place, &problem))
			note_failure(self, &problem);
	} else if (subject->requested_ns && monotonic_ns() - subject->requested_ns > ANSWER_NS) {
		give_up_request(self, subject, "it does not answer; is it stopped?");
	}
}

static void free_subject(struct subject **link)
{
	struct subject *subject = *link;

	*link = subject->next;
	if (!subject->ended)
		snapshot_link_close(&subject->link);
	free(subject);
}

/* Gives the time until the next look. */
static uint64_t look_at_all(struct snapshotter *self)
{
	uint64_t rest_ns =
		self->when.exit || self->when.out_of_memory ? LOOK_WHEN_ARMED_NS : LOOK_NS;

	for (struct subject **link = &self->subjects, *subject; (subject = *link);) {
		if (!subject->ended)
			look_at(self, subject);
		if (!subject->ended && subject->requested_ns)
			rest_ns = LOOK_AFTER_REQUEST_NS;
		if (subject->ended && !subject->jobs)
			free_subject(link);
		else
			link = &subject->next;
	}
	return rest_ns;
}

static void *watch_offers(void *arg)
{
	struct snapshotter *self = arg;

	pthread_mutex_lock(&self->lock);
	while (!self->closing) {
		uint64_t due_ns = look_at_all(self) + monotonic_ns();
		struct timespec due = { (time_t)(due_ns / 1000000000),
					(long)(due_ns % 1000000000) };

		pthread_cond_clockwait(&self->hurry, &self->lock, CLOCK_MONOTONIC, &due);
	}
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

/* A launched program waits for this, so even its first moments are covered. */
static void on_attached(void *arg, pid_t pid)
{
	struct snapshotter *self = arg;
	struct subject *subject = calloc(1, sizeof(*subject));
	struct problem problem;

	if (!subject)
		return;
	if (snapshot_link_open(&subject->link, pid, self->history, &problem)) {
		if (snapshot_when_any(&self->when))
			watch_notice(&self->watch, "%s", problem.text);
		free(subject);
		return;
	}
	subject->when = self->when;
	snapshot_link_want(&subject->link, SNAPSHOT_CALLED);
	if (self->when.exit)
		snapshot_link_want(&subject->link, SNAPSHOT_EXIT);
	if (self->when.out_of_memory)
		snapshot_link_want(&subject->link, SNAPSHOT_OUT_OF_MEMORY);
	pthread_mutex_lock(&self->lock);
	subject->next = self->subjects;
	self->subjects = subject;
	pthread_mutex_unlock(&self->lock);
}

static struct subject *subject_of(const struct snapshotter *self, int64_t run)
{
	struct subject *subject = self->subjects;

	while (subject && (subject->run != run || subject->ended))
		subject = subject->next;
	return subject;
}

/* After an exec two subjects share a pid, and their runs begin oldest first. */
static void on_begin(void *arg, int64_t run, const struct run_info *info)
{
	struct snapshotter *self = arg;
	struct subject *oldest = NULL;

	pthread_mutex_lock(&self->lock);
	for (struct subject *subject = self->subjects; subject; subject = subject->next)
		if (!subject->run && subject->link.pid == info->pid)
			oldest = subject;
	if (oldest) {
		oldest->run = run;
		oldest->start_ns = info->start_ns;
	}
	pthread_mutex_unlock(&self->lock);
	if (snapshot_when_any(&self->when) && strcmp(info->runtime, "tenure") != 0)
		watch_notice(&self->watch, "no snapshot of process %d: it does not use libtenure",
			     info->pid);
}

static void request(struct snapshotter *self, struct subject *subject)
{
	pthread_cond_signal(&self->hurry);
	subject->requested_ns = subject->requested_ns ?: monotonic_ns();
	snapshot_link_want(&subject->link, SNAPSHOT_REQUESTED);
}

static void on_record(void *arg, int64_t run, const struct record *record)
{
	struct snapshotter *self = arg;
	struct subject *subject;

	if ((record->id != EV_heap && record->id != EV_gc_end) || !snapshot_when_any(&self->when))
		return;
	pthread_mutex_lock(&self->lock);
	subject = subject_of(self, run);
	if (subject &&
	    snapshot_when_met(&subject->when, record, subject->reason, sizeof(subject->reason)))
		request(self, subject);
	pthread_mutex_unlock(&self->lock);
}

static void on_end(void *arg, int64_t run, const struct run_end *end)
{
	struct snapshotter *self = arg;
	struct subject *subject;

	pthread_mutex_lock(&self->lock);
	subject = subject_of(self, run);
	if (subject) {
		if (end->how != RUN_DETACHED && subject->requested_ns)
			give_up_request(self, subject, "it ended first");
		else if (end->how != RUN_DETACHED &&
			 snapshot_link_wants(&subject->link, SNAPSHOT_EXIT))
			give_up_request(self, subject, "it ended without calling exit()");
		snapshot_link_close(&subject->link);
		subject->ended = true;
	}
	pthread_mutex_unlock(&self->lock);
}

/* In order, so that the ids of snapshots follow their times. */
static struct job *take_finished(struct snapshotter *self, bool wait)
{
	struct job *job;

	pthread_mutex_lock(&self->lock);
	job = self->jobs;
	if (job &&
	    (wait || (job->subject->run && __atomic_load_n(&job->finished, __ATOMIC_ACQUIRE))))
		self->jobs = job->next;
	else
		job = NULL;
	pthread_mutex_unlock(&self->lock);
	if (job)
		pthread_join(job->thread, NULL);
	return job;
}

/* The time is this tool's own: a process may be in another time namespace. */
static int64_t store_job(struct snapshotter *self, struct job *job)
{
	const struct subject *subject = job->subject;
	bool requested = job->snapshot.analysis.graph.trigger == SNAPSHOT_REQUESTED;
	struct snapshot_place place = {
		.writer = self->writer,
		.run = subject->run,
		.time_ns = (int64_t)(job->accepted_ns - subject->start_ns),
		.reason = requested && *job->reason ? job->reason : NULL,
	};

	if (!subject->run)
		return problem_set(&job->problem, -ESRCH, "its run was not recorded");
	return snapshot_store(writer_db(self->writer), &job->snapshot, &place, &job->problem);
}

static void announce(const struct snapshotter *self, int64_t id)
{
	struct problem problem;
	struct reader reader = { .db = writer_db(self->writer), .problem = &problem };
	struct snapshot_info info;
	char text[256];

	if (snapshot_find(&reader, id, &info))
		return;
	snapshot_describe(&info, text, sizeof(text));
	watch_notice(&self->watch, "%s", text);
}

static void store_jobs(struct snapshotter *self, bool wait)
{
	for (struct job *job; (job = take_finished(self, wait)); free(job)) {
		int64_t id = job->err ?: store_job(self, job);

		snapshot_destroy(&job->snapshot);
		if (id > 0)
			announce(self, id);
		else
			watch_notice(&self->watch, "no snapshot of process %d: %s",
				     job->subject->link.pid, job->problem.text);
		pthread_mutex_lock(&self->lock);
		job->subject->jobs--;
		self->tally.stored += id > 0;
		self->tally.failed += id < 0;
		self->tally.last_id = id > 0 ? id : self->tally.last_id;
		pthread_mutex_unlock(&self->lock);
	}
}

static void on_committed(void *arg)
{
	store_jobs(arg, false);
}

int snapshotter_open(struct snapshotter **snapshotter, struct session_options *options,
		     const char *path, const struct snapshot_when *when, struct problem *problem)
{
	struct snapshotter *self = malloc(sizeof(*self));
	sigset_t all, before;
	int err;

	if (!self)
		return problem_set(problem, -ENOMEM, "out of memory");
	*self = (struct snapshotter){
		.hooks = { .begin = on_begin,
			   .record = on_record,
			   .end = on_end,
			   .committed = on_committed,
			   .arg = self,
			   .next = options->hooks.next },
		.watch = options->watch,
		.writer = options->writer,
		.history = snapshot_history_key(path),
		.when = *when,
		.analysing = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.hurry = PTHREAD_COND_INITIALIZER,
	};
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	err = -pthread_create(&self->watcher, NULL, watch_offers, self);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err) {
		free(self);
		return problem_set(problem, err, "cannot start a thread: %s", strerror(-err));
	}
	options->hooks.next = &self->hooks;
	options->watch.attached = on_attached;
	options->watch.attached_arg = self;
	*snapshotter = self;
	return 0;
}

int snapshotter_request(struct snapshotter *self, int64_t run, struct problem *problem)
{
	struct subject *subject;

	pthread_mutex_lock(&self->lock);
	subject = run ? subject_of(self, run) : NULL;
	if (subject)
		request(self, subject);
	pthread_mutex_unlock(&self->lock);
	if (subject)
		return 0;
	return problem_set(
		problem, -ESRCH,
		"a snapshot needs a running process that uses libtenure, and that fewer than %d other tools watch",
		SNAPSHOT_CLIENTS);
}

struct snapshot_tally snapshotter_tally(struct snapshotter *self)
{
	struct snapshot_tally tally;

	pthread_mutex_lock(&self->lock);
	tally = self->tally;
	pthread_mutex_unlock(&self->lock);
	return tally;
}

struct snapshot_tally snapshotter_close(struct snapshotter *self)
{
	struct snapshot_tally tally;

	pthread_mutex_lock(&self->lock);
	__atomic_store_n(&self->closing, true, __ATOMIC_RELAXED);
	pthread_cond_signal(&self->hurry);
	pthread_mutex_unlock(&self->lock);
	pthread_join(self->watcher, NULL);
	store_jobs(self, true);
	while (self->subjects)
		free_subject(&self->subjects);
	tally = self->tally;
	free(self);
	return tally;
}
