/* Times are microseconds since each run began, so that repeats line up. */
#include <inttypes.h>
#include <math.h>

#include "storage/embedded.h"
#include "storage/export/export.h"
#include "storage/text/escape.h"

#define MAX_COUNTERS 8

enum track { TRACK_PAUSES = 1, TRACK_BACKGROUND, TRACK_PHASES, TRACK_FINALIZERS, TRACK_END };

static const char *const track_names[TRACK_END] = {
	[TRACK_PAUSES] = "GC pauses",
	[TRACK_BACKGROUND] = "background GC",
	[TRACK_PHASES] = "phases",
	[TRACK_FINALIZERS] = "slow finalizers",
};

struct trace {
	const struct export *export;
	struct reader reader;
	FILE *out;
	bool started;
	double duration_ns, passes_done;
};

static struct rows query(struct trace *t, const char *name)
{
	return reader_query(&t->reader, embedded_sql("storage/export/export.sql", name));
}

/* Each run takes two passes over time. It stops when the output fails. */
static bool next_in_time(struct trace *t, struct rows *rows)
{
	if (ferror(t->out))
		rows_end(rows);
	if (!rows_next(rows)) {
		t->passes_done++;
		return false;
	}
	t->export->progress(
		(t->passes_done + fmin(row_number(rows, "time_ns") / t->duration_ns, 0.99)) /
		(2 * (double)t->export->scope_count));
	return true;
}

/* Leaves the object open. Thread ids are kept apart between processes, as on a real system. */
static void begin_event(struct trace *t, char phase, enum track track, const char *name)
{
	int64_t run = t->reader.scope.run;

	fprintf(t->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"name\":",
		t->started ? "," : "", phase, run % 100000000 * 10, run % 100000000 * 10 + track);
	text_put_json(t->out, name ?: "");
	t->started = true;
}

static void put_time(struct trace *t, const char *key, int64_t ns)
{
	ns = ns > 0 ? ns : 0;
	fprintf(t->out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void begin_span(struct trace *t, enum track track, const char *name, int64_t time_ns,
		       int64_t length_ns)
{
	begin_event(t, 'X', track, name);
	put_time(t, "ts", time_ns);
	put_time(t, "dur", length_ns);
}

static void put_name(struct trace *t, enum track track, const char *name)
{
	begin_event(t, 'M', track, track ? "thread_name" : "process_name");
	fputs(",\"args\":{\"name\":", t->out);
	text_put_json(t->out, name);
	fputs("}}", t->out);
}

static void put_names(struct trace *t)
{
	struct rows run = query(t, "run");
	char name[4200];

	rows_next(&run);
	t->duration_ns = row_number(&run, "duration_ns") + 1;
	snprintf(name, sizeof(name), "run %" PRId64 ", pid %" PRId64 ": %s",
		 row_integer(&run, "id"), row_integer(&run, "pid"),
		 row_text(&run, "command") ?: "");
	rows_end(&run);
	put_name(t, 0, name);
	for (enum track track = TRACK_PAUSES; track < TRACK_END; track++)
		put_name(t, track, track_names[track]);
}

/* Every known column but the two times that the span itself shows. */
static void put_arguments(struct trace *t, const struct rows *c)
{
	fprintf(t->out, ",\"args\":{\"seq\":%" PRId64, row_integer(c, "seq"));
	for (int i = 3; i < sqlite3_column_count(c->statement); i++) {
		int type = sqlite3_column_type(c->statement, i);

		if (type == SQLITE_NULL)
			continue;
		fprintf(t->out, ",\"%s\":", sqlite3_column_name(c->statement, i) ?: "");
		if (type == SQLITE_TEXT)
			text_put_json(t->out, (const char *)sqlite3_column_text(c->statement, i));
		else
			fprintf(t->out, "%lld", sqlite3_column_int64(c->statement, i));
	}
	fputs("}}", t->out);
}

/* Spans on one track must not overlap, which those of coarse or rounded clocks can. */
static void put_collections(struct trace *t)
{
	int64_t free_from_ns[TRACK_END] = { 0 };
	struct rows c = query(t, "collections");

	while (next_in_time(t, &c)) {
		enum track track = row_integer(&c, "background") ? TRACK_BACKGROUND : TRACK_PAUSES;
		int64_t from_ns = row_integer(&c, "time_ns"), to_ns = row_integer(&c, "end_ns");
		char name[32] = "collection";

		if (track == TRACK_PAUSES && row_integer(&c, "pause_ns") > 0)
			__builtin_add_overflow(from_ns, row_integer(&c, "pause_ns"), &to_ns);
		from_ns = from_ns > free_from_ns[track] ? from_ns : free_from_ns[track];
		free_from_ns[track] = to_ns > from_ns ? to_ns : from_ns;
		if (!isnan(row_number(&c, "generation")))
			snprintf(name, sizeof(name), "gen%" PRId64, row_integer(&c, "generation"));
		begin_span(t, track, name, from_ns, free_from_ns[track] - from_ns);
		put_arguments(t, &c);
	}
}

/* A counter holds its value, so only changes are written. */
static void put_counters(struct trace *t)
{
	struct rows heap = query(t, "heap");
	int64_t last[MAX_COUNTERS + 1];

	for (int i = 0; i <= MAX_COUNTERS; i++)
		last[i] = -1;
	while (next_in_time(t, &heap))
		for (int i = 1; i < sqlite3_column_count(heap.statement) && i <= MAX_COUNTERS;
		     i++) {
			if (sqlite3_column_type(heap.statement, i) == SQLITE_NULL ||
			    sqlite3_column_int64(heap.statement, i) == last[i])
				continue;
			last[i] = sqlite3_column_int64(heap.statement, i);
			begin_event(t, 'C', 0, sqlite3_column_name(heap.statement, i));
			put_time(t, "ts", row_integer(&heap, "time_ns"));
			fprintf(t->out, ",\"args\":{\"value\":%" PRId64 "}}", last[i]);
		}
}

static void put_spans(struct trace *t, enum track track, struct rows rows)
{
	while (rows_next(&rows)) {
		begin_span(t, track, row_text(&rows, "name"), row_integer(&rows, "time_ns"),
			   row_integer(&rows, "length_ns"));
		fputc('}', t->out);
	}
}

int export_perfetto(const struct export *export, struct problem *problem)
{
	struct trace t = { export, { .db = export->db, .problem = problem }, export->out, false, 0,
			   0 };

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", t.out);
	for (size_t i = 0; i < export->scope_count && !t.reader.err; i++) {
		t.reader.scope = export->scopes[i];
		put_names(&t);
		put_collections(&t);
		put_counters(&t);
		put_spans(&t, TRACK_PHASES, query(&t, "phases"));
		put_spans(&t, TRACK_FINALIZERS, query(&t, "slow_finalizers"));
	}
	fputs("\n]}\n", t.out);
	return t.reader.err;
}
