/* Stopping threads wherever they are, and what that must not disturb. */
#include "tests/unit/gc/fixture.h"

#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#define LIST_LENGTH 500

static int ready, done, pipe_ends[2];

static void collect_often(int times)
{
	for (int i = 0; i < times; i++) {
		make_garbage(8 * KB);
		assert_int_equal(tn_collect_with(i % 3, i % 6 == 5 ? TN_COLLECT_COMPACT : 0), 0);
	}
}

static void *hold_list_during(void *activity)
{
	struct node *list = new_list(LIST_LENGTH);

	__atomic_add_fetch(&ready, 1, __ATOMIC_RELEASE);
	while (!LOAD(done))
		((void (*)(void))activity)();
	assert_list(list, LIST_LENGTH);
	return NULL;
}

/* Collections finish, and keep the thread's list, while it repeats `activity`. */
static void collect_during(void (*activity)(void), int times)
{
	pthread_t thread = start_thread(hold_list_during, activity);

	await(LOAD(ready));
	collect_often(times);
	STORE(done, 1);
	join_thread(thread);
}

static void do_nothing(void)
{
}

static void spinning_thread_is_stopped(void)
{
	collect_during(do_nothing, 30);
}

static void sleep_undeclared(void)
{
	poll(NULL, 0, 50);
}

static void undeclared_sleeper_is_stopped(void)
{
	collect_during(sleep_undeclared, 30);
}

static ssize_t write_slowly(void *cookie, const char *text, size_t bytes)
{
	(void)cookie, (void)text;
	poll(NULL, 0, 1);
	return (ssize_t)bytes;
}

/* malloc_stats() holds the arena's lock while it prints, and the stream's. */
static void take_libc_locks(void)
{
	static FILE *sink;
	FILE *errors = stderr;

	if (!sink) {
		sink = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_slowly });
		setvbuf(sink, NULL, _IONBF, 0);
	}
	stderr = sink;
	if (!SANITIZED)
		malloc_stats();
	fprintf(stderr, "%f\n", 1.5);
	stderr = errors;
	usleep(100);
}

static void thread_stopped_in_malloc_or_stdio_blocks_no_collection(void)
{
	/* One arena, so that any malloc() during a pause would meet the stopped thread's lock. */
	mallopt(M_ARENA_MAX, 1);
	collect_during(take_libc_locks, 150);
}

static int linger_in_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)info, (void)size, (void)unused;
	poll(NULL, 0, 1);
	return 1;
}

static void take_loader_lock(void)
{
	dl_iterate_phdr(linger_in_loader, NULL);
	usleep(100);
}

static void thread_stopped_in_the_loader_blocks_no_collection(void)
{
	collect_during(take_loader_lock, 100);
}

static void watch_errno(void)
{
	*(volatile int *)&errno = ENOTTY;
	for (int i = 0; i < 1000; i++)
		assert_int_equal(*(volatile int *)&errno, ENOTTY);
}

static void errno_survives_a_stop(void)
{
	collect_during(watch_errno, 30);
}

static void *mask_then_attach(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	assert_int_equal(tn_thread_attach(), 0);
	hold_list_during(do_nothing);
	return unused;
}

static void attaching_unblocks_the_stop_signal(void)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, mask_then_attach, NULL), 0);
	await(LOAD(ready));
	collect_often(6);
	STORE(done, 1);
	join_thread(thread);
}

static void *mask_until_named(void *unused)
{
	char text[4096] = "";
	sigset_t all;

	pthread_setname_np(pthread_self(), "deaf-worker");
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	STORE(ready, 1);
	for (size_t used = 0; !strchr(text, '\n');)
		used += (size_t)read(pipe_ends[0], text + used, sizeof(text) - 1 - used);
	assert_mentions(text, "deaf-worker");
	pthread_sigmask(SIG_UNBLOCK, &all, NULL);
	return unused;
}

