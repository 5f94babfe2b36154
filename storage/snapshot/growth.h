/* What grew between two snapshots, which may be of different processes and files. */
#ifndef STORAGE_SNAPSHOT_GROWTH_H
#define STORAGE_SNAPSHOT_GROWTH_H

#include "storage/snapshot/query.h"

/* The reader's run is the snapshot's. */
struct snapshot_side {
	struct reader *reader;
	int64_t id;
};

struct growth {
	struct growth_row {
		char *type;
		char *path; /* NULL by type; else as the later snapshot words it, if it has it */
		int64_t signature;
		int64_t objects[2], bytes[2]; /* before and after */
	} * rows;			      /* the greatest growth first */
	size_t count;
};

/* A failure is left in either reader. Destroy the result in any case. */
void growth_read(struct growth *growth, const struct snapshot_side sides[2], bool by_path);
void growth_destroy(struct growth *growth);

static inline int64_t growth_bytes(const struct growth_row *row)
{
	return row->bytes[1] - row->bytes[0];
}

#endif
