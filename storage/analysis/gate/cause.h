/* What is behind a figure that failed: the type or kind of collection, and the source line. */
#ifndef STORAGE_ANALYSIS_GATE_CAUSE_H
#define STORAGE_ANALYSIS_GATE_CAUSE_H

#include "storage/analysis/gate/comparison.h"

/*
 * Writes ": 92% of it is struct token at lexer.c:120", or nothing if no cause is known,
 * and sets the row's file and line. It explains the rise if that failed, else the value.
 */
void cause_put(FILE *out, const struct comparison *comparison, struct gate_row *row);

#endif
