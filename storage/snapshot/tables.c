#include "storage/snapshot/tables.h"

#include <stdlib.h>

#include "storage/snapshot/unpacked.h"

/* How a table's column follows from a packed one. */
enum view { AS_IS, AS_ID, AS_NODE, AS_NAME, AS_GENERATION, AS_LARGE, AS_ELEMENT, AS_SNAPSHOT };

struct table_shape {
	const char *declaration;
	struct {
		enum view view;
		enum graph_column column;
	} columns[10];
};

static const struct table_shape objects_shape = {
	"CREATE TABLE x (id INTEGER, type TEXT, size_bytes INTEGER, generation INTEGER,"
	" large INTEGER, retained_bytes INTEGER, dominator INTEGER, path_id INTEGER,"
	" address INTEGER, snapshot_id INTEGER HIDDEN)",
	{ { AS_ID, COLUMN_TYPE },
	  { AS_NAME, COLUMN_TYPE },
	  { AS_IS, COLUMN_SIZE },
	  { AS_GENERATION, COLUMN_SPACE },
	  { AS_LARGE, COLUMN_SPACE },
	  { AS_IS, COLUMN_RETAINED },
	  { AS_NODE, COLUMN_DOMINATOR },
	  { AS_IS, COLUMN_PATH },
	  { AS_IS, COLUMN_ADDRESS },
	  { AS_SNAPSHOT, COLUMN_TYPE } },
};

static const struct table_shape refs_shape = {
	"CREATE TABLE x (source INTEGER, field TEXT, element INTEGER, target INTEGER,"
	" snapshot_id INTEGER HIDDEN)",
	{ { AS_NODE, COLUMN_SOURCE },
	  { AS_NAME, COLUMN_FIELD },
	  { AS_ELEMENT, COLUMN_ELEMENT },
	  { AS_NODE, COLUMN_TARGET },
	  { AS_SNAPSHOT, COLUMN_SOURCE } },
};

/* A plan is a sum of these; the snapshot's argument comes before the key's. */
#define PLAN_SNAPSHOT 1
#define PLAN_KEY(column) (2 * ((column) + 1))
#define PLAN_KEY_COLUMN(plan) ((plan) / 2 - 1)

struct loaded {
	struct loaded *next;
	int64_t asked_id;
	struct unpacked_graph graph;
};

struct table {
	sqlite3_vtab base;
	sqlite3 *db;
	const struct table_shape *shape;
	/* Kept while any cursor is open, so that a join or a recursion unpacks once. */
	struct loaded *loaded;
	int cursors;
};

struct cursor {
	sqlite3_vtab_cursor base;
	struct unpacked_graph *graph;
	const uint32_t *rows; /* NULL when `at` is the row itself */
	uint32_t at, end;
};

static int table_connect(sqlite3 *db, void *shape, int argc, const char *const *argv,
			 sqlite3_vtab **base, char **message)
{
	int result = sqlite3_declare_vtab(db, ((const struct table_shape *)shape)->declaration);
	struct table *table;

	(void)argc, (void)argv, (void)message;
	if (result)
		return result;
	table = calloc(1, sizeof(*table));
	if (!table)
		return SQLITE_NOMEM;
	/* A view in the file must not reach these tables: they read the file's tables in turn. */
	sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
	table->db = db;
	table->shape = shape;
	*base = &table->base;
	return SQLITE_OK;
}

static void unload_from(struct loaded **link)
{
	while (*link) {
		struct loaded *loaded = *link;

		*link = loaded->next;
		unpacked_close(&loaded->graph);
		free(loaded);
	}
}

static int table_disconnect(sqlite3_vtab *base)
{
	unload_from(&((struct table *)base)->loaded);
	free(base);
	return SQLITE_OK;
}

static int table_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	const struct table_shape *shape = ((struct table *)base)->shape;
	bool snapshot_named = false;
	int snapshot = -1, key = -1;

	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
		enum view view;

		if (constraint->op != SQLITE_INDEX_CONSTRAINT_EQ || constraint->iColumn < 0)
			continue;
		view = shape->columns[constraint->iColumn].view;
		snapshot_named |= view == AS_SNAPSHOT;
		if (constraint->usable && view == AS_SNAPSHOT)
			snapshot = i;
		else if (constraint->usable && (view == AS_ID || (view == AS_NODE && key < 0)))
			key = i;
	}
	/* Any other plan would read the latest snapshot in place of the one named. */
	if (snapshot_named && snapshot < 0)
		return SQLITE_CONSTRAINT;
	info->estimatedRows = key < 0 ? 10000000 : 2;
	info->estimatedCost = (double)info->estimatedRows;
	if (snapshot >= 0) {
		info->idxNum += PLAN_SNAPSHOT;
		info->aConstraintUsage[snapshot].argvIndex = 1;
	}
	if (key >= 0) {
		info->idxNum += PLAN_KEY(info->aConstraint[key].iColumn);
		info->aConstraintUsage[key].argvIndex = snapshot < 0 ? 1 : 2;
	}
	return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **cursor)
{
	struct cursor *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return SQLITE_NOMEM;
	((struct table *)base)->cursors++;
	*cursor = &opened->base;
	return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
	struct table *table = (struct table *)cursor->pVtab;
	struct loaded *last = table->loaded;

	/* A numbered snapshot never changes, and one who browses it will ask again. */
	if (!--table->cursors && last)
		unload_from(last->asked_id && !last->graph.reader.err ? &last->next
								      : &table->loaded);
	free(cursor);
	return SQLITE_OK;
}

