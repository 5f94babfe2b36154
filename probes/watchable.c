#include "probes/watchable.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/process.h"

struct listing {
	struct watchable *list;
	int count, err;
};

static void add_if_watchable(pid_t pid, void *arg)
{
	struct listing *listing = arg;
	struct watchable *list, *entry;
	struct process process;
	struct problem problem;
	const struct runtime *runtime = runtime_of(pid, &problem);

	if (!runtime || process_open(&process, pid))
		return;
	list = reallocarray(listing->list, (size_t)listing->count + 1, sizeof(*list));
	if (list) {
		listing->list = list;
		entry = &list[listing->count++];
		*entry = (struct watchable){ .pid = pid,
					     .runtime = runtime->name,
					     .rss_bytes = process_rss_bytes(&process) };
		memcpy(entry->command, process.command,
		       strnlen(process.command, sizeof(entry->command) - 1));
	} else {
		listing->err = -ENOMEM;
	}
	process_close(&process);
}

int watchable_list(struct watchable **list)
{
	struct listing listing = { 0 };

	process_for_each(add_if_watchable, &listing);
	if (listing.err) {
		free(listing.list);
		return listing.err;
	}
	*list = listing.list;
	return listing.count;
}
