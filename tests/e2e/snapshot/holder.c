#include "tests/e2e/snapshot/holder.h"

#include <string.h>

struct child holder_start(const char *command)
{
	struct child holder = start("%s", command);

	child_await(&holder, "ready\n");
	return holder;
}

const char *holder_obey(const struct child *holder, const char *order)
{
	const char *output = child_await(holder, "ready\n"), *mark;
	int number = 1;

	while (strstr(output, mark = text_of("done %d: ", number)))
		number++;
	child_send(holder, text_of("%s\n", order));
	return strstr(child_await(holder, mark), mark) + strlen(mark);
}
