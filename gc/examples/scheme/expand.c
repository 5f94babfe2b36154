/* Derived forms. Each function gets what follows the keyword. */
#include "gc/examples/scheme/scheme.h"

void check_form(tn_value form, int least, int most)
{
	tn_value rest = form;
	int count = 0;

	for (; is_pair(rest); rest = cdr(rest))
		count++;
	if (rest != NIL || count < least || (most != ANY_COUNT && count > most))
		fail("malformed form", form);
}

static tn_value form(const char *keyword, tn_value rest)
{
	return cons(intern(keyword), rest);
}

static tn_value second(tn_value list)
{
	return car(cdr(list));
}

static tn_value map(tn_value (*fn)(tn_value), tn_value list)
{
	tn_value mapped = NIL;

	for (; list != NIL; list = cdr(list))
		mapped = cons(fn(car(list)), mapped);
	return list_reverse(mapped);
}

/* A binding of `do` has a step too. */
static tn_value name_bound(tn_value binding)
{
	check_form(binding, 2, 3);
	return car(binding);
}

static tn_value expand_let(tn_value rest)
{
	tn_value name = is(car(rest), SYMBOL) ? car(rest) : FALSE, procedure;

	if (name != FALSE)
		rest = cdr(rest);
	procedure = form("lambda", cons(map(name_bound, car(rest)), cdr(rest)));
	if (name != FALSE)
		procedure = form("letrec", LIST(LIST(LIST(name, procedure)), name));
	return cons(procedure, map(second, car(rest)));
}

static tn_value expand_let_star(tn_value rest)
{
	tn_value bindings = car(rest);

	if (bindings == NIL || cdr(bindings) == NIL)
		return form("let", rest);
	return form("let", LIST(LIST(car(bindings)), form("let*", cons(cdr(bindings), cdr(rest)))));
}

static tn_value expand_letrec(tn_value rest)
{
	tn_value body = cdr(rest);

	for (tn_value bindings = list_reverse(car(rest)); bindings != NIL; bindings = cdr(bindings))
		body = cons(form("define", car(bindings)), body);
	return form("let", cons(NIL, body));
}

static tn_value expand_cond(tn_value clauses)
{
	tn_value test, body;

	if (clauses == NIL)
		return UNSPECIFIED;
	test = car(car(clauses));
	body = cdr(car(clauses));
	if (test == intern("else"))
		return form("begin", body);
	if (body == NIL)
		return form("or", LIST(test, form("cond", cdr(clauses))));
	return form("if", LIST(test, form("begin", body), form("cond", cdr(clauses))));
}

static tn_value expand_and(tn_value tests)
{
	if (tests == NIL)
		return TRUE;
	if (cdr(tests) == NIL)
		return form("begin", tests);
	return form("if", LIST(car(tests), form("and", cdr(tests)), FALSE));
}

static tn_value expand_when(tn_value rest)
{
	return form("if", LIST(car(rest), form("begin", cdr(rest))));
}

static tn_value expand_unless(tn_value rest)
{
	return form("if", LIST(car(rest), UNSPECIFIED, form("begin", cdr(rest))));
}

static tn_value step_of(tn_value binding)
{
	return cdr(cdr(binding)) == NIL ? car(binding) : second(cdr(binding));
}

static tn_value expand_do(tn_value rest)
{
	/* No program can spell this name, so it hides none of theirs. */
	tn_value loop = intern("do loop"), end = second(rest);
	tn_value again = LIST(intern("begin"), form("begin", cdr(cdr(rest))),
			      cons(loop, map(step_of, car(rest))));

	return form("let", LIST(loop, car(rest),
				form("if", LIST(car(end), form("begin", cdr(end)), again))));
}

/* (define (f x) ...) */
static tn_value expand_define(tn_value rest)
{
	return form("define",
		    LIST(car(car(rest)), form("lambda", cons(cdr(car(rest)), cdr(rest)))));
}

tn_value expand(tn_value datum)
{
	static const struct {
		const char *keyword;
		int least;
		tn_value (*expand)(tn_value rest);
	} forms[] = {
		{ "let", 3, expand_let },	{ "let*", 3, expand_let_star },
		{ "letrec", 3, expand_letrec }, { "cond", 1, expand_cond },
		{ "and", 1, expand_and },	{ "when", 2, expand_when },
		{ "unless", 2, expand_unless }, { "do", 3, expand_do },
	};

	if (!is_pair(datum))
		return datum;
	if (car(datum) == intern("define")) {
		check_form(datum, 3, ANY_COUNT);
		if (is_pair(second(datum)))
			return expand_define(cdr(datum));
	}
	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++)
		if (car(datum) == intern(forms[i].keyword)) {
			check_form(datum, forms[i].least, ANY_COUNT);
			return expand(forms[i].expand(cdr(datum)));
		}
	return datum;
}
