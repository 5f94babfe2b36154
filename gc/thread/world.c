#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gc/os/settings.h"
#include "gc/thread/thread.h"

#define GRACE_NS (40 * US)
#define MAX_RETRY_NS (10 * MS)
#define COMPLAIN_NS (2000 * MS)

struct thread *threads;
size_t thread_count;
__thread struct thread *self;
__thread struct tn_buffer_ tn_buffer_;
__thread bool thread_walking;

static struct event arrived, resumed;
static int lock_waiters;
static struct sigaction programs_action;

extern void *__asan_get_current_fake_stack(void) __attribute__((weak));

struct call {
	void (*fn)(void *);
	void *arg;
};

static NOINLINE UNCHECKED void call_below(void (*fn)(void *, uintptr_t), void *arg)
{
	fn(arg, (uintptr_t)__builtin_frame_address(0));
	IN_ORDER();
}

NOINLINE UNCHECKED void with_registers_spilled(void (*fn)(void *arg, uintptr_t sp), void *arg)
{
	/* Saves every callee-saved register in this frame, which the fence keeps from being left
	 * early. */
	__builtin_unwind_init();
	call_below(fn, arg);
	__asm__ volatile("" ::: "memory");
}

static void wait_for_resume(void)
{
	for (int seen = event_read(&resumed); SEQ_LOAD(tn_heap_.stopping);
	     seen = event_read(&resumed))
		event_wait(&resumed, seen, NO_DEADLINE);
}

static void become_frozen(struct thread *thread, uintptr_t sp)
{
	thread->sp = sp;
	if (__asan_get_current_fake_stack)
		thread->fake_stack = __asan_get_current_fake_stack();
	SEQ_STORE(thread->frozen, 1);
	if (!SEQ_LOAD(tn_heap_.stopping))
		return;
	event_signal(&arrived);
	/* Take a signal that is on its way here, and not in the native call that may follow. */
	if (SEQ_LOAD(thread->signalled))
		wait_for_resume();
}

static void become_running(struct thread *thread)
{
	for (;;) {
		wait_for_resume();
		SEQ_STORE(thread->frozen, 0);
		if (!SEQ_LOAD(tn_heap_.stopping))
			return;
		SEQ_STORE(thread->frozen, 1);
		event_signal(&arrived);
	}
}

static void call_frozen(void *arg, uintptr_t sp)
{
	const struct call *call = arg;

	become_frozen(self, sp);
	call->fn(call->arg);
	become_running(self);
}

void thread_freeze(void (*fn)(void *), void *arg)
{
	if (self && !READ_ONCE(self->frozen))
		with_registers_spilled(call_frozen, &(struct call){ fn, arg });
	else
		fn(arg);
}

void thread_thaw(void (*fn)(void *), void *arg)
{
	uintptr_t sp = self->sp;

	become_running(self);
	fn(arg);
	become_frozen(self, sp);
}

void thread_thaw_for_good(void)
{
	become_running(self);
}

static void nothing(void *arg)
{
	(void)arg;
}

void tn_safepoint_slow_(void)
{
	thread_enter();
	thread_freeze(nothing, NULL);
	thread_leave();
}

static void pass_on(int number, siginfo_t *info, void *context)
{
	if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN)
		return;
	if (programs_action.sa_flags & SA_SIGINFO)
		programs_action.sa_sigaction(number, info, context);
	else
		programs_action.sa_handler(number);
}

/* The kernel has put every register on the stack above this frame, below the red zone. */
static void on_stop_signal(int number, siginfo_t *info, void *context)
{
	const stack_t *alternate = &((ucontext_t *)context)->uc_stack;
	uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
	struct thread *thread = self;
	int saved = errno;

	if (!thread || !__atomic_exchange_n(&thread->signalled, 0, __ATOMIC_SEQ_CST) ||
	    info->si_code != SI_TKILL)
		pass_on(number, info, context);
	if (thread && SEQ_LOAD(tn_heap_.stopping) && !tn_buffer_.busy &&
	    !READ_ONCE(thread->frozen) && sp - (uintptr_t)alternate->ss_sp >= alternate->ss_size) {
		thread->interrupted = true;
		thread_freeze(nothing, NULL);
		thread->interrupted = false;
	}
	errno = saved;
}

