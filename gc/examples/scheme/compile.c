/*
 * Turns a form into nodes, and each variable into its place. A scope is a list
 * of frames, innermost first, and a frame is the list of its slots' names.
 */
#include "gc/examples/scheme/scheme.h"

static TN_ARRAY_TYPE(node_type, struct node, child, datum);

static struct node *compile_in(tn_value form, tn_value scope);

static struct node *node_new(enum op op, tn_value datum, tn_value child_forms, tn_value scope)
{
	int children = list_length(child_forms);
	struct node *node = checked(tn_new_array(&node_type, children));

	node->op = op;
	node->children = children;
	TN_SET(node->datum, datum);
	for (int i = 0; i < children; i++, child_forms = cdr(child_forms))
		TN_SET(node->child[i], compile_in(car(child_forms), scope));
	return node;
}

/* A use of the variable or, given a list of one form, an assignment to it. */
static struct node *compile_variable(tn_value name, tn_value assigned, tn_value scope)
{
	struct node *node = node_new(assigned == NIL ? OP_GLOBAL : OP_SET_GLOBAL,
				     from_object(as(name, SYMBOL)), assigned, scope);

	for (; scope != NIL; scope = cdr(scope), node->local.depth++) {
		node->local.index = 0;
		for (tn_value names = car(scope); names != NIL; names = cdr(names)) {
			if (car(names) == name) {
				node->op = assigned == NIL ? OP_LOCAL : OP_SET_LOCAL;
				return node;
			}
			node->local.index++;
		}
	}
	return node;
}

static bool starts_with(tn_value form, const char *keyword)
{
	return is_pair(form) && car(form) == intern(keyword);
}

static tn_value add_defined(tn_value forms, tn_value names)
{
	check_stack();
	for (; forms != NIL; forms = cdr(forms))
		if (starts_with(car(forms), "define"))
			names = cons(car(cdr(expand(car(forms)))), names);
		else if (starts_with(car(forms), "begin"))
			names = add_defined(cdr(car(forms)), names);
	return names;
}

/* The frame holds the parameters, then whatever the body defines. */
static struct node *compile_lambda(tn_value parameters, tn_value body, tn_value scope)
{
	tn_value names = NIL;
	struct node *node;
	int required = 0;

	for (; is_pair(parameters); parameters = cdr(parameters), required++)
		names = cons(car(parameters), names);
	if (parameters != NIL)
		names = cons(parameters, names);
	names = add_defined(body, names);

	node = node_new(OP_LAMBDA, NIL, LIST(cons(intern("begin"), body)),
			cons(list_reverse(names), scope));
	node->lambda.required = required;
	node->lambda.rest = parameters != NIL;
	node->lambda.slots = list_length(names);
	return node;
}

static struct node *compile_assignment(tn_value form, tn_value scope)
{
	struct node *node;

	check_form(form, 3, 3);
	node = compile_variable(car(cdr(form)), cdr(cdr(form)), scope);
	node->local.defines = starts_with(form, "define");
	if (node->local.defines && node->local.depth)
		fail("misplaced define", node->datum);
	return node;
}

static struct node *compile_series(enum op op, tn_value forms, tn_value if_empty, tn_value scope)
{
	if (list_length(forms) > 1)
		return node_new(op, NIL, forms, scope);
	return compile_in(forms == NIL ? if_empty : car(forms), scope);
}

static struct node *compile_in(tn_value form, tn_value scope)
{
	tn_value rest;

	check_stack();
	form = expand(form);
	if (is(form, SYMBOL))
		return compile_variable(form, NIL, scope);
	if (!is_pair(form))
		return node_new(OP_CONSTANT, form, NIL, scope);

	rest = cdr(form);
	if (starts_with(form, "quote")) {
		check_form(form, 2, 2);
		return node_new(OP_CONSTANT, car(rest), NIL, scope);
	}
	if (starts_with(form, "define") || starts_with(form, "set!"))
		return compile_assignment(form, scope);
	if (starts_with(form, "lambda")) {
		check_form(form, 3, ANY_COUNT);
		return compile_lambda(car(rest), cdr(rest), scope);
	}
	if (starts_with(form, "begin"))
		return compile_series(OP_SEQUENCE, rest, UNSPECIFIED, scope);
	if (starts_with(form, "or"))
		return compile_series(OP_OR, rest, FALSE, scope);
	if (!starts_with(form, "if"))
		return node_new(OP_CALL, NIL, form, scope);
	check_form(form, 3, 4);
	if (list_length(rest) == 2)
		rest = LIST(car(rest), car(cdr(rest)), UNSPECIFIED);
	return node_new(OP_IF, NIL, rest, scope);
}

struct node *compile(tn_value form)
{
	return compile_in(form, NIL);
}
