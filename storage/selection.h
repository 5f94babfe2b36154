/* The runs and the range of time that a user asks about. */
#ifndef STORAGE_SELECTION_H
#define STORAGE_SELECTION_H

#include <stddef.h>

#include "storage/reader.h"

struct moment {
	enum { MOMENT_NONE, MOMENT_AFTER_START, MOMENT_BEFORE_END, MOMENT_DATE } kind;
	int64_t ns; /* for a date, since 1970 */
};

#define RUN_ALL 0
#define RUN_LATEST_RECORDING (-1)

struct selection {
	int64_t run;
	struct moment from, to;
};

/* "90s", "-5m" or "2027-01-02 03:15[:00][Z]", which is local time without the Z. */
int moment_parse(const char *text, struct moment *moment);

/*
 * A scope for each selected run that the range touches, in order; free() them. Gives
 * their number, which may be 0, or a negative errno.
 */
int selection_scopes(sqlite3 *db, const struct selection *selection, struct scope **scopes,
		     struct problem *problem);

#endif
