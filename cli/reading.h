/* What the subcommands that read a history share: which part, and where the output goes. */
#ifndef CLI_READING_H
#define CLI_READING_H

#include <stdio.h>

#include "cli/cli.h"
#include "storage/selection.h"

enum { OPTION_RUN = 0x200, OPTION_FROM, OPTION_TO, OPTION_FORMAT };

/* clang-format off */
#define READING_OPTIONS \
	{ "format", required_argument, NULL, OPTION_FORMAT }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "run", required_argument, NULL, OPTION_RUN }
#define RANGE_OPTIONS \
	{ "from", required_argument, NULL, OPTION_FROM }, \
	{ "to", required_argument, NULL, OPTION_TO }
/* clang-format on */

#define OUTPUT_USAGE "  -o, --output FILE   write there, not to standard output\n"
#define RANGE_USAGE                                                                                \
	"  --from TIME         90s after a run's start, -5m before its end, or 2027-01-02 03:15\n" \
	"  --to TIME           likewise\n"

struct reading {
	const char *const *formats; /* the first is the default */
	int format;
	const char *output_path;
	struct selection selection;
	/* From reading_open() on. */
	sqlite3 *db;
	struct scope *scopes;
	size_t scope_count;
	FILE *out;
	int output_fd, output_errno;
	struct problem problem;
};

/* Takes one of the options above; exits on a bad value. */
void reading_option(struct reading *reading, int option);

/* Each gives 0, or a negative errno with reading->problem filled in. */
int reading_open(struct reading *reading, const char *path);
int reading_open_output(struct reading *reading);

/* Says so when the default choice of runs leaves some out. */
void reading_note_other_runs(const struct reading *reading);

/* Releases everything, says what went wrong, and gives the exit status. */
int reading_finish(struct reading *reading, int err);

#endif
