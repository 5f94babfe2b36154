#include "storage/snapshot/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "storage/embedded.h"
#include "storage/heap/path_text.h"
#include "storage/text/escape.h"

#define RETAINER_ONE_IN 1000
#define MAX_RETAINERS 10000
#define FIRST_OWN_PARAMETER 3

/* It keeps its first failure, and does nothing after it. */
struct store {
	sqlite3 *db;
	int64_t run, id;
	struct problem *problem;
	int err;
};

/* A statement whose parameters are given in order. */
struct insert {
	struct store *store;
	sqlite3_stmt *statement;
	int parameter;
};

static const char *const trigger_names[SNAPSHOT_TRIGGERS] = {
	[SNAPSHOT_REQUESTED] = "request",
	[SNAPSHOT_CALLED] = "call",
	[SNAPSHOT_EXIT] = "exit",
	[SNAPSHOT_OUT_OF_MEMORY] = "out of memory",
};

static const char *const root_kinds[SNAPSHOT_ROOT_KINDS] = {
	[SNAPSHOT_ROOT_GLOBAL] = "global",
	[SNAPSHOT_ROOT_STRONG_HANDLE] = "strong handle",
	[SNAPSHOT_ROOT_THREAD_LOCAL] = "thread-local",
	[SNAPSHOT_ROOT_RANGE] = "range",
	[SNAPSHOT_ROOT_FREACHABLE] = "f-reachable",
	[SNAPSHOT_ROOT_PINNED_HANDLE] = "pinned handle",
	[SNAPSHOT_ROOT_STACK] = "stack",
};

static int word_failure(int err, struct problem *problem)
{
	switch (err) {
	case 0:
		return 0;
	case -EMEDIUMTYPE:
		return problem_set(problem, err, "not a heap snapshot of this version of tenure");
	case -ENODATA:
		return problem_set(problem, err, "the snapshot broke off before its first object");
	case -EBADMSG:
		return problem_set(problem, err, "the snapshot is damaged");
	case -E2BIG:
		return problem_set(
			problem, err,
			"the snapshot is past a limit: 4 billion objects or references, or an object of 34 GB");
	default:
		return problem_set(problem, err, "out of memory while analysing the snapshot");
	}
}

int snapshot_parse(struct snapshot *snapshot, const uint8_t *stream, size_t stream_bytes,
		   const struct heap_namer *namer, struct problem *problem)
{
	*snapshot = (struct snapshot){ 0 };
	return word_failure(
		heap_graph_parse(&snapshot->analysis.graph, stream, stream_bytes, namer), problem);
}

int snapshot_analyse(struct snapshot *snapshot, struct problem *problem)
{
	int err = heap_analyse(&snapshot->analysis);

	return word_failure(err ?: columns_pack(&snapshot->packed, &snapshot->analysis), problem);
}

void snapshot_destroy(struct snapshot *snapshot)
{
	heap_analysis_destroy(&snapshot->analysis);
	columns_free(&snapshot->packed);
}

static void fail_for_memory(struct store *store)
{
	store->err = store->err ?: word_failure(-ENOMEM, store->problem);
}

static struct insert prepare(struct store *store, const char *name)
{
	const char *sql = embedded_sql("storage/snapshot/store.sql", name);
	struct insert insert = { store, NULL, FIRST_OWN_PARAMETER };

	if (!store->err && sqlite3_prepare_v2(store->db, sql, -1, &insert.statement, NULL))
		store->err = db_problem(store->db, store->problem);
	sqlite3_bind_int64(insert.statement, 1, store->run);
	sqlite3_bind_int64(insert.statement, 2, store->id);
	return insert;
}

static void put_number(struct insert *insert, uint64_t number)
{
	sqlite3_bind_int64(insert->statement, insert->parameter++, (int64_t)number);
}

static void put_text(struct insert *insert, const char *text)
{
	char *clean = text ? text_clean(text, strlen(text)) : NULL;

	if (text && !clean)
		fail_for_memory(insert->store);
	sqlite3_bind_text(insert->statement, insert->parameter++, clean, -1, free);
}

/* Runs the statement, and gives the first column of its first row, if any. */
static int64_t finish_row(struct insert *insert)
{
	struct store *store = insert->store;
	int result = store->err ? SQLITE_DONE : sqlite3_step(insert->statement);
	int64_t answer = result == SQLITE_ROW ? sqlite3_column_int64(insert->statement, 0) : 0;

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		store->err = db_problem(store->db, store->problem);
	sqlite3_reset(insert->statement);
	insert->parameter = FIRST_OWN_PARAMETER;
	return answer;
}

