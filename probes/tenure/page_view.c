#include "probes/tenure/page_view.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/maps.h"
#include "probes/process.h"

#define PAGE_PATH "/memfd:" PAGE_NAME " (deleted)"

static bool is_page(const struct mapping *mapping, void *arg)
{
	(void)arg;
	return !strcmp(mapping->path, PAGE_PATH);
}

static bool is_service_thread(pid_t tid, void *arg)
{
	char name[32];

	(void)arg;
	process_read(tid, "comm", name, sizeof(name));
	return !strcmp(name, PAGE_SERVICE_THREAD "\n");
}

pid_t page_view_service_thread(pid_t pid)
{
	return process_find_thread(pid, is_service_thread, NULL);
}

bool page_view_exists(pid_t pid)
{
	/* Other tools map the page too, and so does a child between fork and exec. */
	return maps_find(pid, is_page, NULL) && page_view_service_thread(pid);
}

/* Gives a descriptor, or a negative errno. */
static int open_file(pid_t pid)
{
	char path[PATH_MAX], target[sizeof(PAGE_PATH)];
	pid_t tid = maps_live_thread(pid);
	struct dirent *entry;
	int fd = -ENOENT;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", tid);
	folder = opendir(path);
	if (!folder)
		return errno == ENOENT ? -ESRCH : -errno;
	while (fd == -ENOENT && (entry = readdir(folder))) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", tid, entry->d_name);
		if (readlink(path, target, sizeof(target)) == sizeof(target) - 1 &&
		    !memcmp(target, PAGE_PATH, sizeof(target) - 1))
			fd = open_regular_file(path, O_RDWR);
	}
	closedir(folder);
	return fd;
}

static int map_file(struct page_view *view)
{
	int seals = fcntl(view->fd, F_GET_SEALS);
	struct stat status;

	/* A file that could shrink would let the program kill the tool with SIGBUS. */
	if (seals < 0 || (seals & PAGE_SEALS) != PAGE_SEALS || fstat(view->fd, &status) ||
	    status.st_size != sizeof(*view->page))
		return -EPROTO;
	view->inode = status.st_ino;
	view->page =
		mmap(NULL, sizeof(*view->page), PROT_READ | PROT_WRITE, MAP_SHARED, view->fd, 0);
	if (view->page == MAP_FAILED)
		return -errno;
	if (view->page->magic == PAGE_MAGIC)
		return 0;
	munmap(view->page, sizeof(*view->page));
	return -EPROTO;
}

int page_view_open(struct page_view *view, pid_t pid, struct problem *problem)
{
	int err;

	view->fd = open_file(pid);
	err = view->fd < 0 ? view->fd : map_file(view);
	if (!err)
		return 0;
	if (view->fd >= 0)
		close(view->fd);
	if (err == -EPROTO)
		return problem_set(problem, err,
				   "process %d has a damaged shared page, or one of another "
				   "version of libtenure",
				   pid);
	if (err == -ENOENT)
		return problem_set(problem, err,
				   "process %d has closed libtenure's descriptor; "
				   "watch it from its start with `-- COMMAND`",
				   pid);
	return problem_set(problem, err, "cannot watch process %d: %s", pid, strerror(-err));
}

void page_view_close(struct page_view *view)
{
	munmap(view->page, sizeof(*view->page));
	close(view->fd);
}

void page_view_ring_doorbell(const struct page_view *view)
{
	doorbell_ring(&view->page->doorbell);
}