static void watchdog_names_a_thread_that_masks_everything(void)
{
	pthread_t thread;

	assert_int_equal(pipe(pipe_ends), 0);
	dup2(pipe_ends[1], STDERR_FILENO);
	thread = start_thread(mask_until_named, NULL);
	await(LOAD(ready));
	collect_now(0);
	join_thread(thread);
}

static void linger_in_handler(int signal)
{
	(void)signal;
	poll(NULL, 0, 1);
}

static void run_handler_on_alternate_stack(void)
{
	static __thread stack_t stack = { .ss_size = 256 * KB };

	if (!stack.ss_sp) {
		stack.ss_sp = malloc(stack.ss_size);
		assert_int_equal(sigaltstack(&stack, NULL), 0);
	}
	raise(SIGUSR1);
	usleep(1000);
}

static void handler_on_an_alternate_stack_loses_nothing(void)
{
	struct sigaction action = { .sa_handler = linger_in_handler, .sa_flags = SA_ONSTACK };

	if (UNDER_ASAN)
		skip_because("ASan unmaps a thread's alternate stack as its own");
	assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
	collect_during(run_handler_on_alternate_stack, 30);
}

static void another_stop_signal_leaves_sigurg_alone(void)
{
	struct sigaction action;

	assert_int_equal(tn_init(&(struct tn_config){ .stop_signal = SIGRTMIN + 3 }), 0);
	assert_int_equal(sigaction(SIGURG, NULL, &action), 0);
	assert_ptr_equal(action.sa_handler, SIG_DFL);
	collect_during(do_nothing, 6);
}

static void stray_stop_signal_is_harmless(void)
{
	struct node *list = new_list(LIST_LENGTH);

	raise(SIGURG);
	kill(getpid(), SIGURG);
	collect_often(3);
	assert_list(list, LIST_LENGTH);
}

static void *read_into(void *buffer)
{
	struct pollfd input = { .fd = pipe_ends[0], .events = POLLIN };

	STORE(ready, 1);
	/* A signal would end this early, whatever SA_RESTART says. */
	assert_int_equal(poll(&input, 1, -1), 1);
	assert_int_equal(read(pipe_ends[0], buffer, 6), 6);
	return buffer;
}

static void *read_into_object(void *unused)
{
	make_garbage(KB);
	assert_string_equal(tn_call_native(read_into, tn_new_array(&bytes_type, 100)), "hello");
	return unused;
}

static void native_call_is_not_signalled_and_its_buffer_stays(void)
{
	pthread_t thread;

	assert_int_equal(pipe(pipe_ends), 0);
	thread = start_thread(read_into_object, NULL);
	await(LOAD(ready));
	collect_often(12);
	assert_int_equal(write(pipe_ends[1], "hello", 6), 6);
	join_thread(thread);
}

static void *await_release(void *unused)
{
	STORE(ready, 1);
	await(LOAD(ready) == 2);
	STORE(ready, 3);
	return unused;
}

static void *return_from_native(void *unused)
{
	tn_call_native(await_release, NULL);
	STORE(done, 1);
	return unused;
}

static int release_native(void *object, void *unused)
{
	(void)object, (void)unused;
	STORE(ready, 2);
	await(LOAD(ready) == 3);
	poll(NULL, 0, 50);
	return 1 + LOAD(done);
}

static void native_call_returns_only_after_the_pause(void)
{
	struct node *node = new_node(0);
	pthread_t thread = start_thread(return_from_native, NULL);

	await(LOAD(ready));
	assert_int_equal(tn_walk(release_native, NULL), 1);
	join_thread(thread);
	TN_KEEP_ALIVE(node);
}

static void *native_level(void *depth);

static void *managed_level(void *depth)
{
	struct node *list = new_list(LIST_LENGTH);

	if (depth)
		tn_call_native(native_level, (char *)depth - 1);
	collect_now(0);
	assert_list(list, LIST_LENGTH);
	return NULL;
}

static void *native_level(void *depth)
{
	return tn_call_managed(managed_level, depth);
}

static void nest_calls(void)
{
	managed_level((void *)4);
}

static void native_and_managed_calls_nest(void)
{
	collect_during(nest_calls, 30);
}

