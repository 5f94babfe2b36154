/* A first budget: limits a little above what a recording used. */
#ifndef STORAGE_ANALYSIS_GATE_STARTER_H
#define STORAGE_ANALYSIS_GATE_STARTER_H

#include "storage/analysis/gate/comparison.h"

/* `comparison` has no baseline, and lists the figures. Its recording passes the budget. */
void starter_put(FILE *out, const struct comparison *comparison);

#endif
