/* A sink whose calls another thread replays. When it is full, its callers wait. */
#ifndef CLI_QUEUE_H
#define CLI_QUEUE_H

#include <pthread.h>

#include "gc/trace/sink.h"

#define QUEUE_BATCHES 32

struct batch;

struct queue {
	struct sink sink;
	/* The filling side's; its calls must not overlap. */
	uint32_t repeat; /* given to each run that begins */
	uint64_t records;
	bool out_of_memory;
	struct batch *filling;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *ready[QUEUE_BATCHES]; /* guarded by lock, as are the rest */
	size_t first, count;
	bool closed;
};

void queue_init(struct queue *queue);
void queue_destroy(struct queue *queue);

/* Has the replaying thread call fn(arg, value), after all that came before. */
void queue_call(struct queue *queue, void (*fn)(void *arg, int64_t value), void *arg,
		int64_t value);
/* Hands over what has gathered. */
void queue_flush(struct queue *queue);
/* Likewise, for the last time. */
void queue_close(struct queue *queue);

/* Replays one batch, after waiting for it until `until_ns` at most. False after the last. */
bool queue_replay(struct queue *queue, struct sink *to, uint64_t until_ns);

#endif
