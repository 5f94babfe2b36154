#include <stdlib.h>

#include "storage/embedded.h"
#include "storage/query/query.h"

static struct rows query(struct reader *reader, const char *name)
{
	return reader_query(reader, embedded_sql("storage/query/narrow.sql", name));
}

static void run(struct rows rows)
{
	rows_next(&rows);
	rows_end(&rows);
}

/* Each row is a statement. Only its first is run, as part of the text comes from the file. */
static void create_views(struct rows views)
{
	while (rows_next(&views))
		run(reader_query(views.reader, row_text(&views, "view")));
}

int query_narrow(sqlite3 *db, const struct selection *selection, struct problem *problem)
{
	bool timed = selection->from.kind || selection->to.kind;
	struct reader reader = { .db = db, .problem = problem };
	struct scope *scopes;
	struct rows views;
	int count;

	if (!timed && selection->run == RUN_ALL)
		return 0;
	count = selection_scopes(db, selection, &scopes, problem);
	if (count < 0)
		return count;
	run(query(&reader, "create_ranges"));
	for (int i = 0; i < count; i++) {
		reader.scope = scopes[i];
		run(query(&reader, "add_range"));
	}
	free(scopes);
	views = query(&reader, "views");
	rows_bind(&views, ":timed", timed);
	create_views(views);
	return reader.err;
}
