/* What is wrong with a run, where it comes from, and what to try. */
#ifndef STORAGE_ANALYSIS_FINDINGS_H
#define STORAGE_ANALYSIS_FINDINGS_H

#include "storage/reader.h"

#define FINDING_KINDS 11

enum finding_state {
	FINDING_CLEAR,
	FINDING_UNAVAILABLE, /* the runtime does not give the figures */
	FINDING_TOO_LITTLE_DATA,
	FINDING_WARNING,
	FINDING_CRITICAL,
};

/* All text is clean (storage/text/escape.h). The last three are empty for a clear check. */
struct finding {
	const char *id; /* "leak", "loh_fragmentation" and so on */
	const char *title;
	enum finding_state state;
	char evidence[400]; /* or why the check could not be made */
	char culprit[600];
	char advice[400];
};

/* Every check's result. The first `count` fired, the gravest first. */
struct findings {
	struct finding items[FINDING_KINDS];
	size_t count;
};

/*
 * Judges the run as it stood at scope.to_ns, from the records since scope.from_ns.
 * Cheap enough to repeat every second on a live history.
 */
int findings_read(sqlite3 *db, struct scope scope, struct findings *findings,
		  struct problem *problem);

#endif
