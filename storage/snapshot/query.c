#include "storage/snapshot/query.h"

#include <errno.h>
#include <inttypes.h>

#include "storage/embedded.h"
#include "storage/text/escape.h"
#include "storage/text/units.h"

struct rows snapshot_query(struct reader *reader, const char *name, int64_t id)
{
	struct rows rows = reader_query(reader, embedded_sql("storage/snapshot/query.sql", name));

	rows_bind(&rows, ":snapshot", id);
	return rows;
}

int snapshot_find(struct reader *reader, int64_t id, struct snapshot_info *info)
{
	struct rows rows = snapshot_query(reader, "find", id);
	bool found = rows_next(&rows);

	*info = (struct snapshot_info){
		.run = row_integer(&rows, "run_id"),
		.id = row_integer(&rows, "id"),
		.time_ns = row_integer(&rows, "time_ns"),
		.pid = row_integer(&rows, "pid"),
		.complete = row_integer(&rows, "complete"),
		.pause_ns = row_number(&rows, "pause_ns"),
		.objects = (uint64_t)row_integer(&rows, "objects"),
		.bytes = (uint64_t)row_integer(&rows, "bytes"),
		.roots = (uint64_t)row_integer(&rows, "roots"),
		.refs = (uint64_t)row_integer(&rows, "refs"),
		.graph_bytes = (uint64_t)row_integer(&rows, "graph_bytes"),
		.missing_bytes = (uint64_t)row_integer(&rows, "missing_bytes"),
	};
	text_fit(info->reason, sizeof(info->reason), row_text(&rows, "reason"),
		 sizeof(info->reason));
	rows_end(&rows);
	if (found)
		reader->scope.run = info->run;
	else if (id)
		reader_fail(reader, -ENOENT,
			    "there is no snapshot %" PRId64
			    ": `tenure query FILE snapshots` lists them",
			    id);
	else
		reader_fail(
			reader, -ENOENT,
			"the history holds no heap snapshot: take one with `tenure snapshot -p PID` or `tenure record --snapshot-on`");
	return reader->err;
}

int64_t snapshot_before(struct reader *reader, int64_t id)
{
	struct rows rows = snapshot_query(reader, "before", id);

	id = rows_next(&rows) ? row_integer(&rows, "id") : 0;
	rows_end(&rows);
	return id;
}

void snapshot_describe(const struct snapshot_info *info, char *text, size_t size_bytes)
{
	char warning[128] = "";

	if (!info->complete)
		snprintf(warning, sizeof(warning), "; INCOMPLETE: about %s never arrived",
			 fmt_bytes(info->missing_bytes));
	snprintf(text, size_bytes,
		 "snapshot %" PRId64 " of pid %" PRId64 " (%s): %s live objects, %s%s", info->id,
		 info->pid, info->reason, fmt_count(info->objects), fmt_bytes(info->bytes),
		 warning);
}
