#include "storage/writer/pending.h"

#include <errno.h>
#include <stdlib.h>

#include "storage/reader.h"

#define FIRST_CAPACITY 16

static enum merge_rule rule_of(const char *column)
{
	if (!strncmp(column, "max_", 4) || !strcmp(column, "end_ns"))
		return MERGE_MAX;
	return strncmp(column, "min_", 4) ? MERGE_ADD : MERGE_MIN;
}

static int read_columns(struct pending *p, sqlite3 *db, struct problem *problem)
{
	struct reader reader = { .db = db, .problem = problem };
	struct rows rows = reader_query(&reader, "SELECT name, pk FROM pragma_table_info(:table)");

	rows_bind_text(&rows, ":table", p->table);
	while (p->columns < PENDING_MAX_COLUMNS && rows_next(&rows)) {
		const char *name = row_text(&rows, "name") ?: "";
		bool key = row_integer(&rows, "pk");

		p->rules[p->columns] = key ? MERGE_KEY : rule_of(name);
		p->keys += key;
		p->names[p->columns] = strdup(name);
		if (!p->names[p->columns++])
			reader_fail(&reader, -ENOMEM, "out of memory");
	}
	rows_end(&rows);
	if (!p->columns)
		reader_fail(&reader, -EBADMSG, "%s is damaged: it has no table %s",
			    sqlite3_db_filename(db, "main"), p->table);
	return reader.err;
}

/* NULL merged with a figure gives the figure. */
static char *conflict_clause(const struct pending *p)
{
	static const char *const forms[] = {
		[MERGE_ADD] = "\"%w\" + excluded.\"%w\"",
		[MERGE_MAX] = "max(\"%w\", excluded.\"%w\")",
		[MERGE_MIN] = "min(\"%w\", excluded.\"%w\")",
	};
	sqlite3_str *sql = sqlite3_str_new(NULL);
	const char *separator = "ON CONFLICT DO UPDATE SET";

	for (size_t i = 0; i < p->columns; i++) {
		const char *name = p->names[i];

		if (p->rules[i] == MERGE_KEY)
			continue;
		sqlite3_str_appendf(sql, "%s \"%w\" = coalesce(", separator, name);
		sqlite3_str_appendf(sql, forms[p->rules[i]], name, name);
		sqlite3_str_appendf(sql, ", \"%w\", excluded.\"%w\")", name, name);
		separator = ",";
	}
	return sqlite3_str_finish(sql);
}

int pending_init(struct pending *p, sqlite3 *db, const char *table, bool summary,
		 struct problem *problem)
{
	sqlite3_str *builder;
	char *sql;
	int err;

	*p = (struct pending){ .table = table, .summary = summary };
	err = read_columns(p, db, problem);
	if (err)
		return err;
	if (summary && !(p->on_conflict = conflict_clause(p)))
		return problem_set(problem, -ENOMEM, "out of memory");

	/* OR FAIL needs no statement journal: any failure rolls the whole commit back. */
	builder = sqlite3_str_new(db);
	sqlite3_str_appendf(builder, "INSERT OR %s INTO %s VALUES (?", summary ? "FAIL" : "REPLACE",
			    table);
	for (size_t i = 1; i < p->columns; i++)
		sqlite3_str_appendall(builder, ", ?");
	sqlite3_str_appendf(builder, ") %s", summary ? p->on_conflict : "");
	sql = sqlite3_str_finish(builder);
	if (sqlite3_prepare_v3(db, sql, -1, SQLITE_PREPARE_PERSISTENT, &p->insert, NULL))
		err = db_problem(db, problem);
	sqlite3_free(sql);
	return err;
}

static bool owns_bytes(const struct cell *cell)
{
	return cell->type == SQLITE_TEXT || cell->type == SQLITE_BLOB;
}

static void forget_rows(struct pending *p)
{
	for (size_t i = 0; i < p->rows * p->columns; i++)
		if (owns_bytes(&p->cells[i]))
			free((void *)p->cells[i].bytes);
	if (p->slots && p->rows)
		memset(p->slots, 0, 2 * p->capacity * sizeof(*p->slots));
	p->rows = 0;
}

void pending_destroy(struct pending *p)
{
	forget_rows(p);
	for (size_t i = 0; i < p->columns; i++)
		free(p->names[i]);
	sqlite3_free(p->on_conflict);
	sqlite3_finalize(p->insert);
	free(p->cells);
	free(p->slots);
}

