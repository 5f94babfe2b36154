/* Sorted ranges of addresses. libdw's own look-ups read every symbol or function each time. */
#ifndef PROBES_SYMBOLS_SPANS_H
#define PROBES_SYMBOLS_SPANS_H

#include <elfutils/libdwfl.h>

struct span {
	uint64_t start, size_bytes;
	union {
		const char *name;
		Dwarf_Off die;
	};
	const char *file; /* of a static symbol, or NULL */
};

struct spans {
	struct span *items; /* the owner frees it */
	size_t count, capacity;
};

/* Each of these leaves out what it has no memory for. */
void spans_of_symbols(struct spans *spans, Dwfl_Module *code, int symbol_type);
void spans_of_units(struct spans *spans, Dwarf *debug_info);
void spans_of_functions(struct spans *spans, Dwarf_Die *unit);

/* Clears the file of each symbol that its name alone tells from the others. */
void spans_keep_files_of_namesakes(struct spans *symbols);

/* NULL if none holds the address. */
const struct span *spans_find(const struct spans *spans, uint64_t address);

#endif
