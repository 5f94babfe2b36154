#include "gc/collect/work.h"

#include <string.h>

#include "gc/os/memory.h"
#include "gc/trace/hooks.h"

/* About 300 us of work: several times what it costs to wake a thread. */
#define ITEMS_BEFORE_HELP 32768

struct tracer *tracers;
size_t work_stack_limit = SIZE_MAX;

static struct gang {
	struct job *job; /* open to helpers, or NULL */
	uint64_t deadline_ns;
	int inside; /* helpers that may be using the job */
	int busy;   /* workers that have work */
	int hungry; /* workers that wait for some */
	int joined;
	struct event called, dismissed;

	/* The heap lock guards these. */
	unsigned int helpers, width;
	size_t items;
} gang;

int work_init(void)
{
	if (!tracers)
		tracers = os_map((MAX_WORKERS + 1) * sizeof(*tracers));
	/* With one block of its own, the collecting thread gets on however short memory is. */
	if (!tracers || (!tracers->reserve && !(tracers->reserve = block_get())))
		return fail(-ENOMEM, "no memory for the collector's workers");
	for (size_t i = 0; i < settings.workers; i++)
		for (unsigned int from = 0; from < GENERATIONS; from++)
			tracers[i].spaces[from].generation = from ? 2 : 1;
	return 0;
}

static void stack_use(struct tracer *tracer, struct block *block)
{
	tracer->stack = block;
	tracer->floor = block ? block->items : NULL;
	tracer->top = block ? block->items + block->count : NULL;
	tracer->ceiling =
		block ? block->items + clamp_size(work_stack_limit, block->count, BLOCK_ITEMS)
		      : NULL;
}

static void stack_settle(struct tracer *tracer)
{
	if (tracer->stack)
		tracer->stack->count = (size_t)(tracer->top - tracer->floor);
}

static void keep_spare(struct tracer *tracer, struct block *block)
{
	if (!tracer->reserve)
		tracer->reserve = block;
	else if (!tracer->spare)
		tracer->spare = block;
	else
		block_put(block);
}

static struct block *take_spare(struct tracer *tracer)
{
	struct block *block = tracer->spare;

	tracer->spare = NULL;
	return block ? block : block_get();
}

bool stack_grow(struct tracer *tracer)
{
	struct block *block;

	if (tracer->stack && work_stack_limit < BLOCK_ITEMS)
		return false;
	block = take_spare(tracer);
	if (!block && !tracer->stack) {
		block = tracer->reserve;
		tracer->reserve = NULL;
	}
	if (!block)
		return false;
	stack_settle(tracer);
	block->next = tracer->stack;
	block->count = 0;
	stack_use(tracer, block);
	return true;
}

void job_give(struct job *job, struct block *block)
{
	lock_take(&job->lock);
	list_append(&job->shared, block);
	SEQ_STORE(job->shared_blocks, job->shared_blocks + 1);
	lock_drop(&job->lock);
}

static struct block *job_take(struct job *job)
{
	struct block *block;

	if (!SEQ_LOAD(job->shared_blocks))
		return NULL;
	lock_take(&job->lock);
	block = list_take(&job->shared);
	if (block)
		SEQ_STORE(job->shared_blocks, job->shared_blocks - 1);
	lock_drop(&job->lock);
	return block;
}

bool job_feed(struct job *job, struct tracer *tracer)
{
	while (tracer->top == tracer->floor) {
		struct block *empty = tracer->stack;
		struct block *next = empty && empty->next ? empty->next : job_take(job);

		if (!next)
			return job->task && job->task(tracer);
		if (empty)
			keep_spare(tracer, empty);
		stack_use(tracer, next);
	}
	return true;
}

void job_take_back(struct job *job, struct tracer *tracer)
{
	stack_settle(tracer);
	for (struct block *block = tracer->stack, *next; block; block = next) {
		next = block->next;
		if (block->count)
			job_give(job, block);
		else
			keep_spare(tracer, block);
	}
	stack_use(tracer, NULL);
}

static void share(struct job *job, struct tracer *tracer)
{
	size_t count = (size_t)(tracer->top - tracer->floor), half = count / 2;
	struct block *block = tracer->stack ? tracer->stack->next : NULL;

	if (block) {
		tracer->stack->next = block->next;
	} else {
		block = half ? take_spare(tracer) : NULL;
		if (!block)
			return;
		block->count = half;
		memcpy(block->items, tracer->floor, half * sizeof(uintptr_t));
		memmove(tracer->floor, tracer->floor + half, (count - half) * sizeof(uintptr_t));
		tracer->top -= half;
	}
	job_give(job, block);
}

