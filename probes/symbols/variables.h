/* The names of a process's global and static variables, from its symbol tables. */
#ifndef PROBES_SYMBOLS_VARIABLES_H
#define PROBES_SYMBOLS_VARIABLES_H

#include "probes/symbols/module.h"

/* Zeroed, it reads each module from the path that it is asked about. */
struct variables {
	struct module *modules;
	struct symbol_table *tables;
	bool of_process;
	char name[256]; /* the last answer, if it was put together */
};

struct variable_place {
	uint64_t data_start; /* where the module's data lies in the process */
	const char *path, *build_id;
	uint64_t link_address;
};

/* Opens the process's files now, so that they can be read after it has gone. */
void variables_of_process(struct variables *variables, pid_t pid);
void variables_destroy(struct variables *variables);

/*
 * NULL when there is no symbol, or the file is of another build. A static that shares its
 * name within the module is FILE:NAME. A serial number changes between builds, so it stays only
 * where it tells two variables apart. The name lasts until the next call.
 */
const char *variables_name(struct variables *variables, const struct variable_place *place);

#endif
