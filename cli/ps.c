#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "probes/watchable.h"
#include "storage/text/escape.h"
#include "storage/text/units.h"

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
	printf("%7s  %-7s  %9s  %s\n", "PID", "RUNTIME", "RSS", "COMMAND");
	for (int i = 0; i < count; i++) {
		double rss_bytes =
			list[i].rss_bytes == EV_UNKNOWN ? NAN : (double)list[i].rss_bytes;

		printf("%7d  %-7s  %9s  ", list[i].pid, list[i].runtime, fmt_bytes(rss_bytes));
		text_put(stdout, list[i].command);
		putchar('\n');
	}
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
