/* Paths in the program's own names. The text is raw: whoever shows it cleans it. */
#ifndef STORAGE_HEAP_PATH_TEXT_H
#define STORAGE_HEAP_PATH_TEXT_H

#include "storage/heap/analysis.h"

/*
 * "global g -> table.buckets[] -> entry.next (x31,200) -> entry.value", to be freed; NULL
 * when out of memory. `*step` is where the part begins that its parent does not have.
 */
char *heap_path_text(const struct heap_analysis *analysis, uint32_t path, const char **step);

/* Depends on the names along the path, and on no count or number. */
uint64_t heap_path_signature(const struct heap_analysis *analysis, uint32_t path);

/* "entry" for "struct entry". */
const char *heap_short_type_name(const char *name);

#endif
