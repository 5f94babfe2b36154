/*
 * heap SHAPE OBJECTS: builds a heap and prints how long a blocking full collection of it
 * takes. Then it runs until its input ends, and prints its longest stall and how far its
 * resident size rose meanwhile.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <time.h>

#define COLLECTIONS 3

struct node {
	TN_REF(struct node) left;
	TN_REF(struct node) right;
};

struct value {
	char bytes[40];
};

struct entry {
	TN_REF(struct entry) next;
	TN_REF(struct value) value;
};

struct table {
	size_t count;
	TN_REF(void) items[];
};

static TN_TYPE(node_type, struct node, left, right);
static TN_TYPE(value_type, struct value);
static TN_TYPE(entry_type, struct entry, next, value);
static TN_ARRAY_TYPE(table_type, struct table, items);

static void *volatile root;

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static size_t random_below(size_t bound)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 24) % bound;
}

static void *build_list(size_t count)
{
	struct node *head = NULL;

	while (count--) {
		struct node *node = tn_new(&node_type);

		TN_SET(node->left, head);
		head = node;
	}
	return head;
}

static void *build_tree(size_t count)
{
	struct node *node;

	if (!count)
		return NULL;
	node = tn_new(&node_type);
	TN_SET(node->left, build_tree(count / 2));
	TN_SET(node->right, build_tree((count - 1) / 2));
	return node;
}

static void *build_cache(size_t count)
{
	struct table *table = tn_new_array(&table_type, count / 8);

	for (size_t i = 0; i < count / 2; i++) {
		struct entry *entry = tn_new(&entry_type);
		size_t bucket = random_below(count / 8);

		TN_SET(entry->value, tn_new(&value_type));
		TN_SET(entry->next, table->items[bucket]);
		TN_SET(table->items[bucket], entry);
	}
	return table;
}

/* A list, each of whose nodes also points at any other. */
static void *build_graph(size_t count)
{
	struct table *nodes = tn_new_array(&table_type, count);
	struct node *head = build_list(count);
	size_t index = 0;

	for (struct node *node = head; node; node = node->left)
		TN_SET(nodes->items[index++], node);
	for (struct node *node = head; node; node = node->left)
		TN_SET(node->right, nodes->items[random_below(count)]);
	for (index = 0; index < count; index++)
		TN_SET(nodes->items[index], NULL);
	return head;
}

static int compare_times(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double median_collection_ms(void)
{
	double times_ms[COLLECTIONS];

	/* These two bring everything to gen2. */
	tn_collect(2);
	tn_collect(2);
	for (int i = 0; i < COLLECTIONS; i++) {
		double start_ms = now_ms();

		tn_collect(2);
		times_ms[i] = now_ms() - start_ms;
	}
	qsort(times_ms, COLLECTIONS, sizeof(*times_ms), compare_times);
	return times_ms[COLLECTIONS / 2];
}

static long peak_kb(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kb = 0;

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmHWM:", 6))
			kb = strtol(line + 6, NULL, 10);
	if (status)
		fclose(status);
	return kb;
}

static long restart_peak_kb(void)
{
	FILE *references = fopen("/proc/self/clear_refs", "w");

	if (!references || fputs("5", references) < 0 || fclose(references))
		abort();
	return peak_kb();
}

static double longest_stall_ms(void)
{
	double last_ms = now_ms(), longest_ms = 0;

	while (poll(&(struct pollfd){ .events = POLLIN }, 1, 1) <= 0) {
		double time_ms;

		tn_safepoint();
		time_ms = now_ms();
		if (time_ms - last_ms > longest_ms)
			longest_ms = time_ms - last_ms;
		last_ms = time_ms;
	}
	return longest_ms;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void *(*build)(size_t count);
	} shapes[] = { { "list", build_list },
		       { "tree", build_tree },
		       { "cache", build_cache },
		       { "graph", build_graph } };
	double collection_ms, stall_ms;
	long before_kb;

	if (argc != 3 || tn_init(NULL))
		return 1;
	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++)
		if (!strcmp(argv[1], shapes[i].name))
			root = shapes[i].build(strtoul(argv[2], NULL, 10));
	if (!root)
		return 1;
	collection_ms = median_collection_ms();
	before_kb = restart_peak_kb();
	printf("%f\n", collection_ms);
	fflush(stdout);
	stall_ms = longest_stall_ms();
	printf("%f %ld\n", stall_ms, peak_kb() - before_kb);
	return 0;
}
