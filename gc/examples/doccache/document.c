/* A parsed file: a tree of JSON values, or of lines and their words. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "doccache.h"

struct word {
	size_t length;
	char bytes[];
};

struct visit {
	uint64_t request;
};

struct node {
	TN_REF(struct word) word;
	TN_REF(struct node) child;
	TN_REF(struct node) next;
	TN_REF(struct visit) last_visit;
};

static TN_ARRAY_TYPE(word_type, struct word, bytes);
static TN_ARRAY_TYPE(text_type, struct text, bytes);
static TN_TYPE(visit_type, struct visit);
static TN_TYPE(node_type, struct node, word, child, next, last_visit);
static TN_TYPE(document_type, struct document, root);

/* Appends a node to `parent`, whose last child so far is `last`. */
static struct node *node_add(struct document *document, struct node *parent, struct node *last)
{
	struct node *node = checked(tn_new(&node_type));

	if (last)
		TN_SET(last->next, node);
	else
		TN_SET(parent->child, node);
	document->rendered_bytes++;
	return node;
}

static void node_set_word(struct document *document, struct node *node, const char *bytes,
			  size_t length)
{
	struct word *word = checked(tn_new_array(&word_type, length));

	word->length = length;
	memcpy(word->bytes, bytes, length);
	TN_SET(node->word, word);
	document->rendered_bytes += length;
}

static void parse_text(struct document *document, const char *at)
{
	struct node *line = NULL;

	while (*at) {
		struct node *last = NULL;
		size_t length;

		line = node_add(document, document->root, line);
		for (;; at += length) {
			at += strspn(at, " \t\r");
			length = strcspn(at, " \t\r\n");
			if (!length)
				break;
			last = node_add(document, line, last);
			node_set_word(document, last, at, length);
		}
		at += *at == '\n';
	}
}

/* Recursion is bounded by jansson's own limit on nesting. */
static void parse_json(struct document *document, struct node *node, json_t *value)
{
	struct node *last = NULL;
	const char *key;
	json_t *member;

	if (json_is_object(value)) {
		json_object_foreach(value, key, member) {
			last = node_add(document, node, last);
			node_set_word(document, last, key, strlen(key));
			parse_json(document, node_add(document, last, NULL), member);
		}
	} else if (json_is_array(value)) {
		for (size_t i = 0; i < json_array_size(value); i++) {
			last = node_add(document, node, last);
			parse_json(document, last, json_array_get(value, i));
		}
	} else {
		char *scalar = checked(json_dumps(value, JSON_ENCODE_ANY));

		node_set_word(document, node, scalar, strlen(scalar));
		free(scalar);
	}
}

static const char *skip_byte_order_mark(const char *bytes)
{
	return strncmp(bytes, "\xef\xbb\xbf", 3) ? bytes : bytes + 3;
}

struct document *document_parse(const struct file *file)
{
	struct document *document = checked(tn_new(&document_type));
	const char *bytes = skip_byte_order_mark(file->bytes);
	json_t *json = json_loads(bytes, 0, NULL);

	document->file = file;
	TN_SET(document->root, checked(tn_new(&node_type)));
	if (json)
		parse_json(document, document->root, json);
	else
		parse_text(document, bytes);
	json_decref(json);
	return document;
}

/*
 * The mistake behind --cards. A cached node is old, so each of these stores
 * dirties a card that the next young collection must read. A plain number in
 * the node would cost the collector nothing.
 */
static void node_note_visit(struct node *node, uint64_t request)
{
	struct visit *visit = checked(tn_new(&visit_type));

	visit->request = request;
	TN_SET(node->last_visit, visit);
}

static void render_children(struct node *parent, struct text *out, uint64_t request)
{
	for (struct node *node = parent->child; node; node = node->next) {
		if (node->word) {
			memcpy(out->bytes + out->used, node->word->bytes, node->word->length);
			out->used += node->word->length;
		}
		render_children(node, out, request);
		out->bytes[out->used++] = node->word ? ' ' : '\n';
		if (mistakes.cards && !node->word)
			node_note_visit(node, request);
	}
}

struct text *document_render(struct document *document, uint64_t request)
{
	struct text *out = checked(tn_new_array(&text_type, document->rendered_bytes));

	render_children(document->root, out, request);
	return out;
}
