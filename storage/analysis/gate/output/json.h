/* What the JSON of a check, a diff and a trend have in common. */
#ifndef STORAGE_ANALYSIS_GATE_OUTPUT_JSON_H
#define STORAGE_ANALYSIS_GATE_OUTPUT_JSON_H

#include <jansson.h>

#include "storage/analysis/gate/batch.h"

/* An integer where it is one, and null for NAN. */
json_t *gate_json_number(double value);
json_t *gate_json_recording(const struct batch *recording);
/* Takes over the document, which is NULL when memory ran out. */
int gate_json_put(FILE *out, json_t *document);

#endif
