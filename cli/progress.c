#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "probes/process.h"
#include "storage/text/units.h"

#define QUIET_NS 1000000000
#define REFRESH_NS 200000000

static uint64_t next_ns;
static int shown_columns;

static bool is_due(void)
{
	uint64_t now_ns = monotonic_ns();
	bool due = next_ns && now_ns >= next_ns;

	if (due || !next_ns)
		next_ns = now_ns + (due ? REFRESH_NS : QUIET_NS);
	return due && isatty(STDERR_FILENO);
}

void cli_progress(const char *job, double share)
{
	if (share >= 1) {
		if (shown_columns)
			fprintf(stderr, "\r%*s\r", shown_columns, "");
		next_ns = shown_columns = 0;
	} else if (is_due()) {
		shown_columns = fprintf(stderr, "\r%s: %.0f%%", job, share * 100);
	}
}

void cli_progress_bytes(const char *job, uint64_t done_bytes)
{
	if (is_due())
		shown_columns = fprintf(stderr, "\r%s: %-8s", job, fmt_bytes(done_bytes));
}
