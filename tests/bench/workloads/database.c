/*
 * An in-memory table under a B-tree. It only grows, so nearly every row
 * survives; updates favour recent rows and keep the two latest versions of each.
 */
#include "tests/bench/workloads/workload.h"

enum { TRANSACTIONS = 700000, UPDATES = 3, FANOUT = 32, BRANCHES = 64, RECENT_ROWS = 50000 };

struct version {
	SHIM_HEADER struct version *older;
	shim_bytes *note;
	uint64_t balance;
};
static const shim_type version_type = { sizeof(struct version), 2 };

struct row {
	SHIM_HEADER shim_bytes *name;
	struct version *latest;
};
static const shim_type row_type = { sizeof(struct row), 2 };

/* Entry i holds the keys from key[i] up: a row at height 0, and a page above it. */
struct page {
	SHIM_HEADER void *entry[FANOUT];
	uint64_t key[FANOUT];
	uint32_t count, height;
};
static const shim_type page_type = { sizeof(struct page), FANOUT };

static uint64_t key_of(uint64_t id)
{
	return id % BRANCHES << 32 | id;
}

static uint32_t entry_for(const struct page *page, uint64_t key)
{
	uint32_t at = 0;

	for (uint32_t i = 1; i < page->count; i++)
		at += page->key[i] <= key;
	return at;
}

static void page_insert(struct page *page, uint32_t at, uint64_t key, void *entry)
{
	for (uint32_t i = page->count++; i > at; i--) {
		page->key[i] = page->key[i - 1];
		STORE(page, entry[i], page->entry[i - 1]);
	}
	page->key[at] = key;
	STORE(page, entry[at], entry);
}

/* Returns the upper half of the page when that has filled up. */
static struct page *insert(struct page *page, uint64_t key, struct row *row)
{
	uint32_t at = entry_for(page, key);
	struct page *half;

	if (page->height == 0) {
		page_insert(page, page->count ? at + 1 : 0, key, row);
	} else {
		half = insert(page->entry[at], key, row);
		if (half)
			page_insert(page, at + 1, half->key[0], half);
	}
	if (page->count < FANOUT)
		return NULL;
	half = shim_new_object(&page_type);
	half->height = page->height;
	page->count = FANOUT / 2;
	for (uint32_t i = FANOUT / 2; i < FANOUT; i++) {
		page_insert(half, half->count, page->key[i], page->entry[i]);
		STORE(page, entry[i], NULL);
	}
	return half;
}

static struct page *add_row(struct page *root, uint64_t id, uint64_t r)
{
	struct row *row = shim_new_object(&row_type);
	struct page *half, *above;

	STORE(row, name, text_new(8 + below(r, 24), id));
	half = insert(root, key_of(id), row);
	if (!half)
		return root;
	above = shim_new_object(&page_type);
	above->height = root->height + 1;
	page_insert(above, 0, root->key[0], root);
	page_insert(above, 1, half->key[0], half);
	return above;
}

static struct row *find(const struct page *page, uint64_t key)
{
	while (page->height)
		page = page->entry[entry_for(page, key)];
	return page->entry[entry_for(page, key)];
}

static uint64_t update(struct row *row, uint64_t r)
{
	struct version *fresh = shim_new_object(&version_type), *latest = row->latest;

	STORE(fresh, note, text_new(16 + below(r >> 16, 80), r));
	if (latest) {
		fresh->balance = latest->balance + text_digest(latest->note);
		STORE(latest, older, NULL);
		STORE(fresh, older, latest);
	}
	STORE(row, latest, fresh);
	return fresh->balance + text_digest(row->name);
}

uint64_t database(struct stall_clock *clock)
{
	struct page *root = shim_new_object(&page_type);
	uint64_t state = SEED, sum = 0;

	for (uint64_t id = 0; id < TRANSACTIONS; id++) {
		if (id % 32 == 0)
			tick(clock);
		root = add_row(root, id, next(&state));
		for (int i = 0; i < UPDATES; i++) {
			uint64_t r = next(&state);
			uint64_t reach = r >> 61 && id > RECENT_ROWS ? RECENT_ROWS : id + 1;

			sum = sum * 31 + update(find(root, key_of(id - below(r, reach))), r);
		}
	}
	return sum;
}
