#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "probes/process.h"

#define QUIET_NS 1000000000
#define REFRESH_NS 200000000

void cli_progress(const char *job, double share)
{
	static uint64_t next_ns;
	static int shown_columns;
	uint64_t now_ns = monotonic_ns();

	if (share >= 1) {
		if (shown_columns)
			fprintf(stderr, "\r%*s\r", shown_columns, "");
		next_ns = shown_columns = 0;
	} else if (!next_ns) {
		next_ns = now_ns + QUIET_NS;
	} else if (now_ns >= next_ns) {
		next_ns = now_ns + REFRESH_NS;
		if (isatty(STDERR_FILENO))
			shown_columns = fprintf(stderr, "\r%s: %.0f%%", job, share * 100);
	}
}
