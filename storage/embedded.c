#include "storage/embedded.h"

#include <stdio.h>
#include <string.h>

static const struct embedded_file files[] = {
#include "embedded.inc"
	{ NULL, NULL }
};

const struct embedded_file *embedded_next(const char *prefix, const struct embedded_file *previous)
{
	for (const struct embedded_file *f = previous ? previous + 1 : files; f->path; f++)
		if (!strncmp(f->path, prefix, strlen(prefix)))
			return f;
	return NULL;
}

const char *embedded_text(const char *path)
{
	const struct embedded_file *file = embedded_next(path, NULL);

	return file && !strcmp(file->path, path) ? file->text : NULL;
}

const char *embedded_sql(const char *path, const char *name)
{
	const char *text = embedded_text(path);
	char marker[96];

	snprintf(marker, sizeof(marker), "-- name: %s\n", name);
	text = text ? strstr(text, marker) : NULL;
	return text ? text + strlen(marker) : NULL;
}
