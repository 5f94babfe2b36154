/* Every request in progress has a session, listed where an operator could inspect it. */
#include <stdio.h>

#include "doccache.h"

struct session {
	TN_REF(struct session) previous;
	TN_REF(struct session) next;
	char headers[2000];
};

static TN_TYPE(session_type, struct session, previous, next);

/* Guarded by sessions_lock. Whatever stays on this list stays alive. */
static struct session *open_sessions;
static size_t open_count;
static pthread_mutex_t sessions_lock = PTHREAD_MUTEX_INITIALIZER;

struct session *session_open(uint64_t request)
{
	struct session *session = checked(tn_new(&session_type));

	snprintf(session->headers, sizeof(session->headers), "Request-Id: %llu\r\n",
		 (unsigned long long)request);
	pthread_mutex_lock(&sessions_lock);
	TN_SET(session->next, open_sessions);
	if (open_sessions)
		TN_SET(open_sessions->previous, session);
	open_sessions = session;
	open_count++;
	pthread_mutex_unlock(&sessions_lock);
	return session;
}

void session_close(struct session *session)
{
	pthread_mutex_lock(&sessions_lock);
	if (session->previous)
		TN_SET(session->previous->next, session->next);
	else
		open_sessions = session->next;
	if (session->next)
		TN_SET(session->next->previous, session->previous);
	open_count--;
	pthread_mutex_unlock(&sessions_lock);
}

size_t session_count(void)
{
	size_t count;

	pthread_mutex_lock(&sessions_lock);
	count = open_count;
	pthread_mutex_unlock(&sessions_lock);
	return count;
}
