/* Stacks as rows. A frame is stored once in a run, however many stacks hold it. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>

#include "storage/text/escape.h"
#include "storage/writer/state.h"

#define MAX_NAME_BYTES 1024

/* Roll-up cannot free stacks, so once a run's fill about a tenth of the file, new ones lose their
 * callers. */
#define MAX_BYTES_PER_STACK_ROW 200

struct clean_frame {
	char name[MAX_NAME_BYTES], function[MAX_NAME_BYTES], file[MAX_NAME_BYTES];
	char module[MAX_NAME_BYTES], build_id[MAX_NAME_BYTES];
};

/* The key follows the id. */
struct stored_frame {
	int64_t id;
	char key[];
};

static int compare_frames(const void *a, const void *b)
{
	return strcmp(((const struct stored_frame *)a)->key, ((const struct stored_frame *)b)->key);
}

static void clean(struct clean_frame *to, const struct frame *frame)
{
	text_fit(to->function, sizeof(to->function), frame->function, INT_MAX);
	text_fit(to->file, sizeof(to->file), frame->file, INT_MAX);
	text_fit(to->module, sizeof(to->module), frame->module, INT_MAX);
	text_fit(to->build_id, sizeof(to->build_id), frame->build_id, INT_MAX);
	if (*to->function) {
		memcpy(to->name, to->function, sizeof(to->name));
	} else {
		char module[MAX_NAME_BYTES / 2];

		text_fit(module, sizeof(module), basename(to->module), INT_MAX);
		snprintf(to->name, sizeof(to->name), "%s+0x%" PRIx64, module, frame->offset);
	}
}

static struct cell text_or_null(const char *text)
{
	return cell_text(*text ? text : NULL);
}

static int64_t frame_id(struct writer *w, struct run *run, const struct frame *frame)
{
	char key[3 * MAX_NAME_BYTES + 64];
	struct stored_frame *stored, **found;
	struct clean_frame names;
	int length = snprintf(key, sizeof(key), "%" PRIx64 "\n%u\n%.*s\n%.*s\n%.*s", frame->offset,
			      frame->line, MAX_NAME_BYTES, frame->function ?: "", MAX_NAME_BYTES,
			      frame->file ?: "", MAX_NAME_BYTES, frame->module ?: "");

	stored = malloc(sizeof(*stored) + length + 1);
	if (stored)
		memcpy(stored->key, key, length + 1);
	found = stored ? tsearch(stored, &run->frames, compare_frames) : NULL;
	if (!found || *found != stored) {
		writer_fail(w, found ? 0 : -ENOMEM);
		free(stored);
		return found ? (*found)->id : 0;
	}
	stored->id = ++run->frame_count;
	clean(&names, frame);
	writer_add(w, TABLE_FRAMES, cell_integer(run->id), cell_integer(stored->id),
		   cell_text(names.name), text_or_null(names.function), text_or_null(names.file),
		   frame->line ? cell_integer(frame->line) : CELL_NULL, text_or_null(names.module),
		   text_or_null(names.build_id), cell_integer((int64_t)frame->offset));
	return stored->id;
}

void stacks_add(struct writer *w, struct run *run, uint32_t id, const struct frame *frames,
		size_t count)
{
	char location[MAX_NAME_BYTES + 16], site[2 * MAX_NAME_BYTES + 32];
	struct clean_frame top;
	bool has_line;

	clean(&top, frames);
	has_line = *top.file && frames->line;
	snprintf(location, sizeof(location), "%s:%u", basename(top.file), frames->line);
	snprintf(site, sizeof(site), "%s (%s)", top.name, location);
	writer_add(w, TABLE_STACKS, cell_integer(run->id), cell_integer(id),
		   cell_text(has_line ? site : top.name),
		   cell_text(has_line ? location : top.name));

	if (run->stack_rows > w->max_bytes / MAX_BYTES_PER_STACK_ROW)
		count = 1;
	for (size_t depth = 0; depth < count; depth++, run->stack_rows++)
		writer_add(w, TABLE_STACK_FRAMES, cell_integer(run->id), cell_integer(id),
			   cell_integer((int64_t)depth),
			   cell_integer(frame_id(w, run, &frames[depth])));
}
