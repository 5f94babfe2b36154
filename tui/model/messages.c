#include "tui/model/messages.h"

#include <stdio.h>

void messages_add(struct messages *messages, bool alert, const char *text)
{
	struct message message = { .alert = alert };

	snprintf(message.text, sizeof(message.text), "%s", text);
	pthread_mutex_lock(&messages->lock);
	messages->ring[messages->count++ % MESSAGES_KEPT] = message;
	pthread_mutex_unlock(&messages->lock);
}

bool messages_get(struct messages *messages, unsigned int age, int64_t now_ns,
		  struct message *message)
{
	bool found;

	pthread_mutex_lock(&messages->lock);
	found = age < MESSAGES_KEPT && age < messages->count;
	if (found) {
		struct message *kept = &messages->ring[(messages->count - 1 - age) % MESSAGES_KEPT];

		kept->seen_ns = kept->seen_ns ?: now_ns;
		*message = *kept;
	}
	pthread_mutex_unlock(&messages->lock);
	return found;
}
