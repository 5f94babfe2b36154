/*
 * Tables keyed by identity whose entries go when their keys die, even if the
 * value refers to the key. An entry is a dependent handle; since a handle holds
 * an object and not a tagged word, the value travels in a pair.
 */
#include <stdlib.h>

#include "gc/examples/scheme/scheme.h"

/* Open addressing. A dead key's handle stays in its place until the next rebuild. */
struct weak_table {
	enum kind kind;
	size_t capacity, used;
	struct tn_handle **entries;
};

static void table_finalize(void *object)
{
	struct weak_table *table = object;

	for (size_t i = 0; i < table->capacity; i++)
		if (table->entries[i])
			tn_handle_free(table->entries[i]);
	free(table->entries);
}

static TN_TYPE_WITH(table_type, (.finalizer = table_finalize), struct weak_table);

static size_t live_keys(const struct weak_table *table)
{
	size_t live = 0;

	for (size_t i = 0; i < table->capacity; i++)
		live += table->entries[i] && tn_handle_get(table->entries[i]);
	return live;
}

/* The key's entry, or the empty one where it belongs. Keys move; their hashes do not change. */
static struct tn_handle **entry_for(const struct weak_table *table, const void *key)
{
	size_t at = tn_hash(key) % table->capacity;

	while (table->entries[at] && tn_handle_get(table->entries[at]) != key)
		at = (at + 1) % table->capacity;
	return &table->entries[at];
}

static void rebuild(struct weak_table *table)
{
	struct weak_table old = *table;

	table->capacity = 4 * live_keys(&old) + 7;
	table->entries = checked(calloc(table->capacity, sizeof(*table->entries)));
	table->used = 0;
	for (size_t i = 0; i < old.capacity; i++) {
		void *key = old.entries[i] ? tn_handle_get(old.entries[i]) : NULL;

		if (key) {
			*entry_for(table, key) = old.entries[i];
			table->used++;
		} else if (old.entries[i]) {
			tn_handle_free(old.entries[i]);
		}
	}
	free(old.entries);
}

static void *as_key(tn_value value)
{
	if (!is_pair(value) && (!has_tag(value, TAG_OBJECT) || is(value, PRIMITIVE)))
		fail("a weak key must be on the heap", value);
	return address_of(value);
}

DEFINE_PRIMITIVE(make_table)
{
	struct weak_table *table = checked(tn_new(&table_type));

	table->kind = WEAK_TABLE;
	rebuild(table);
	return from_object(table);
}

DEFINE_PRIMITIVE(table_set)
{
	struct weak_table *table = as(arg[0], WEAK_TABLE);
	void *key = as_key(arg[1]);
	struct tn_handle **entry;

	TN_KEEP_SCOPE(table);
	if (2 * table->used >= table->capacity)
		rebuild(table);
	entry = entry_for(table, key);
	if (!*entry) {
		*entry = checked(tn_handle_new(TN_HANDLE_DEPENDENT, key));
		table->used++;
	}
	tn_handle_set_dependent(*entry, as_pair(cons(arg[2], NIL)));
	return UNSPECIFIED;
}

DEFINE_PRIMITIVE(table_ref)
{
	const struct weak_table *table = as(arg[0], WEAK_TABLE);
	const struct tn_handle *entry;

	TN_KEEP_SCOPE(table);
	TN_KEEP_SCOPE(as_key(arg[1]));
	entry = *entry_for(table, address_of(arg[1]));
	return entry ? ((struct pair *)tn_handle_get_dependent(entry))->car : arg[2];
}

DEFINE_PRIMITIVE(table_count)
{
	const struct weak_table *table = as(arg[0], WEAK_TABLE);

	TN_KEEP_SCOPE(table);
	return from_integer((int64_t)live_keys(table));
}

const struct primitive weak_table_primitives[] = {
	{ PRIMITIVE, "make-weak-table", 0, 0, make_table },
	{ PRIMITIVE, "weak-table-set!", 3, 3, table_set },
	{ PRIMITIVE, "weak-table-ref", 3, 3, table_ref },
	{ PRIMITIVE, "weak-table-count", 1, 1, table_count },
	{ 0 },
};
