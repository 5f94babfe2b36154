#include "probes/tenure/greeter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "gc/trace/page.h"

/* Shell scripts use the descriptors below this by number. */
#define LEAST_INHERITED_FD 10

static int open_inherited(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), moved;

	if (fd < 0)
		return -1;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, LEAST_INHERITED_FD);
	close(fd);
	return moved;
}

int greeter_open(struct greeter *greeter, struct launch *launch)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t address_bytes = sizeof(address);
	struct stat inherited;
	char value[256];
	int err;

	greeter->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	greeter->inherited_fd = open_inherited();
	/* Bound to no name, a socket gets a free abstract one. */
	if (greeter->fd < 0 || greeter->inherited_fd < 0 ||
	    setsockopt(greeter->fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) ||
	    bind(greeter->fd, (struct sockaddr *)&address, sizeof(sa_family_t)) ||
	    getsockname(greeter->fd, (struct sockaddr *)&address, &address_bytes) ||
	    fstat(greeter->inherited_fd, &inherited) ||
	    getrandom(&greeter->token, sizeof(greeter->token), 0) < 0) {
		err = -errno;
	} else {
		snprintf(value, sizeof(value), "%d:%ju:%" PRIu64 ":%s", greeter->inherited_fd,
			 (uintmax_t)inherited.st_ino, greeter->token, address.sun_path + 1);
		err = launch_setenv(launch, HANDSHAKE_VARIABLE, value);
	}
	if (err)
		greeter_close(greeter);
	else
		launch->inherited_fd = greeter->inherited_fd;
	return err;
}

void greeter_close(struct greeter *greeter)
{
	if (greeter->fd >= 0)
		close(greeter->fd);
	if (greeter->inherited_fd >= 0)
		close(greeter->inherited_fd);
	greeter->fd = greeter->inherited_fd = -1;
}

static void read_control(struct msghdr *message, struct greeting *greeting)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
	     part = CMSG_NXTHDR(message, part)) {
		struct ucred sender;

		if (part->cmsg_type == SCM_CREDENTIALS) {
			memcpy(&sender, CMSG_DATA(part), sizeof(sender));
			greeting->pid = sender.pid;
		} else if (part->cmsg_type == SCM_RIGHTS) {
			memcpy(&greeting->reply_fd, CMSG_DATA(part), sizeof(int));
		}
	}
}

bool greeter_next(const struct greeter *greeter, struct greeting *greeting)
{
	/* Room for one descriptor exactly: the kernel closes any more. */
	_Alignas(struct cmsghdr) char
		control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))];
	struct handshake words;
	struct msghdr message = { .msg_iov = &(struct iovec){ &words, sizeof(words) },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	ssize_t length = recvmsg(greeter->fd, &message, MSG_CMSG_CLOEXEC);

	if (length < 0)
		return false;
	*greeting = (struct greeting){ .reply_fd = -1 };
	read_control(&message, greeting);
	if (greeting->reply_fd < 0)
		return false;
	/* Anyone can reach the name; only the command's descendants know the token. */
	if (length != sizeof(words) || words.token != greeter->token) {
		close(greeting->reply_fd);
		return false;
	}
	greeting->forked = words.forked;
	return true;
}

void greeting_answer(const struct greeting *greeting)
{
	send(greeting->reply_fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	close(greeting->reply_fd);
}
