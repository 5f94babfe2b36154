#ifndef STORAGE_SNAPSHOT_TABLES_H
#define STORAGE_SNAPSHOT_TABLES_H

#include <sqlite3.h>

/*
 * Adds the virtual tables `objects` and `refs`, which show the latest snapshot's
 * graph; objects(N) and refs(N) show that of snapshot N. Gives an SQLite result code.
 */
int snapshot_tables_register(sqlite3 *db);

#endif
