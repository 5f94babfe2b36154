/* Records as rows of names and of detail. */
#include <errno.h>
#include <stdlib.h>

#include "storage/text/escape.h"
#include "storage/writer/state.h"

/* Where a column's value comes from, if not from the event's field of its name. */
enum column_source {
	FROM_NOWHERE = -1,
	FROM_RUN = -2,
	FROM_TIME = -3,
	FROM_START = -4,
	FROM_REASON = -5,
	FROM_STACK = -6,
	FROM_TEXT = -7,
	FROM_BYTES = -8,
	FROM_LAST_GENERATION = -9,
	FROM_SEQ_OR_ZERO = -10,
};

static const struct {
	enum table table;
	enum ev_id event;
} event_tables[] = {
	{ TABLE_COLLECTIONS, EV_gc_end },
	{ TABLE_HEAP, EV_heap },
	{ TABLE_TYPES, EV_type },
	{ TABLE_THREADS, EV_thread },
	{ TABLE_LOH_MAPS, EV_loh_map },
	{ TABLE_FINALIZER_BUSY, EV_finalizer_busy },
	{ TABLE_COLLECTION_BUSY, EV_gc_busy },
};

/* The first match holds; an event of 0 stands for any. */
static const struct {
	const char *column;
	enum ev_id event;
	enum column_source source;
} special_columns[] = {
	{ "time_ns", EV_gc_end, FROM_START },
	{ "generation", EV_heap, FROM_LAST_GENERATION },
	{ "seq", EV_heap, FROM_SEQ_OR_ZERO },
	{ "run_id", 0, FROM_RUN },
	{ "time_ns", 0, FROM_TIME },
	{ "end_ns", 0, FROM_TIME },
	{ "reason", 0, FROM_REASON },
	{ "stack_id", 0, FROM_STACK },
	{ "name", 0, FROM_TEXT },
	{ "cells", 0, FROM_BYTES },
};

static int source_of(const struct event *event, const char *column)
{
	for (size_t i = 0; i < sizeof(special_columns) / sizeof(*special_columns); i++)
		if (!strcmp(special_columns[i].column, column) &&
		    (!special_columns[i].event || special_columns[i].event == event->id))
			return special_columns[i].source;
	if (!strcmp(column, "id") || !strcmp(column, "type_id"))
		column = "type";
	for (size_t i = 0; i < event->field_count; i++)
		if (!strcmp(event->fields[i].name, column))
			return (int)i;
	return FROM_NOWHERE;
}

void records_init(struct writer *w)
{
	for (size_t i = 0; i < sizeof(event_tables) / sizeof(*event_tables); i++) {
		const struct pending *table = &w->tables[event_tables[i].table];

		for (size_t column = 0; column < table->columns; column++)
			w->fields[event_tables[i].table][column] =
				source_of(event_by_id(event_tables[i].event), table->names[column]);
	}
}

int64_t run_time(const struct run *run, uint64_t time_ns)
{
	/* A collection may have begun before the attach. The last value is kept for "no end". */
	if (time_ns < run->start_ns)
		return 0;
	return time_ns - run->start_ns < INT64_MAX / 2 ? (int64_t)(time_ns - run->start_ns)
						       : INT64_MAX / 2;
}

int64_t collection_time(const struct run *run, const struct record *record)
{
	uint64_t start_ns = record->gc_end.start_ns;

	return run_time(run, start_ns <= record->time_ns ? start_ns : record->time_ns);
}

static struct cell special_cell(const struct run *run, const struct record *record,
				enum column_source source, const char *text)
{
	switch (source) {
	case FROM_RUN:
		return cell_integer(run->id);
	case FROM_TIME:
		return cell_integer(run_time(run, record->time_ns));
	case FROM_START:
		return cell_integer(collection_time(run, record));
	case FROM_REASON:
		return cell_text(event_reason_name(record->gc_end.reason));
	case FROM_STACK:
		return record->stack ? cell_integer(record->stack) : CELL_NULL;
	case FROM_TEXT:
		return cell_text(text);
	case FROM_BYTES:
		return cell_blob(record->text, record->text_bytes);
	case FROM_LAST_GENERATION:
		return cell_figure(run->heap_generation);
	case FROM_SEQ_OR_ZERO:
		return cell_integer(record->heap.seq == EV_UNKNOWN ? 0 : (int64_t)record->heap.seq);
	default:
		return CELL_NULL;
	}
}

