/* Procedures on numbers, pairs, vectors and strings. */
#include <inttypes.h>
#include <string.h>

#include "gc/examples/scheme/scheme.h"

#define EXPRESSION(function, result) \
	DEFINE_PRIMITIVE(function)   \
	{                            \
		return result;       \
	}

DEFINE_PRIMITIVE(add)
{
	tn_value sum = from_integer(0);

	for (int i = 0; i < count; i++)
		sum = from_integer(as_integer(sum) + as_integer(arg[i]));
	return sum;
}

DEFINE_PRIMITIVE(subtract)
{
	if (count == 1)
		return from_integer(-as_integer(arg[0]));
	return from_integer(as_integer(arg[0]) - as_integer(add(arg + 1, count - 1)));
}

DEFINE_PRIMITIVE(multiply)
{
	int64_t product = 1;

	for (int i = 0; i < count; i++)
		if (__builtin_mul_overflow(product, as_integer(arg[i]), &product))
			fail("integer overflow", UNBOUND);
	return from_integer(product);
}

static int64_t as_divisor(tn_value value)
{
	int64_t divisor = as_integer(value);

	if (!divisor)
		fail("division by zero", UNBOUND);
	return divisor;
}

static size_t as_index(tn_value value, size_t length)
{
	if ((uint64_t)as_integer(value) >= length)
		fail("index out of range", value);
	return (size_t)as_integer(value);
}

DEFINE_PRIMITIVE(set_car)
{
	TN_SET(as_pair(arg[0])->car, arg[1]);
	return UNSPECIFIED;
}

DEFINE_PRIMITIVE(set_cdr)
{
	TN_SET(as_pair(arg[0])->cdr, arg[1]);
	return UNSPECIFIED;
}

DEFINE_PRIMITIVE(make_vector)
{
	struct vector *vector = vector_new(as_integer(arg[0]));

	for (uint32_t i = 0; i < vector->length; i++)
		TN_SET(vector->item[i], count > 1 ? arg[1] : FALSE);
	return from_object(vector);
}

DEFINE_PRIMITIVE(vector_of)
{
	struct vector *vector = vector_new(count);

	for (int i = 0; i < count; i++)
		TN_SET(vector->item[i], arg[i]);
	return from_object(vector);
}

static TN_VALUE *vector_item(const tn_value *arg)
{
	struct vector *vector = as(arg[0], VECTOR);

	return &vector->item[as_index(arg[1], vector->length)];
}

DEFINE_PRIMITIVE(vector_set)
{
	TN_SET(*vector_item(arg), arg[2]);
	return UNSPECIFIED;
}

static struct string *as_string(tn_value value)
{
	return as(value, STRING);
}

DEFINE_PRIMITIVE(string_ref)
{
	const struct string *string = as_string(arg[0]);

	return from_character(string->text[as_index(arg[1], string->length)]);
}

DEFINE_PRIMITIVE(substring)
{
	const struct string *string = as_string(arg[0]);
	size_t end = as_index(arg[2], string->length + 1), start = as_index(arg[1], end + 1);

	/* A pointer into an object holds it in place, here across an allocation. */
	return from_object(string_new(string->text + start, end - start));
}

DEFINE_PRIMITIVE(string_append)
{
	struct string *joined;
	size_t length = 0;
	char *end;

	for (int i = 0; i < count; i++)
		length += as_string(arg[i])->length;
	joined = string_new(NULL, length);
	end = joined->text;
	for (int i = 0; i < count; i++)
		end = mempcpy(end, as_string(arg[i])->text, as_string(arg[i])->length);
	return from_object(joined);
}

DEFINE_PRIMITIVE(number_to_string)
{
	char digits[24];

	return from_object(string_new(
		digits, snprintf(digits, sizeof(digits), "%" PRId64, as_integer(arg[0]))));
}

DEFINE_PRIMITIVE(character_to_integer)
{
	if (!has_tag(arg[0], TAG_CHARACTER))
		fail("not a character", arg[0]);
	return from_integer((int64_t)(arg[0] >> 3));
}

DEFINE_PRIMITIVE(signal_error)
{
	fail(as_string(arg[0])->text, count > 1 ? arg[1] : UNBOUND);
}

DEFINE_PRIMITIVE(collect)
{
	tn_collect(TN_MAX_GENERATION);
	tn_wait_for_finalizers(TN_FOREVER);
	return UNSPECIFIED;
}

