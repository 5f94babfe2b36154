#include "tests/unit/gc/fixture.h"

#include <semaphore.h>

long finalized;
static sem_t gate_entered, gate_open;

static void count_finalized(void *object)
{
	(void)object;
	__atomic_add_fetch(&finalized, 1, __ATOMIC_RELEASE);
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void wait_at_gate(void *object)
{
	(void)object;
	sem_post(&gate_entered);
	wait_for(&gate_open);
}

TN_TYPE(node_type, struct node, next, other);
TN_TYPE_WITH(counted_type, (.finalizer = count_finalized), struct node, next, other);
TN_ARRAY_TYPE(bytes_type, struct bytes, data);
TN_ARRAY_TYPE(refs_type, struct refs, items);
static TN_TYPE_WITH(gate_type, (.finalizer = wait_at_gate), struct node, next, other);

struct node *new_node(long value)
{
	struct node *node = tn_new(&node_type);

	if (!node)
		fail_msg("tn_new: %s", tn_error());
	else
		node->value = value;
	return node;
}

struct node *new_list(long length)
{
	struct node *head = NULL;

	for (long i = 0; i < length; i++) {
		struct node *node = new_node(i);

		TN_SET(node->next, head);
		head = node;
	}
	return head;
}

void assert_list(const struct node *list, long length)
{
	for (; list && list->value == length - 1; list = list->next)
		length--;
	assert_null(list);
	assert_int_equal(length, 0);
}

void make_garbage(size_t bytes)
{
	for (size_t i = 0; i < bytes / 256; i++) {
		struct bytes *garbage = tn_new_array(&bytes_type, 256 - ARRAY_OVERHEAD);

		assert_non_null(garbage);
		memset(garbage->data, 0xee, 256 - ARRAY_OVERHEAD);
	}
}

struct tn_stats stats_now(void)
{
	struct tn_stats stats;

	tn_get_stats(&stats);
	return stats;
}

pthread_t start_thread(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	assert_int_equal(tn_thread_create(&thread, NULL, fn, arg), 0);
	return thread;
}

static void *join_native(void *thread)
{
	void *result = NULL;

	assert_int_equal(pthread_join(*(pthread_t *)thread, &result), 0);
	return result;
}

void *join_thread(pthread_t thread)
{
	return tn_call_native(join_native, &thread);
}

void *on_thread(void *(*fn)(void *), void *arg)
{
	return join_thread(start_thread(fn, arg));
}

/* The arguments of the helpers below, for their threads. */
struct request {
	struct tn_type *type;
	size_t length;
	bool pinned;
	enum tn_handle_kind kind;
	struct tn_handle *handle, *second;
	void (*fn)(void *object);
};

static struct tn_handle *hold(enum tn_handle_kind kind, void *object)
{
	struct tn_handle *handle = tn_handle_new(kind, object);

	assert_non_null(object);
	assert_non_null(handle);
	return handle;
}

static void *do_hold_new(void *arg)
{
	const struct request *request = arg;
	struct node *node;

	if (request->type->element_size)
		return hold(TN_HANDLE_STRONG, tn_new_array(request->type, request->length));
	node = tn_new(request->type);
	assert_non_null(node);
	node->value = NODE_VALUE;
	return hold(TN_HANDLE_STRONG, node);
}

struct tn_handle *hold_new(struct tn_type *type, size_t length)
{
	return on_thread(do_hold_new, &(struct request){ .type = type, .length = length });
}

static void *do_hold_list(void *length)
{
	return hold(TN_HANDLE_STRONG, new_list((long)length));
}

struct tn_handle *hold_list(long length)
{
	return on_thread(do_hold_list, (void *)length);
}

static void *do_hold_after_gap(void *arg)
{
	const struct request *request = arg;
	void *volatile row[8];

	for (size_t i = 0; i < COUNT_OF(row); i++)
		row[i] = request->pinned ? tn_new_pinned(&bytes_type, request->length)
					 : tn_new_array(&bytes_type, request->length);
	return hold(TN_HANDLE_STRONG, row[COUNT_OF(row) - 1]);
}

struct tn_handle *hold_after_gap(size_t length, bool pinned)
{
	return on_thread(do_hold_after_gap,
			 &(struct request){ .length = length, .pinned = pinned });
}

static void *do_hold_as(void *arg)
{
	const struct request *request = arg;
	struct tn_handle *handle = hold(request->kind, tn_handle_get(request->handle));

	if (request->second)
		tn_handle_free(request->second);
	return handle;
}

struct tn_handle *hold_as(enum tn_handle_kind kind, struct tn_handle *handle)
{
	return on_thread(do_hold_as, &(struct request){ .kind = kind, .handle = handle });
}

struct tn_handle *exchange(enum tn_handle_kind kind, struct tn_handle *handle)
{
	return on_thread(do_hold_as,
			 &(struct request){ .kind = kind, .handle = handle, .second = handle });
}

static void *do_link(void *arg)
{
	const struct request *request = arg;
	struct node *holder = tn_handle_get(request->handle);

	if (request->kind == TN_HANDLE_DEPENDENT)
		tn_handle_set_dependent(request->handle, tn_handle_get(request->second));
	else
		TN_SET(holder->next, tn_handle_get(request->second));
	return NULL;
}

void link_held(struct tn_handle *holder, struct tn_handle *child)
{
	on_thread(do_link, &(struct request){ .handle = holder, .second = child });
}

void depend_held(struct tn_handle *handle, struct tn_handle *dependent)
{
	on_thread(do_link, &(struct request){ .kind = TN_HANDLE_DEPENDENT,
					      .handle = handle,
					      .second = dependent });
}

static void *do_with(void *arg)
{
	const struct request *request = arg;

	request->fn(tn_handle_get(request->handle));
	return NULL;
}

void with_held(void (*fn)(void *object), struct tn_handle *handle)
{
	on_thread(do_with, &(struct request){ .handle = handle, .fn = fn });
}

static void *do_hidden_address(void *handle)
{
	return (void *)HIDE(tn_handle_get(handle));
}

uintptr_t hidden_address(struct tn_handle *handle)
{
	return (uintptr_t)on_thread(do_hidden_address, handle);
}

static void *do_is_alive(void *handle)
{
	return tn_handle_get(handle) ? handle : NULL;
}

bool is_alive(struct tn_handle *handle)
{
	return on_thread(do_is_alive, handle);
}

static void *do_dependent_is_alive(void *handle)
{
	return tn_handle_get_dependent(handle) ? handle : NULL;
}

bool dependent_is_alive(struct tn_handle *handle)
{
	return on_thread(do_dependent_is_alive, handle);
}

static void *do_generation(void *handle)
{
	return (void *)(intptr_t)tn_generation(tn_handle_get(handle));
}

int held_generation(struct tn_handle *handle)
{
	return (int)(intptr_t)on_thread(do_generation, handle);
}

void collect_now(int generation)
{
	assert_int_equal(tn_collect(generation), 0);
}

void compact(void)
{
	assert_int_equal(tn_collect_with(2, TN_COLLECT_COMPACT), 0);
}

void start_background(void)
{
	assert_int_equal(tn_collect_with(2, TN_COLLECT_BACKGROUND), 0);
}

void collect_in_background(void)
{
	start_background();
	tn_wait_for_background();
}

void collect_and_finalize(void)
{
	collect_now(2);
	assert_int_equal(tn_wait_for_finalizers(TN_FOREVER), 0);
}

void assert_heap_sound(void)
{
	if (tn_verify())
		fail_msg("%s", tn_error());
}

void block_finalizers(void)
{
	sem_init(&gate_entered, 0, 0);
	sem_init(&gate_open, 0, 0);
	tn_handle_free(hold_new(&gate_type, 0));
	collect_now(2);
	wait_for(&gate_entered);
}

void unblock_finalizers(void)
{
	sem_post(&gate_open);
	assert_int_equal(tn_wait_for_finalizers(TN_FOREVER), 0);
}
