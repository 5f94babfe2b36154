/* Type descriptors, checked and compiled into layouts. */
#ifndef GC_HEAP_TYPES_H
#define GC_HEAP_TYPES_H

#include "gc/heap/object.h"

int types_init(void);
/* With the heap lock held. Sets type->inline_, and returns the type's number or an error. */
int types_add(struct tn_type *type);
/* Writes the name of the slot at `offset`, such as "next" or "item[3].key". */
void types_name_slot(const struct tn_type *type, size_t offset, char *name, size_t size);

#endif
