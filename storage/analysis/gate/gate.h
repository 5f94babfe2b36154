/* A whole check or diff: from the files' names to a verdict. */
#ifndef STORAGE_ANALYSIS_GATE_GATE_H
#define STORAGE_ANALYSIS_GATE_GATE_H

#include "storage/analysis/gate/archive.h"
#include "storage/analysis/gate/comparison.h"

/* Each recording can earn eight, and each skipped phase one. */
#define GATE_MAX_REMARKS (8 * ROLE_COUNT + BUDGET_MAX_SKIPPED + 8)

enum gate_role { ROLE_HEAD, ROLE_BASELINE, ROLE_PINNED, ROLE_COUNT };

struct gate_request {
	const char *names[ROLE_COUNT]; /* see archive.h; only the head is required */
	const char *budget_path;       /* may be NULL */
	bool judge; /* false for a diff: intervals, and no outcome but an error */
};

/* Something to say of a recording as a whole, or of many figures at once. */
struct gate_remark {
	enum gate_outcome outcome;
	struct problem words;
};

struct gate {
	struct gate_request request;
	struct budget budget;
	struct archive archives[ROLE_COUNT];
	struct batch recordings[ROLE_COUNT];
	struct comparison comparisons[ROLE_COUNT - 1];
	size_t comparison_count;
	struct gate_remark remarks[GATE_MAX_REMARKS];
	size_t remark_count;
	enum gate_outcome verdict; /* PASS, INCONCLUSIVE, FAIL, or ERROR with `problem` */
	struct problem problem;
};

/* Always gives a verdict. The gate must stay where it is until gate_free(). */
void gate_run(struct gate *gate, const struct gate_request *request);
void gate_free(struct gate *gate);

/* "head", "baseline" or "pinned". */
const char *gate_role_name(enum gate_role role);

#endif
