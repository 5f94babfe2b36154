/* What a command line runs, as a short name. */
#ifndef STORAGE_EXPORT_PROGRAM_NAME_H
#define STORAGE_EXPORT_PROGRAM_NAME_H

#include <stddef.h>

#define PROGRAM_COLUMNS 64

/* The application's file name. The rest of a command line may hold secrets, and varies. */
void name_program(const char *command, char *name, size_t size_bytes);

#endif
