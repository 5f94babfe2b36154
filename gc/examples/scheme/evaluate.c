/*
 * The evaluator. Frames are on the heap, and a call in tail position goes round
 * the loop. Values in C locals need no care: the collector finds them there.
 */
#include "gc/examples/scheme/scheme.h"

#define MAX_PRIMITIVE_ARGUMENTS 16

struct frame {
	TN_REF(struct frame) outer;
	TN_VALUE slot[];
};

struct closure {
	enum kind kind;
	TN_REF(const struct node) code;
	TN_REF(struct frame) frame;
};

static TN_ARRAY_TYPE(frame_type, struct frame, slot, outer);
static TN_TYPE(closure_type, struct closure, code, frame);

static tn_value closure_new(const struct node *code, struct frame *frame)
{
	struct closure *closure = checked(tn_new(&closure_type));

	closure->kind = CLOSURE;
	TN_SET(closure->code, code);
	TN_SET(closure->frame, frame);
	return from_object(closure);
}

static inline TN_VALUE *variable(const struct node *node, struct frame *frame)
{
	if (node->op == OP_GLOBAL || node->op == OP_SET_GLOBAL)
		return &((struct symbol *)address_of(node->datum))->global;
	/* The compiler has seen to it that there are this many frames. */
	for (int depth = node->local.depth; depth; depth--)
		frame = frame->outer; /* NOLINT(clang-analyzer-core.NullDereference) */
	return &frame->slot[node->local.index];
}

/* evaluate(), without a call for the leaves. */
static inline tn_value operand(const struct node *node, struct frame *frame)
{
	tn_value value;

	if (node->op == OP_CONSTANT)
		return node->datum;
	if (node->op != OP_LOCAL && node->op != OP_GLOBAL)
		return evaluate(node, frame);
	value = *variable(node, frame);
	if (value == UNBOUND)
		fail("unbound variable", node->datum);
	return value;
}

static __attribute__((noinline)) tn_value
call_primitive(const struct primitive *primitive, const struct node *call, struct frame *frame)
{
	int count = call->children - 1;

	if (count < primitive->least ||
	    count > (primitive->most == ANY_COUNT ? MAX_PRIMITIVE_ARGUMENTS : primitive->most))
		fail("wrong number of arguments", intern(primitive->name));

	/* No longer than needed: a stale word on the stack would keep garbage alive. */
	tn_value arg[count + 1];

	for (int i = 0; i < count; i++)
		arg[i] = operand(call->child[i + 1], frame);
	return primitive->call(arg, count);
}

static tn_value name_called(const struct node *call)
{
	const struct node *callee = call->child[0];

	return callee->op == OP_LOCAL || callee->op == OP_GLOBAL ? callee->datum : UNBOUND;
}

/* The frame in which `code` runs for this call. */
static struct frame *bind(const struct node *code, struct frame *outer, const struct node *call,
			  struct frame *caller)
{
	int count = call->children - 1, required = code->lambda.required;
	struct frame *frame = checked(tn_new_array(&frame_type, code->lambda.slots));

	if (count < required || (count > required && !code->lambda.rest))
		fail("wrong number of arguments", name_called(call));
	TN_SET(frame->outer, outer);
	for (int i = 0; i < required; i++)
		TN_SET(frame->slot[i], operand(call->child[i + 1], caller));
	if (code->lambda.rest) {
		tn_value rest = NIL;

		for (int i = required; i < count; i++)
			rest = cons(operand(call->child[i + 1], caller), rest);
		TN_SET(frame->slot[required], list_reverse(rest));
	}
	return frame;
}

tn_value evaluate(const struct node *node, struct frame *frame)
{
	check_stack();
	for (;;) {
		int last = node->children - 1;
		const struct closure *closure;
		tn_value value;

		switch (node->op) {
		case OP_CONSTANT:
		case OP_LOCAL:
		case OP_GLOBAL:
			return operand(node, frame);
		case OP_SET_GLOBAL:
			if (!node->local.defines && *variable(node, frame) == UNBOUND)
				fail("unbound variable", node->datum);
			__attribute__((fallthrough));
		case OP_SET_LOCAL:
			TN_SET(*variable(node, frame), operand(node->child[0], frame));
			return UNSPECIFIED;
		case OP_LAMBDA:
			return closure_new(node, frame);
		case OP_IF:
			node = node->child[operand(node->child[0], frame) != FALSE ? 1 : 2];
			break;
		case OP_OR:
		case OP_SEQUENCE:
			for (int i = 0; i < last; i++) {
				value = operand(node->child[i], frame);
				if (node->op == OP_OR && value != FALSE)
					return value;
			}
			node = node->child[last];
			break;
		case OP_CALL:
			/* A `let` needs no closure. */
			if (node->child[0]->op == OP_LAMBDA) {
				frame = bind(node->child[0], frame, node, frame);
				node = node->child[0]->child[0];
				break;
			}
			value = operand(node->child[0], frame);
			if (is(value, PRIMITIVE))
				return call_primitive(address_of(value), node, frame);
			closure = as(value, CLOSURE);
			frame = bind(closure->code, closure->frame, node, frame);
			node = closure->code->child[0];
			break;
		}
	}
}

tn_value apply(tn_value procedure, tn_value arguments)
{
	tn_value quoted = NIL;

	for (tn_value rest = cons(procedure, arguments); rest != NIL; rest = cdr(rest))
		quoted = cons(LIST(intern("quote"), car(rest)), quoted);
	return evaluate(compile(list_reverse(quoted)), NULL);
}
