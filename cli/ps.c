#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "probes/watchable.h"

static int run_ps(int argc, char **argv)
{
	struct watchable *list;
	int count;

	cli_option(argc, argv, "", NULL);
	if (optind < argc)
		return cli_usage_error("ps takes no arguments");
	count = watchable_list(&list);
	if (count < 0)
		return cli_error("cannot list processes: %s", strerror(-count));
	for (int i = 0; i < count; i++)
		printf("%7d %-8s %s\n", list[i].pid, list[i].runtime, list[i].command);
	free(list);
	return 0;
}

const struct command ps_command = {
	.name = "ps",
	.summary = "List the processes that can be watched",
	.usage =
		"\n\nLists the processes that run a collector tenure knows and that you may watch.\n",
	.run = run_ps,
};
