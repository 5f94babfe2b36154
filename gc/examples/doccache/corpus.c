/* Reads the text files under some paths. Hidden entries and build output are left out. */
#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "doccache.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_FILES 4096

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_skipped(const FTSENT *entry)
{
	return entry->fts_level > 0 &&
	       (entry->fts_name[0] == '.' || !strcmp(entry->fts_name, "build"));
}

/* Returns 0 or an errno. An empty, huge or binary file is passed over. */
static int add_file(struct corpus *corpus, const char *path, size_t size_bytes)
{
	struct file file = { 0 };
	FILE *stream;

	if (size_bytes > MAX_FILE_BYTES)
		return 0;
	stream = fopen(path, "re");
	if (!stream)
		return errno;
	file.path = strdup(path);
	file.bytes = calloc(1, size_bytes + 1);
	if (file.path && file.bytes)
		file.size_bytes = fread(file.bytes, 1, size_bytes, stream);
	fclose(stream);
	if (file.size_bytes && strlen(file.bytes) == file.size_bytes) {
		corpus->files[corpus->count++] = file;
		return 0;
	}
	free(file.path);
	free(file.bytes);
	return 0;
}

int corpus_load(struct corpus *corpus, char *const paths[])
{
	static struct file files[MAX_FILES];
	FTS *tree = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
	FTSENT *entry;
	int err = 0;

	if (!tree) {
		perror("doccache: cannot read the input");
		return -1;
	}
	*corpus = (struct corpus){ .files = files };
	while (!err && corpus->count < MAX_FILES && (entry = fts_read(tree))) {
		if (is_skipped(entry))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F)
			err = add_file(corpus, entry->fts_path, (size_t)entry->fts_statp->st_size);
		else if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR)
			err = entry->fts_errno;
		if (err)
			fprintf(stderr, "doccache: %s: %s\n", entry->fts_path, strerror(err));
	}
	fts_close(tree);
	if (!err && !corpus->count)
		fputs("doccache: found no text or JSON file of up to 1 MB to serve\n", stderr);
	return err || !corpus->count ? -1 : 0;
}
