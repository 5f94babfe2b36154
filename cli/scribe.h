/* A session's writing thread: it replays the queue into the history and the hooks. */
#ifndef CLI_SCRIBE_H
#define CLI_SCRIBE_H

#include "cli/queue.h"
#include "cli/session.h"

struct scribe;

int scribe_start(struct scribe **result, const struct session_options *options);
/* Writes all that is queued, frees the scribe and gives the first failure. */
int scribe_stop(struct scribe *scribe, struct problem *problem);
struct queue *scribe_queue(struct scribe *scribe);

/* These change the status at once. */
void scribe_fail(struct scribe *scribe, int err, const struct problem *problem);
void scribe_set_command(struct scribe *scribe, pid_t pid, int status);
/* The session is not done until scribe_finish() has come through with this number. */
void scribe_expect(struct scribe *scribe, int64_t number);

/* These go through the queue. */
void scribe_launch_ended(struct scribe *scribe, int status);
void scribe_finish(struct scribe *scribe, int64_t number);

/* As session_wait(). */
void scribe_wait(struct scribe *scribe, int timeout_ms, struct session_status *status);

#endif
