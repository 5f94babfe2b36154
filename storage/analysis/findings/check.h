/*
 * What the checks share. A check fires only on a pattern that also costs the program
 * something. A comparison with NAN is false, so each condition is written to be true
 * only for figures that are known.
 */
#ifndef STORAGE_ANALYSIS_FINDINGS_CHECK_H
#define STORAGE_ANALYSIS_FINDINGS_CHECK_H

#include <math.h>

#include "storage/analysis/findings.h"
#include "storage/analysis/overview.h"
#include "storage/text/units.h"

#define NAME_BYTES 240
#define MAX_FULL_HEAPS 60

struct check {
	struct reader *reader;
	const struct overview *overview;
	struct totals all;
	/* The heap after each full collection, or after some spread evenly over time. */
	struct heap_point full[MAX_FULL_HEAPS];
	size_t full_count;
	bool loh_fragmented; /* for the checks that come after that one */
	struct finding *finding;
};

/* A query of findings.sql. */
struct rows check_query(const struct check *check, const char *name);

/* Sets the state and starts the evidence; for a check that cannot be made, that is the reason. */
__attribute__((format(printf, 3, 4))) void
check_verdict(struct check *check, enum finding_state state, const char *format, ...);
/* Adds to the evidence, the culprit or the advice. */
#define check_say(check, part, ...) \
	check_append((check)->finding->part, sizeof((check)->finding->part), __VA_ARGS__)
__attribute__((format(printf, 3, 4))) void check_append(char *text, size_t size, const char *format,
							...);

/* Words that name libtenure's calls or settings; "" for another runtime. */
#define check_if_libtenure(check, text) ((check)->overview->libtenure ? (text) : "")

/* "struct token at next_token (lexer.c:120)", from a row's `type` and `site`. */
struct suspect_name {
	char text[NAME_BYTES];
};
struct suspect_name suspect_name(const char *type, const char *site);

/* The type and site that weigh most in a sampled event. With no sample, `samples` is NAN. */
struct suspect {
	struct suspect_name name;
	double weight, error, total_weight, samples;
};
struct suspect check_suspect(const struct check *check, const char *event, unsigned int flags);

/* The share of the time that collections took, beside the program too, and not waiting for a CPU.
 */
double check_cost(const struct check *check, const struct totals *totals);

void check_loh_fragmentation(struct check *check);
void check_short_lived_large(struct check *check);
void check_leak(struct check *check);
void check_finalizer_backlog(struct check *check);
void check_stuck_finalizer(struct check *check);
void check_early_death(struct check *check);
void check_frequent_gen2(struct check *check);
void check_induced(struct check *check);
void check_pinning(struct check *check);
void check_slow_stop(struct check *check);
void check_off_cpu(struct check *check);

#endif
