#include "tui/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
/* More than a pseudo-terminal holds: a program that outlives us must not keep us reading. */
#define LAST_READS 64

struct output {
	int master_fd, slave_fd, spool_fd, stop_fd;
	pthread_t thread;
	_Atomic uint64_t size_bytes; /* the thread adds to it after each write */
	uint64_t lost_bytes;	     /* the thread's own until it is joined */
};

static bool spool_chunk(struct output *output)
{
	char chunk[CHUNK_BYTES];
	ssize_t count = read(output->master_fd, chunk, sizeof(chunk)), kept;

	if (count <= 0)
		return false;
	kept = write(output->spool_fd, chunk, (size_t)count);
	kept = MAX(kept, 0);
	output->size_bytes += (uint64_t)kept;
	output->lost_bytes += (uint64_t)(count - kept);
	return true;
}

static void *spool(void *arg)
{
	struct output *output = arg;
	struct pollfd fds[] = { { output->master_fd, POLLIN, 0 }, { output->stop_fd, POLLIN, 0 } };

	while (!fds[1].revents)
		if (poll(fds, 2, -1) > 0)
			spool_chunk(output);
	for (int i = 0; i < LAST_READS && spool_chunk(output); i++)
		;
	return NULL;
}

/* Raw, so that the bytes reach the spool as the program wrote them. */
static int open_pseudo_terminal(struct output *output)
{
	struct termios modes;
	struct winsize size;

	output->master_fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (output->master_fd < 0 || unlockpt(output->master_fd))
		return -errno;
	output->slave_fd = ioctl(output->master_fd, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (output->slave_fd < 0 || tcgetattr(output->slave_fd, &modes))
		return -errno;
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		ioctl(output->slave_fd, TIOCSWINSZ, &size);
	cfmakeraw(&modes);
	return tcsetattr(output->slave_fd, TCSANOW, &modes) ? -errno : 0;
}

static int open_spool(struct output *output, const char *folder)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/tenure-output-XXXXXX", folder);
	output->spool_fd = mkostemp(path, O_CLOEXEC);
	if (output->spool_fd < 0 || unlink(path))
		return -errno;
	output->stop_fd = eventfd(0, EFD_CLOEXEC);
	return output->stop_fd < 0 ? -errno : 0;
}

/* Signals are for the thread that reads the keyboard. */
static int start_thread(struct output *output)
{
	sigset_t all, saved;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	err = pthread_create(&output->thread, NULL, spool, output);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return -err;
}

static void output_free(struct output *output)
{
	const int fds[] = { output->master_fd, output->slave_fd, output->spool_fd,
			    output->stop_fd };

	for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(output);
}

int output_open(const char *folder, struct output **opened)
{
	struct output *output = calloc(1, sizeof(*output));
	int err;

	if (!output)
		return -ENOMEM;
	output->master_fd = output->slave_fd = output->spool_fd = output->stop_fd = -1;
	err = open_pseudo_terminal(output);
	if (!err)
		err = open_spool(output, folder);
	if (!err)
		err = start_thread(output);
	if (err)
		output_free(output);
	else
		*opened = output;
	return err;
}

int output_fd(const struct output *output)
{
	return output->slave_fd;
}

uint64_t output_size_bytes(const struct output *output)
{
	return output->size_bytes;
}

size_t output_tail(const struct output *output, char *bytes, size_t size_bytes)
{
	uint64_t end = output->size_bytes;
	size_t wanted = MIN(end, size_bytes);
	ssize_t count = pread(output->spool_fd, bytes, wanted, (off_t)(end - wanted));

	return (size_t)MAX(count, 0);
}

uint64_t output_close(struct output *output, FILE *out)
{
	char chunk[CHUNK_BYTES];
	uint64_t lost_bytes;
	ssize_t count;

	eventfd_write(output->stop_fd, 1);
	pthread_join(output->thread, NULL);
	lseek(output->spool_fd, 0, SEEK_SET);
	while ((count = read(output->spool_fd, chunk, sizeof(chunk))) > 0)
		fwrite(chunk, 1, (size_t)count, out);
	fflush(out);
	lost_bytes = output->lost_bytes;
	output_free(output);
	return lost_bytes;
}
