/*
 * What the collector's tests share.
 *
 * A stray stack word keeps an object alive and in place, so the helpers that take
 * handles touch their objects on a thread that is gone when they return.
 */
#ifndef TESTS_UNIT_GC_FIXTURE_H
#define TESTS_UNIT_GC_FIXTURE_H

#include "tests/unit/gc/sanitizer.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <unistd.h>

#include <cmocka.h>

/* As the collector's own headers define them, for the tests that include both. */
#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)
#define NOINLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/*
 * The collector starts once in a process, so each test gets its own. gc_test()
 * starts it in verify mode, gc_test_with() with the given NAME=value settings,
 * and gc_test_unstarted() leaves tn_init() to the test.
 */
#define gc_test(test) gc_test_with(test, "TENURE_VERIFY=1")
#define gc_test_unstarted(test) gc_test_with(test, NULL)
/* clang-format off */
#define gc_test_with(test, variables) \
	{ .name = #test " " #variables, .test_func = run_isolated, \
	  .initial_state = &(struct isolated){ test, variables } }
/* clang-format on */

struct isolated {
	void (*test)(void);
	const char *settings;
};

void run_isolated(void **state);
void apply_settings(const char *settings);
/* Ends an isolated test as skipped. */
__attribute__((noreturn)) void skip_because(const char *reason);

/* qemu-user 7.2 aborts when the forked child of a threaded process starts a thread. */
void need_threads_after_fork(void);

/* Runs fn in a child and gives its wait status. Its stderr goes to `errors` unless that is NULL. */
int run_in_child(void (*fn)(void), char *errors, size_t errors_bytes);
void assert_mentions(const char *text, const char *part);

/* Polls a condition; the test's own time limit ends a wait that never does. */
#define await(condition)     \
	while (!(condition)) \
	usleep(200)
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

struct node {
	TN_REF(struct node) next;
	TN_REF(void) other;
	long value;
};

struct bytes {
	char none[0];
	unsigned char data[];
};

struct refs {
	char none[0];
	TN_REF(void) items[];
};

/* A node whose finalizer adds one to `finalized`. */
extern struct tn_type node_type, counted_type, bytes_type, refs_type;
extern long finalized;

#define NODE_VALUE 42
/* What an array with no fixed part takes beyond its elements. */
#define ARRAY_OVERHEAD 16
#define LARGE_BYTES 200000

struct node *new_node(long value);
/* Values count down from length - 1 to 0. */
struct node *new_list(long length);
void assert_list(const struct node *list, long length);
void make_garbage(size_t bytes);
struct tn_stats stats_now(void);

pthread_t start_thread(void *(*fn)(void *), void *arg);
void *join_thread(pthread_t thread);
void *on_thread(void *(*fn)(void *), void *arg);

/* An address that no scan recognises. Hiding it again reveals it. */
#define HIDE(address) (~(uintptr_t)(address))
#define REVEAL(hidden) ((void *)~(uintptr_t)(hidden))

/* A strong handle to a new object; a node gets NODE_VALUE. */
struct tn_handle *hold_new(struct tn_type *type, size_t length);
struct tn_handle *hold_list(long length);
/* The last of a row of arrays whose others are garbage, so there is a gap to move into. */
struct tn_handle *hold_after_gap(size_t length, bool pinned);
/* Another handle to the same object. exchange() also frees the first. */
struct tn_handle *hold_as(enum tn_handle_kind kind, struct tn_handle *handle);
struct tn_handle *exchange(enum tn_handle_kind kind, struct tn_handle *handle);
/* holder->next = child, or the dependent of a dependent handle. */
void link_held(struct tn_handle *holder, struct tn_handle *child);
void depend_held(struct tn_handle *handle, struct tn_handle *dependent);
void with_held(void (*fn)(void *object), struct tn_handle *handle);

bool is_alive(struct tn_handle *handle);
bool dependent_is_alive(struct tn_handle *handle);
int held_generation(struct tn_handle *handle);
uintptr_t hidden_address(struct tn_handle *handle);

void collect_now(int generation);
void compact(void);
void start_background(void);
void collect_in_background(void);
void collect_and_finalize(void);
void assert_heap_sound(void);

/* Lets the background marker do that many more rounds of about 1,000 objects. */
#define MARKER_FREE (-1)
void marker_allow(long rounds);
bool marker_is_waiting(void);

/* Blocks the finalizer thread inside a finalizer, so that others wait in the queue. */
void block_finalizers(void);
void unblock_finalizers(void);

#endif