static void *allocate_and_exit(void *explicit_exit)
{
	assert_list(new_list(LIST_LENGTH), LIST_LENGTH);
	if (explicit_exit)
		pthread_exit(NULL);
	return NULL;
}

static void allocation_attaches_and_exit_detaches(void)
{
	uint64_t threads = stats_now().threads;

	for (intptr_t i = 0; i < 40; i++) {
		pthread_t thread;

		assert_int_equal(pthread_create(&thread, NULL, allocate_and_exit, (void *)(i % 2)),
				 0);
		collect_now(0);
		pthread_join(thread, NULL);
	}
	assert_int_equal(stats_now().threads, threads);
	assert_int_equal(stats_now().allocated_bytes, 40 * LIST_LENGTH * (sizeof(struct node) + 8));
}

static void *pause_forever(void *unused)
{
	STORE(ready, 1);
	while (pause())
		;
	return unused;
}

static void *block_until_cancelled(void *native)
{
	new_list(10);
	return native ? tn_call_native(pause_forever, NULL) : pause_forever(NULL);
}

static void cancelled_thread_detaches(void)
{
	uint64_t threads = stats_now().threads;

	if (SANITIZED)
		skip_because("the sanitizers do not follow a cancellation's unwinding");
	for (intptr_t i = 0; i < 20; i++) {
		pthread_t thread;

		STORE(ready, 0);
		thread = start_thread(block_until_cancelled, (void *)(i % 2));
		await(LOAD(ready));
		collect_now(0);
		pthread_cancel(thread);
		collect_now(0);
		assert_ptr_equal(join_thread(thread), PTHREAD_CANCELED);
	}
	assert_int_equal(stats_now().threads, threads);
}

static void *collect_with_cancellation_pending(void *unused)
{
	pthread_cancel(pthread_self());
	collect_now(2);
	STORE(done, 1);
	pthread_testcancel();
	return unused;
}

static void collection_is_no_cancellation_point(void)
{
	if (SANITIZED)
		skip_because("the sanitizers do not follow a cancellation's unwinding");
	close(STDERR_FILENO);
	assert_ptr_equal(on_thread(collect_with_cancellation_pending, NULL), PTHREAD_CANCELED);
	assert_true(LOAD(done));
	collect_now(0);
}

static void allocate_in_cleanup(void *unused)
{
	(void)unused;
	assert_list(new_list(LIST_LENGTH), LIST_LENGTH);
}

static void *block_with_cleanup(void *unused)
{
	pthread_cleanup_push(allocate_in_cleanup, NULL);
	pause_forever(NULL);
	pthread_cleanup_pop(0);
	return unused;
}

static int cancel_stopped(void *object, void *thread)
{
	(void)object;
	pthread_cancel(*(pthread_t *)thread);
	poll(NULL, 0, 20);
	return 1;
}

static void stopped_thread_is_cancelled_only_after_the_pause(void)
{
	struct node *node = new_node(0);
	pthread_t thread;

	/* This also loads the unwinder, which cannot be done in a pause. */
	cancelled_thread_detaches();
	STORE(ready, 0);
	thread = start_thread(block_with_cleanup, NULL);
	await(LOAD(ready));
	assert_int_equal(tn_walk(cancel_stopped, &thread), 1);
	assert_ptr_equal(join_thread(thread), PTHREAD_CANCELED);
	TN_KEEP_ALIVE(node);
}

static void *outlive_main(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	managed_level(NULL);
	collect_often(6);
	_exit(0);
}

static void main_thread_may_exit_first(void)
{
	if (SANITIZED)
		skip_because("the sanitizers cannot join the main thread");
	start_thread(outlive_main, (void *)pthread_self());
	pthread_exit(NULL);
}

static void *allocate_until_done(void *unused)
{
	struct node *list = new_list(LIST_LENGTH);

	__atomic_add_fetch(&ready, 1, __ATOMIC_RELEASE);
	while (!LOAD(done)) {
		assert_list(new_list(50), 50);
		usleep(20000);
	}
	assert_list(list, LIST_LENGTH);
	return unused;
}

