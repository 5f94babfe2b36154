/* Sorted ranges of addresses. libdw's own look-ups read every symbol or function each time. */
#ifndef PROBES_SYMBOLS_SPANS_H
#define PROBES_SYMBOLS_SPANS_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

struct span {
	uint64_t start, size_bytes;
	union {
		const char *name;
		Dwarf_Off die;
	};
	const char *file;	       /* of a static symbol, or NULL */
	bool shares_stem, shares_name; /* with another symbol; see spans_mark_namesakes() */
};

struct spans {
	struct span *items; /* the owner frees it */
	size_t count, capacity;
};

/* Each of these leaves out what it has no memory for. */
void spans_of_symbols(struct spans *spans, Dwfl_Module *code, int symbol_type);
void spans_of_units(struct spans *spans, Dwarf *debug_info);
void spans_of_functions(struct spans *spans, Dwarf_Die *unit);

/* A name's stem is the name without a compiler's serial number, as in `cache.2`. */
size_t symbol_stem_length(const char *name);
void spans_mark_namesakes(struct spans *symbols);

/* NULL if none holds the address. */
const struct span *spans_find(const struct spans *spans, uint64_t address);

#endif
