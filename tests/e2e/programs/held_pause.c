/*
 * Idles with 3 MB in the LOH until a line arrives on standard input. Then it asks for a
 * collection, which a thread that cannot be stopped holds up until the next line.
 */
#include <signal.h>
#include <stdio.h>
#include <tenure.h>
#include <unistd.h>

struct block {
	char bytes[3000000];
};

static TN_TYPE(block_type, struct block);

static pthread_barrier_t deaf;

static void *read_line(void *unused)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		;
	return unused;
}

static void *hold_pause(void *unused)
{
	sigset_t all, saved;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &saved);
	pthread_barrier_wait(&deaf);
	read_line(NULL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return unused;
}

int main(void)
{
	struct block *block;
	pthread_t thread;

	if (tn_init(NULL) || pthread_barrier_init(&deaf, NULL, 2))
		return 1;
	block = tn_new(&block_type);
	puts("ready");
	fflush(stdout);
	tn_call_native(read_line, NULL);
	if (tn_thread_create(&thread, NULL, hold_pause, NULL))
		return 1;
	pthread_setname_np(thread, "deaf");
	pthread_barrier_wait(&deaf);
	tn_collect(2);
	pthread_join(thread, NULL);
	tn_call_native(read_line, NULL);
	TN_KEEP_ALIVE(block);
	return 0;
}