/* A summary's keys are its first columns, and are integers or text. */
static uint64_t hash_key(const struct pending *p, const struct cell *row)
{
	uint64_t hash = 0;

	for (const struct cell *cell = row; cell < row + p->keys; cell++) {
		if (!owns_bytes(cell))
			hash += (uint64_t)cell->integer;
		for (uint32_t i = 0; i < cell->size_bytes; i++)
			hash = hash * 31 + (unsigned char)cell->bytes[i];
		hash *= 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

static bool same_key(const struct pending *p, const struct cell *a, const struct cell *b)
{
	for (size_t i = 0; i < p->keys; i++) {
		if (a[i].type != b[i].type || a[i].size_bytes != b[i].size_bytes)
			return false;
		if (owns_bytes(&a[i]) ? memcmp(a[i].bytes, b[i].bytes, a[i].size_bytes) != 0
				      : a[i].integer != b[i].integer)
			return false;
	}
	return true;
}

/* The slot that holds the row's key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct pending *p, const struct cell *row)
{
	size_t mask = 2 * p->capacity - 1, at = hash_key(p, row) & mask;

	while (p->slots[at] && !same_key(p, row, &p->cells[(p->slots[at] - 1) * p->columns]))
		at = (at + 1) & mask;
	return &p->slots[at];
}

static int grow(struct pending *p)
{
	size_t capacity = p->capacity ? 2 * p->capacity : FIRST_CAPACITY;
	struct cell *cells = reallocarray(p->cells, capacity, p->columns * sizeof(*cells));
	uint32_t *slots;

	if (!cells)
		return -ENOMEM;
	p->cells = cells;
	slots = p->summary ? calloc(2 * capacity, sizeof(*slots)) : NULL;
	if (p->summary && !slots)
		return -ENOMEM;
	free(p->slots);
	p->slots = slots;
	p->capacity = capacity;
	for (size_t i = 0; slots && i < p->rows; i++)
		*find_slot(p, &cells[i * p->columns]) = i + 1;
	return 0;
}

static void merge_cell(struct cell *into, const struct cell *from, enum merge_rule rule)
{
	if (!from->type || rule == MERGE_KEY)
		return;
	if (!into->type)
		*into = *from;
	else if (from->type == SQLITE_FLOAT)
		into->real += from->real;
	else if (rule == MERGE_ADD) {
		if (__builtin_add_overflow(into->integer, from->integer, &into->integer))
			into->integer = INT64_MAX;
	} else if ((from->integer > into->integer) == (rule == MERGE_MAX))
		into->integer = from->integer;
}

static int append(struct pending *p, const struct cell *row)
{
	struct cell *to = &p->cells[p->rows++ * p->columns];
	int err = 0;

	memcpy(to, row, p->columns * sizeof(*row));
	for (size_t i = 0; i < p->columns; i++) {
		char *copy;

		if (!owns_bytes(&row[i]))
			continue;
		copy = malloc(row[i].size_bytes + 1);
		if (copy) {
			to[i].bytes = memcpy(copy, row[i].bytes, row[i].size_bytes);
		} else {
			to[i] = CELL_NULL;
			err = -ENOMEM;
		}
	}
	return err;
}

int pending_add(struct pending *p, const struct cell *row, size_t count)
{
	uint32_t *slot;

	if (count != p->columns)
		return -EINVAL;
	if (p->rows == p->capacity && grow(p))
		return -ENOMEM;
	if (!p->summary)
		return append(p, row);
	slot = find_slot(p, row);
	if (!*slot) {
		*slot = p->rows + 1;
		return append(p, row);
	}
	for (size_t i = p->keys; i < count; i++)
		merge_cell(&p->cells[(*slot - 1) * count + i], &row[i], p->rules[i]);
	return 0;
}

static void bind_cell(sqlite3_stmt *statement, int index, const struct cell *cell)
{
	if (cell->type == SQLITE_INTEGER)
		sqlite3_bind_int64(statement, index, cell->integer);
	else if (cell->type == SQLITE_FLOAT)
		sqlite3_bind_double(statement, index, cell->real);
	else if (cell->type == SQLITE_TEXT)
		sqlite3_bind_text(statement, index, cell->bytes, (int)cell->size_bytes,
				  SQLITE_STATIC);
	else if (cell->type == SQLITE_BLOB)
		sqlite3_bind_blob(statement, index, cell->bytes, (int)cell->size_bytes,
				  SQLITE_STATIC);
	else
		sqlite3_bind_null(statement, index);
}

int pending_store(struct pending *p, struct problem *problem)
{
	int err = 0;

	for (size_t row = 0; row < p->rows && !err; row++) {
		const struct cell *cells = &p->cells[row * p->columns];

		/* A binding stays, and most columns repeat the row before. */
		for (size_t i = 0; i < p->columns; i++) {
			const struct cell *above = row ? cells + i - p->columns : NULL;

			if (!above || above->type != cells[i].type ||
			    above->integer != cells[i].integer)
				bind_cell(p->insert, (int)i + 1, &cells[i]);
		}
		if (sqlite3_step(p->insert) != SQLITE_DONE)
			err = db_problem(sqlite3_db_handle(p->insert), problem);
		sqlite3_reset(p->insert);
	}
	forget_rows(p);
	return err;
}
