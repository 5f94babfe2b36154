#include "cli/diff_snapshots.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/snapshot_file.h"
#include "storage/snapshot/growth.h"
#include "storage/text/escape.h"
#include "storage/text/units.h"

#define MOST_GROWN 10
#define MOST_SHRUNK 3

struct side {
	char path[PATH_MAX];
	int64_t id; /* 0 for the latest */
	struct reader reader;
	struct snapshot_info info;
};

struct heap_diff {
	struct side sides[2];
	struct growth by_type, by_path;
	struct problem problem;
};

bool diff_snapshots_alone(const char *name)
{
	struct problem problem;
	struct side side = { .reader.problem = &problem };
	struct rows rows;
	bool alone;

	if (snapshot_name_split(name, side.path) || snapshot_file_detect(side.path))
		return true;
	if (history_open(side.path, &side.reader.db, &problem))
		return false;
	rows = snapshot_query(&side.reader, "in_recording", 0);
	alone = rows_next(&rows) && row_integer(&rows, "alone");
	rows_end(&rows);
	history_close(side.reader.db);
	return alone;
}

/* Two saved files are analysed one after the other, and only their summaries stay in memory. */
static int open_sides(struct heap_diff *diff)
{
	for (struct side *side = diff->sides; side < diff->sides + 2; side++) {
		struct problem cause;
		int err = snapshot_file_open(side->path, &side->reader.db, &diff->problem);

		if (err)
			return err;
		side->reader.problem = &cause;
		err = snapshot_find(&side->reader, side->id, &side->info);
		side->reader.problem = &diff->problem;
		if (err)
			return problem_set(&diff->problem, err, "%s: %s", side->path, cause.text);
		if (!side->info.complete)
			return problem_set(
				&diff->problem, -ENODATA,
				"%s: snapshot %s is incomplete, so a difference would mean nothing",
				side->path, fmt_count(side->info.id));
	}
	return 0;
}

static int step_back(struct side *side)
{
	int64_t id = snapshot_before(&side->reader, side->info.id);

	if (!id)
		return reader_fail(
			&side->reader, -ENOENT,
			"%s holds no complete snapshot of process %d before snapshot %s: take another, or name two, as in FILE@1 FILE@2",
			side->path, (int)side->info.pid, fmt_count(side->info.id));
	return snapshot_find(&side->reader, id, &side->info);
}

static int compare(struct heap_diff *diff, bool with_previous)
{
	struct side *before = &diff->sides[0], *after = &diff->sides[1];
	struct snapshot_side sides[2];
	int err = open_sides(diff);

	if (!err && with_previous)
		err = step_back(before);
	if (err)
		return err;
	sides[0] = (struct snapshot_side){ &before->reader, before->info.id };
	sides[1] = (struct snapshot_side){ &after->reader, after->info.id };
	growth_read(&diff->by_type, sides, false);
	growth_read(&diff->by_path, sides, true);
	return before->reader.err ?: after->reader.err;
}

static struct unit_text signed_text(enum unit unit, int64_t change)
{
	struct unit_text text;

	snprintf(text.text, sizeof(text.text), "%s%.30s",
		 change < 0 ? "-"
		 : change   ? "+"
			    : "",
		 unit_format(unit, (double)llabs(change)).text);
	return text;
}

static bool is_shown(const struct growth *growth, size_t index)
{
	int64_t change = growth_bytes(&growth->rows[index]);

	return change > 0 ? index < MOST_GROWN : change < 0 && growth->count - index <= MOST_SHRUNK;
}

/* Each line starts with `margin`. */
static void print_growth(const struct growth *growth, const char *title, const char *margin)
{
	size_t shown = 0, changed = 0;

	for (size_t i = 0; i < growth->count; i++) {
		const struct growth_row *row = &growth->rows[i];

		changed += growth_bytes(row) != 0;
		if (!is_shown(growth, i))
			continue;
		if (!shown++)
			printf("\n%s%10s %12s %10s %10s  %s\n", margin, "Growth", "Objects",
			       "Before", "After", title);
		printf("%s%10s %12s %10s %10s  ", margin,
		       signed_text(UNIT_BYTES, growth_bytes(row)).text,
		       signed_text(UNIT_COUNT, row->objects[1] - row->objects[0]).text,
		       fmt_bytes(row->bytes[0]), fmt_bytes(row->bytes[1]));
		text_put(stdout, row->type);
		fputs(row->path ? ": " : "", stdout);
		text_put(stdout, row->path);
		putchar('\n');
	}
	if (changed > shown)
		printf("%sand %s smaller change%s; --format json lists all\n", margin,
		       fmt_count(changed - shown), changed - shown == 1 ? "" : "s");
}