int world_init(void)
{
	struct sigaction action = { .sa_sigaction = on_stop_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction before;

	/* sigfillset() leaves out the signal of pthread_cancel(), which would unwind a frozen
	 * thread. */
	memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
	if (sigaction(settings.stop_signal, &action, &before))
		return fail(-EINVAL, "TENURE_SIGNAL (or stop_signal) is %d, which cannot be caught",
			    settings.stop_signal);
	if (before.sa_sigaction != on_stop_signal)
		programs_action = before;
	return 0;
}

/* One signal at a time: the handler takes `signalled` back, also when it declines. */
static void interrupt(struct thread *thread)
{
	if (__atomic_exchange_n(&thread->signalled, 1, __ATOMIC_SEQ_CST))
		return;
	if (SEQ_LOAD(thread->frozen) ||
	    syscall(SYS_tgkill, getpid(), thread->tid, settings.stop_signal))
		SEQ_STORE(thread->signalled, 0);
}

static void complain(const struct thread *thread, uint64_t waited_ns)
{
	char name[16] = "";

	pthread_getname_np(thread->id, name, sizeof(name));
	say("thread %d (%s) has not stopped after %llu s; it may be blocking signal %d or running on an alternate signal stack",
	    thread->tid, name, waited_ns / (1000 * MS), settings.stop_signal);
}

/* Returns a thread that is still running, or NULL. */
static struct thread *round_up(bool overdue)
{
	struct thread *running = NULL;

	for_each_thread(thread) {
		thread->stopped = thread->stopped || SEQ_LOAD(thread->frozen);
		if (thread->stopped)
			continue;
		running = thread;
		if (overdue || thread->straggler)
			interrupt(thread);
	}
	return running;
}

void world_stop(struct stop_report *report)
{
	uint64_t start_ns = 0, waited_ns = 0, complain_ns = COMPLAIN_NS;

	*report = (struct stop_report){ 0 };
	SEQ_STORE(tn_heap_.stopping, 1);
	for (;;) {
		int seen = event_read(&arrived);
		struct thread *running = round_up(waited_ns >= GRACE_NS);

		if (!running)
			break;
		if (!start_ns)
			start_ns = os_now_ns();
		report->slowest_tid = running->tid;
		if (waited_ns >= complain_ns) {
			complain(running, waited_ns);
			complain_ns *= 4;
		}
		event_wait(&arrived, seen,
			   start_ns + waited_ns +
				   clamp_size(waited_ns / 4, GRACE_NS, MAX_RETRY_NS));
		waited_ns = os_now_ns() - start_ns;
	}
	for_each_thread(thread) {
		thread->stopped = false;
		thread->straggler = thread->interrupted;
		report->interrupted += thread->interrupted;
	}
}

void world_resume(void)
{
	SEQ_STORE(tn_heap_.stopping, 0);
	event_signal(&resumed);
}

void thread_die_if_walking(void)
{
	if (thread_walking)
		die("the visitor of tn_walk() may only inspect objects; make other calls after the walk");
}

static void wait_for_lock(void *arg)
{
	(void)arg;
	thread_die_if_walking();
	ATOMIC_ADD(lock_waiters, 1);
	lock_take(&heap.lock);
	ATOMIC_ADD(lock_waiters, -1);
}

void heap_lock(void)
{
	if (!lock_try(&heap.lock))
		thread_freeze(wait_for_lock, NULL);
}

void heap_unlock(void)
{
	lock_drop(&heap.lock);
}

void heap_lock_last(void)
{
	/* Bounded, because a forked child inherits waiters that are gone. */
	for (unsigned int turns = 0; READ_ONCE(lock_waiters) && turns < 400;)
		os_relax(&turns);
	lock_take(&heap.lock);
}

void heap_with_lock(void (*fn)(void *), void *arg)
{
	thread_enter();
	heap_lock();
	fn(arg);
	heap_unlock();
	thread_leave();
}

bool heap_try_with_lock(void (*fn)(void *), void *arg)
{
	if (!lock_try(&heap.lock))
		return false;
	fn(arg);
	heap_unlock();
	return true;
}
