#include "cli/queue.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BATCH_BYTES (120 << 10)
#define MAX_STRING_BYTES 4095
#define MAX_FRAMES 64
#define MAX_FRAME_STRING_BYTES 400

enum call { CALL_BEGIN, CALL_STACK, CALL_RECORD, CALL_LOST, CALL_END, CALL_FUNCTION };

/* Arguments follow each message in its batch; a batch never moves, so they point into it. */
struct message {
	enum call call;
	uint32_t size_bytes;
	int64_t *run; /* where the replaying side keeps its own number for the run */
	uint64_t number;
};

struct function_call {
	void (*fn)(void *arg, int64_t value);
	void *arg;
};

struct batch {
	size_t used_bytes;
	char bytes[BATCH_BYTES];
};

void queue_flush(struct queue *queue)
{
	if (!queue->filling)
		return;
	pthread_mutex_lock(&queue->lock);
	while (queue->count == QUEUE_BATCHES)
		pthread_cond_wait(&queue->changed, &queue->lock);
	queue->ready[(queue->first + queue->count++) % QUEUE_BATCHES] = queue->filling;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	queue->filling = NULL;
}

void queue_close(struct queue *queue)
{
	queue_flush(queue);
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

/* Starts a message with room for `most_bytes` of arguments. NULL when it must be dropped. */
static struct message *start(struct queue *queue, enum call call, int64_t run, size_t most_bytes)
{
	struct message *message;

	if (!run && call != CALL_FUNCTION)
		return NULL;
	if (queue->filling &&
	    queue->filling->used_bytes + sizeof(*message) + most_bytes > BATCH_BYTES)
		queue_flush(queue);
	if (!queue->filling) {
		queue->filling = malloc(sizeof(*queue->filling));
		if (!queue->filling) {
			queue->out_of_memory = true;
			return NULL;
		}
		queue->filling->used_bytes = 0;
	}
	message = (struct message *)(queue->filling->bytes + queue->filling->used_bytes);
	*message = (struct message){ call, sizeof(*message), (int64_t *)(intptr_t)run, 0 };
	return message;
}

static void *append(struct message *message, const void *bytes, size_t size_bytes)
{
	char *copy = (char *)message + message->size_bytes;

	message->size_bytes += (uint32_t)size_bytes;
	return size_bytes ? memcpy(copy, bytes, size_bytes) : copy;
}

static void append_string(struct message *message, const char **text, size_t most_bytes)
{
	if (!*text)
		return;
	*text = append(message, *text, strnlen(*text, most_bytes));
	append(message, "", 1);
}

static void finish(struct queue *queue, struct message *message)
{
	message->size_bytes = (message->size_bytes + 7) & ~7U;
	queue->filling->used_bytes += message->size_bytes;
}

static int64_t queue_begin(struct sink *sink, const struct run_info *info)
{
	struct queue *queue = (struct queue *)sink;
	int64_t *run = malloc(sizeof(*run));
	struct message *message =
		start(queue, CALL_BEGIN, (intptr_t)run, sizeof(*info) + 3 * (MAX_STRING_BYTES + 1));
	struct run_info *copy;

	if (!message) {
		queue->out_of_memory = true;
		free(run);
		return 0;
	}
	copy = append(message, info, sizeof(*info));
	copy->repeat = queue->repeat;
	append_string(message, &copy->command, MAX_STRING_BYTES);
	append_string(message, &copy->runtime, MAX_STRING_BYTES);
	append_string(message, &copy->transport, MAX_STRING_BYTES);
	finish(queue, message);
	return (intptr_t)run;
}

static void queue_stack(struct sink *sink, int64_t run, uint32_t id, const struct frame *frames,
			size_t count)
{
	struct queue *queue = (struct queue *)sink;
	struct message *message;
	struct frame *copies;

	if (count > MAX_FRAMES)
		count = MAX_FRAMES;
	message = start(queue, CALL_STACK, run,
			count * (sizeof(*frames) + 4 * (MAX_FRAME_STRING_BYTES + 1)));
	if (!message)
		return;
	message->number = (uint64_t)count << 32 | id;
	copies = append(message, frames, count * sizeof(*frames));
	for (struct frame *copy = copies; copy < copies + count; copy++) {
		append_string(message, &copy->function, MAX_FRAME_STRING_BYTES);
		append_string(message, &copy->file, MAX_FRAME_STRING_BYTES);
		append_string(message, &copy->module, MAX_FRAME_STRING_BYTES);
		append_string(message, &copy->build_id, MAX_FRAME_STRING_BYTES);
	}
	finish(queue, message);
}

static void queue_record(struct sink *sink, int64_t run, const struct record *record)
{
	struct queue *queue = (struct queue *)sink;
	size_t used_bytes = offsetof(struct record, fields) +
			    event_by_id(record->id)->field_count * sizeof(uint64_t);
	struct message *message = start(queue, CALL_RECORD, run, used_bytes + record->text_bytes);
	struct record *copy;

	if (!message)
		return;
	message->number = used_bytes;
	copy = append(message, record, used_bytes);
	copy->text = append(message, record->text, record->text_bytes);
	finish(queue, message);
	queue->records++;
}

static void send_plain(struct queue *queue, enum call call, int64_t run, uint64_t number,
		       const void *argument, size_t size_bytes)
{
	struct message *message = start(queue, call, run, size_bytes);

	if (!message)
		return;
	message->number = number;
	append(message, argument, size_bytes);
	finish(queue, message);
}

static void queue_lost(struct sink *sink, int64_t run, uint64_t count)
{
	send_plain((struct queue *)sink, CALL_LOST, run, count, NULL, 0);
}

static void queue_end(struct sink *sink, int64_t run, const struct run_end *end)
{
	send_plain((struct queue *)sink, CALL_END, run, 0, end, sizeof(*end));
}

void queue_call(struct queue *queue, void (*fn)(void *arg, int64_t value), void *arg, int64_t value)
{
	struct function_call call = { fn, arg };

	send_plain(queue, CALL_FUNCTION, 0, (uint64_t)value, &call, sizeof(call));
}

static void replay(const struct message *message, struct sink *to)
{
	const void *argument = message + 1;
	const struct function_call *call = argument;
	struct record record;

	switch (message->call) {
	case CALL_BEGIN:
		*message->run = to->begin(to, argument);
		break;
	case CALL_STACK:
		to->stack(to, *message->run, (uint32_t)message->number, argument,
			  message->number >> 32);
		break;
	case CALL_RECORD:
		memcpy(&record, argument, message->number);
		to->record(to, *message->run, &record);
		break;
	case CALL_LOST:
		to->lost(to, *message->run, message->number);
		break;
	case CALL_END:
		to->end(to, *message->run, argument);
		free(message->run);
		break;
	case CALL_FUNCTION:
		call->fn(call->arg, (int64_t)message->number);
		break;
	}
}

bool queue_replay(struct queue *queue, struct sink *to, uint64_t until_ns)
{
	struct timespec until = { (time_t)(until_ns / 1000000000), (long)(until_ns % 1000000000) };
	struct batch *batch = NULL;
	bool more;

	pthread_mutex_lock(&queue->lock);
	if (!queue->count && !queue->closed)
		pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &until);
	if (queue->count) {
		batch = queue->ready[queue->first];
		queue->first = (queue->first + 1) % QUEUE_BATCHES;
		queue->count--;
		pthread_cond_broadcast(&queue->changed);
	}
	more = queue->count || !queue->closed;
	pthread_mutex_unlock(&queue->lock);
	for (size_t at = 0; batch && at < batch->used_bytes;) {
		const struct message *message = (const struct message *)(batch->bytes + at);

		replay(message, to);
		at += message->size_bytes;
	}
	free(batch);
	return more;
}

void queue_init(struct queue *queue)
{
	*queue = (struct queue){
		.sink = { .begin = queue_begin,
			  .stack = queue_stack,
			  .record = queue_record,
			  .lost = queue_lost,
			  .end = queue_end },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
}

void queue_destroy(struct queue *queue)
{
	pthread_cond_destroy(&queue->changed);
	pthread_mutex_destroy(&queue->lock);
}
