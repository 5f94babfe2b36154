#include "gc/heap/handles.h"

#include "gc/heap/cards.h"
#include "gc/heap/object.h"
#include "gc/os/memory.h"

struct handles handles;

static struct handle_page *page_of(const struct tn_handle *handle)
{
	return (struct handle_page *)((uintptr_t)(handle - handle->index) -
				      offsetof(struct handle_page, handles));
}

static unsigned int age_of(uintptr_t object)
{
	return is_object(object) ? generation_of(object) : 2;
}

unsigned int handle_age(const struct tn_handle *handle)
{
	unsigned int age = 0;

	while (age < GENERATIONS && !bit_test(page_of(handle)->sets[age], handle->index))
		age++;
	return age;
}

static void file_handle(struct tn_handle *handle, unsigned int age)
{
	struct handle_page *page = page_of(handle);

	for (unsigned int gen = age; gen < GENERATIONS; gen++) {
		bit_set(page->sets[gen], handle->index);
		if (page->listed[gen])
			continue;
		page->listed[gen] = true;
		page->next[gen] = handles.pages[gen];
		handles.pages[gen] = page;
	}
}

static void make_unused(struct tn_handle *handle, uint32_t index)
{
	*handle = (struct tn_handle){ .waiting = handles.unused, .index = index };
	handles.unused = handle;
}

static bool reserve_handle(void)
{
	struct handle_page *page = handles.unused ? NULL : os_map(sizeof(*page));

	for (uint32_t index = PAGE_HANDLES; page && index--;)
		make_unused(&page->handles[index], index);
	return handles.unused;
}

/* Taken now, so that a collection never lacks the memory to resolve dependent handles. */
static bool reserve_bucket(void)
{
	size_t count = max_size(handles.bucket_count * 2, 512);
	struct tn_handle **buckets;

	if (handles.of_kind[TN_HANDLE_DEPENDENT] < handles.bucket_count)
		return true;
	buckets = os_remap(handles.buckets, handles.bucket_count * sizeof(*buckets),
			   count * sizeof(*buckets));
	if (!buckets)
		return false;
	handles.buckets = buckets;
	handles.bucket_count = count;
	return true;
}

struct tn_handle *handle_new(enum tn_handle_kind kind, uintptr_t object)
{
	struct tn_handle *handle = NULL;

	lock_take(&handles.lock);
	if (reserve_handle() && (kind != TN_HANDLE_DEPENDENT || reserve_bucket())) {
		handle = handles.unused;
		handles.unused = handle->waiting;
		handle->object = object;
		handle->kind = kind;
		file_handle(handle, age_of(object));
		WRITE_ONCE(handles.count, handles.count + 1);
		handles.of_kind[kind]++;
	}
	lock_drop(&handles.lock);
	return handle;
}

void handle_free(struct tn_handle *handle)
{
	lock_take(&handles.lock);
	if (handle_age(handle) == GENERATIONS)
		die("tn_handle_free(%p): the handle is already free", (void *)handle);
	for (unsigned int gen = 0; gen < GENERATIONS; gen++)
		bit_clear(page_of(handle)->sets[gen], handle->index);
	WRITE_ONCE(handles.count, handles.count - 1);
	handles.of_kind[handle->kind]--;
	make_unused(handle, handle->index);
	lock_drop(&handles.lock);
}

/* Only a pause takes a live handle out of a set, so one that is in the right set needs no lock. */
void handle_store(struct tn_handle *handle, uintptr_t *field, uintptr_t object)
{
	unsigned int age = age_of(object);

	if (!bit_test(page_of(handle)->sets[age], handle->index)) {
		lock_take(&handles.lock);
		file_handle(handle, age);
		lock_drop(&handles.lock);
	}
	__atomic_store_n(field, object, __ATOMIC_RELEASE);
}

/* Gen1's set holds those of gen0 as well, and they stay. */
void handles_age(unsigned int generation)
{
	for (struct handle_page **link = &handles.pages[generation], *page; (page = *link);) {
		uint64_t any = 0;

		for (size_t i = 0; i < PAGE_HANDLES / 64; i++)
			any |= page->sets[generation][i] = generation ? page->sets[0][i] : 0;
		page->listed[generation] = any;
		if (any)
			link = &page->next[generation];
		else
			*link = page->next[generation];
	}
}
