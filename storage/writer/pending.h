/*
 * Rows that wait in memory for the next commit. The table's columns are read from
 * the schema, so they are declared once, and so is the rule by which summaries merge.
 */
#ifndef STORAGE_WRITER_PENDING_H
#define STORAGE_WRITER_PENDING_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "gc/trace/problem.h"
#include "gc/trace/record.h"

#define PENDING_MAX_COLUMNS 64

/* A zeroed cell is NULL. */
struct cell {
	union {
		int64_t integer;
		double real;
		const char *bytes;
	};
	uint32_t size_bytes;
	uint32_t type; /* SQLITE_INTEGER and so on, or 0 */
};

#define CELL_NULL ((struct cell){ .type = 0 })

static inline struct cell cell_integer(int64_t value)
{
	return (struct cell){ .integer = value, .type = SQLITE_INTEGER };
}

/* A record's field. */
static inline struct cell cell_figure(uint64_t value)
{
	return value == EV_UNKNOWN ? CELL_NULL : cell_integer((int64_t)value);
}

static inline struct cell cell_real(double value)
{
	return (struct cell){ .real = value, .type = SQLITE_FLOAT };
}

static inline struct cell cell_text(const char *text)
{
	return text ? (struct cell){ .bytes = text,
				     .size_bytes = strlen(text),
				     .type = SQLITE_TEXT }
		    : CELL_NULL;
}

static inline struct cell cell_blob(const char *bytes, size_t size_bytes)
{
	return (struct cell){ .bytes = bytes, .size_bytes = size_bytes, .type = SQLITE_BLOB };
}

enum merge_rule { MERGE_KEY, MERGE_ADD, MERGE_MAX, MERGE_MIN };

struct pending {
	const char *table;
	bool summary; /* a row merges with the one that has its key; else it replaces it */
	size_t columns, keys;
	char *names[PENDING_MAX_COLUMNS];
	enum merge_rule rules[PENDING_MAX_COLUMNS];
	char *on_conflict; /* a summary's rules, as the end of an INSERT */
	sqlite3_stmt *insert;
	struct cell *cells;
	size_t rows, capacity;
	uint32_t *slots; /* a summary's hash table of row + 1, twice the capacity */
};

int pending_init(struct pending *pending, sqlite3 *db, const char *table, bool summary,
		 struct problem *problem);
void pending_destroy(struct pending *pending);

/* Copies a row of `count` cells, in the schema's order. -ENOMEM, or -EINVAL for a wrong count. */
int pending_add(struct pending *pending, const struct cell *row, size_t count);

/* Inserts the rows, inside the caller's transaction, and forgets them. */
int pending_store(struct pending *pending, struct problem *problem);

#endif
