/*
 * A language server. It keeps the syntax trees of a whole project, parses one
 * file again at each edit, and rewrites the trees of others in place.
 */
#include "tests/bench/workloads/workload.h"

enum { FILES = 400, FUNCTIONS = 48, TREE_DEPTH = 7, EDITS = 1600 };
enum kind { NUMBER, NAME, ADD, MULTIPLY, SUBTRACT, NEGATE };

struct node {
	SHIM_HEADER struct node *left, *right;
	shim_bytes *name;
	uint32_t kind, value;
};
static const shim_type node_type = { sizeof(struct node), 3 };

struct function {
	SHIM_HEADER struct node *body;
	shim_bytes *code;
};
static const shim_type function_type = { sizeof(struct function), 2 };

static struct node *node_new(uint32_t kind, uint32_t value, struct node *left, struct node *right)
{
	struct node *node = shim_new_object(&node_type);

	node->kind = kind;
	node->value = value;
	INIT(node, left, left);
	INIT(node, right, right);
	return node;
}

static struct node *parse(int depth, uint64_t *state)
{
	uint64_t r = next(state);
	struct node *left, *leaf;

	if (depth > 0 && r >> 61) {
		left = parse(depth - 1, state);
		return node_new(ADD + below(r, 3), 0, left, parse(depth - 1, state));
	}
	leaf = node_new(r & 1 ? NAME : NUMBER, (uint8_t)(r >> 8), NULL, NULL);
	if (leaf->kind == NAME)
		STORE(leaf, name, text_new(4 + below(r, 12), r >> 16));
	return leaf;
}

/* Folds constants, lowers subtraction, and puts `value` in place of the names that match it. */
static struct node *rewrite(struct node *node, uint32_t value)
{
	struct node *left, *right;

	if (node->kind == NUMBER)
		return node;
	if (node->kind == NAME)
		return node->value % 8 == value % 8 ? node_new(NUMBER, value, NULL, NULL) : node;
	left = rewrite(node->left, value);
	if (left != node->left)
		STORE(node, left, left);
	if (node->kind == NEGATE)
		return left->kind == NUMBER ? node_new(NUMBER, -left->value, NULL, NULL) : node;
	right = rewrite(node->right, value);
	if (node->kind == SUBTRACT)
		return node_new(ADD, 0, left, node_new(NEGATE, 0, right, NULL));
	if (left->kind == NUMBER && right->kind == NUMBER)
		return node_new(NUMBER,
				node->kind == ADD ? left->value + right->value
						  : left->value * right->value,
				NULL, NULL);
	if (right != node->right)
		STORE(node, right, right);
	return node;
}

static uint32_t evaluate(const struct node *node)
{
	switch (node->kind) {
	case NUMBER:
		return node->value;
	case NAME:
		return (uint32_t)text_digest(node->name);
	case NEGATE:
		return -evaluate(node->left);
	case MULTIPLY:
		return evaluate(node->left) * evaluate(node->right);
	case SUBTRACT:
		return evaluate(node->left) - evaluate(node->right);
	default:
		return evaluate(node->left) + evaluate(node->right);
	}
}

static shim_refs *parse_file(uint64_t *state, struct stall_clock *clock)
{
	shim_refs *file = shim_new_ref_array(FUNCTIONS);

	for (size_t i = 0; i < FUNCTIONS; i++) {
		struct function *function = shim_new_object(&function_type);

		if (i % 8 == 0)
			tick(clock);
		STORE(function, body, parse(TREE_DEPTH, state));
		store_item(file, i, function);
	}
	return file;
}

static uint64_t compile_file(shim_refs *file, uint32_t value, struct stall_clock *clock)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < FUNCTIONS; i++) {
		struct function *function = file->item[i];
		uint32_t result;

		if (i % 8 == 0)
			tick(clock);
		if (function->code)
			sum += text_digest(function->code);
		STORE(function, body, rewrite(function->body, value));
		result = evaluate(function->body);
		STORE(function, code, text_new(64 + result % 512, result));
		sum = sum * 31 + result;
	}
	return sum;
}

uint64_t compiler(struct stall_clock *clock)
{
	shim_refs *files = *shim_add_root(shim_new_ref_array(FILES));
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < FILES + EDITS; i++) {
		uint64_t r = next(&state);

		store_item(files, i < FILES ? i : below(r, FILES), parse_file(&state, clock));
		if (i >= FILES)
			sum = sum * 31 +
			      compile_file(files->item[below(r >> 32, FILES)], (uint8_t)r, clock);
	}
	return sum;
}
