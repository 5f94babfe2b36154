#ifndef PROBES_FOREIGN_PROGRAM_H
#define PROBES_FOREIGN_PROGRAM_H

#include <limits.h>

/* The real path of what executing `path` runs: itself or its interpreter, past env(1). Or "". */
void program_behind(const char *path, char program[PATH_MAX]);

#endif
