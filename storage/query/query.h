/* Read-only SQL, free or named, on one history or several as if they were one. */
#ifndef STORAGE_QUERY_QUERY_H
#define STORAGE_QUERY_QUERY_H

#include <stdio.h>

#include "storage/selection.h"

enum query_format { QUERY_TABLE, QUERY_CSV, QUERY_JSON };

struct query {
	char *const *paths;
	size_t path_count;
	const char *sql;
	struct selection selection;
	enum query_format format;
	bool with_units;    /* a table shows 1.50 MB for 1500000, by the column's name */
	int64_t timeout_ns; /* 0 means none, or a default on a history that is being recorded */
	void (*progress)(size_t files_read, size_t files); /* may be NULL */
};

int query_run(const struct query *query, FILE *out, struct problem *problem);

/* named.c: the files of storage/query/named/, whose first line says what each answers. */
int named_query(const char *name, const char **sql, struct problem *problem);
int named_queries_print(FILE *out);

/* narrow.c: from now on, the connection's tables and views hold only what is selected. */
int query_narrow(sqlite3 *db, const struct selection *selection, struct problem *problem);

/*
 * gather.c: query_note_sources() fills the table `sources` for a single file. query_gather()
 * copies what `statement` reads from each file into its database, which starts empty.
 */
int query_note_sources(sqlite3 *db, const char *path, struct problem *problem);
int query_gather(const struct query *query, sqlite3_stmt *statement, struct problem *problem);

/* print.c: gives 0, -ENOMEM, or -EIO when the statement fails. It stops early if `out` does. */
int query_print(const struct query *query, sqlite3_stmt *statement, FILE *out);

#endif