/* clang-format off */
EXPRESSION(quotient_of, from_integer(as_integer(arg[0]) / as_divisor(arg[1])))
EXPRESSION(remainder_of, from_integer(as_integer(arg[0]) % as_divisor(arg[1])))
EXPRESSION(equal, from_bool(as_integer(arg[0]) == as_integer(arg[1])))
EXPRESSION(less, from_bool(as_integer(arg[0]) < as_integer(arg[1])))
EXPRESSION(greater, from_bool(as_integer(arg[0]) > as_integer(arg[1])))
EXPRESSION(at_most, from_bool(as_integer(arg[0]) <= as_integer(arg[1])))
EXPRESSION(at_least, from_bool(as_integer(arg[0]) >= as_integer(arg[1])))
EXPRESSION(same, from_bool(arg[0] == arg[1]))
EXPRESSION(negation, from_bool(arg[0] == FALSE))
EXPRESSION(null_p, from_bool(arg[0] == NIL))
EXPRESSION(pair_p, from_bool(is_pair(arg[0])))
EXPRESSION(number_p, from_bool(has_tag(arg[0], TAG_INTEGER)))
EXPRESSION(symbol_p, from_bool(is(arg[0], SYMBOL)))
EXPRESSION(string_p, from_bool(is(arg[0], STRING)))
EXPRESSION(vector_p, from_bool(is(arg[0], VECTOR)))
EXPRESSION(procedure_p, from_bool(is(arg[0], CLOSURE) || is(arg[0], PRIMITIVE)))
EXPRESSION(make_pair, cons(arg[0], arg[1]))
EXPRESSION(first, car(arg[0]))
EXPRESSION(rest, cdr(arg[0]))
EXPRESSION(make_list, list_of(arg, count))
EXPRESSION(length_of, from_integer(list_length(arg[0])))
EXPRESSION(reversed, list_reverse(arg[0]))
EXPRESSION(applied, apply(arg[0], arg[1]))
EXPRESSION(vector_ref, *vector_item(arg))
EXPRESSION(vector_length, from_integer(((struct vector *)as(arg[0], VECTOR))->length))
EXPRESSION(string_length, from_integer(as_string(arg[0])->length))
EXPRESSION(string_equal, from_bool(!strcmp(as_string(arg[0])->text, as_string(arg[1])->text)))
EXPRESSION(string_to_symbol, intern(as_string(arg[0])->text))
EXPRESSION(symbol_to_string, from_object(((struct symbol *)as(arg[0], SYMBOL))->name))
/* clang-format on */

const struct primitive core_primitives[] = {
	{ PRIMITIVE, "+", 0, ANY_COUNT, add },
	{ PRIMITIVE, "-", 1, ANY_COUNT, subtract },
	{ PRIMITIVE, "*", 0, ANY_COUNT, multiply },
	{ PRIMITIVE, "quotient", 2, 2, quotient_of },
	{ PRIMITIVE, "remainder", 2, 2, remainder_of },
	{ PRIMITIVE, "=", 2, 2, equal },
	{ PRIMITIVE, "<", 2, 2, less },
	{ PRIMITIVE, ">", 2, 2, greater },
	{ PRIMITIVE, "<=", 2, 2, at_most },
	{ PRIMITIVE, ">=", 2, 2, at_least },
	{ PRIMITIVE, "eq?", 2, 2, same },
	{ PRIMITIVE, "not", 1, 1, negation },
	{ PRIMITIVE, "null?", 1, 1, null_p },
	{ PRIMITIVE, "pair?", 1, 1, pair_p },
	{ PRIMITIVE, "number?", 1, 1, number_p },
	{ PRIMITIVE, "symbol?", 1, 1, symbol_p },
	{ PRIMITIVE, "string?", 1, 1, string_p },
	{ PRIMITIVE, "vector?", 1, 1, vector_p },
	{ PRIMITIVE, "procedure?", 1, 1, procedure_p },
	{ PRIMITIVE, "cons", 2, 2, make_pair },
	{ PRIMITIVE, "car", 1, 1, first },
	{ PRIMITIVE, "cdr", 1, 1, rest },
	{ PRIMITIVE, "set-car!", 2, 2, set_car },
	{ PRIMITIVE, "set-cdr!", 2, 2, set_cdr },
	{ PRIMITIVE, "list", 0, ANY_COUNT, make_list },
	{ PRIMITIVE, "length", 1, 1, length_of },
	{ PRIMITIVE, "reverse", 1, 1, reversed },
	{ PRIMITIVE, "apply", 2, 2, applied },
	{ PRIMITIVE, "make-vector", 1, 2, make_vector },
	{ PRIMITIVE, "vector", 0, ANY_COUNT, vector_of },
	{ PRIMITIVE, "vector-ref", 2, 2, vector_ref },
	{ PRIMITIVE, "vector-set!", 3, 3, vector_set },
	{ PRIMITIVE, "vector-length", 1, 1, vector_length },
	{ PRIMITIVE, "string-length", 1, 1, string_length },
	{ PRIMITIVE, "string-ref", 2, 2, string_ref },
	{ PRIMITIVE, "substring", 3, 3, substring },
	{ PRIMITIVE, "string-append", 0, ANY_COUNT, string_append },
	{ PRIMITIVE, "string=?", 2, 2, string_equal },
	{ PRIMITIVE, "string->symbol", 1, 1, string_to_symbol },
	{ PRIMITIVE, "symbol->string", 1, 1, symbol_to_string },
	{ PRIMITIVE, "number->string", 1, 1, number_to_string },
	{ PRIMITIVE, "char->integer", 1, 1, character_to_integer },
	{ PRIMITIVE, "error", 1, 2, signal_error },
	{ PRIMITIVE, "collect-garbage", 0, 0, collect },
	{ 0 },
};
