#include "storage/analysis/gate/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/embedded.h"

/* A path may hold '@' and '=' too, so the longest beginning that is a file wins. */
static void split_label(struct archive *archive)
{
	char *path = archive->path;

	if (!access(path, F_OK))
		return;
	for (size_t i = strlen(path); i-- > 0;) {
		char *equals = path[i] == '@' ? strchr(path + i, '=') : NULL;

		if (!equals)
			continue;
		path[i] = '\0';
		if (!access(path, F_OK) || !strchr(path, '@')) {
			*equals = '\0';
			archive->key = path + i + 1;
			archive->value = equals + 1;
			return;
		}
		path[i] = '@';
	}
}

int archive_open(struct archive *archive, const char *name, struct problem *problem)
{
	*archive =
		(struct archive){ .name = name, .path = strdup(name), .reader.problem = problem };
	if (!archive->path)
		return problem_set(problem, -ENOMEM, "out of memory");
	split_label(archive);
	return history_open(archive->path, &archive->reader.db, problem)
		       ?: db_exec(archive->reader.db, "BEGIN", problem);
}

void archive_close(struct archive *archive)
{
	history_close(archive->reader.db);
	free(archive->path);
}

struct rows archive_batches(struct archive *archive)
{
	struct rows rows =
		reader_query(&archive->reader, embedded_text("storage/analysis/gate/batches.sql"));

	rows_bind_text(&rows, ":key", archive->key);
	rows_bind_text(&rows, ":value", archive->value);
	return rows;
}

int archive_fail_empty(struct archive *archive)
{
	if (!archive->key)
		return reader_fail(&archive->reader, -ENODATA, "%s holds no run", archive->path);
	return reader_fail(
		&archive->reader, -ENODATA,
		"%s holds no run labelled %s=%s; `tenure diff --trend %s` lists the labels",
		archive->path, archive->key, archive->value, archive->path);
}

void archive_batch(const struct archive *archive, int64_t batch, const struct budget *budget,
		   struct batch *recording)
{
	*recording = (struct batch){
		.reader = archive->reader, .budget = budget, .id = batch, .repeat = EVERY_REPEAT
	};
}
