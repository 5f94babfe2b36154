#include "tests/unit/gate/workload.h"

#include <math.h>
#include <stdio.h>

#define COLLECTIONS 40
#define SAMPLE_BYTES (50 * KB)

static void allocate(struct fixture *f, uint32_t type, uint32_t site, int mb)
{
	for (int i = 0; i < mb * MB / SAMPLE_BYTES; i++)
		fixture_alloc(f, type, site, 50, SAMPLE_BYTES);
}

static void collect_without_sizes(struct fixture *f, uint64_t seq, int64_t pause_ns)
{
	struct record record = fixture_record(f, EV_gc_end);

	record.gc_end.seq = seq;
	record.gc_end.generation = 0;
	record.gc_end.start_ns = record.time_ns;
	record.gc_end.pause_ns = pause_ns;
	record.time_ns += pause_ns;
	fixture_send(f, &record);
	f->now_ns += pause_ns;
}

static void collect_waiting(struct fixture *f, int64_t working_ns, double waiting)
{
	struct record collection =
		fixture_collection(f, 0, (int64_t)((double)working_ns * (1 + waiting)));

	collection.gc_end.cpu_ns = working_ns - working_ns / 100;
	fixture_finish(f, &collection);
}

static void collect(struct fixture *f, const struct workload *w, int repeat)
{
	double scale =
		(1 + w->more_pause) * (1 + fmax(w->pause_spread, 0.02) * (repeat % 5 - 2) / 4);

	for (int i = 0; i < COLLECTIONS; i++) {
		int64_t pause_ns = (int64_t)(scale * (double)(805 * US + 10 * US * i));

		f->now_ns += 10 * MS;
		if (w->counts_only)
			collect_without_sizes(f, i + 1, pause_ns);
		else
			collect_waiting(f, pause_ns, w->waiting);
	}
	for (int i = 0; i < w->induced; i++) {
		struct record collection = fixture_collection(f, 2, US);

		collection.gc_end.reason = EV_REASON_INDUCED;
		collection.stack = fixture_site(f, "flush", "cache.c", 9);
		fixture_finish(f, &collection);
	}
}

void workload_play(struct fixture *f, const struct workload *w, int repeat)
{
	uint32_t node, token, parser, lexer;

	if (w->counts_only) {
		collect(f, w, repeat);
		return;
	}
	node = fixture_type(f, "struct node");
	token = fixture_type(f, w->token_name ?: "struct token");
	parser = fixture_site(f, "parse", "/src/parser.c", 33 + w->lines_moved);
	lexer = fixture_site(f, "next_token", "/src/lexer.c", 120 + w->lines_moved);
	fixture_heap(f);
	f->now_ns += MS;
	f->heap.gen2_bytes = (8 + w->more_live_mb) * MB;
	if (w->warmup_mb) {
		fixture_phase(f, "warmup", 0);
		allocate(f, node, parser, w->warmup_mb);
		fixture_collect(f, 1, 50 * MS);
		f->now_ns += MS;
	}
	if (w->warmup_mb || w->operations)
		fixture_phase(f, "steady", 0);
	allocate(f, node, parser, 60 + w->more_node_mb);
	allocate(f, token, lexer, 40 + w->more_token_mb + repeat * w->token_mb_per_repeat);
	collect(f, w, repeat);
	f->now_ns += MS;
	fixture_phase(f, "", w->operations);
}

void workload_record(const char *path, struct workload w)
{
	struct fixture *f = fixture_open(path);

	if (w.commit)
		writer_label(f->writer, "commit", w.commit);
	if (w.counts_only)
		f->info.runtime = "python";
	if (w.dotnet)
		f->info.runtime = "dotnet";
	f->info.from_start = !w.attached;
	for (int repeat = 0; repeat < (w.repeats ?: 1); repeat++) {
		fixture_begin(f);
		workload_play(f, &w, repeat);
		if (w.lost)
			f->sink->lost(f->sink, f->run, w.lost);
		fixture_end(f, w.cut ? RUN_CUT : RUN_EXITED, w.exit_code);
	}
	fixture_close(f);
}

void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

const char *check_gives(int status, const char *arguments)
{
	struct outcome outcome = run(TENURE " check head.db %s", arguments);

	if (outcome.status != status)
		fail_msg("check %s gave %d, not %d:\n%s%s", arguments, outcome.status, status,
			 outcome.out, outcome.err);
	return text_of("%s%s", outcome.out, outcome.err);
}

const char *budget_gives(int status, const char *budget, const char *arguments)
{
	write_file("budget.ini", budget);
	return check_gives(status, text_of("--budget budget.ini %s", arguments));
}
