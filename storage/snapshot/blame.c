#include "storage/snapshot/blame.h"

#include <inttypes.h>

#include "storage/snapshot/growth.h"
#include "storage/text/escape.h"
#include "storage/text/units.h"

#define SENTENCE_BYTES 1024

static bool blame_growth(struct reader *reader, int64_t id, char *sentence)
{
	struct reader earlier = *reader;
	struct snapshot_info before;
	struct growth growth;
	int64_t before_id = snapshot_before(reader, id);
	bool grew;

	if (!before_id)
		return false;
	snapshot_find(&earlier, before_id, &before);
	growth_read(&growth, (struct snapshot_side[]){ { &earlier, before_id }, { reader, id } },
		    true);
	reader->err = reader->err ?: earlier.err;
	grew = growth.count && growth_bytes(growth.rows) > 0;
	if (grew)
		snprintf(sentence, SENTENCE_BYTES,
			 "From snapshot %" PRId64 " to %" PRId64 ", %s grew by %s under %s.",
			 before_id, id, growth.rows->type, fmt_bytes(growth_bytes(growth.rows)),
			 growth.rows->path);
	growth_destroy(&growth);
	return grew;
}

static bool blame_size(struct reader *reader, int64_t id, const char *type, char *sentence)
{
	struct rows rows = snapshot_query(reader, "paths", id);
	bool found;

	rows_bind(&rows, ":limit", 1);
	if (*type)
		rows_bind_text(&rows, ":type", type);
	found = rows_next(&rows);
	if (found)
		snprintf(sentence, SENTENCE_BYTES,
			 "In snapshot %" PRId64 ", %s of %s (%s) is held by %s.", id,
			 fmt_ratio(row_number(&rows, "type_ratio")), row_text(&rows, "type") ?: "",
			 fmt_bytes(row_integer(&rows, "weight_bytes")),
			 row_text(&rows, "path") ?: "");
	rows_end(&rows);
	return found;
}

bool snapshot_blame(struct reader *reader, const char *type, char *text, size_t size_bytes)
{
	int64_t id = snapshot_before(reader, INT64_MAX);
	struct reader latest = *reader;
	char sentence[SENTENCE_BYTES];
	struct snapshot_info info;
	bool found;

	if (!id)
		return false;
	snapshot_find(&latest, id, &info);
	found = blame_growth(&latest, id, sentence) || blame_size(&latest, id, type, sentence);
	reader->err = latest.err;
	if (found)
		text_fit(text, size_bytes, sentence, (int)size_bytes);
	return found;
}
