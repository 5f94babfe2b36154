/* What the tool writes holds command lines and paths, so it is for its user alone. */
#ifndef STORAGE_PRIVATE_FILE_H
#define STORAGE_PRIVATE_FILE_H

#include <stdbool.h>

/*
 * open(), except that a missing file is created with mode 0600 and, under sudo, for
 * the caller. An existing one keeps its owner. Gives a descriptor or a negative errno.
 */
int private_file_open(const char *path, int flags, bool *created);

#endif
