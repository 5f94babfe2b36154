/*
 * Holds objects through every kind of root, then obeys lines on its input and answers
 * each with "done N: RESULT". It waits for them in a read that it has not declared.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tenure.h>
#include <unistd.h>

#define BUCKETS 10

struct session {
	char password[992];
};

struct entry {
	TN_REF(struct entry) next;
	TN_REF(struct session) value;
};

struct table {
	long count;
	TN_REF(struct entry) buckets[];
};

struct node {
	TN_REF(struct node) next;
};

struct pair {
	long hash;
	TN_VALUE value;
};

struct map {
	TN_REF(void) spares[3];
	struct pair pairs[];
};

struct census {
	size_t sessions, references;
};

static TN_TYPE(session_type, struct session);
static TN_TYPE(entry_type, struct entry, next, value);
static TN_ARRAY_TYPE(table_type, struct table, buckets);
static TN_STRUCT_ARRAY_TYPE(map_type, struct map, pairs, (value), spares);
static TN_TYPE(node_type, struct node, next);

static struct table *volatile g_cache;
static struct node *volatile g_list;
static struct map *volatile g_maps[4];
static void *volatile g_newest, *volatile g_odd, *volatile g_twice;
static __thread void *volatile t_scratch;
static pthread_barrier_t parked;

/* An object of a type of its own, so that a test can ask who holds it. */
static void *new_named(const char *name, size_t size, void (*finalizer)(void *))
{
	struct tn_type *type = calloc(1, sizeof(*type));

	if (!type)
		abort();
	*type = (struct tn_type){ .name = name, .size = size, .finalizer = finalizer };
	return tn_new(type); /* NOLINT(clang-analyzer-unix.Malloc): the heap keeps its types */
}

static void block(void *object)
{
	(void)object;
	pthread_barrier_wait(&parked);
	for (;;)
		pause();
}

static void *keep(void *arg)
{
	void *volatile local = new_named("on_stack", 64, NULL);

	pthread_setname_np(pthread_self(), "keeper");
	block(local);
	return arg;
}

static void *add_sessions(void *count)
{
	for (long i = 0; i < (long)count; i++) {
		struct entry *entry = tn_new(&entry_type);
		long bucket = g_cache->count++ % BUCKETS;

		TN_SET(entry->value, tn_new(&session_type));
		strcpy(entry->value->password, "hunter2");
		TN_SET(entry->next, g_cache->buckets[bucket]);
		TN_SET(g_cache->buckets[bucket], entry);
	}
	return NULL;
}

static void *build(void *range)
{
	void *key = new_named("by_strong_handle", 64, NULL);

	g_cache = tn_new_array(&table_type, BUCKETS);
	add_sessions((void *)1000);
	g_odd = new_named("\033]52;c;<script>\xff%n", 64, NULL);
	g_maps[2] = tn_new_array(&map_type, 8);
	TN_SET(g_maps[2]->spares[1], new_named("in_fixed_array", 64, NULL));
	TN_SET(g_maps[2]->spares[2], new_named("odd  spaces ", 64, NULL));
	TN_SET(g_maps[2]->pairs[5].value, (tn_value)new_named("in_tagged_value", 64, NULL));
	TN_SET(g_maps[2]->pairs[6].value, (tn_value)key | 1);
	g_twice = new_named("held_twice", 64, NULL);
	tn_handle_new(TN_HANDLE_STRONG, g_twice);
	tn_handle_new(TN_HANDLE_STRONG, key);
	tn_handle_set_dependent(tn_handle_new(TN_HANDLE_DEPENDENT, key),
				new_named("by_dependent_handle", 64, NULL));
	tn_handle_new(TN_HANDLE_PINNED, new_named("by_pinned_handle", 100000, NULL));
	*(void **)range = new_named("by_range", 64, NULL);
	for (int i = 0; i < 2; i++)
		new_named("finalizable", 64, block);
	return NULL;
}

static void *add_young(void *arg)
{
	g_newest = new_named("young", 64, NULL);
	tn_handle_new(TN_HANDLE_WEAK, new_named("by_weak_handle", 64, NULL));
	return arg;
}

/* A negative count goes on until the heap is full. */
static void *add_nodes(void *count)
{
	struct node *node;

	for (long i = 0; i != (long)count && (node = tn_new(&node_type)); i++) {
		TN_SET(node->next, g_list);
		g_list = node;
	}
	return NULL;
}

/* On a thread that is then joined, so that no stack keeps a word of it. */
static int apart(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	return tn_thread_create(&thread, NULL, fn, arg) ?: pthread_join(thread, NULL);
}

static void count_reference(size_t offset, void *target, void *census)
{
	if (tn_type_of(target) == &session_type && offset == offsetof(struct entry, value))
		((struct census *)census)->references++;
}

static int count_object(void *object, void *census)
{
	((struct census *)census)->sessions += tn_type_of(object) == &session_type;
	tn_walk_references(object, count_reference, census);
	return 0;
}

static int stop_at_once(void *object, void *visits)
{
	(void)object;
	return 6 + ++*(int *)visits;
}

static long walk(void)
{
	struct census census = { 0 };
	int visits = 0;

	tn_new(&entry_type);
	if (tn_walk(stop_at_once, &visits) != 7 || visits != 1 || tn_walk(count_object, &census))
		return -1;
	return census.sessions == census.references ? (long)census.sessions : -2;
}

static int snapshot_in_child(void)
{
	pid_t child = fork();
	int status = -1;

	if (!child)
		_exit(apart(add_sessions, (void *)5) || tn_snapshot(NULL));
	while (waitpid(child, &status, 0) < 0)
		;
	return status;
}

static long obey(const char *command, const char *argument)
{
	long number = strtol(argument, NULL, 10);

	if (!strcmp(command, "sessions"))
		return apart(add_sessions, (void *)number);
	if (!strcmp(command, "nodes"))
		return apart(add_nodes, (void *)number);
	if (!strcmp(command, "snapshot"))
		return tn_snapshot(*argument ? argument : NULL);
	if (!strcmp(command, "collect"))
		return tn_collect(2);
	if (!strcmp(command, "background"))
		return tn_collect_with(2, TN_COLLECT_BACKGROUND);
	if (!strcmp(command, "fork"))
		return snapshot_in_child();
	if (!strcmp(command, "walk"))
		return walk();
	return tn_verify();
}

int main(void)
{
	static void **range;
	char line[256];
	pthread_t keeper;

	range = calloc(1, sizeof(*range));
	pthread_barrier_init(&parked, NULL, 3);
	if (tn_init(NULL) || tn_add_roots(range, sizeof(*range)) || apart(build, range) ||
	    tn_thread_create(&keeper, NULL, keep, NULL) || tn_collect(2) || tn_collect(2))
		return 1;
	pthread_barrier_wait(&parked);
	t_scratch = new_named("thread_local", 64, NULL);
	apart(add_young, NULL);
	setlinebuf(stdout);
	puts("ready");
	for (int count = 1; fgets(line, sizeof(line), stdin); count++) {
		char command[32] = "", argument[200] = "";
		long result;

		sscanf(line, "%31s %199s", command, argument);
		result = obey(command, argument);
		printf("done %d: %ld %s\n", count, result, result < 0 ? tn_error() : "");
	}
	return 0;
}
