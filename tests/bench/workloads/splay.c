/*
 * A splay tree of sessions, each with a nested document. Every operation adds
 * one and drops a random other, and rewires old nodes all along its path.
 */
#include "tests/bench/workloads/workload.h"

enum { SESSIONS = 30000, OPERATIONS = 300000, DOCUMENT_DEPTH = 3 };

struct document {
	SHIM_HEADER struct document *first, *second;
	shim_bytes *text;
};
static const shim_type document_type = { sizeof(struct document), 3 };

struct session {
	SHIM_HEADER struct session *child[2];
	struct document *document;
	uint64_t key;
};
static const shim_type session_type = { sizeof(struct session), 3 };

static struct document *document_new(int depth, uint64_t r)
{
	struct document *document = shim_new_object(&document_type);

	if (depth == 0) {
		STORE(document, text, text_new(16 + r % 64, r));
	} else {
		STORE(document, first, document_new(depth - 1, r >> 1));
		STORE(document, second, document_new(depth - 1, r >> 7));
	}
	return document;
}

static uint64_t document_digest(const struct document *document)
{
	while (!document->text)
		document = document->second;
	return text_digest(document->text);
}

/* Top-down: brings the key, or a neighbour of it, to the root. `spare` collects the two halves. */
static struct session *bring_up(struct session *root, struct session *spare, uint64_t key)
{
	struct session *edge[2] = { spare, spare };

	STORE(spare, child[0], NULL);
	STORE(spare, child[1], NULL);
	while (key != root->key) {
		int side = key > root->key;
		struct session *child = root->child[side];

		if (child && key != child->key && (key > child->key) == side) {
			STORE(root, child[side], child->child[!side]);
			STORE(child, child[!side], root);
			root = child;
			child = root->child[side];
		}
		if (!child)
			break;
		STORE(edge[side], child[side], root);
		edge[side] = root;
		root = child;
	}
	for (int side = 0; side < 2; side++) {
		STORE(edge[side], child[side], root->child[!side]);
		STORE(root, child[!side], spare->child[side]);
	}
	return root;
}

static struct session *add(struct session *root, struct session *spare, uint64_t key)
{
	struct session *fresh = shim_new_object(&session_type);

	fresh->key = key;
	STORE(fresh, document, document_new(DOCUMENT_DEPTH, key));
	if (root) {
		root = bring_up(root, spare, key);

		int side = key > root->key;

		STORE(fresh, child[side], root->child[side]);
		STORE(fresh, child[!side], root);
		STORE(root, child[side], NULL);
	}
	return fresh;
}

static struct session *drop_root(struct session *root, struct session *spare)
{
	struct session *left;

	if (!root->child[0])
		return root->child[1];
	left = bring_up(root->child[0], spare, root->key);
	STORE(left, child[1], root->child[1]);
	return left;
}

uint64_t splay(struct stall_clock *clock)
{
	struct session *root = NULL, *spare = shim_new_object(&session_type);
	uint64_t state = SEED, sum = 0;

	for (size_t i = 0; i < SESSIONS + OPERATIONS; i++) {
		if (i % 16 == 0)
			tick(clock);
		root = add(root, spare, next(&state));
		if (i < SESSIONS)
			continue;
		root = bring_up(root, spare, next(&state));
		sum = sum * 31 + document_digest(root->document);
		root = drop_root(root, spare);
	}
	return sum;
}
