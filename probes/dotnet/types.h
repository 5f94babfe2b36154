/* Numbers a process's types, which its events name by address. */
#ifndef PROBES_DOTNET_TYPES_H
#define PROBES_DOTNET_TYPES_H

#include "probes/dotnet/cursor.h"
#include "probes/dotnet/id_map.h"
#include "probes/foreign/ledger.h"

#define CLR_MAX_TYPES 65534

struct clr_types {
	struct ledger *ledger;
	struct id_map handles;
	bool overflowed;
};

/* The type's number. It is announced when new, or first named. `name` is UTF-16, or empty. */
uint32_t clr_type(struct clr_types *types, uint64_t handle, struct cursor name);
void clr_types_destroy(struct clr_types *types);

#endif
