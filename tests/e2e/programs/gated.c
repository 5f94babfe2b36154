/*
 * A pretend compiler for the gate's tests and benchmark: fixed work, with regressions to order.
 *
 *	gated STATEMENTS [MORE_TOKENS_PERCENT [ROOT_WORDS [WARM_UP_STATEMENTS]]]
 *
 * The percentage is of all bytes allocated. Root words lengthen each pause, and nothing else.
 */
#include <stdio.h>
#include <stdlib.h>

#include "gc/tenure.h"

#define TOKENS_PER_STATEMENT 8
#define NODES_PER_STATEMENT 12
#define KEPT_STATEMENTS 1024

/* Both have one size, so twenty objects are a statement's bytes. */
struct token {
	TN_REF(struct token) next;
	long kind, offset;
};
TN_TYPE(token_type, struct token, next);

struct node {
	TN_REF(struct node) next;
	long operation, value;
};
TN_TYPE(node_type, struct node, next);

static struct node *kept[KEPT_STATEMENTS];

static __attribute__((noinline)) long lex(long count)
{
	struct token *last = NULL;

	for (long i = 0; i < count; i++) {
		struct token *token = tn_new(&token_type);

		token->offset = last ? last->offset + 1 : 1;
		TN_SET(token->next, last);
		last = token;
	}
	return last ? last->offset : 0;
}

static __attribute__((noinline)) struct node *parse(long tokens)
{
	struct node *tree = NULL;

	for (int i = 0; i < NODES_PER_STATEMENT; i++) {
		struct node *node = tn_new(&node_type);

		node->value = tokens;
		TN_SET(node->next, tree);
		tree = node;
	}
	return tree;
}

static void compile(long statements, long more_percent)
{
	long hundredths = 0;

	for (long i = 0; i < statements; i++) {
		hundredths += more_percent * (TOKENS_PER_STATEMENT + NODES_PER_STATEMENT);
		kept[i % KEPT_STATEMENTS] = parse(lex(TOKENS_PER_STATEMENT + hundredths / 100));
		hundredths %= 100;
	}
	tn_count_operations((uint64_t)statements);
}

int main(int argc, char **argv)
{
	long numbers[4] = { 0 };
	static void *roots;

	for (int i = 1; i < argc && i <= 4; i++)
		numbers[i - 1] = strtol(argv[i], NULL, 10);
	roots = calloc((size_t)numbers[2] + 1, sizeof(void *));
	if (!roots || tn_init(NULL) ||
	    tn_add_roots(roots, ((size_t)numbers[2] + 1) * sizeof(void *))) {
		fprintf(stderr, "gated: %s\n", tn_error());
		return 1;
	}
	if (numbers[3]) {
		tn_phase("warmup");
		compile(numbers[3], 0);
		tn_phase("steady");
	}
	compile(numbers[0], numbers[1]);
	return !kept[0];
}
