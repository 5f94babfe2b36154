/*
 * A dependent handle whose key has not been reached waits in a hash table, and
 * the key gets H_KEYED. The trace reports such a key, so a chain of any length
 * and order costs one visit a link.
 */
#include "gc/collect/weak.h"

#include <string.h>

#include "gc/collect/finalize.h"
#include "gc/heap/handles.h"
#include "gc/heap/object.h"

/* Guarded by handles.lock, which no stopped thread holds. */
static size_t bucket_mask;
static struct tn_handle *ready;

static struct tn_handle **bucket_of(uintptr_t object)
{
	return &handles.buckets[object * 0x9e3779b97f4a7c15 >> 24 & bucket_mask];
}

static void chain(struct tn_handle **head, struct tn_handle *handle)
{
	handle->waiting = *head;
	*head = handle;
}

void weak_key_reached(uintptr_t object)
{
	lock_take(&handles.lock);
	for (struct tn_handle **link = bucket_of(object), *handle; (handle = *link);) {
		if (handle->object == object) {
			*link = handle->waiting;
			chain(&ready, handle);
		} else {
			link = &handle->waiting;
		}
	}
	lock_drop(&handles.lock);
}

static void sort_dependents(const struct tracing *tracing)
{
	struct tn_handle *unreached = NULL, *next;
	size_t count = 0;

	for_each_handle(handle, tracing->generation) {
		bool reached;

		if (handle->kind != TN_HANDLE_DEPENDENT || !handle->object)
			continue;
		reached = tracing->fate(handle->object);
		chain(reached ? &ready : &unreached, handle);
		count += !reached;
	}
	if (!count)
		return;
	for (bucket_mask = 0; bucket_mask + 1 < count;)
		bucket_mask = bucket_mask * 2 + 1;
	memset(handles.buckets, 0, (bucket_mask + 1) * sizeof(*handles.buckets));
	for (struct tn_handle *handle = unreached; handle; handle = next) {
		next = handle->waiting;
		chain(bucket_of(handle->object), handle);
		*header_of(handle->object) |= H_KEYED;
	}
}

static void trace_to_fixed_point(const struct tracing *tracing)
{
	do {
		while (ready) {
			struct tn_handle *handle = ready;

			ready = handle->waiting;
			tracing->keep(&handle->dependent);
		}
		tracing->drain();
	} while (ready);
}

size_t weak_resolve(const struct tracing *tracing)
{
	size_t queued;

	if (handles.of_kind[TN_HANDLE_DEPENDENT]) {
		sort_dependents(tracing);
		trace_to_fixed_point(tracing);
	}
	for_each_handle_of(handle, tracing->generation, TN_HANDLE_WEAK)
		handle->object = tracing->fate(handle->object);
	queued = finalize_find_dead(tracing);
	trace_to_fixed_point(tracing);
	if (!handles.of_kind[TN_HANDLE_WEAK_LONG] && !handles.of_kind[TN_HANDLE_DEPENDENT])
		return queued;
	for_each_handle(handle, tracing->generation) {
		if (handle->kind != TN_HANDLE_WEAK_LONG && handle->kind != TN_HANDLE_DEPENDENT)
			continue;
		handle->object = tracing->fate(handle->object);
		if (!handle->object)
			handle->dependent = 0;
	}
	return queued;
}
