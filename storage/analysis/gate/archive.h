/* A history as the gate's commands name it: FILE, or FILE@KEY=VALUE for those so labelled. */
#ifndef STORAGE_ANALYSIS_GATE_ARCHIVE_H
#define STORAGE_ANALYSIS_GATE_ARCHIVE_H

#include "storage/analysis/gate/batch.h"

struct archive {
	const char *name;
	char *path;
	const char *key, *value; /* NULL with no label; they point into `path` */
	struct reader reader;
};

/* Reads the file as it is now, whatever a recorder adds. Close it after a failure too. */
int archive_open(struct archive *archive, const char *name, struct problem *problem);
void archive_close(struct archive *archive);

/* Its recordings, oldest first, as the columns `batch` and `command`. */
struct rows archive_batches(struct archive *archive);
/* Fails with the reason why there was no recording. */
int archive_fail_empty(struct archive *archive);

/* Prepares a recording of it for batch_load(). */
void archive_batch(const struct archive *archive, int64_t batch, const struct budget *budget,
		   struct batch *recording);

#endif
