/* A history's recordings in order, each figure with its change since the first. */
#ifndef STORAGE_ANALYSIS_GATE_TREND_H
#define STORAGE_ANALYSIS_GATE_TREND_H

#include "storage/analysis/gate/output/output.h"

#define TREND_MAX_FIGURES 16

struct trend_request {
	const char *name; /* see archive.h */
	const struct budget *budget;
	struct figure figures[TREND_MAX_FIGURES];
	size_t figure_count;
	enum gate_format format; /* text, Markdown or JSON */
};

int trend_put(FILE *out, const struct trend_request *request, struct problem *problem);

#endif
