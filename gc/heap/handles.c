#include "gc/heap/handles.h"

#include "gc/heap/cards.h"
#include "gc/heap/object.h"
#include "gc/os/memory.h"

#define BATCH_HANDLES 1024

struct handles handles;

void handles_init(void)
{
	for (size_t i = 0; i < GENERATIONS; i++)
		handles.lists[i].previous = handles.lists[i].next = &handles.lists[i];
}

static void link_before(struct tn_handle *head, struct tn_handle *first, struct tn_handle *last)
{
	first->previous = head->previous;
	head->previous->next = first;
	last->next = head;
	head->previous = last;
}

static void unlink_handle(struct tn_handle *handle)
{
	handle->previous->next = handle->next;
	handle->next->previous = handle->previous;
}

static size_t age_of(uintptr_t object)
{
	return is_object(object) ? generation_of(object) : 2;
}

static void file_handle(struct tn_handle *handle)
{
	link_before(&handles.lists[min_size(age_of(handle->object), age_of(handle->dependent))],
		    handle, handle);
}

static bool reserve_handle(void)
{
	struct tn_handle *batch;

	if (handles.unused)
		return true;
	batch = os_map(BATCH_HANDLES * sizeof(*batch));
	if (!batch)
		return false;
	for (size_t i = 0; i + 1 < BATCH_HANDLES; i++)
		batch[i].next = &batch[i + 1];
	handles.unused = batch;
	return true;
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
		handles.unused = handle->next;
		*handle = (struct tn_handle){ .object = object, .kind = kind };
		file_handle(handle);
		WRITE_ONCE(handles.count, handles.count + 1);
		handles.of_kind[kind]++;
	}
	lock_drop(&handles.lock);
	return handle;
}

void handle_free(struct tn_handle *handle)
{
	lock_take(&handles.lock);
	if (!handle->previous)
		die("tn_handle_free(%p): the handle is already free", (void *)handle);
	unlink_handle(handle);
	WRITE_ONCE(handles.count, handles.count - 1);
	handles.of_kind[handle->kind]--;
	*handle = (struct tn_handle){ .next = handles.unused };
	handles.unused = handle;
	lock_drop(&handles.lock);
}

void handle_store(struct tn_handle *handle, uintptr_t *field, uintptr_t object)
{
	lock_take(&handles.lock);
	__atomic_store_n(field, object, __ATOMIC_RELEASE);
	unlink_handle(handle);
	file_handle(handle);
	lock_drop(&handles.lock);
}

void handles_age(unsigned int generation)
{
	struct tn_handle *head = &handles.lists[generation];

	if (head->next == head)
		return;
	link_before(head + 1, head->next, head->previous);
	head->previous = head->next = head;
}
