/*
 * Scheme values: one word each, with a tag in the low three bits. The collector
 * is told which two tags are references, so values may sit in TN_VALUE fields,
 * locals and globals with no registration.
 */
#ifndef SCHEME_VALUE_H
#define SCHEME_VALUE_H

#include <stdio.h>
#include <tenure.h>

enum tag { TAG_OBJECT, TAG_INTEGER, TAG_PAIR, TAG_CHARACTER, TAG_CONSTANT, TAG_MASK = 7 };

#define CONSTANT(n) ((tn_value)(n) << 3 | TAG_CONSTANT)
#define UNBOUND ((tn_value)0) /* what a new slot holds */
#define NIL CONSTANT(0)
#define FALSE CONSTANT(1)
#define TRUE CONSTANT(2)
#define UNSPECIFIED CONSTANT(3)
#define END_OF_FILE CONSTANT(4)

/* The first field of whatever has TAG_OBJECT. */
enum kind { SYMBOL, STRING, VECTOR, CLOSURE, PRIMITIVE, PORT, WEAK_TABLE };

struct pair {
	TN_VALUE car;
	TN_VALUE cdr;
};

struct string {
	enum kind kind;
	uint32_t length;
	char text[]; /* with a NUL after it */
};

struct vector {
	enum kind kind;
	uint32_t length;
	TN_VALUE item[];
};

struct symbol {
	enum kind kind;
	TN_REF(struct string) name;
	TN_VALUE global;
	TN_REF(struct symbol) next; /* in its bucket of the symbol table */
};

#define ANY_COUNT (-1)

/* These are static data: a slot may point outside the heap. */
struct primitive {
	enum kind kind;
	const char *name;
	int least, most;
	tn_value (*call)(const tn_value *arg, int count);
};

extern struct tn_type pair_type;

/* Prints the message, and the culprit unless it is UNBOUND, and ends the program. */
__attribute__((noreturn)) void fail(const char *message, tn_value culprit);
__attribute__((noreturn)) void fail_kind(enum kind wanted, tn_value culprit);

/* Recursion stops with an error once the stack has grown down to this address. */
extern uintptr_t stack_floor;

static inline void check_stack(void)
{
	if ((uintptr_t)__builtin_frame_address(0) < stack_floor)
		fail("recursion too deep", UNBOUND);
}

static inline void *checked(void *allocated)
{
	if (!allocated)
		fail("out of memory", UNBOUND);
	return allocated;
}

static inline bool has_tag(tn_value value, enum tag tag)
{
	return (value & TAG_MASK) == tag;
}

static inline void *address_of(tn_value value)
{
	return (void *)(uintptr_t)(value & ~(tn_value)TAG_MASK);
}

static inline tn_value from_object(const void *object)
{
	return (uintptr_t)object;
}

static inline bool is(tn_value value, enum kind kind)
{
	return has_tag(value, TAG_OBJECT) && *(enum kind *)address_of(value) == kind;
}

static inline void *as(tn_value value, enum kind kind)
{
	if (!is(value, kind))
		fail_kind(kind, value);
	return address_of(value);
}

static inline tn_value from_bool(bool truth)
{
	return truth ? TRUE : FALSE;
}

static inline tn_value from_character(unsigned char character)
{
	return (tn_value)character << 3 | TAG_CHARACTER;
}

static inline tn_value from_integer(int64_t number)
{
	tn_value value = (tn_value)number << 3 | TAG_INTEGER;

	if ((int64_t)value >> 3 != number)
		fail("integer overflow", UNBOUND);
	return value;
}

static inline int64_t as_integer(tn_value value)
{
	if (!has_tag(value, TAG_INTEGER))
		fail("not an integer", value);
	return (int64_t)value >> 3;
}

static inline bool is_pair(tn_value value)
{
	return has_tag(value, TAG_PAIR);
}

static inline struct pair *as_pair(tn_value value)
{
	if (!is_pair(value))
		fail("not a pair", value);
	return address_of(value);
}

static inline tn_value car(tn_value pair)
{
	return as_pair(pair)->car;
}

static inline tn_value cdr(tn_value pair)
{
	return as_pair(pair)->cdr;
}

static inline tn_value cons(tn_value first, tn_value rest)
{
	struct pair *pair = checked(tn_new(&pair_type));

	TN_SET(pair->car, first);
	TN_SET(pair->cdr, rest);
	return from_object(pair) | TAG_PAIR;
}

tn_value list_of(const tn_value *items, int count);
int list_length(tn_value list);
tn_value list_reverse(tn_value list);
#define LIST(...) \
	list_of((tn_value[]){ __VA_ARGS__ }, sizeof((tn_value[]){ __VA_ARGS__ }) / sizeof(tn_value))

/* NULL text leaves the characters zero. */
struct string *string_new(const char *text, size_t length);
struct vector *vector_new(size_t length);
tn_value intern(const char *name);

#endif
