/* Makes the mistake that its argument names, over and over, until its input closes. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <time.h>
#include <unistd.h>

struct node {
	TN_REF(struct node) next;
	long payload[6];
};

struct session {
	TN_REF(struct session) next;
	char name[1000];
};

struct job {
	TN_REF(struct job) next;
	long payload[6];
};

struct queue {
	long used;
	TN_REF(struct job) jobs[];
};

struct buffer {
	long used;
	char bytes[];
};

struct index {
	TN_REF(struct index) next;
	char bytes[];
};

struct port {
	int fd;
};

static pthread_mutex_t port_lock = PTHREAD_MUTEX_INITIALIZER;

static void close_port(void *port)
{
	(void)port;
	pthread_mutex_lock(&port_lock);
	usleep(2000);
	pthread_mutex_unlock(&port_lock);
}

static TN_TYPE(node_type, struct node, next);
static TN_TYPE(session_type, struct session, next);
static TN_TYPE(job_type, struct job, next);
static TN_ARRAY_TYPE(queue_type, struct queue, jobs);
static TN_ARRAY_TYPE(buffer_type, struct buffer, bytes);
static TN_ARRAY_TYPE(index_type, struct index, bytes, next);
static TN_TYPE_WITH(port_type, (.finalizer = close_port), struct port);

static struct node *volatile ballast;
static struct session *volatile sessions;
static struct index *volatile indexes;
static void *volatile latest;

static void *checked(void *object)
{
	if (!object) {
		fprintf(stderr, "%s\n", tn_error());
		exit(1);
	}
	return latest = object;
}

static void *doze(void *microseconds)
{
	usleep((useconds_t)(uintptr_t)microseconds);
	return NULL;
}

static void rest(uintptr_t microseconds)
{
	tn_call_native(doze, (void *)microseconds);
}

static void make_garbage(int count)
{
	while (count--)
		checked(tn_new(&node_type));
}

/* Live objects, which make each full collection cost something. */
static void keep_ballast(int count)
{
	for (int i = ballast ? count : 0; i < count; i++) {
		struct node *node = checked(tn_new(&node_type));

		TN_SET(node->next, ballast);
		ballast = node;
	}
}

static void leak(long round)
{
	for (int i = 0; i < 100; i++) {
		struct session *session = checked(tn_new(&session_type));

		TN_SET(session->next, sessions);
		sessions = session;
	}
	make_garbage(10000);
	if (round % 25 == 0)
		tn_collect(2);
	rest(10000);
}

/* Each buffer is larger than every hole so far. */
static void fragment(long round)
{
	if (round < 100) {
		struct index *index;

		checked(tn_new_array(&buffer_type, 200000 + round * 4000));
		index = checked(tn_new_array(&index_type, 200000 + round * 4000));
		TN_SET(index->next, indexes);
		indexes = index;
	}
	if (round == 100)
		tn_collect(2);
	rest(2000);
}

static void drop_large(long round)
{
	if (!round)
		tn_set_latency(TN_LATENCY_BATCH);
	keep_ballast(300000);
	checked(tn_new_array(&buffer_type, 1000000));
}

static void outrun_finalizers(long round)
{
	(void)round;
	for (int i = 0; i < 300; i++)
		checked(tn_new(&port_type));
	tn_collect(0);
	rest(100000);
}

static void block_finalizer(long round)
{
	if (!round) {
		pthread_mutex_lock(&port_lock);
		for (int i = 0; i < 50; i++)
			checked(tn_new(&port_type));
		tn_collect(0);
		puts("blocked");
		fflush(stdout);
	}
	rest(10000);
}

/* Each batch lives until it has reached gen2, and then is dropped. */
static void batch_jobs(long round)
{
	struct job *first = checked(tn_new(&job_type)), *batch = first;

	if (!round)
		tn_set_latency(TN_LATENCY_BATCH);
	keep_ballast(500000);
	while (tn_generation(first) < TN_MAX_GENERATION) {
		struct job *job = checked(tn_new(&job_type));

		TN_SET(job->next, batch);
		batch = job;
	}
}

/* Each job outlives gen1, and the collection that was under way when it reached gen2. */
static void queue_jobs(long round)
{
	static struct queue *queue;

	if (!round)
		queue = checked(tn_new_array(&queue_type, 400000));
	for (size_t i = 0; i < tn_length(queue); i++)
		TN_SET(queue->jobs[i], (struct job *)checked(tn_new(&job_type)));
}

static void declare_pressure(long round)
{
	(void)round;
	keep_ballast(600000);
	tn_add_memory_pressure(50000000);
	make_garbage(1000);
	tn_remove_memory_pressure(50000000);
}

static void induce(long round)
{
	(void)round;
	keep_ballast(100000);
	tn_collect(2);
	rest(1000);
}

static void pin(long round)
{
	static struct tn_handle *handles[3000];

	for (size_t i = 0; i < sizeof(handles) / sizeof(*handles); i++) {
		make_garbage(10);
		if (!round)
			handles[i] = checked(tn_handle_new(TN_HANDLE_PINNED, NULL));
		tn_handle_set(handles[i], checked(tn_new(&node_type)));
	}
}

/* Deaf to signals for 10 ms at a time, so that stopping outweighs collecting on any machine. */
static void *spin(void *arg)
{
	sigset_t all, usual;

	pthread_setname_np(pthread_self(), "spinner");
	sigfillset(&all);
	for (;;) {
		pthread_sigmask(SIG_SETMASK, &all, &usual);
		for (clock_t until = clock() + CLOCKS_PER_SEC / 100; clock() < until;)
			continue;
		pthread_sigmask(SIG_SETMASK, &usual, NULL);
	}
	return arg;
}

static void start_spinner(long round)
{
	pthread_t thread;

	if (!round && tn_thread_create(&thread, NULL, spin, NULL))
		checked(NULL);
	make_garbage(100000);
}

/* Nearly all its time is pause, so a stop of the whole process falls into one. */
static void collect_without_rest(long round)
{
	keep_ballast(100000);
	tn_collect(2);
	if (!round) {
		printf("pid %d\n", getpid());
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*step)(long round);
	} mistakes[] = {
		{ "leak", leak },
		{ "fragment", fragment },
		{ "large", drop_large },
		{ "backlog", outrun_finalizers },
		{ "stuck", block_finalizer },
		{ "batch", batch_jobs },
		{ "queue", queue_jobs },
		{ "pressure", declare_pressure },
		{ "induce", induce },
		{ "pin", pin },
		{ "spin", start_spinner },
		{ "restless", collect_without_rest },
	};
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };

	for (size_t i = 0; argc == 2 && i < sizeof(mistakes) / sizeof(*mistakes); i++) {
		if (strcmp(argv[1], mistakes[i].name) != 0 || tn_init(NULL))
			continue;
		for (long round = 0; poll(&input, 1, 0) <= 0; round++)
			mistakes[i].step(round);
		return 0;
	}
	return 2;
}
