#include "gc/os/memory.h"

#include <sys/mman.h>
#include <unistd.h>

bool (*os_memory_refused)(void);

static bool refused(void)
{
	return os_memory_refused && os_memory_refused();
}

static uintptr_t page_down(uintptr_t address)
{
	return address & ~((uintptr_t)getpagesize() - 1);
}

static uintptr_t page_up(uintptr_t address)
{
	return align_up(address, (size_t)getpagesize());
}

static void *map(size_t bytes, int protection)
{
	void *start = refused() ? MAP_FAILED
				: mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return start == MAP_FAILED ? NULL : start;
}

void *os_map(size_t bytes)
{
	return map(bytes, PROT_READ | PROT_WRITE);
}

void *os_remap(void *start, size_t old_bytes, size_t bytes)
{
	if (!start)
		return os_map(bytes);
	start = refused() ? MAP_FAILED : mremap(start, old_bytes, bytes, MREMAP_MAYMOVE);
	return start == MAP_FAILED ? NULL : start;
}

void os_unmap(void *start, size_t bytes)
{
	munmap(start, bytes);
}

void *os_reserve(size_t bytes)
{
	void *start = map(bytes + HUGE_PAGE_BYTES, PROT_NONE);

	return start ? (void *)align_up((uintptr_t)start, HUGE_PAGE_BYTES) : NULL;
}

bool os_commit(void *start, size_t bytes)
{
	uintptr_t from = page_down((uintptr_t)start), to = page_up((uintptr_t)start + bytes);

	return !refused() && !mprotect((void *)from, to - from, PROT_READ | PROT_WRITE);
}

void os_prefer_huge_pages(void *start, size_t bytes)
{
	int saved = errno;

	madvise(start, bytes, MADV_HUGEPAGE);
	errno = saved;
}

bool os_release(void *start, size_t bytes)
{
	uintptr_t from = page_up((uintptr_t)start), to = page_down((uintptr_t)start + bytes);

	return from >= to || !madvise((void *)from, to - from, MADV_DONTNEED);
}

bool os_is_mapped(const void *start, size_t bytes)
{
	uintptr_t from = page_down((uintptr_t)start);
	int saved = errno;
	/* On Linux this writes nothing; it only fails where a page is not mapped. */
	bool mapped = !msync((void *)from, (uintptr_t)start + bytes - from, MS_ASYNC);

	errno = saved;
	return mapped;
}
