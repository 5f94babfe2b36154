#include "storage/snapshot/columns.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const column_names[COLUMNS] = {
	[COLUMN_TYPE] = "type",		[COLUMN_SIZE] = "size",		  [COLUMN_SPACE] = "space",
	[COLUMN_RETAINED] = "retained", [COLUMN_DOMINATOR] = "dominator", [COLUMN_PATH] = "path",
	[COLUMN_ADDRESS] = "address",	[COLUMN_SOURCE] = "source",	  [COLUMN_FIELD] = "field",
	[COLUMN_ELEMENT] = "element",	[COLUMN_TARGET] = "target",
};

struct packer {
	struct packed_graph *packed;
	uint64_t values[COLUMNS][COLUMN_CHUNK_ROWS];
	uint8_t data[COLUMN_CHUNK_ROWS * SNAPSHOT_MAX_NUMBER_BYTES];
};

static size_t pack(const uint64_t *values, size_t count, uint8_t *data)
{
	uint8_t *at = data;

	for (size_t i = 0; i < count;) {
		uint64_t difference = values[i] - (i ? values[i - 1] : 0), repeats = 0;

		for (i++; i < count && values[i] - values[i - 1] == difference; i++)
			repeats++;
		at = snapshot_put(at, snapshot_zigzag(difference) << 1 | (repeats > 0));
		if (repeats)
			at = snapshot_put(at, repeats);
	}
	return (size_t)(at - data);
}

int column_unpack(const uint8_t *data, size_t size_bytes, uint64_t *values, size_t count)
{
	const uint8_t *end;
	uint64_t value = 0;

	if (!size_bytes)
		return -EBADMSG;
	end = data + size_bytes;
	while (count) {
		uint64_t code = 0, repeats = 0;

		data = snapshot_get(data, end, &code);
		if (data && (code & 1))
			data = snapshot_get(data, end, &repeats);
		if (!data || repeats >= count)
			return -EBADMSG;
		count -= repeats + 1;
		do
			*values++ = value += snapshot_unzigzag(code >> 1);
		while (repeats--);
	}
	return data == end ? 0 : -EBADMSG;
}

static int add_chunks(struct packer *packer, enum graph_column first, enum graph_column last,
		      uint32_t number, size_t rows)
{
	struct packed_graph *packed = packer->packed;

	for (enum graph_column column = first; column <= last; column++) {
		size_t size_bytes = pack(packer->values[column], rows, packer->data);
		struct packed_chunk *chunks =
			heap_array_grow(packed->chunks, packed->count, sizeof(*chunks));
		uint8_t *data;

		if (!chunks)
			return -ENOMEM;
		packed->chunks = chunks;
		data = malloc(size_bytes);
		if (!data)
			return -ENOMEM;
		memcpy(data, packer->data, size_bytes);
		chunks[packed->count++] =
			(struct packed_chunk){ column, number, (uint32_t)size_bytes, data };
		packed->size_bytes += size_bytes;
	}
	return 0;
}

static int pack_objects(struct packer *packer, const struct heap_analysis *analysis)
{
	const struct heap_graph *graph = &analysis->graph;
	uint32_t node = graph->root_count + 1;
	int err = 0;

	for (uint32_t chunk = 0; !err && node < graph->node_count; chunk++) {
		size_t row = 0;

		for (; row < COLUMN_CHUNK_ROWS && node < graph->node_count; row++, node++) {
			packer->values[COLUMN_TYPE][row] = graph->type[node];
			packer->values[COLUMN_SIZE][row] = heap_node_bytes(graph, node);
			packer->values[COLUMN_SPACE][row] = graph->space[node];
			packer->values[COLUMN_RETAINED][row] = analysis->retained_bytes[node];
			packer->values[COLUMN_DOMINATOR][row] = analysis->dominator[node];
			packer->values[COLUMN_PATH][row] = analysis->paths.of_node[node];
			packer->values[COLUMN_ADDRESS][row] =
				graph->address_words[node] * SNAPSHOT_WORD_BYTES;
		}
		err = add_chunks(packer, COLUMN_TYPE, COLUMN_ADDRESS, chunk, row);
	}
	return err;
}

static int pack_references(struct packer *packer, const struct heap_graph *graph)
{
	uint32_t node = 1, edge = graph->first_edge[1], end = graph->first_edge[graph->node_count];
	int err = 0;

	for (uint32_t chunk = 0; !err && edge < end; chunk++) {
		size_t row = 0;

		for (; row < COLUMN_CHUNK_ROWS && edge < end; row++, edge++) {
			int64_t element;

			while (edge >= graph->first_edge[node + 1])
				node++;
			packer->values[COLUMN_SOURCE][row] = node;
			packer->values[COLUMN_FIELD][row] =
				heap_field_at(graph, node, graph->slot[edge], &element);
			packer->values[COLUMN_ELEMENT][row] = (uint64_t)(element + 1);
			packer->values[COLUMN_TARGET][row] = graph->target[edge];
		}
		err = add_chunks(packer, COLUMN_SOURCE, COLUMN_TARGET, chunk, row);
	}
	return err;
}

int columns_pack(struct packed_graph *packed, const struct heap_analysis *analysis)
{
	struct packer *packer = malloc(sizeof(*packer));
	int err;

	*packed = (struct packed_graph){ 0 };
	if (!packer)
		return -ENOMEM;
	packer->packed = packed;
	err = pack_objects(packer, analysis);
	if (!err)
		err = pack_references(packer, &analysis->graph);
	free(packer);
	return err;
}

void columns_free(struct packed_graph *packed)
{
	for (size_t i = 0; i < packed->count; i++)
		free(packed->chunks[i].data);
	free(packed->chunks);
	*packed = (struct packed_graph){ 0 };
}
