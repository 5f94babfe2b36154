/* GitHub Actions' workflow commands, which become annotations. */
#include <stdlib.h>
#include <string.h>

#include "storage/analysis/gate/output/output.h"
#include "storage/text/escape.h"

struct log {
	FILE *out;
	const char *root;
};

/* Cleaned text has no line break, which leaves only `special` to encode. */
static void put_encoded(FILE *out, const char *text, const char *special)
{
	char *clean = text_clean(text, strlen(text));

	for (const char *c = clean; c && *c; c++)
		fprintf(out, strchr(special, *c) ? "%%%02X" : "%c", *c);
	free(clean);
}

static const char *relative_path(const char *path, const char *root)
{
	size_t length = strlen(root);

	if (length && !strncmp(path, root, length) && path[length] == '/')
		path += length + 1;
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static void annotate(void *arg, enum gate_outcome outcome, const char *text,
		     const struct gate_row *row)
{
	const struct log *log = arg;

	fprintf(log->out, "::%s ", outcome > GATE_NOTE ? "error" : "notice");
	if (row && row->file) {
		fputs("file=", log->out);
		put_encoded(log->out, relative_path(row->file, log->root), "%:,");
		fprintf(log->out, ",line=%d,", row->line);
	}
	fprintf(log->out, "title=tenure check%%3A %s::", gate_outcome_name(outcome));
	put_encoded(log->out, text, "%");
	fputc('\n', log->out);
}

void gate_put_github(FILE *out, const struct gate *gate, const char *root)
{
	struct log log = { out, root };

	gate_each_message(gate, annotate, &log);
	fprintf(out, "%s\n", gate_summary(gate).text);
}
