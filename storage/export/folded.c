#include <errno.h>
#include <limits.h>
#include <string.h>

#include "storage/analysis/overview.h"
#include "storage/embedded.h"
#include "storage/export/export.h"
#include "storage/text/escape.h"

static struct rows query(struct reader *reader, const char *name)
{
	return reader_query(reader, embedded_sql("storage/export/export.sql", name));
}

/* The format has no quoting, and a semicolon would start another frame. */
static void put_frame(FILE *out, const char *name)
{
	char clean[2048];

	text_fit(clean, sizeof(clean), name, INT_MAX);
	for (char *at = clean; (at = strchr(at, ';'));)
		*at = ':';
	fputs(clean, out);
}

static size_t fold_run(const struct export *export, struct reader *reader)
{
	struct overview overview;
	struct rows stacks;
	size_t lines = 0;

	overview_read(reader, &overview);
	stacks = query(reader, "stacks");
	rows_bind(&stacks, ":whole", overview.whole);
	rows_bind(&stacks, ":weight", export->weight);
	for (; rows_next(&stacks); lines++) {
		struct rows frames = query(reader, "frames");

		rows_bind(&frames, ":stack", row_integer(&stacks, "stack_id"));
		while (rows_next(&frames)) {
			put_frame(export->out, row_text(&frames, "name"));
			fputc(';', export->out);
		}
		put_frame(export->out, row_text(&stacks, "type"));
		fprintf(export->out, " %.0f\n", row_number(&stacks, "bytes"));
	}
	return lines;
}

int export_folded(const struct export *export, struct problem *problem)
{
	struct reader reader = { .db = export->db, .problem = problem };
	size_t lines = 0;

	for (size_t i = 0; i < export->scope_count; i++) {
		export->progress((double)i / (double)export->scope_count);
		reader.scope = export->scopes[i];
		lines += fold_run(export, &reader);
	}
	if (!lines)
		reader_fail(&reader, -ENOENT, "there are no such samples to export");
	return reader.err;
}
