/* Printing of values and of errors. */
#include <inttypes.h>
#include <stdlib.h>

#include "gc/examples/scheme/scheme.h"

static const char *const kind_names[] = {
	[SYMBOL] = "symbol",	     [STRING] = "string",	[VECTOR] = "vector",
	[CLOSURE] = "procedure",     [PRIMITIVE] = "procedure", [PORT] = "port",
	[WEAK_TABLE] = "weak table",
};

static void print_list(FILE *to, tn_value list, bool quoted)
{
	for (char before = '('; is_pair(list); list = cdr(list), before = ' ') {
		fputc(before, to);
		print_datum(to, car(list), quoted);
	}
	if (list != NIL) {
		fputs(" . ", to);
		print_datum(to, list, quoted);
	}
	fputc(')', to);
}

static void print_vector(FILE *to, const struct vector *vector, bool quoted)
{
	fputs("#(", to);
	for (uint32_t i = 0; i < vector->length; i++) {
		fputs(i ? " " : "", to);
		print_datum(to, vector->item[i], quoted);
	}
	fputc(')', to);
}

static void write_string(FILE *to, const char *text)
{
	fputc('"', to);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', to);
		fputc(*text, to);
	}
	fputc('"', to);
}

static void write_character(FILE *to, int character)
{
	if (character == ' ' || character == '\n')
		fputs(character == ' ' ? "#\\space" : "#\\newline", to);
	else
		fprintf(to, "#\\%c", character);
}

void print_datum(FILE *to, tn_value datum, bool quoted)
{
	static const char *const constants[] = { "()", "#f", "#t", "#<unspecified>", "#<eof>" };
	void *object = address_of(datum);

	check_stack();
	if (has_tag(datum, TAG_INTEGER))
		fprintf(to, "%" PRId64, as_integer(datum));
	else if (has_tag(datum, TAG_CHARACTER) && quoted)
		write_character(to, (int)(datum >> 3));
	else if (has_tag(datum, TAG_CHARACTER))
		fputc((int)(datum >> 3), to);
	else if (has_tag(datum, TAG_CONSTANT))
		fputs(constants[datum >> 3], to);
	else if (is_pair(datum))
		print_list(to, datum, quoted);
	else if (is(datum, SYMBOL))
		fputs(((struct symbol *)object)->name->text, to);
	else if (is(datum, STRING) && quoted)
		write_string(to, ((struct string *)object)->text);
	else if (is(datum, STRING))
		fputs(((struct string *)object)->text, to);
	else if (is(datum, VECTOR))
		print_vector(to, object, quoted);
	else
		fprintf(to, "#<%s>", kind_names[*(enum kind *)object]);
}

void fail(const char *message, tn_value culprit)
{
	fflush(stdout);
	fprintf(stderr, "scheme: %s", message);
	if (culprit != UNBOUND) {
		fputs(": ", stderr);
		print_datum(stderr, culprit, true);
	}
	fputc('\n', stderr);
	exit(1);
}

void fail_kind(enum kind wanted, tn_value culprit)
{
	char message[32];

	snprintf(message, sizeof(message), "not a %s", kind_names[wanted]);
	fail(message, culprit);
}
