#include <string.h>

#include "gc/examples/scheme/value.h"

#define SYMBOL_BUCKETS 256

TN_TYPE(pair_type, struct pair, car, cdr);
static TN_ARRAY_TYPE(string_type, struct string, text);
static TN_ARRAY_TYPE(vector_type, struct vector, item);
static TN_TYPE(symbol_type, struct symbol, name, global, next);

/* A global is a root as it stands, and through these so is every global variable of Scheme. */
static struct symbol *symbols[SYMBOL_BUCKETS];

tn_value list_of(const tn_value *items, int count)
{
	tn_value list = NIL;

	while (count--)
		list = cons(items[count], list);
	return list;
}

int list_length(tn_value list)
{
	int length = 0;

	for (; list != NIL; list = cdr(list))
		length++;
	return length;
}

tn_value list_reverse(tn_value list)
{
	tn_value reversed = NIL;

	for (; list != NIL; list = cdr(list))
		reversed = cons(car(list), reversed);
	return reversed;
}

static uint32_t checked_length(size_t length)
{
	if (length > INT32_MAX)
		fail("length out of range", UNBOUND);
	return (uint32_t)length;
}

struct string *string_new(const char *text, size_t length)
{
	struct string *string = checked(tn_new_array(&string_type, checked_length(length) + 1));

	string->kind = STRING;
	string->length = (uint32_t)length;
	if (text)
		memcpy(string->text, text, length);
	return string;
}

struct vector *vector_new(size_t length)
{
	struct vector *vector = checked(tn_new_array(&vector_type, checked_length(length)));

	vector->kind = VECTOR;
	vector->length = (uint32_t)length;
	return vector;
}

tn_value intern(const char *name)
{
	struct symbol *symbol;
	size_t bucket = 0;

	for (const char *at = name; *at; at++)
		bucket = (bucket * 31 + (unsigned char)*at) % SYMBOL_BUCKETS;
	for (symbol = symbols[bucket]; symbol; symbol = symbol->next)
		if (!strcmp(symbol->name->text, name))
			return from_object(symbol);

	symbol = checked(tn_new(&symbol_type));
	symbol->kind = SYMBOL;
	TN_SET(symbol->name, string_new(name, strlen(name)));
	TN_SET(symbol->next, symbols[bucket]);
	symbols[bucket] = symbol;
	return from_object(symbol);
}
