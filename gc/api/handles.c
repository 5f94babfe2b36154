/* The public side of handles. */
#include "gc/heap/handles.h"

#include "gc/api/api.h"
#include "gc/heap/object.h"

struct tn_handle *tn_handle_new(enum tn_handle_kind kind, void *object)
{
	struct tn_handle *handle;

	if ((unsigned int)kind > TN_HANDLE_DEPENDENT) {
		errno = -fail(-EINVAL, "%d is no kind of handle", (int)kind);
		return NULL;
	}
	if (!api_enter())
		return NULL;
	handle = handle_new(kind, (uintptr_t)object);
	api_leave();
	if (!handle)
		errno = -fail(-ENOMEM, "no memory for a handle");
	return handle;
}

void tn_handle_free(struct tn_handle *handle)
{
	if (!handle)
		return;
	api_enter_or_die();
	handle_free(handle);
	api_leave();
}

/* What was only weakly reachable when marking began is reachable from here on. */
static void *read_field(const uintptr_t *field, bool weak)
{
	struct thread *thread = api_enter_or_die();
	uintptr_t object;

	if (weak && heap.logging)
		log_reserve(thread, 1);
	object = __atomic_load_n(field, __ATOMIC_ACQUIRE);
	if (weak && heap.logging && is_object(object))
		log_reference(thread, object);
	api_leave();
	return (void *)object;
}

void *tn_handle_get(const struct tn_handle *handle)
{
	return read_field(&handle->object, handle->kind > TN_HANDLE_PINNED);
}

void *tn_handle_get_dependent(const struct tn_handle *handle)
{
	return read_field(&handle->dependent, true);
}

void tn_handle_set(struct tn_handle *handle, void *object)
{
	api_enter_or_die();
	handle_store(handle, &handle->object, (uintptr_t)object);
	api_leave();
}

void tn_handle_set_dependent(struct tn_handle *handle, void *dependent)
{
	if (handle->kind != TN_HANDLE_DEPENDENT)
		die("tn_handle_set_dependent() needs a handle of kind TN_HANDLE_DEPENDENT");
	api_enter_or_die();
	handle_store(handle, &handle->dependent, (uintptr_t)dependent);
	api_leave();
}

void *const *tn_handle_slot(const struct tn_handle *handle)
{
	return (void *const *)&handle->object;
}