static bool overdue(void)
{
	return gang.deadline_ns != NO_DEADLINE && os_now_ns() > gang.deadline_ns;
}

/* False when every worker has run out. The caller then no longer counts as busy. */
static bool wait_for_work(struct job *job)
{
	unsigned int turns = 0;
	bool found;

	SEQ_ADD(gang.hungry, 1);
	SEQ_ADD(gang.busy, -1);
	while (!(found = SEQ_LOAD(job->shared_blocks)) && SEQ_LOAD(gang.busy))
		os_relax(&turns);
	if (found)
		SEQ_ADD(gang.busy, 1);
	SEQ_ADD(gang.hungry, -1);
	return found;
}

static void work_with_others(struct job *job, struct tracer *tracer)
{
	tracer->parallel = true;
	while (!overdue()) {
		if (job_feed(job, tracer))
			job->round(tracer);
		else if (!wait_for_work(job))
			return;
		if (READ_ONCE(gang.hungry) && !READ_ONCE(job->shared_blocks))
			share(job, tracer);
	}
	job_take_back(job, tracer);
	SEQ_ADD(gang.busy, -1);
}

static void *helper_main(void *arg)
{
	os_thread_ready();
	for (;;) {
		int seen = event_read(&gang.called);
		struct job *job;

		SEQ_ADD(gang.inside, 1);
		job = SEQ_LOAD(gang.job);
		if (job) {
			SEQ_ADD(gang.joined, 1);
			SEQ_ADD(gang.busy, 1);
			work_with_others(job, arg);
		}
		SEQ_ADD(gang.inside, -1);
		while (event_read(&gang.called) == seen)
			event_wait(&gang.called, seen, NO_DEADLINE);
	}
	return NULL;
}

void work_start_helpers(void)
{
	while (gang.helpers + 1 < settings.workers &&
	       !os_thread_start("tenure-worker", helper_main, &tracers[gang.helpers + 1]))
		gang.helpers++;
}

void work_forget_helpers(void)
{
	gang = (struct gang){ 0 };
}

/* A helper that wakes too late finds the job closed, and costs the pause nothing. */
static void lead_gang(struct job *job)
{
	unsigned int turns = 0;

	SEQ_STORE(gang.joined, 1);
	SEQ_STORE(gang.busy, 1);
	SEQ_STORE(gang.job, job);
	event_signal(&gang.called);
	work_with_others(job, tracers);
	SEQ_STORE(gang.job, NULL);
	while (SEQ_LOAD(gang.inside))
		os_relax(&turns);
	event_signal(&gang.dismissed);
	tracers->parallel = false;
	gang.width = (unsigned int)max_size(gang.width, (size_t)gang.joined);
	for (size_t i = 1; i <= gang.helpers; i++) {
		gang.items += tracers[i].items;
		tracers[i].items = 0;
	}
}

/* A linked list keeps one worker busy and no more. */
static bool worth_helpers(const struct job *job)
{
	if (!gang.helpers || tracers->items < (settings.server ? 1 : ITEMS_BEFORE_HELP))
		return false;
	return job->task || job->shared_blocks || tracers->top - tracers->floor > 1 ||
	       (tracers->stack && tracers->stack->next);
}

bool work_run(struct job *job, uint64_t deadline_ns)
{
	gang.deadline_ns = deadline_ns;
	while (job_feed(job, tracers)) {
		if (overdue()) {
			job_take_back(job, tracers);
			break;
		}
		if (worth_helpers(job))
			lead_gang(job);
		else
			job->round(tracers);
	}
	gang.items += tracers->items;
	tracers->items = 0;
	return !job->shared_blocks;
}

unsigned int work_take_width(void)
{
	unsigned int width = gang.width;

	gang.width = 0;
	return width ? width : 1;
}

size_t work_take_items(void)
{
	size_t items = gang.items;

	gang.items = 0;
	return items;
}

bool work_gang_active(void)
{
	return READ_ONCE(gang.job);
}

void work_yield_to_gang(void)
{
	for (int seen = event_read(&gang.dismissed); SEQ_LOAD(gang.job);
	     seen = event_read(&gang.dismissed))
		event_wait(&gang.dismissed, seen, NO_DEADLINE);
}
