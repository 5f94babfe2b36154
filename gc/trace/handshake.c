#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "gc/trace/page.h"
#include "gc/trace/timer.h"

struct watcher {
	uint64_t fd, inode, token;
	struct sockaddr_un address;
	socklen_t address_bytes;
};

/* Read once: a child may have cleared its environment before it forks. */
static struct watcher watcher;

static void read_variable(void)
{
	uint64_t *numbers[] = { &watcher.fd, &watcher.inode, &watcher.token };
	char *text = secure_getenv(HANDSHAKE_VARIABLE);
	size_t length;

	if (!text)
		return;
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		*numbers[i] = strtoull(text, &text, 10);
		if (*text++ != ':')
			return;
	}
	length = strnlen(text, sizeof(watcher.address.sun_path) - 1);
	watcher.address.sun_family = AF_UNIX;
	memcpy(watcher.address.sun_path + 1, text, length);
	watcher.address_bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int open_sender(void)
{
	struct stat status;

	if (!fstat((int)watcher.fd, &status) && S_ISSOCK(status.st_mode) &&
	    status.st_ino == watcher.inode)
		return fcntl((int)watcher.fd, F_DUPFD_CLOEXEC, 0);
	return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

static void limit_wait(int fd, int option)
{
	struct timeval timeout = { .tv_sec = HANDSHAKE_TIMEOUT_S };

	setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof(timeout));
}

static bool send_greeting(bool forked, int reply_fd)
{
	struct handshake greeting = { .token = watcher.token, .forked = forked };
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(reply_fd))] = { 0 };
	struct msghdr message = {
		.msg_name = &watcher.address,
		.msg_namelen = watcher.address_bytes,
		.msg_iov = &(struct iovec){ &greeting, sizeof(greeting) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
	int fd = open_sender();
	bool sent;

	if (fd < 0)
		return false;
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(reply_fd));
	memcpy(CMSG_DATA(rights), &reply_fd, sizeof(reply_fd));
	limit_wait(fd, SO_SNDTIMEO);
	sent = sendmsg(fd, &message, MSG_NOSIGNAL) > 0;
	close(fd);
	return sent;
}

void handshake(bool forked)
{
	sigset_t all, before;
	int reply[2];
	bool sent;
	char done;

	if (!forked)
		read_variable();
	if (!watcher.address_bytes || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, reply))
		return;
	/* A signal would cut a wait short, and starting it again would lift its limit. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	sent = send_greeting(forked, reply[1]);
	close(reply[1]);
	limit_wait(reply[0], SO_RCVTIMEO);
	if (sent)
		recv(reply[0], &done, 1, 0);
	close(reply[0]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