static int64_t run_once(struct store *store, const char *name, uint64_t argument)
{
	struct insert insert = prepare(store, name);
	int64_t answer;

	put_number(&insert, argument);
	answer = finish_row(&insert);
	sqlite3_finalize(insert.statement);
	return answer;
}

static void store_run(struct store *store, const struct heap_graph *graph, int64_t saved_at_s)
{
	struct insert insert;

	store->run = db_integer(store->db, "SELECT max(id) FROM runs WHERE id < 1 << 62", 0) + 1;
	insert = prepare(store, "run");
	put_number(&insert, graph->pid);
	put_text(&insert, graph->program);
	put_number(&insert, (uint64_t)saved_at_s);
	finish_row(&insert);
	sqlite3_finalize(insert.statement);
}

static void store_header(struct store *store, const struct heap_analysis *analysis,
			 const struct snapshot_place *place, size_t graph_bytes)
{
	const struct heap_graph *graph = &analysis->graph;
	bool short_of_heap = !graph->complete && graph->heap_bytes > graph->arrived_bytes;
	struct insert insert = prepare(store, "snapshot");

	put_number(&insert, (uint64_t)place->time_ns);
	put_text(&insert, place->reason ?: trigger_names[graph->trigger]);
	put_number(&insert, graph->complete);
	put_number(&insert, short_of_heap ? graph->heap_bytes - graph->arrived_bytes : 0);
	if (graph->complete)
		put_number(&insert, graph->pause_ns);
	else
		put_text(&insert, NULL);
	put_number(&insert, graph->collections);
	put_number(&insert, graph->node_count - graph->root_count - 1);
	put_number(&insert, analysis->retained_bytes[0]);
	put_number(&insert, graph->arrived_bytes - analysis->retained_bytes[0]);
	put_number(&insert, graph->root_count);
	put_number(&insert, graph->first_edge[graph->node_count] - graph->first_edge[1]);
	put_number(&insert, graph_bytes);
	finish_row(&insert);
	sqlite3_finalize(insert.statement);
}

static void store_path(struct insert *insert, const struct heap_analysis *analysis, uint32_t id,
		       uint64_t total_bytes)
{
	const struct heap_path *path = &analysis->paths.items[id];
	struct heap_holding sum = heap_path_total(path);
	const char *step;
	char *text = heap_path_text(analysis, id, &step);

	if (!text) {
		fail_for_memory(insert->store);
		return;
	}
	put_number(insert, id);
	put_number(insert, path->parent);
	put_number(insert, path->root);
	put_text(insert, root_kinds[analysis->graph.roots[path->root].kind]);
	put_text(insert, analysis->graph.types[path->type].name);
	put_text(insert, text);
	put_text(insert, step);
	put_number(insert, heap_path_signature(analysis, id));
	put_number(insert, sum.objects);
	put_number(insert, sum.bytes);
	put_number(insert, path->parent ? sum.retained_bytes : analysis->retained_bytes[id]);
	put_number(insert, total_bytes);
	put_number(insert, path->other_root);
	finish_row(insert);
	free(text);
}

static void store_paths(struct store *store, const struct heap_analysis *analysis)
{
	const struct heap_paths *paths = &analysis->paths;
	uint64_t *total_bytes = calloc(paths->count + 1, sizeof(*total_bytes));
	struct insert insert;

	if (!total_bytes) {
		fail_for_memory(store);
		return;
	}
	for (uint32_t id = paths->count; id; id--) {
		total_bytes[id] += heap_path_total(&paths->items[id]).bytes;
		total_bytes[paths->items[id].parent] += total_bytes[id];
	}
	insert = prepare(store, "path");
	for (uint32_t id = 1; id <= paths->count && !store->err; id++)
		store_path(&insert, analysis, id, total_bytes[id]);
	sqlite3_finalize(insert.statement);
	free(total_bytes);
}