static void hundreds_of_threads_are_stopped(void)
{
	pthread_t threads[200];

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = start_thread(allocate_until_done, NULL);
	await(LOAD(ready) == COUNT_OF(threads));
	collect_often(6);
	STORE(done, 1);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		join_thread(threads[i]);
	assert_heap_sound();
}

static void *allocate_in_turn(void *parity)
{
	for (int turn = (int)(intptr_t)parity; turn < 200; turn += 2) {
		await(LOAD(ready) == turn);
		new_node(turn);
		STORE(ready, turn + 1);
	}
	return NULL;
}

static void threads_that_allocate_little_cause_no_collection(void)
{
	pthread_t thread = start_thread(allocate_in_turn, (void *)1);

	allocate_in_turn(NULL);
	join_thread(thread);
	assert_int_equal(tn_collection_count(0), 0);
}

static void *allocate_one(void *unused)
{
	new_node(0);
	return unused;
}

static void short_threads_leave_no_region_behind(void)
{
	for (int i = 0; i < 1000; i++)
		on_thread(allocate_one, NULL);
	assert_in_range(stats_now().committed_bytes, 0, 2 * MB);
	assert_in_range(tn_collection_count(0), 0, 10);
	assert_heap_sound();
}

static NOINLINE void recurse(long depth)
{
	struct node *node = new_node(depth);

	if (depth)
		recurse(depth - 1);
	else
		collect_often(3);
	assert_int_equal(node->value, depth);
}

static void every_frame_of_a_deep_stack_is_a_root(void)
{
	recurse(20000);
}

static void background_collection_does_not_cut_a_lone_sleep_short(void)
{
	struct node *list = new_list(300000);

	start_background();
	assert_int_equal(poll(NULL, 0, 300), 0);
	tn_wait_for_background();
	assert_list(list, 300000);
}

static void *detach_in_vain(void *unused)
{
	assert_int_equal(tn_thread_detach(), -EBUSY);
	assert_mentions(tn_error(), "tn_call_native");
	return unused;
}

static void *call_back(void *unused)
{
	return tn_call_managed(detach_in_vain, unused);
}

static void detach_in_a_callback_from_native_code_is_refused(void)
{
	tn_call_native(detach_in_vain, NULL);
	tn_call_native(call_back, NULL);
	assert_int_equal(tn_thread_detach(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(spinning_thread_is_stopped),
		gc_test(undeclared_sleeper_is_stopped),
		gc_test_with(thread_stopped_in_malloc_or_stdio_blocks_no_collection,
			     "TENURE_SERVER=1 TENURE_WORKERS=2"),
		gc_test(thread_stopped_in_the_loader_blocks_no_collection),
		gc_test(errno_survives_a_stop),
		gc_test(attaching_unblocks_the_stop_signal),
		gc_test(watchdog_names_a_thread_that_masks_everything),
		gc_test(handler_on_an_alternate_stack_loses_nothing),
		gc_test_unstarted(another_stop_signal_leaves_sigurg_alone),
		gc_test(stray_stop_signal_is_harmless),
		gc_test(native_call_is_not_signalled_and_its_buffer_stays),
		gc_test(native_call_returns_only_after_the_pause),
		gc_test(native_and_managed_calls_nest),
		gc_test(allocation_attaches_and_exit_detaches),
		gc_test(cancelled_thread_detaches),
		gc_test_with(collection_is_no_cancellation_point, "TENURE_LOG=1"),
		gc_test(stopped_thread_is_cancelled_only_after_the_pause),
		gc_test(main_thread_may_exit_first),
		gc_test_with(hundreds_of_threads_are_stopped, ""),
		gc_test(threads_that_allocate_little_cause_no_collection),
		gc_test(short_threads_leave_no_region_behind),
		gc_test(every_frame_of_a_deep_stack_is_a_root),
		gc_test_with(background_collection_does_not_cut_a_lone_sleep_short, ""),
		gc_test(detach_in_a_callback_from_native_code_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
