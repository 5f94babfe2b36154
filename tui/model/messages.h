/* Notices and alerts for the user. Any thread may add one. The newest few are kept. */
#ifndef TUI_MODEL_MESSAGES_H
#define TUI_MODEL_MESSAGES_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define MESSAGES_KEPT 64

struct message {
	bool alert;
	int64_t seen_ns; /* when it was first read; 0 until then */
	char text[512];
};

struct messages {
	pthread_mutex_t lock; /* guards the rest */
	uint64_t count;
	struct message ring[MESSAGES_KEPT];
};

#define MESSAGES_INITIALIZER                      \
	{                                         \
		.lock = PTHREAD_MUTEX_INITIALIZER \
	}

void messages_add(struct messages *messages, bool alert, const char *text);
/* Copies the message with `age` newer ones; false if there is none. */
bool messages_get(struct messages *messages, unsigned int age, int64_t now_ns,
		  struct message *message);

#endif
