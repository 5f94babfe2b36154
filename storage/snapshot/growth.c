#include "storage/snapshot/growth.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "storage/heap/array.h"

/* Keeps sums and differences in range, whatever the file holds. */
#define FIGURE_MASK ((1LL << 56) - 1)

static void free_row(struct growth_row *row)
{
	free(row->type);
	free(row->path);
}

static void read_side(struct growth *growth, const struct snapshot_side *side, int after,
		      bool by_path)
{
	struct rows rows = snapshot_query(side->reader, by_path ? "path_sizes" : "types", side->id);

	while (rows_next(&rows)) {
		struct growth_row *row = heap_array_grow(growth->rows, growth->count, sizeof(*row));

		if (row) {
			growth->rows = row;
			row += growth->count;
			*row = (struct growth_row){
				.type = strdup(row_text(&rows, "type") ?: ""),
				.path = by_path ? strdup(row_text(&rows, "path") ?: "") : NULL,
				.signature = by_path ? row_integer(&rows, "signature") : 0,
			};
			row->objects[after] = row_integer(&rows, "objects") & FIGURE_MASK;
			row->bytes[after] = row_integer(&rows, "bytes") & FIGURE_MASK;
			if (row->type && (row->path || !by_path)) {
				growth->count++;
				continue;
			}
			free_row(row);
		}
		reader_fail(side->reader, -ENOMEM, "out of memory");
	}
}

static int compare_keys(const void *left, const void *right)
{
	const struct growth_row *a = left, *b = right;

	if (a->signature != b->signature)
		return a->signature < b->signature ? -1 : 1;
	return strcmp(a->type, b->type);
}

static int compare_growth(const void *left, const void *right)
{
	int64_t a = growth_bytes(left), b = growth_bytes(right);

	return a != b ? (a < b) - (a > b) : compare_keys(left, right);
}

/* Each side has at most one row for a key. */
static void merge(struct growth_row *kept, struct growth_row *other)
{
	struct growth_row before = kept->objects[1] ? *other : *kept;

	*kept = kept->objects[1] ? *kept : *other;
	kept->objects[0] = before.objects[0];
	kept->bytes[0] = before.bytes[0];
	free_row(&before);
}

void growth_read(struct growth *growth, const struct snapshot_side sides[2], bool by_path)
{
	size_t kept = 1;

	*growth = (struct growth){ 0 };
	read_side(growth, &sides[0], 0, by_path);
	read_side(growth, &sides[1], 1, by_path);
	if (!growth->count)
		return;
	qsort(growth->rows, growth->count, sizeof(*growth->rows), compare_keys);
	for (size_t i = 1; i < growth->count; i++) {
		if (compare_keys(&growth->rows[kept - 1], &growth->rows[i]))
			growth->rows[kept++] = growth->rows[i];
		else
			merge(&growth->rows[kept - 1], &growth->rows[i]);
	}
	growth->count = kept;
	qsort(growth->rows, growth->count, sizeof(*growth->rows), compare_growth);
}

void growth_destroy(struct growth *growth)
{
	for (size_t i = 0; i < growth->count; i++)
		free_row(&growth->rows[i]);
	free(growth->rows);
	*growth = (struct growth){ 0 };
}
