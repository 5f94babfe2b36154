/* The files that tn_snapshot() saves. */
#ifndef CLI_SNAPSHOT_FILE_H
#define CLI_SNAPSHOT_FILE_H

#include <limits.h>

#include "storage/snapshot/store.h"

/* A heap_namer's function; its argument is a struct variables. */
const char *snapshot_name_variable(void *variables, const struct heap_module *module,
				   uint64_t offset);

/* FILE@N: gives N, or 0 for a plain FILE. Exits if N is out of range. */
int64_t snapshot_name_split(const char *name, char path[static PATH_MAX]);

/* Call it before the process opens that file as a history; see storage/db.h. */
bool snapshot_file_detect(const char *path);
/* Adds the snapshot to a history, as a run of its own. A temporary one has no `writer`. */
int snapshot_file_import(const char *path, sqlite3 *db, struct writer *writer,
			 struct problem *problem);
/* history_open(), but a saved snapshot becomes a temporary history. */
int snapshot_file_open(const char *path, sqlite3 **db, struct problem *problem);

#endif
