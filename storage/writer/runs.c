/* The writer as a sink: runs begin, get records and end. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>

#include "storage/reader.h"
#include "storage/text/escape.h"
#include "storage/writer/state.h"

#define MAX_COMMAND_BYTES 4096

static struct writer *writer_of(struct sink *sink)
{
	return (struct writer *)sink;
}

/* NULL for a run that has ended, and after a failure. */
static struct run *find_run(struct writer *w, int64_t id)
{
	struct run *run;

	LIST_FOREACH(run, &w->runs, link)
		if (run->id == id)
			break;
	if (!run || run->ended || w->err)
		return NULL;
	if (run != LIST_FIRST(&w->runs)) {
		LIST_REMOVE(run, link);
		LIST_INSERT_HEAD(&w->runs, run, link);
	}
	run->changed = true;
	return run;
}

static const char *format_date(int64_t epoch_ns, char text[static 64])
{
	struct timespec at = { epoch_ns / 1000000000, epoch_ns % 1000000000 };
	struct tm parts;
	size_t used;

	if (epoch_ns <= 0 || !gmtime_r(&at.tv_sec, &parts))
		return NULL;
	used = strftime(text, 48, "%FT%T", &parts);
	snprintf(text + used, 16, ".%03dZ", (int)(at.tv_nsec / 1000000));
	return text;
}

static int64_t on_begin(struct sink *sink, const struct run_info *info)
{
	struct writer *w = writer_of(sink);
	const char *raw = info->command ?: "";
	char *command = text_clean(raw, strnlen(raw, MAX_COMMAND_BYTES)), date[64];
	struct run *run = calloc(1, sizeof(*run));
	int64_t id = w->next_run++;

	if (!run || !command) {
		writer_fail(w, -ENOMEM);
		free(run);
		free(command);
		return id;
	}
	run->id = id;
	run->start_ns = info->start_ns;
	/* A new process counts from zero; for any other, the first heap record is the base. */
	run->stretch.has_totals = info->from_start && !info->forked;
	run->stretch.operations = info->from_start ? 0 : EV_UNKNOWN;
	LIST_INSERT_HEAD(&w->runs, run, link);

	writer_add(w, TABLE_RUNS, cell_integer(id), info->pid ? cell_integer(info->pid) : CELL_NULL,
		   cell_text(command), cell_text(info->runtime), cell_text(info->transport),
		   cell_text(format_date(info->started_at_ns, date)), CELL_NULL, cell_integer(0),
		   CELL_NULL, CELL_NULL, cell_integer(!info->from_start),
		   cell_integer(info->forked), cell_integer(w->batch),
		   cell_integer(info->repeat ?: 1), cell_integer(0), cell_integer(0),
		   cell_integer(0), cell_integer(w->max_bytes), CELL_NULL);
	for (size_t i = 0; i < w->label_count; i += 2)
		writer_add(w, TABLE_LABELS, cell_integer(id), cell_text(w->labels[i]),
			   cell_text(w->labels[i + 1]));
	free(command);
	return id;
}

static void on_stack(struct sink *sink, int64_t id, uint32_t stack, const struct frame *frames,
		     size_t count)
{
	struct run *run = find_run(writer_of(sink), id);

	if (run && count)
		stacks_add(writer_of(sink), run, stack, frames, count);
}

static void on_record(struct sink *sink, int64_t id, const struct record *record)
{
	struct writer *w = writer_of(sink);
	struct run *run = find_run(w, id);

	if (!run)
		return;
	records_add(w, run, record);
	summarize(w, run, record);
	/* A collection and the heap record that follows it go into one commit. */
	if (record->id != EV_gc_end || w->pending_rows >= 2 * w->commit_rows)
		writer_pace(w);
}

static void on_lost(struct sink *sink, int64_t id, uint64_t count)
{
	struct run *run = find_run(writer_of(sink), id);

	if (run)
		run->lost = count < INT64_MAX - run->lost ? run->lost + count : INT64_MAX;
}

static void on_end(struct sink *sink, int64_t id, const struct run_end *end)
{
	struct writer *w = writer_of(sink);
	struct run *run = find_run(w, id);

	if (!run)
		return;
	run->ended = true;
	run->end = *end;
	if (run_time(run, end->time_ns) > run->now_ns)
		run->now_ns = run_time(run, end->time_ns);
	summarize_open_stretch(w, run);
	writer_pace(w);
}

void runs_init_sink(struct writer *w)
{
	w->sink = (struct sink){
		.begin = on_begin,
		.stack = on_stack,
		.record = on_record,
		.lost = on_lost,
		.end = on_end,
	};
}

static const char *ending_text(const struct run_end *end, char text[static 48])
{
	if (end->how == RUN_EXITED)
		snprintf(text, 48, "exit %d", end->code);
	else if (end->how == RUN_KILLED && sigabbrev_np(end->code))
		snprintf(text, 48, "signal %d (SIG%s)", end->code, sigabbrev_np(end->code));
	else if (end->how == RUN_KILLED)
		snprintf(text, 48, "signal %d", end->code);
	else if (end->how == RUN_CUT)
		return NULL;
	else
		return end->how == RUN_GONE ? "gone" : "detached";
	return text;
}

int runs_store(struct writer *w)
{
	struct reader reader = { .db = w->db, .problem = &w->problem };
	struct run *run;

	LIST_FOREACH(run, &w->runs, link) {
		struct rows update;
		char ending[48];

		if (!run->changed)
			continue;
		run->changed = false;
		reader.scope = (struct scope){ .run = run->id, .to_ns = run->now_ns };
		update = reader_query(
			&reader, "UPDATE runs SET ended = :ended, exit_code = :code,"
				 " exit_signal = :signal, lost_events = :lost,"
				 " dropped_rows = :dropped, duration_ns = :to WHERE id = :run");
		rows_bind(&update, ":lost", (int64_t)run->lost);
		rows_bind(&update, ":dropped", (int64_t)run->dropped_rows);
		if (run->ended) {
			rows_bind_text(&update, ":ended", ending_text(&run->end, ending));
			if (run->end.how == RUN_EXITED || run->end.how == RUN_KILLED)
				rows_bind(&update, run->end.how == RUN_EXITED ? ":code" : ":signal",
					  run->end.code);
		}
		rows_next(&update);
	}
	return reader.err;
}

void run_free(struct run *run)
{
	tdestroy(run->frames, free);
	free(run->stretch.name);
	free(run);
}