static int result_of(struct cursor *cursor)
{
	sqlite3_vtab *table = cursor->base.pVtab;

	if (!cursor->graph->reader.err)
		return SQLITE_OK;
	sqlite3_free(table->zErrMsg);
	table->zErrMsg = sqlite3_mprintf("%s", cursor->graph->problem.text);
	return SQLITE_ERROR;
}

static struct unpacked_graph *load(struct table *table, int64_t id)
{
	struct loaded *loaded = table->loaded;

	while (loaded && loaded->asked_id != id)
		loaded = loaded->next;
	if (loaded)
		return &loaded->graph;
	loaded = malloc(sizeof(*loaded));
	if (!loaded)
		return NULL;
	loaded->asked_id = id;
	loaded->next = table->loaded;
	table->loaded = loaded;
	unpacked_open(&loaded->graph, table->db, id);
	return &loaded->graph;
}

/* SQLite tests the constraint again, so a key that is no whole number finds nothing. */
static void seek(struct cursor *cursor, enum view view, enum graph_column column, int64_t node)
{
	struct unpacked_graph *graph = cursor->graph;

	if (node < 1 || node >= graph->nodes)
		return;
	if (view == AS_NODE) {
		cursor->rows = unpacked_rows_with(graph, column, (uint32_t)node, &cursor->end);
	} else if (node > graph->roots) {
		cursor->at = (uint32_t)node - graph->roots - 1;
		cursor->end = cursor->at + 1;
	}
}

static int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *text, int argc,
			 sqlite3_value **argv)
{
	struct table *table = (struct table *)base->pVtab;
	struct cursor *cursor = (struct cursor *)base;
	int key = PLAN_KEY_COLUMN(plan);

	(void)text;
	cursor->rows = NULL;
	cursor->at = cursor->end = 0;
	cursor->graph = load(table, plan & PLAN_SNAPSHOT ? sqlite3_value_int64(argv[0]) : 0);
	if (!cursor->graph)
		return SQLITE_NOMEM;
	if (cursor->graph->reader.err)
		return result_of(cursor);
	if (key < 0)
		cursor->end = cursor->graph->columns[table->shape->columns[0].column].rows;
	else
		seek(cursor, table->shape->columns[key].view, table->shape->columns[key].column,
		     sqlite3_value_int64(argv[argc - 1]));
	return result_of(cursor);
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
	((struct cursor *)base)->at++;
	return SQLITE_OK;
}

static int cursor_ended(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->at >= ((struct cursor *)base)->end;
}

static uint32_t row_of(const struct cursor *cursor)
{
	return cursor->rows ? cursor->rows[cursor->at] : cursor->at;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = row_of((struct cursor *)base);
	return SQLITE_OK;
}

static void give_value(sqlite3_context *context, struct unpacked_graph *graph, enum view view,
		       enum graph_column column, uint64_t value)
{
	if (view == AS_NAME)
		sqlite3_result_text(context, unpacked_name(graph, column, value), -1,
				    SQLITE_TRANSIENT);
	else if (view == AS_GENERATION)
		sqlite3_result_int64(context, snapshot_space_generation((unsigned int)value));
	else if (view == AS_LARGE)
		sqlite3_result_int(context, value == SNAPSHOT_LOH);
	else if (view == AS_IS || value)
		sqlite3_result_int64(context, (int64_t)(value - (view == AS_ELEMENT)));
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
	const struct table_shape *shape = ((struct table *)base->pVtab)->shape;
	enum graph_column column = shape->columns[index].column;
	enum view view = shape->columns[index].view;
	struct cursor *cursor = (struct cursor *)base;

	if (view == AS_ID) {
		sqlite3_result_int64(context, 1LL + cursor->graph->roots + row_of(cursor));
	} else if (view == AS_SNAPSHOT) {
		sqlite3_result_int64(context, cursor->graph->id);
	} else {
		const uint64_t *value = unpacked_value(cursor->graph, column, row_of(cursor));

		if (value)
			give_value(context, cursor->graph, view, column, *value);
	}
	return result_of(cursor);
}

int snapshot_tables_register(sqlite3 *db)
{
	/* With no xCreate, each exists under its module's name and never in a file. */
	static const sqlite3_module module = {
		.xConnect = table_connect,
		.xDisconnect = table_disconnect,
		.xBestIndex = table_plan,
		.xOpen = cursor_open,
		.xClose = cursor_close,
		.xFilter = cursor_filter,
		.xNext = cursor_next,
		.xEof = cursor_ended,
		.xColumn = cursor_column,
		.xRowid = cursor_rowid,
	};

	return sqlite3_create_module(db, "objects", &module, (void *)&objects_shape)
		       ?: sqlite3_create_module(db, "refs", &module, (void *)&refs_shape);
}
