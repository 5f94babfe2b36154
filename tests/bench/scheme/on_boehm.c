/* The calls of tenure that the Scheme interpreter makes, on Boehm's collector. */
#include "tests/bench/scheme/on_boehm.h"

/* Boehm has no ephemerons: a value that refers to its key keeps the entry for good. */
struct tn_handle {
	GC_hidden_pointer key;
	void *dependent;
};

static void run_finalizer(void *object, void *type)
{
	((struct tn_type *)type)->finalizer(object);
}

void boehm_add_finalizer(void *object, struct tn_type *type)
{
	GC_REGISTER_FINALIZER_NO_ORDER(object, run_finalizer, type, NULL, NULL);
}

int tn_init(const struct tn_config *config)
{
	(void)config;
	GC_INIT();
	return 0;
}

const char *tn_error(void)
{
	return "Boehm's collector failed";
}

int tn_collect(int generation)
{
	(void)generation;
	GC_gcollect();
	return 0;
}

int tn_wait_for_finalizers(int64_t timeout_ms)
{
	(void)timeout_ms;
	GC_invoke_finalizers();
	return 0;
}

void tn_dispose(void *object)
{
	GC_finalization_proc finalizer;
	void *type;

	GC_REGISTER_FINALIZER_NO_ORDER(object, NULL, NULL, &finalizer, &type);
	if (finalizer)
		finalizer(object, type);
}

uint32_t tn_hash(const void *object)
{
	return (uintptr_t)object * 0x9E3779B97F4A7C15ull >> 32;
}

struct tn_handle *tn_handle_new(enum tn_handle_kind kind, void *object)
{
	struct tn_handle *handle = GC_MALLOC_UNCOLLECTABLE(sizeof(*handle));

	(void)kind;
	if (handle) {
		handle->key = GC_HIDE_POINTER(object);
		GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)&handle->key, object);
	}
	return handle;
}

void tn_handle_free(struct tn_handle *handle)
{
	GC_unregister_disappearing_link((void **)&handle->key);
	GC_FREE(handle);
}

void *tn_handle_get(const struct tn_handle *handle)
{
	return handle->key ? GC_REVEAL_POINTER(handle->key) : NULL;
}

void *tn_handle_get_dependent(const struct tn_handle *handle)
{
	return handle->dependent;
}

void tn_handle_set_dependent(struct tn_handle *handle, void *dependent)
{
	handle->dependent = dependent;
}
