/* The rows of one query, copied out so that no statement stays open between frames. */
#ifndef TUI_MODEL_RESULT_H
#define TUI_MODEL_RESULT_H

#include "storage/reader.h"

struct result {
	int count, column_count;
	char **names;
	struct result_value *values;
};

/* Takes every row. A failure is left in the reader, and gives an empty result. */
void result_load(struct result *result, struct rows *rows);
void result_destroy(struct result *result);

/* NULL, or a row that is not there, gives NAN, 0 and "". */
double result_number(const struct result *result, int row, const char *column);
int64_t result_integer(const struct result *result, int row, const char *column);
const char *result_text(const struct result *result, int row, const char *column);
const uint8_t *result_blob(const struct result *result, int row, const char *column,
			   int *size_bytes);

#endif