static void store_holdings(struct store *store, const struct heap_paths *paths)
{
	struct insert insert = prepare(store, "holding");

	for (uint32_t id = 1; id <= paths->count; id++) {
		for (unsigned int space = 0; space < SNAPSHOT_SPACES; space++) {
			const struct heap_holding *holding = &paths->items[id].holdings[space];

			if (!holding->objects)
				continue;
			put_number(&insert, id);
			put_number(&insert, snapshot_space_generation(space));
			put_number(&insert, space == SNAPSHOT_LOH);
			put_number(&insert, holding->objects);
			put_number(&insert, holding->bytes);
			put_number(&insert, holding->retained_bytes);
			put_number(&insert, holding->shared_bytes);
			finish_row(&insert);
		}
	}
	sqlite3_finalize(insert.statement);
}

static void store_retainers(struct store *store, const struct heap_analysis *analysis)
{
	uint64_t least_bytes = analysis->retained_bytes[0] / RETAINER_ONE_IN;
	const struct heap_graph *graph = &analysis->graph;
	const uint32_t *path = analysis->paths.of_node;
	struct insert insert = prepare(store, "retainer");
	unsigned int count = 0;

	for (uint32_t node = graph->root_count + 1;
	     node < graph->node_count && count < MAX_RETAINERS; node++) {
		if (analysis->retained_bytes[node] < least_bytes ||
		    path[analysis->dominator[node]] == path[node])
			continue;
		put_number(&insert, node);
		put_text(&insert, graph->types[graph->type[node]].name);
		put_number(&insert, heap_node_bytes(graph, node));
		put_number(&insert, analysis->retained_bytes[node]);
		put_number(&insert, analysis->dominator[node]);
		put_number(&insert, path[node]);
		finish_row(&insert);
		count++;
	}
	sqlite3_finalize(insert.statement);
}

static void store_name(struct insert *insert, enum graph_column column, uint32_t id,
		       const char *name)
{
	put_text(insert, column_names[column]);
	put_number(insert, id);
	put_text(insert, name);
	finish_row(insert);
}

static void store_graph(struct store *store, const struct snapshot *snapshot)
{
	const struct heap_graph *graph = &snapshot->analysis.graph;
	struct insert insert = prepare(store, "name");

	for (uint32_t id = 1; id <= graph->type_count; id++)
		store_name(&insert, COLUMN_TYPE, id, graph->types[id].name);
	for (uint32_t id = HEAP_FIELD_ROOT + 1; id < graph->field_count; id++)
		store_name(&insert, COLUMN_FIELD, id, graph->fields[id].name);
	sqlite3_finalize(insert.statement);

	insert = prepare(store, "chunk");
	for (size_t i = 0; i < snapshot->packed.count; i++) {
		const struct packed_chunk *chunk = &snapshot->packed.chunks[i];

		put_text(&insert, column_names[chunk->column]);
		put_number(&insert, chunk->number);
		sqlite3_bind_blob(insert.statement, insert.parameter, chunk->data,
				  (int)chunk->size_bytes, SQLITE_STATIC);
		finish_row(&insert);
	}
	sqlite3_finalize(insert.statement);
}

static bool make_room(struct store *store, size_t graph_bytes)
{
	int64_t room_bytes = run_once(store, "room", 0) - (int64_t)graph_bytes;

	if (room_bytes < 0)
		return false;
	run_once(store, "forget_graphs", (uint64_t)room_bytes);
	run_once(store, "delete_forgotten", 0);
	return true;
}

int64_t snapshot_store(sqlite3 *db, const struct snapshot *snapshot,
		       const struct snapshot_place *place, struct problem *problem)
{
	struct store store = { .db = db, .run = place->run, .problem = problem };
	bool fits;

	store.err = db_exec(db, "BEGIN IMMEDIATE", problem);
	if (store.err)
		return store.err;
	store.id = db_integer(db, "SELECT max(id) FROM snapshots WHERE id < 1 << 62", 0) + 1;
	if (!store.run)
		store_run(&store, &snapshot->analysis.graph, place->saved_at_s);
	fits = make_room(&store, snapshot->packed.size_bytes);
	store_header(&store, &snapshot->analysis, place, fits ? snapshot->packed.size_bytes : 0);
	store_paths(&store, &snapshot->analysis);
	store_holdings(&store, &snapshot->analysis.paths);
	store_retainers(&store, &snapshot->analysis);
	if (fits)
		store_graph(&store, snapshot);
	if (!store.err)
		store.err = db_exec(db, "COMMIT", problem);
	if (!sqlite3_get_autocommit(db))
		sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
	return store.err ?: store.id;
}
