/* Synthetic recordings of a small compiler, for the gate's tests. */
#ifndef TESTS_UNIT_GATE_WORKLOAD_H
#define TESTS_UNIT_GATE_WORKLOAD_H

#include "tests/unit/storage/fixture.h"

/*
 * Zeroed, it is one repeat that allocates 60 MB of struct node at parser.c:33 and 40 MB
 * of struct token at lexer.c:120, in 40 collections that pause for about 1 ms.
 */
struct workload {
	int repeats;
	int more_token_mb, more_node_mb;
	int token_mb_per_repeat; /* a program whose work differs from run to run */
	int lines_moved;
	const char *token_name;
	double more_pause;   /* as a share */
	double pause_spread; /* between repeats, as a share; at least 0.02 */
	double waiting;	     /* for a core, as a share added to each pause */
	int more_live_mb;
	int induced;	/* full collections, from cache.c:9 */
	int warmup_mb;	/* in a first phase "warmup", with a pause of 50 ms */
	int operations; /* counted in the phase "steady" */
	const char *commit;
	uint64_t lost;
	int exit_code;
	bool cut, attached;
	bool dotnet;
	bool counts_only; /* another runtime, which gives collections and no sizes */
};

void workload_record(const char *path, struct workload workload);
/* One repeat, into an open fixture whose run has begun. */
void workload_play(struct fixture *f, const struct workload *workload, int repeat);
void write_file(const char *path, const char *text);

/* Runs `tenure check head.db ARGUMENTS`, wants that status, and gives all that it printed. */
const char *check_gives(int status, const char *arguments);
/* The same, with --budget and a file that holds `budget`. */
const char *budget_gives(int status, const char *budget, const char *arguments);

#define BASELINE "--baseline base.db"
enum { PASS, REGRESSION, ERROR, INCONCLUSIVE };

#define RECORD(path, ...) workload_record(path, (struct workload){ __VA_ARGS__ })

#endif