/* In Markdown an indented block shows any name as text. */
static void print_text(const struct heap_diff *diff, const char *margin)
{
	const struct snapshot_info *before = &diff->sides[0].info, *after = &diff->sides[1].info;
	char text[256];

	snapshot_describe(before, text, sizeof(text));
	printf("%sbefore: %s\n", margin, text);
	snapshot_describe(after, text, sizeof(text));
	printf("%safter:  %s\n", margin, text);
	printf("%sgrowth: %s\n", margin,
	       signed_text(UNIT_BYTES, (int64_t)(after->bytes - before->bytes)).text);
	print_growth(&diff->by_type, "Type", margin);
	print_growth(&diff->by_path, "Retaining path", margin);
}

static json_t *growth_json(const struct growth *growth)
{
	json_t *rows = json_array();

	for (const struct growth_row *row = growth->rows; row && row < growth->rows + growth->count;
	     row++)
		if (json_array_append_new(
			    rows, json_pack("{so so* sI sI sI sI sI}", "type", text_json(row->type),
					    "path", row->path ? text_json(row->path) : NULL,
					    "growth_bytes", (json_int_t)growth_bytes(row),
					    "before_bytes", (json_int_t)row->bytes[0],
					    "after_bytes", (json_int_t)row->bytes[1],
					    "before_objects", (json_int_t)row->objects[0],
					    "after_objects", (json_int_t)row->objects[1]))) {
			json_decref(rows);
			return NULL;
		}
	return rows;
}

static json_t *side_json(const struct snapshot_info *info)
{
	return json_pack("{sI sI sI sI}", "snapshot", (json_int_t)info->id, "pid",
			 (json_int_t)info->pid, "objects", (json_int_t)info->objects, "bytes",
			 (json_int_t)info->bytes);
}

static int print_json(struct heap_diff *diff)
{
	json_t *all = json_pack("{so so so so}", "before", side_json(&diff->sides[0].info), "after",
				side_json(&diff->sides[1].info), "types",
				growth_json(&diff->by_type), "paths", growth_json(&diff->by_path));

	if (!all)
		return problem_set(&diff->problem, -ENOMEM, "out of memory");
	json_dumpf(all, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(all);
	return 0;
}

static int show(struct heap_diff *diff, bool with_previous, enum gate_format format)
{
	int err = compare(diff, with_previous);

	if (!err && format == GATE_JSON)
		err = print_json(diff);
	else if (!err)
		print_text(diff, format == GATE_MARKDOWN ? "    " : "");
	growth_destroy(&diff->by_type);
	growth_destroy(&diff->by_path);
	history_close(diff->sides[0].reader.db);
	history_close(diff->sides[1].reader.db);
	return err ? cli_error("%s", diff->problem.text) : 0;
}

static bool find_in_recording(struct side *side, struct archive *archive, int64_t batch)
{
	struct rows rows = snapshot_query(&archive->reader, "in_recording", 0);

	rows_bind(&rows, ":batch", batch);
	side->id = rows_next(&rows) ? row_integer(&rows, "id") : 0;
	rows_end(&rows);
	snprintf(side->path, sizeof(side->path), "%s", archive->path);
	return side->id != 0;
}

static int find_labelled(struct side *side, struct archive *archive)
{
	struct rows rows = archive_batches(archive);
	int64_t newest = 0;

	while (rows_next(&rows))
		newest = row_integer(&rows, "batch");
	if (!newest)
		return archive_fail_empty(archive);
	if (find_in_recording(side, archive, newest))
		return 0;
	return reader_fail(&archive->reader, -ENOENT,
			   "%s holds no heap snapshot: record it with --snapshot-on",
			   archive->name);
}

/* FILE, FILE@N or FILE@KEY=VALUE. */
static int name_side(struct side *side, const char *name, struct problem *problem)
{
	struct archive archive;
	int err;

	side->id = snapshot_name_split(name, side->path);
	if (side->id || !access(name, F_OK))
		return 0;
	err = archive_open(&archive, name, problem) ?: find_labelled(side, &archive);
	archive_close(&archive);
	return err;
}

int diff_snapshots(const char *before, const char *after, enum gate_format format)
{
	struct heap_diff diff = { 0 };

	if (name_side(&diff.sides[0], before, &diff.problem) ||
	    name_side(&diff.sides[1], after ?: before, &diff.problem))
		return cli_error("%s", diff.problem.text);
	return show(&diff, !after, format);
}

int diff_snapshots_of(struct gate *gate, enum gate_format format)
{
	struct heap_diff diff = { 0 };

	if (!find_in_recording(&diff.sides[0], &gate->archives[ROLE_BASELINE],
			       gate->recordings[ROLE_BASELINE].id) ||
	    !find_in_recording(&diff.sides[1], &gate->archives[ROLE_HEAD],
			       gate->recordings[ROLE_HEAD].id))
		return 0;
	puts("\nHeap snapshots\n");
	return show(&diff, false, format);
}
