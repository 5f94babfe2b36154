#include "gc/trace/shared.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gc/os/base.h"

struct page *shared_page;
bool shared_ring_wanted, shared_every_event;

static int page_fd = -1;
static struct stat page_identity;
/* The page's own copy of this is only for tools (PAGE-UNTRUSTED). */
static uint32_t type_words;

static int create_file(void)
{
	struct rlimit limit;
	int fd, moved;

	/* Growing a file past the limit raises SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < sizeof(struct page))
		return -1;
	fd = memfd_create(PAGE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	/* A program started with stdout closed must not print into the page. */
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

void shared_open(void)
{
	struct page *page;
	int fd;

	if (shared_page)
		return;
	fd = create_file();
	if (fd < 0)
		return;
	if (fchmod(fd, 0600) || ftruncate(fd, sizeof(*page)) ||
	    fcntl(fd, F_ADD_SEALS, PAGE_SEALS) || fstat(fd, &page_identity) ||
	    page_lock(fd, PAGE_LOCK_PROGRAM, F_RDLCK))
		goto err_close;
	page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		goto err_close;
	madvise(page, sizeof(*page), MADV_DONTDUMP);
	page->magic = PAGE_MAGIC;
	page_fd = fd;
	shared_page = page;
	return;

err_close:
	close(fd);
}

void shared_reopen(void)
{
	struct page *parents = shared_page;

	shared_ring_wanted = shared_every_event = false;
	if (!parents)
		return;
	if (shared_fd() >= 0)
		close(page_fd);
	page_fd = -1;
	shared_page = NULL;
	shared_open();
	if (shared_page) {
		memcpy(shared_page->types, parents->types, type_words * sizeof(uint64_t));
		memcpy(shared_page->phase, parents->phase, sizeof(parents->phase));
		shared_page->type_words = type_words;
	}
	munmap(parents, sizeof(*parents));
}

int shared_fd(void)
{
	struct stat now;

	if (fstat(page_fd, &now) || now.st_ino != page_identity.st_ino ||
	    now.st_dev != page_identity.st_dev)
		return -1;
	return page_fd;
}

void shared_look(void)
{
	bool every_event = page_locked(page_fd, PAGE_LOCK_EVERY_EVENT);
	bool ring = page_locked(page_fd, PAGE_LOCK_RING);

	/*
	 * Asked last, since it may be closed at any moment. A daemon that has closed every
	 * descriptor goes on serving the tool that it had.
	 */
	if (shared_fd() < 0)
		return;
	WRITE_ONCE(shared_every_event, every_event);
	WRITE_ONCE(shared_ring_wanted, ring);
}

void shared_add_type(const union record_words *record)
{
	if (!shared_page || type_words + FRAME_MAX_WORDS > PAGE_TYPE_WORDS)
		return;
	frame_write(&shared_page->types[type_words], 0, record);
	type_words += FRAME_HEAD_WORDS + (uint32_t)record_word_count(record);
	/* Pairs with the tool's acquire before it reads the table. */
	__atomic_store_n(&shared_page->type_words, type_words, __ATOMIC_RELEASE);
}
