#include <stdio.h>
#include <tenure.h>

struct node {
	TN_REF(struct node) next;
	long value;
};
TN_TYPE(node_type, struct node, next);

static struct node *head;

int main(void)
{
	if (tn_init(NULL))
		return 1;
	for (long i = 0; i < 10000000; i++) {
		struct node *n = tn_new(&node_type);

		n->value = i;
		TN_SET(n->next, i % 1000 ? head : NULL);
		head = n;
	}
	printf("%ld\n", head->value);
	return 0;
}
