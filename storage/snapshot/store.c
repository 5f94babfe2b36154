#include "storage/snapshot/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "storage/embedded.h"
#include "storage/heap/path_text.h"
#include "storage/text/escape.h"
#include "storage/writer.h"

#define RETAINER_ONE_IN 1000
#define MAX_RETAINERS 10000
#define FIRST_OWN_PARAMETER 3
/* For a generous guess at what a row takes: it may leave as much again of a page unused. */
#define ROW_BYTES 24
#define NUMBER_BYTES 4
#define PAGE_BYTES 4096

/* It keeps its first failure, and does nothing after it. */
struct store {
	sqlite3 *db; /* NULL while it only adds up `bytes` */
	struct writer *writer;
	int64_t run, id;
	int64_t bytes, log_room_bytes;
	bool log_full;
	struct problem *problem;
	int err;
};

/* A statement whose parameters are given in order. */
struct insert {
	struct store *store;
	sqlite3_stmt *statement;
	int parameter;
	int64_t row_bytes;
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
	struct insert insert = { store, NULL, FIRST_OWN_PARAMETER, ROW_BYTES };

	if (!store->db || store->err)
		return insert;
	if (sqlite3_prepare_v2(store->db, sql, -1, &insert.statement, NULL))
		store->err = db_problem(store->db, store->problem);
	sqlite3_bind_int64(insert.statement, 1, store->run);
	sqlite3_bind_int64(insert.statement, 2, store->id);
	return insert;
}

static void put_number(struct insert *insert, uint64_t number)
{
	insert->row_bytes += NUMBER_BYTES;
	if (insert->statement)
		sqlite3_bind_int64(insert->statement, insert->parameter++, (int64_t)number);
}

static void put_text(struct insert *insert, const char *text)
{
	char *clean = text ? text_clean(text, strlen(text)) : NULL;

	if (text && !clean)
		fail_for_memory(insert->store);
	insert->row_bytes += clean ? (int64_t)strlen(clean) : 0;
	if (insert->statement)
		sqlite3_bind_text(insert->statement, insert->parameter++, clean, -1, free);
	else
		free(clean);
}

/* Starts another transaction where this one would outgrow the log. False if that is full. */
static bool take_log_room(struct store *store, int64_t bytes)
{
	if (store->writer && !store->log_full && bytes > store->log_room_bytes) {
		store->err = db_exec(store->db, "COMMIT", store->problem);
		store->log_room_bytes = writer_log_room(store->writer, INT32_MAX);
		store->log_full = bytes > store->log_room_bytes;
		store->err = store->err ?: db_exec(store->db, "BEGIN IMMEDIATE", store->problem);
	}
	store->log_room_bytes -= bytes;
	return !store->err && !store->log_full;
}

static void finish_row(struct insert *insert)
{
	int64_t bytes = insert->row_bytes + MIN(insert->row_bytes, PAGE_BYTES);
	struct store *store = insert->store;

	store->bytes += bytes;
	if (insert->statement && !store->err && take_log_room(store, bytes) &&
	    sqlite3_step(insert->statement) != SQLITE_DONE)
		store->err = db_problem(store->db, store->problem);
	sqlite3_reset(insert->statement);
	insert->parameter = FIRST_OWN_PARAMETER;
	insert->row_bytes = ROW_BYTES;
}

static void store_run(struct store *store, const struct heap_graph *graph, int64_t saved_at_s)
{
	struct insert insert = prepare(store, "run");

	put_number(&insert, graph->pid);
	put_text(&insert, graph->program);
	put_number(&insert, (uint64_t)saved_at_s);
	put_number(&insert, store->writer ? (uint64_t)writer_max_bytes(store->writer) : 0);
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
		insert.row_bytes += chunk->size_bytes;
		if (insert.statement)
			sqlite3_bind_blob(insert.statement, insert.parameter, chunk->data,
					  (int)chunk->size_bytes, SQLITE_STATIC);
		finish_row(&insert);
	}
	sqlite3_finalize(insert.statement);
}

static void store_tables(struct store *store, const struct heap_analysis *analysis)
{
	store_paths(store, analysis);
	store_holdings(store, &analysis->paths);
	store_retainers(store, analysis);
}

/* Gives whether the graph fits. */
static bool make_room(struct store *store, const struct snapshot *snapshot)
{
	struct store tables = { .problem = store->problem }, graph = tables;

	store_tables(&tables, &snapshot->analysis);
	store_graph(&graph, snapshot);
	store->err = tables.err	 ?: graph.err ?:
		writer_make_room(store->writer, tables.bytes, &graph.bytes, store->problem);
	return graph.bytes > 0;
}

/* A snapshot that was not stored to its end has rows under the next id, in any run. */
static int clear_unfinished(sqlite3 *db, int64_t id, struct problem *problem)
{
	static const char *const tables[] = { "paths", "holdings", "retainers", "names",
					      "columns" };
	int err = 0;

	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables) && !err; i++) {
		char *sql = sqlite3_mprintf("DELETE FROM snapshot_%s WHERE snapshot_id = %lld",
					    tables[i], (long long)id);

		err = db_exec(db, sql, problem);
		sqlite3_free(sql);
	}
	return err;
}

/* The few rows that follow go into the log's reserve. */
static void use_log_reserve(struct store *store)
{
	store->log_full = false;
	store->log_room_bytes = INT64_MAX;
}

static void store_all(struct store *store, const struct snapshot *snapshot,
		      const struct snapshot_place *place, bool with_graph)
{
	struct insert forget;

	store_tables(store, &snapshot->analysis);
	if (store->log_full && !store->err)
		store->err = problem_set(store->problem, -EBUSY, READER_HOLDS_LOG,
					 sqlite3_db_filename(store->db, "main"));
	if (with_graph)
		store_graph(store, snapshot);
	with_graph &= !store->log_full;
	use_log_reserve(store);
	if (!with_graph) {
		forget = prepare(store, "forget_graph");
		finish_row(&forget);
		sqlite3_finalize(forget.statement);
	}
	if (!place->run)
		store_run(store, &snapshot->analysis.graph, place->saved_at_s);
	store_header(store, &snapshot->analysis, place,
		     with_graph ? snapshot->packed.size_bytes : 0);
}

int64_t snapshot_store(sqlite3 *db, const struct snapshot *snapshot,
		       const struct snapshot_place *place, struct problem *problem)
{
	struct store store = { .db = db, .writer = place->writer, .problem = problem };
	struct problem ignored;
	bool fits = true;

	store.id = db_integer(db, "SELECT max(id) FROM snapshots WHERE id < 1 << 62", 0) + 1;
	store.run =
		place->run ?: db_integer(db, "SELECT max(id) FROM runs WHERE id < 1 << 62", 0) + 1;
	store.err = clear_unfinished(db, store.id, problem);
	if (store.writer && !store.err) {
		fits = make_room(&store, snapshot);
		store.log_room_bytes = writer_log_room(store.writer, 0);
	}
	store.err = store.err ?: db_exec(db, "BEGIN IMMEDIATE", problem);
	if (store.err)
		return store.err;
	store_all(&store, snapshot, place, fits);
	if (!store.err)
		store.err = db_exec(db, "COMMIT", problem);
	if (!sqlite3_get_autocommit(db))
		sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
	if (store.err)
		clear_unfinished(db, store.id, &ignored);
	return store.err ?: store.id;
}