static void add_row(struct writer *w, const struct run *run, enum table table,
		    const struct record *record, const char *text)
{
	const struct pending *pending = &w->tables[table];
	struct cell row[PENDING_MAX_COLUMNS];

	for (size_t i = 0; i < pending->columns; i++) {
		int source = w->fields[table][i];

		row[i] = source >= 0 ? cell_figure(record->fields[source])
				     : special_cell(run, record, source, text);
		if (!row[i].type && pending->rules[i] == MERGE_KEY)
			return; /* nothing could refer to it */
	}
	writer_add_row(w, table, row, pending->columns);
}

static void add_name(struct writer *w, const struct run *run, enum table table,
		     const struct record *record)
{
	char *name = text_clean(record->text, record->text_bytes);

	if (!name)
		writer_fail(w, -ENOMEM);
	add_row(w, run, table, record, name);
	free(name);
}

static void add_detail(struct writer *w, struct run *run, enum table table,
		       const struct record *record)
{
	if (w->log_state == LOG_FREE)
		add_row(w, run, table, record, NULL);
	else
		run->dropped_rows++;
}

static bool joins_worst(struct run *run, uint64_t pause_ns)
{
	int64_t *least = run->worst_ns;

	for (int i = 1; i < WORST_PAUSES; i++)
		if (run->worst_ns[i] < *least)
			least = &run->worst_ns[i];
	if ((int64_t)pause_ns <= *least) /* as EV_UNKNOWN is */
		return false;
	*least = (int64_t)pause_ns;
	return true;
}

static void add_collection(struct writer *w, struct run *run, const struct record *record)
{
	const struct ev_gc_end *end = &record->gc_end;

	run->last_seq = end->seq;
	run->last_generation = end->generation;
	for (int i = 0; i < 2; i++)
		if (run->started[i].gc_start.seq == end->seq)
			run->started[i].id = 0;
	if (w->log_state != LOG_FREE && joins_worst(run, end->pause_ns))
		add_row(w, run, TABLE_COLLECTIONS, record, NULL);
	else
		add_detail(w, run, TABLE_COLLECTIONS, record);
}

static void add_heap(struct writer *w, struct run *run, const struct record *record)
{
	uint64_t seq = record->heap.seq;

	run->heap = *record;
	run->heap_generation = seq && seq == run->last_seq ? run->last_generation : EV_UNKNOWN;
	run->heap_dropped = w->log_state != LOG_FREE;
	add_detail(w, run, TABLE_HEAP, record);
}

void records_add(struct writer *w, struct run *run, const struct record *record)
{
	int64_t time_ns = run_time(run, record->time_ns);

	if (time_ns > run->now_ns)
		run->now_ns = time_ns;
	switch (record->id) {
	case EV_gc_start:
		run->started[record->gc_start.background == 1] = *record;
		break;
	case EV_gc_end:
		add_collection(w, run, record);
		break;
	case EV_heap:
		add_heap(w, run, record);
		break;
	case EV_type:
		add_name(w, run, TABLE_TYPES, record);
		break;
	case EV_thread:
		add_name(w, run, TABLE_THREADS, record);
		break;
	case EV_loh_map:
		add_detail(w, run, TABLE_LOH_MAPS, record);
		break;
	case EV_finalizer_busy:
		add_detail(w, run, TABLE_FINALIZER_BUSY, record);
		break;
	case EV_gc_busy:
		add_detail(w, run, TABLE_COLLECTION_BUSY, record);
		break;
	default:
		break;
	}
}

/* The run ended inside this collection. */
static void add_unfinished(struct writer *w, const struct run *run, const struct record *started)
{
	struct record busy;

	record_init(&busy, EV_gc_busy, run->start_ns + run->now_ns);
	busy.gc_busy.seq = started->gc_start.seq;
	busy.gc_busy.generation = started->gc_start.generation;
	busy.gc_busy.background = started->gc_start.background;
	busy.gc_busy.running_ns = run->now_ns - run_time(run, started->time_ns);
	add_row(w, run, TABLE_COLLECTION_BUSY, &busy, NULL);
}

void records_settle(struct writer *w, struct run *run)
{
	if (run->heap_dropped) {
		run->heap_dropped = false;
		run->dropped_rows--;
		add_row(w, run, TABLE_HEAP, &run->heap, NULL);
	}
	for (int i = 1; run->ended && i >= 0; i--)
		if (run->started[i].id)
			add_unfinished(w, run, &run->started[i]);
}
