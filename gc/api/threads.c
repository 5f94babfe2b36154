/* Attaching threads, and native calls. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gc/api/api.h"
#include "gc/collect/background.h"
#include "gc/collect/housekeeping.h"
#include "gc/collect/pause.h"
#include "gc/collect/trigger.h"
#include "gc/os/memory.h"
#include "gc/os/settings.h"
#include "gc/thread/roots.h"

static pthread_key_t exit_key;

struct native_call {
	void *(*fn)(void *);
	void *arg, *result;
};

static void remove_thread(struct thread *thread)
{
	const struct region *held[] = { thread->cursors[0].region, thread->cursors[1].region };

	pause_retire_thread(thread);
	for (size_t i = 0; i < 2; i++)
		if (held[i])
			trigger_pass_on(thread->cursors[i].index);
	if (thread->deleted)
		block_put(thread->deleted);
	totals.departed_bytes += thread->small_bytes;
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	thread_count--;
}

static void detach(struct thread *thread)
{
	thread_enter();
	heap_lock();
	remove_thread(thread);
	self = NULL;
	heap_unlock();
	thread_leave();
	os_unmap(thread, sizeof(*thread));
}

static void detach_at_exit(void *arg)
{
	bool is_main = getpid() == syscall(SYS_gettid);

	(void)arg;
	if (self && self->finalizes)
		die("a finalizer ended its thread, so no other could run");
	/* A thread that is cancelled in a native call gets here frozen. */
	if (self && self->frozen)
		thread_thaw_for_good();
	if (self)
		detach(self);
	if (!is_main)
		return;
	heap_lock();
	housekeeping_watch_threads();
	background_notify();
	heap_unlock();
}

int threads_init(void)
{
	static bool made;

	made = made || !pthread_key_create(&exit_key, detach_at_exit);
	return made ? 0 : fail(-EAGAIN, "no pthread key is left for the collector");
}

void threads_drop_others(void)
{
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		if (thread == self) {
			thread->tid = (int)syscall(SYS_gettid);
			thread->signalled = 0;
			continue;
		}
		/* It may have been between two stores of one update. */
		if (thread->buffer->cursor - thread->counted > REGION_BYTES)
			thread->counted = thread->buffer->cursor;
		remove_thread(thread);
		os_unmap(thread, sizeof(*thread));
	}
}

static int find_stack(struct stack *stack)
{
	pthread_attr_t attr;
	size_t bytes;
	void *low;
	int err = pthread_getattr_np(pthread_self(), &attr);

	if (err)
		return fail(-err, "cannot find this thread's stack; is /proc mounted?");
	pthread_attr_getstack(&attr, &low, &bytes);
	pthread_attr_destroy(&attr);
	*stack = (struct stack){ .low = (uintptr_t)low, .top = (uintptr_t)low + bytes };
	/* The main thread's limit can be raised later. */
	if (getpid() == syscall(SYS_gettid))
		stack->low = min_size(stack->low, stack->top - 128 * MB);
	return 0;
}

/* Takes over `thread`, zeroed memory, or maps its own when that is NULL. */
static int attach(struct thread *thread)
{
	struct stack stack;
	sigset_t stop;
	int err = find_stack(&stack);

	if (err)
		return err;
	thread = thread ? thread : os_map(sizeof(*thread));
	if (!thread)
		return fail(-ENOMEM, "no memory to attach a thread");
	thread->buffer = &tn_buffer_;
	thread->stack = stack;
	thread->pointer = (uintptr_t)__builtin_thread_pointer();
	thread->id = pthread_self();
	thread->tid = (int)syscall(SYS_gettid);
	if (thread->tid == getpid())
		thread->static_tls = roots_static_tls();
	else
		roots_split_stack(thread);
	thread->stress_left = settings.stress;
	pthread_setspecific(exit_key, thread);
	sigemptyset(&stop);
	sigaddset(&stop, settings.stop_signal);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);

	heap_lock();
	thread->next = threads;
	thread->link = &threads;
	if (threads)
		threads->link = &thread->next;
	self = threads = thread;
	thread_count++;
	heap_unlock();
	return 0;
}

int tn_thread_attach(void)
{
	int err = self ? 0 : init_by_default();

	return self || err ? err : attach(NULL);
}

int tn_thread_detach(void)
{
	struct thread *thread = self;

	if (!thread)
		return 0;
	/* In each case the library has a frame further up that needs the thread attached. */
	if (thread->frozen || thread->callbacks)
		return fail(-EBUSY, "tn_thread_detach() inside tn_call_native()");
	if (thread->finalizes)
		return fail(-EBUSY, "tn_thread_detach() on the finalizer thread");
	if (thread->stack.parked_sp)
		return fail(
			-EBUSY,
			"tn_thread_detach() on a fiber; switch to the thread's own stack first");
	detach(thread);
	return 0;
}

struct thread *api_enter_slowly(void)
{
	int err;

	thread_die_if_walking();
	if (self)
		die("the heap was used inside tn_call_native(); use tn_call_managed() for that");
	err = tn_thread_attach();
	if (!err)
		return self;
	thread_leave();
	errno = -err;
	return NULL;
}

struct thread_start {
	void *(*fn)(void *);
	void *arg; /* a root range until the thread has it, since it may point inside an object */
	struct thread *thread; /* mapped by the creator, who can still report a failure */
};

static void *thread_main(void *arg)
{
	struct thread_start *shared = arg, start = *shared;

	if (attach(start.thread))
		die("%s", tn_error());
	tn_remove_roots(&shared->arg);
	free(shared);
	return start.fn(start.arg);
}

int tn_thread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *), void *arg)
{
	struct thread_start *start = malloc(sizeof(*start));
	struct thread *state = os_map(sizeof(*state));
	int err;

	if (!start || !state) {
		err = fail(-ENOMEM, "no memory to create a thread");
		goto err_free;
	}
	*start = (struct thread_start){ fn, arg, state };
	err = tn_add_roots(&start->arg, sizeof(start->arg));
	TN_KEEP_ALIVE(arg);
	if (err)
		goto err_free;
	err = -pthread_create(thread, attr, thread_main, start);
	if (!err)
		return 0;
	fail(err, "cannot create a thread (errno %d)", -err);
	tn_remove_roots(&start->arg);
err_free:
	if (state)
		os_unmap(state, sizeof(*state));
	free(start);
	return err;
}

static void call_function(void *arg)
{
	struct native_call *call = arg;

	thread_leave();
	call->result = call->fn(call->arg);
	thread_enter();
}

void *tn_call_native(void *(*fn)(void *), void *arg)
{
	struct native_call call = { fn, arg, NULL };

	thread_enter();
	thread_freeze(call_function, &call);
	thread_leave();
	TN_KEEP_ALIVE(arg);
	return call.result;
}

void *tn_call_managed(void *(*fn)(void *), void *arg)
{
	struct native_call call = { fn, arg, NULL };

	if (!self || !self->frozen) {
		api_enter_or_die();
		api_leave();
		return fn(arg);
	}
	thread_enter();
	self->callbacks++;
	thread_thaw(call_function, &call);
	self->callbacks--;
	thread_leave();
	return call.result;
}
