/* One worker: it takes connections, and answers their requests from its shard of the cache. */
#include <errno.h>
#include <stdatomic.h>
#include <time.h>

#include "doccache.h"

#define CACHE_SLOTS 24
#define REQUESTS_PER_CONNECTION 4
#define REQUESTS_PER_EXPORT 64
#define NOT_MODIFIED_ONE_IN 8
#define LINGER_NS 3000000
#define NS_PER_S 1000000000

struct cache {
	TN_REF(struct document) slots[CACHE_SLOTS];
};

struct connection {
	bool said_goodbye;
};

/* It lives on the worker's stack, which is all it takes to keep these objects alive. */
struct server {
	struct worker *worker;
	struct cache *cache;
	struct archive *archive;
	uint64_t due_ns;
};

static void connection_finalize(void *object);

static TN_TYPE(cache_type, struct cache, slots);
static TN_TYPE_WITH(connection_type, (.finalizer = connection_finalize), struct connection);

static atomic_bool stopping;

void server_stop(void)
{
	stopping = true;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static void *sleep_natively(void *deadline)
{
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline, NULL) == EINTR)
		;
	return NULL;
}

/* Declared as native code, so that no collection waits for a sleeper. */
static void sleep_until(uint64_t time_ns)
{
	struct timespec deadline = { (time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S) };

	tn_call_native(sleep_natively, &deadline);
}

/* A connection that was never ended waits for its peer, as a lingering close() does. */
static void connection_finalize(void *object)
{
	const struct connection *connection = object;

	if (!connection->said_goodbye)
		sleep_until(now_ns() + LINGER_NS);
}

static uint64_t random_below(struct worker *worker, uint64_t bound)
{
	worker->random = worker->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (worker->random >> 33) % bound;
}

/* A few documents get most of the requests. */
static struct document *find_document(struct server *server)
{
	struct worker *worker = server->worker;
	size_t index = random_below(worker, random_below(worker, worker->file_count) + 1);
	struct document *document = server->cache->slots[index % CACHE_SLOTS];

	if (document && document->file == &worker->files[index]) {
		worker->hits++;
		return document;
	}
	document = document_parse(&worker->files[index]);
	TN_SET(server->cache->slots[index % CACHE_SLOTS], document);
	return document;
}

static void send_response(struct worker *worker, const struct text *response)
{
	for (size_t i = 0; i < response->used; i += 16)
		worker->checksum = worker->checksum * 31 + (unsigned char)response->bytes[i];
}

static void serve_request(struct server *server)
{
	struct worker *worker = server->worker;
	struct session *session = session_open(worker->served);
	struct document *document = find_document(server);
	struct text *response;

	if (!random_below(worker, NOT_MODIFIED_ONE_IN)) {
		/* The client's copy is current, so there is nothing to send. */
		if (mistakes.leak)
			return; /* The mistake behind --leak: the session stays open. */
		session_close(session);
		return;
	}
	response = document_render(document, worker->served);
	send_response(worker, response);
	if (!random_below(worker, REQUESTS_PER_EXPORT))
		export_response(&server->archive, response);
	session_close(session);
}

static void serve_connection(struct server *server)
{
	struct worker *worker = server->worker;
	struct connection *connection = checked(tn_new(&connection_type));

	for (int i = 0; i < REQUESTS_PER_CONNECTION && worker->served < worker->quota; i++) {
		serve_request(server);
		worker->served++;
		server->due_ns += worker->interval_ns;
		tn_count_operations(1);
	}
	if (mistakes.backlog)
		return; /* The mistake behind --backlog: the finalizer thread must end it. */
	connection->said_goodbye = true;
	tn_dispose(connection);
}

/* At a low rate the next turn is far off, and a signal wakes only one thread. */
static void await_turn(const struct server *server)
{
	const uint64_t poll_ns = NS_PER_S / 10;

	for (uint64_t now = now_ns(); !stopping && now < server->due_ns; now = now_ns())
		sleep_until(server->due_ns - now < poll_ns ? server->due_ns : now + poll_ns);
}

void *server_run(void *worker)
{
	struct server server = { worker, checked(tn_new(&cache_type)), NULL, now_ns() };

	pthread_setname_np(pthread_self(), "worker");
	while (!stopping && server.worker->served < server.worker->quota) {
		serve_connection(&server);
		if (server.worker->interval_ns)
			await_turn(&server);
	}
	return NULL;
}
