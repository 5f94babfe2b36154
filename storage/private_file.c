#include "storage/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void give_to_sudo_caller(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	/* Where this fails the file system has no owners, or none that root may set. */
	if (user && group && !geteuid())
		(void)!fchown(fd, strtoul(user, NULL, 10), strtoul(group, NULL, 10));
}

int private_file_open(const char *path, int flags, bool *created)
{
	int fd = open(path, flags | O_CLOEXEC | O_CREAT | O_EXCL, 0600);

	*created = fd >= 0;
	if (*created)
		give_to_sudo_caller(fd);
	else if (errno == EEXIST)
		fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}
