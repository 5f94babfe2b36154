/* tn_new_array() has two ways to its slow path, which an optimiser may make one. */
#include <tenure.h>

struct buffer {
	int used;
	char bytes[];
};
static TN_ARRAY_TYPE(buffer_type, struct buffer, bytes);

static void *volatile latest;

static __attribute__((noinline)) void make_either(void)
{
	for (int i = 0; i < 100000; i++)
		latest = i % 2 ? tn_new_array(&buffer_type, 100) : tn_new_array(&buffer_type, 40);
}

static __attribute__((noinline)) void *make_some(void)
{
	for (int i = 0; i < 100000; i++)
		if (i % 4 == 0)
			latest = tn_new_array(&buffer_type, 100);
	return tn_new_array(&buffer_type, 7);
}

int main(void)
{
	if (tn_init(NULL))
		return 1;
	make_either();
	return !make_some();
}
