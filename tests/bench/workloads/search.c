/*
 * A search index: a trie of terms whose postings grow by copying, and the latest
 * documents. One of the untuned pair: do not tune the collector with it.
 */
#include <string.h>

#include "tests/bench/workloads/workload.h"

enum { DOCUMENTS = 400000, KEPT_DOCUMENTS = 100000, MAX_WORDS = 48, TERM_BITS = 19, RADIX = 8 };

struct term {
	SHIM_HEADER struct term *child[RADIX];
	shim_bytes *postings;
	uint32_t count, last_document;
};
static const shim_type term_type = { sizeof(struct term), RADIX + 1 };

struct document {
	SHIM_HEADER shim_bytes *title;
	shim_refs *terms;
};
static const shim_type document_type = { sizeof(struct document), 2 };

static struct term *term_for(struct term *term, size_t word)
{
	for (; word; word /= RADIX) {
		struct term *child = term->child[word % RADIX];

		if (!child) {
			child = shim_new_object(&term_type);
			STORE(term, child[word % RADIX], child);
		}
		term = child;
	}
	return term;
}

/* Seven bits of the distance from the term's last document go in each byte. */
static void add_posting(struct term *term, uint32_t document)
{
	uint32_t distance = document - term->last_document;
	shim_bytes *postings = term->postings;

	do {
		if (!postings || term->count == postings->length) {
			shim_bytes *longer = shim_new_bytes(term->count + term->count / 2 + 4);

			if (postings)
				memcpy(longer->byte, postings->byte, term->count);
			STORE(term, postings, longer);
			postings = longer;
		}
		postings->byte[term->count++] = (distance & 127) | (distance > 127 ? 128 : 0);
		distance >>= 7;
	} while (distance);
	term->last_document = document;
}

static struct document *index_document(struct term *root, uint32_t id, uint64_t *state)
{
	struct document *document = shim_new_object(&document_type);
	uint64_t r = next(state);

	STORE(document, title, text_new(20 + below(r >> 32, 100), r));
	STORE(document, terms, shim_new_ref_array(1 + below(r, MAX_WORDS)));
	for (size_t i = 0; i < document->terms->length; i++) {
		uint64_t s = next(state);
		/* As in a language, a word is about as frequent as its rank is small. */
		struct term *term = term_for(root, below(s, 2 << below(s >> 32, TERM_BITS)));

		add_posting(term, id);
		store_item(document->terms, i, term);
	}
	return document;
}

uint64_t search(struct stall_clock *clock)
{
	shim_refs *documents = *shim_add_root(shim_new_ref_array(KEPT_DOCUMENTS));
	struct term *root = shim_new_object(&term_type);
	uint64_t state = SEED, sum = 0;

	for (uint32_t id = 0; id < DOCUMENTS; id++) {
		const struct document *old = documents->item[id % KEPT_DOCUMENTS];

		if (id % 16 == 0)
			tick(clock);
		if (old) {
			const struct term *term = old->terms->item[0];

			sum = sum * 31 + text_digest(old->title) +
			      term->postings->byte[term->count / 2];
		}
		store_item(documents, id % KEPT_DOCUMENTS, index_document(root, id, &state));
	}
	return sum;
}
