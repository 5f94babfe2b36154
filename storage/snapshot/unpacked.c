#include "storage/snapshot/unpacked.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "storage/snapshot/query.h"

static void *damaged(struct unpacked_graph *graph)
{
	reader_fail(&graph->reader, -EBADMSG, "the graph of snapshot %" PRId64 " is damaged",
		    graph->id);
	return NULL;
}

static void *checked(struct unpacked_graph *graph, void *memory)
{
	if (!memory)
		reader_fail(&graph->reader, -ENOMEM, "out of memory");
	return memory;
}

static size_t chunk_count(const struct unpacked_column *column)
{
	return ((size_t)column->rows + COLUMN_CHUNK_ROWS - 1) / COLUMN_CHUNK_ROWS;
}

int unpacked_open(struct unpacked_graph *graph, sqlite3 *db, int64_t id)
{
	struct snapshot_info info;

	*graph = (struct unpacked_graph){ .reader = { .db = db, .problem = &graph->problem } };
	if (snapshot_find(&graph->reader, id, &info))
		return graph->reader.err;
	graph->id = info.id;
	if (info.objects && !info.graph_bytes)
		return reader_fail(
			&graph->reader, -ENOENT,
			"the objects of snapshot %" PRId64
			" were dropped to keep the history under --max-size; its snapshot_* tables remain",
			info.id);
	if (info.roots > HEAP_MAX_COUNT || info.objects >= HEAP_MAX_COUNT - info.roots ||
	    info.refs > HEAP_MAX_COUNT) {
		damaged(graph);
		return graph->reader.err;
	}
	graph->roots = (uint32_t)info.roots;
	graph->nodes = (uint32_t)(1 + info.roots + info.objects);
	for (int i = 0; i < COLUMNS; i++) {
		struct unpacked_column *column = &graph->columns[i];

		column->rows = (uint32_t)(i < COLUMN_SOURCE ? info.objects : info.refs);
		column->chunks =
			checked(graph, calloc(chunk_count(column) + 1, sizeof(*column->chunks)));
	}
	return graph->reader.err;
}

void unpacked_close(struct unpacked_graph *graph)
{
	for (int i = 0; i < COLUMNS; i++) {
		struct unpacked_column *column = &graph->columns[i];

		for (size_t chunk = 0; column->chunks && chunk < chunk_count(column); chunk++)
			free(column->chunks[chunk]);
		for (uint32_t value = 0; value < column->name_count; value++)
			free(column->names[value]);
		free(column->chunks);
		free(column->names);
		free(column->first);
		free(column->rows_by_node);
	}
}

static struct rows query_column(struct unpacked_graph *graph, const char *query,
				enum graph_column column)
{
	struct rows rows = snapshot_query(&graph->reader, query, graph->id);

	rows_bind_text(&rows, ":name", column_names[column]);
	return rows;
}

static uint64_t *load_chunk(struct unpacked_graph *graph, enum graph_column column, uint32_t chunk)
{
	size_t left = graph->columns[column].rows - (size_t)chunk * COLUMN_CHUNK_ROWS;
	size_t count = left < COLUMN_CHUNK_ROWS ? left : COLUMN_CHUNK_ROWS;
	uint64_t *values = checked(graph, calloc(count, sizeof(*values)));
	struct rows rows = query_column(graph, "chunk", column);
	int err = -EBADMSG;

	rows_bind(&rows, ":chunk", chunk);
	if (values && rows_next(&rows)) {
		const uint8_t *data = sqlite3_column_blob(rows.statement, 0);

		err = column_unpack(data, (size_t)sqlite3_column_bytes(rows.statement, 0), values,
				    count);
	}
	rows_end(&rows);
	if (!err)
		return values;
	free(values);
	return damaged(graph);
}

const uint64_t *unpacked_value(struct unpacked_graph *graph, enum graph_column column, uint32_t row)
{
	uint64_t **chunk = &graph->columns[column].chunks[row / COLUMN_CHUNK_ROWS];

	if (!*chunk)
		*chunk = load_chunk(graph, column, row / COLUMN_CHUNK_ROWS);
	return *chunk ? &(*chunk)[row % COLUMN_CHUNK_ROWS] : NULL;
}

/* The rows come largest id first. */
static void load_names(struct unpacked_graph *graph, enum graph_column which)
{
	struct unpacked_column *column = &graph->columns[which];
	struct rows rows = query_column(graph, "names", which);

	rows_bind(&rows, ":limit", HEAP_MAX_FIELDS);
	while (rows_next(&rows)) {
		uint32_t id = (uint32_t)row_integer(&rows, "id") % HEAP_MAX_FIELDS;

		if (!column->names) {
			column->names = checked(graph, calloc(id + 1, sizeof(*column->names)));
			column->name_count = column->names ? id + 1 : 0;
		}
		if (id < column->name_count && !column->names[id])
			column->names[id] = checked(graph, strdup(row_text(&rows, "name") ?: ""));
	}
	if (!column->names)
		damaged(graph);
}

const char *unpacked_name(struct unpacked_graph *graph, enum graph_column column, uint64_t value)
{
	if (!graph->columns[column].names)
		load_names(graph, column);
	return value < graph->columns[column].name_count ? graph->columns[column].names[value]
							 : NULL;
}

/* A counting sort of the rows. Reading them comes first, so a false count allocates nothing. */
static void index_column(struct unpacked_graph *graph, enum graph_column which)
{
	struct unpacked_column *column = &graph->columns[which];

	for (uint32_t row = 0; row < column->rows; row++) {
		const uint64_t *node = unpacked_value(graph, which, row);

		if (!node || *node >= graph->nodes) {
			damaged(graph);
			return;
		}
	}
	if (graph->nodes > 1ULL + graph->roots + graph->columns[COLUMN_SOURCE].rows) {
		damaged(graph);
		return;
	}
	column->first = checked(graph, calloc((size_t)graph->nodes + 1, sizeof(uint32_t)));
	column->rows_by_node = checked(graph, calloc((size_t)column->rows + 1, sizeof(uint32_t)));
	if (graph->reader.err)
		return;
	for (uint32_t row = 0; row < column->rows; row++)
		column->first[column->chunks[row / COLUMN_CHUNK_ROWS][row % COLUMN_CHUNK_ROWS]]++;
	for (uint32_t node = 1; node <= graph->nodes; node++)
		column->first[node] += column->first[node - 1];
	for (uint32_t row = column->rows; row--;) {
		uint64_t node = column->chunks[row / COLUMN_CHUNK_ROWS][row % COLUMN_CHUNK_ROWS];

		column->rows_by_node[--column->first[node]] = row;
	}
}

const uint32_t *unpacked_rows_with(struct unpacked_graph *graph, enum graph_column column,
				   uint32_t node, uint32_t *count)
{
	const struct unpacked_column *indexed = &graph->columns[column];

	if (!indexed->first && !graph->reader.err)
		index_column(graph, column);
	if (graph->reader.err)
		return NULL;
	*count = indexed->first[node + 1] - indexed->first[node];
	return indexed->rows_by_node + indexed->first[node];
}
