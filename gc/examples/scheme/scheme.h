/* The interpreter: text is read into lists, compiled into a tree of nodes, and that is walked. */
#ifndef SCHEME_SCHEME_H
#define SCHEME_SCHEME_H

#include "gc/examples/scheme/value.h"

enum op {
	OP_CONSTANT,  /* datum */
	OP_LOCAL,     /* slot `index` of the frame `depth` levels out; datum is its name */
	OP_GLOBAL,    /* the symbol in datum */
	OP_SET_LOCAL, /* the same two, and the new value as the only child */
	OP_SET_GLOBAL,
	OP_IF,
	OP_OR,
	OP_SEQUENCE,
	OP_LAMBDA, /* the body as the only child */
	OP_CALL,   /* the procedure, then the arguments */
};

struct node {
	enum op op;
	int children;
	union {
		struct {
			int depth, index;
			bool defines; /* else a global must exist to be set */
		} local;
		struct {
			int required, slots;
			bool rest;
		} lambda;
	};
	TN_VALUE datum;
	TN_REF(struct node) child[];
};

struct frame;

/* END_OF_FILE when the text has no more. */
tn_value read_datum(FILE *from);
void print_datum(FILE *to, tn_value datum, bool quoted);

/* Fails unless the form is a list of that many items; `most` may be ANY_COUNT. */
void check_form(tn_value form, int least, int most);
/* Rewrites a derived form such as `let` into simpler ones; any other comes back as it is. */
tn_value expand(tn_value datum);
struct node *compile(tn_value form);
tn_value evaluate(const struct node *node, struct frame *frame);
tn_value apply(tn_value procedure, tn_value arguments);

/* Each table ends with an entry that has no name. */
extern const struct primitive core_primitives[], port_primitives[], weak_table_primitives[];
/* The part of the library that is written in Scheme. */
extern const char prelude[];

#define DEFINE_PRIMITIVE(function)                                            \
	static tn_value function(const tn_value *arg __attribute__((unused)), \
				 int count __attribute__((unused)))

#endif
