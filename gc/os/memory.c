#include "gc/os/memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RESERVE_TRIES 64

bool (*os_memory_refused)(void);

extern void __lsan_register_root_region(const void *start, size_t bytes) __attribute__((weak));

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

static void *map(uintptr_t hint, size_t bytes, int protection)
{
	void *start = refused() ? MAP_FAILED
				: mmap((void *)hint, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS,
				       -1, 0);

	return start == MAP_FAILED ? NULL : start;
}

void *os_map(size_t bytes)
{
	return map(0, bytes, PROT_READ | PROT_WRITE);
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

/* Asks for aligned places near the kernel's choice; reserving extra would count against ulimit -v.
 */
void *os_reserve(size_t bytes, size_t align)
{
	char *start = map(0, bytes, PROT_NONE);
	uintptr_t near = (uintptr_t)start & ~(align - 1);

	for (intptr_t tries = 0; start && (uintptr_t)start % align; tries++) {
		os_unmap(start, bytes);
		if (tries == RESERVE_TRIES)
			return NULL;
		start = map(near + (uintptr_t)(tries % 2 ? tries / 2 + 1 : -tries / 2) * align,
			    bytes, PROT_NONE);
	}
	return start;
}

bool os_make_readable(void *start, size_t bytes)
{
	return !refused() && !mprotect(start, bytes, PROT_READ);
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

void os_show_to_leak_checker(const void *start, size_t bytes)
{
	if (__lsan_register_root_region)
		__lsan_register_root_region(start, bytes);
}

bool os_is_mapped(const void *start, size_t bytes)
{
	uintptr_t from = page_down((uintptr_t)start);
	int saved = errno;
	/* This writes nothing, and fails where a page is not mapped. msync() could be cancelled. */
	bool mapped = !syscall(SYS_msync, from, (uintptr_t)start + bytes - from, MS_ASYNC);

	errno = saved;
	return mapped;
}
