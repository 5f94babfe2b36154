#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gc/examples/scheme/scheme.h"

#define MAX_WORD 256
/* Tokens that are not data. */
#define CLOSE CONSTANT(100)
#define DOT CONSTANT(101)

static tn_value read_token(FILE *from);

static int skip_blanks(FILE *from)
{
	bool in_comment = false;
	int c;

	while ((c = getc(from)) != EOF) {
		in_comment = c == ';' || (in_comment && c != '\n');
		if (!in_comment && !isspace(c))
			break;
	}
	return c;
}

static tn_value must_be_datum(tn_value token)
{
	if (token == END_OF_FILE)
		fail("the text ends in the middle of an expression", UNBOUND);
	if (token == CLOSE || token == DOT)
		fail(token == CLOSE ? "unexpected )" : "unexpected .", UNBOUND);
	return token;
}

static tn_value read_list(FILE *from)
{
	tn_value head = cons(NIL, NIL), last = head, token;

	while ((token = read_token(from)) != CLOSE) {
		if (token == DOT && last != head) {
			TN_SET(as_pair(last)->cdr, must_be_datum(read_token(from)));
			if (read_token(from) != CLOSE)
				fail("expected ) after", cdr(last));
			break;
		}
		TN_SET(as_pair(last)->cdr, cons(must_be_datum(token), NIL));
		last = cdr(last);
	}
	return cdr(head);
}

static int read_escape(FILE *from)
{
	int c = getc(from);

	if (c == 'n' || c == 't' || c == 'r')
		return c == 'n' ? '\n' : c == 't' ? '\t' : '\r';
	if (c != '"' && c != '\\' && c != EOF)
		fail("unknown escape in a string", from_character(c));
	return c;
}

static tn_value read_string(FILE *from)
{
	struct string *buffer = string_new(NULL, 16);
	size_t length = 0;
	int c;

	while ((c = getc(from)) != '"') {
		if (c == '\\')
			c = read_escape(from);
		if (c == EOF)
			fail("the text ends in the middle of a string", UNBOUND);
		if (length == buffer->length) {
			struct string *longer = string_new(NULL, 2 * length);

			memcpy(longer->text, buffer->text, length);
			buffer = longer;
		}
		buffer->text[length++] = (char)c;
	}
	return from_object(string_new(buffer->text, length));
}

static tn_value parse_word(const char *word)
{
	char *end;
	long long number = strtoll(word, &end, 10);

	if (end != word && !*end)
		return from_integer(number);
	if (!strcmp(word, "."))
		return DOT;
	if (word[0] != '#')
		return intern(word);
	if (!strcmp(word, "#t") || !strcmp(word, "#f"))
		return from_bool(word[1] == 't');
	if (!strcmp(word, "#\\space"))
		return from_character(' ');
	if (!strcmp(word, "#\\newline"))
		return from_character('\n');
	if (word[1] == '\\' && strlen(word) == 3)
		return from_character(word[2]);
	fail("unknown syntax", intern(word));
}

static tn_value read_word(FILE *from, int c)
{
	char word[MAX_WORD] = "";
	size_t length = 0;

	do {
		if (length == sizeof(word) - 1)
			fail("a name is too long", UNBOUND);
		word[length++] = (char)c;
		c = getc(from);
	} while (c != EOF && (!strcmp(word, "#\\") || !(isspace(c) || strchr("()'\";", c))));
	ungetc(c, from);
	return parse_word(word);
}

static tn_value read_token(FILE *from)
{
	int c = skip_blanks(from);
	tn_value quoted;

	check_stack();
	switch (c) {
	case EOF:
		return END_OF_FILE;
	case '(':
		return read_list(from);
	case ')':
		return CLOSE;
	case '"':
		return read_string(from);
	case '\'':
		quoted = must_be_datum(read_token(from));
		return LIST(intern("quote"), quoted);
	default:
		return read_word(from, c);
	}
}

tn_value read_datum(FILE *from)
{
	tn_value token = read_token(from);

	return token == END_OF_FILE ? token : must_be_datum(token);
}
