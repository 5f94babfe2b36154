/* Uses every macro of the header, as C and as C++. Each MISTAKE adds a line that must not build. */
#include <stdio.h>
#include <tenure.h>

struct pair {
	TN_REF(struct pair) next;
	TN_REF(void) others[2];
	TN_VALUE value;
	long plain;
	struct pair *unbarriered;
};

struct vector {
	TN_REF(struct pair) owner;
	TN_REF(struct pair) items[];
};

struct entry {
	int hash;
	TN_REF(struct pair) key;
};

struct table {
	size_t used;
	struct entry entries[];
};

struct port {
	int descriptor;
};

static int closed;

static void close_port(void *port)
{
	closed += ((struct port *)port)->descriptor;
}

static TN_TYPE(pair_type, struct pair, next, others, value);
static TN_TYPE_WITH(port_type, (.finalizer = close_port, .critical = true), struct port);
static TN_ARRAY_TYPE(vector_type, struct vector, items, owner);
static TN_ARRAY_TYPE_WITH(large_type, (.loh_threshold_bytes = 1000), struct vector, items, owner);
static TN_STRUCT_ARRAY_TYPE(table_type, struct table, entries, (key));

#if MISTAKE == 1
TN_TYPE(faulty_type, struct pair, next, plain);
#elif MISTAKE == 2
TN_TYPE(faulty_type, struct pair, unbarriered);
#elif MISTAKE == 3
TN_TYPE(faulty_type, struct pair, absent);
#endif

static struct pair *new_pair(long plain)
{
	struct pair *pair = (struct pair *)tn_new(&pair_type);

	pair->plain = plain;
	return pair;
}

int main(void)
{
	if (tn_init(NULL))
		return 1;

	struct pair *pair = new_pair(1);
	struct vector *vector = (struct vector *)tn_new_array(&vector_type, 3);
	struct vector *large = (struct vector *)tn_new_array(&large_type, 200);
	struct table *table = (struct table *)tn_new_array(&table_type, 3);

	TN_KEEP_SCOPE(table);
	TN_SET(pair->next, new_pair(2));
	TN_SET(pair->others[1], new_pair(3));
	TN_SET(pair->value, (tn_value)new_pair(4));
	TN_SET(vector->items[2], new_pair(5));
	TN_SET(large->owner, new_pair(6));
	TN_SET(table->entries[2].key, new_pair(7));
	{
		TN_USING struct port *port = (struct port *)tn_new(&port_type);

		port->descriptor = 8;
	}
#if MISTAKE == 4
	pair->next = pair;
#elif MISTAKE == 5
	*pair = *pair->next;
#elif MISTAKE == 6
	pair->value = 1;
#elif MISTAKE == 7
	vector->items[0] = pair;
#elif MISTAKE == 8
	table->entries[0] = table->entries[2];
#elif MISTAKE == 9
	TN_SET(table->entries[0].hash, 1);
#endif
	tn_safepoint();
	tn_collect(2);
	printf("%ld %ld %ld %ld %ld %ld %d\n", pair->next->plain,
	       ((struct pair *)pair->others[1])->plain, ((struct pair *)pair->value)->plain,
	       vector->items[2]->plain, large->owner->plain, table->entries[2].key->plain, closed);
	TN_KEEP_ALIVE(pair);
	return 0;
}
