#include "tests/unit/storage/fixture.h"

#include <stdlib.h>
#include <string.h>

#define CLOCK_AT_START_NS (1000 * SECOND)
#define LOH_THRESHOLD_BYTES 85000

static void check(int err, const struct problem *problem)
{
	if (err)
		fail_msg("%s", problem->text);
}

struct fixture *fixture_on(struct writer *writer)
{
	struct fixture *f = calloc(1, sizeof(*f));

	if (!f)
		abort();
	f->writer = writer;
	f->sink = writer_sink(writer);
	f->info = (struct run_info){
		.pid = 4242,
		.command = "./program --work",
		.runtime = "tenure",
		.transport = "shm",
		.start_ns = CLOCK_AT_START_NS,
		.started_at_ns = 1700000000 * SECOND,
		.from_start = true,
	};
	return f;
}

struct fixture *fixture_open_limited(const char *path, uint64_t max_bytes)
{
	struct problem problem;
	struct writer *writer;

	check(writer_open(path, max_bytes, &writer, &problem), &problem);
	return fixture_on(writer);
}

struct fixture *fixture_open(const char *path)
{
	return fixture_open_limited(path, 0);
}

void fixture_close(struct fixture *f)
{
	struct problem problem;
	int err;

	fixture_end(f, RUN_EXITED, 0);
	err = writer_close(f->writer, &problem);
	free(f);
	check(err, &problem);
}

void fixture_commit(struct fixture *f)
{
	struct problem problem;

	check(writer_commit(f->writer, &problem), &problem);
}

int64_t fixture_begin(struct fixture *f)
{
	fixture_end(f, RUN_EXITED, 0);
	f->info.repeat++;
	f->info.started_at_ns += f->now_ns;
	f->now_ns = 0;
	f->types = f->stacks = 0;
	f->heap = (struct ev_heap){ .limit_bytes = 4000 * MB, .rss_bytes = 20 * MB, .threads = 1 };
	f->run = f->sink->begin(f->sink, &f->info);
	return f->run;
}

void fixture_end(struct fixture *f, enum run_ending how, int code)
{
	if (f->run)
		f->sink->end(f->sink, f->run,
			     &(struct run_end){ how, code, f->info.start_ns + f->now_ns });
	f->run = 0;
}

struct record fixture_record(const struct fixture *f, enum ev_id id)
{
	struct record record;

	record_init(&record, id, f->info.start_ns + f->now_ns);
	return record;
}

void fixture_send(struct fixture *f, const struct record *record)
{
	assert_true(record_valid(record));
	f->sink->record(f->sink, f->run, record);
}

void fixture_send_text(struct fixture *f, struct record record, const char *text)
{
	record.text = text;
	record.text_bytes = strlen(text);
	fixture_send(f, &record);
}

uint32_t fixture_type(struct fixture *f, const char *name)
{
	struct record record = fixture_record(f, EV_type);

	record.type.type = ++f->types;
	fixture_send_text(f, record, name);
	return f->types;
}

uint32_t fixture_site(struct fixture *f, const char *function, const char *file, uint32_t line)
{
	const struct frame frames[] = {
		{ function, file, line, "/usr/bin/program", "0123abcd", 0x2000 + f->stacks },
		{ "main", "main.c", 1, "/usr/bin/program", "0123abcd", 0x1000 },
	};

	f->sink->stack(f->sink, f->run, ++f->stacks, frames, 2);
	return f->stacks;
}

void fixture_alloc(struct fixture *f, uint32_t type, uint32_t site, uint64_t size, uint64_t weight)
{
	struct record record = fixture_record(f, EV_alloc);

	record.stack = site;
	record.alloc.type = type;
	record.alloc.size_bytes = size;
	record.alloc.weight_bytes = weight;
	record.alloc.large = size >= LOH_THRESHOLD_BYTES;
	record.alloc.generation = record.alloc.large ? 2 : 0;
	f->heap.allocated_bytes += weight;
	f->heap.loh_allocated_bytes += record.alloc.large ? weight : 0;
	fixture_send(f, &record);
}

void fixture_promote(struct fixture *f, uint32_t type, uint32_t site, int generation,
		     uint64_t weight)
{
	struct record record = fixture_record(f, EV_promote);

	record.stack = site;
	record.promote.type = type;
	record.promote.size_bytes = 64;
	record.promote.weight_bytes = weight;
	record.promote.generation = generation;
	fixture_send(f, &record);
}

void fixture_death(struct fixture *f, uint32_t type, uint32_t site, struct ev_death death)
{
	struct record record = fixture_record(f, EV_death);

	record.stack = site;
	record.death = death;
	record.death.type = type;
	fixture_send(f, &record);
}

static void send_heap(struct fixture *f, uint64_t seq)
{
	struct record record = fixture_record(f, EV_heap);

	record.heap = f->heap;
	record.heap.seq = seq;
	fixture_send(f, &record);
}

void fixture_heap(struct fixture *f)
{
	send_heap(f, 0);
}

void fixture_phase(struct fixture *f, const char *name, uint64_t operations_so_far)
{
	struct record record = fixture_record(f, EV_phase);

	fixture_heap(f);
	record.phase.operations = operations_so_far;
	fixture_send_text(f, record, name);
}

struct record fixture_collection(const struct fixture *f, int generation, int64_t pause_ns)
{
	struct record record = fixture_record(f, EV_gc_end);
	uint64_t large_bytes = f->heap.loh_bytes - f->heap.loh_free_bytes;

	record.gc_end = (struct ev_gc_end){
		.seq = f->heap.gen0_collections + 1,
		.generation = generation,
		.reason = EV_REASON_ALLOC_SMALL,
		.start_ns = record.time_ns,
		.pause_ns = pause_ns,
		.longest_pause_ns = pause_ns,
		.cpu_ns = pause_ns - pause_ns / 100,
		.stop_ns = pause_ns / 100,
		.roots_ns = pause_ns / 10,
		.trace_ns = pause_ns - pause_ns / 100 - pause_ns / 10,
		.workers = 1,
		.promoted_bytes = 40 * KB,
		.dirty_cards = 10,
		.budget_bytes = 4 * MB,
		.spent_bytes = 4 * MB,
		.gen0_before_bytes = 4 * MB,
		.gen0_survived_bytes = 40 * KB,
		.gen1_before_bytes = f->heap.gen1_bytes,
		.gen1_survived_bytes = f->heap.gen1_bytes,
		.gen2_before_bytes = f->heap.gen2_bytes,
		.gen2_survived_bytes = f->heap.gen2_bytes,
		.loh_before_bytes = large_bytes,
		.loh_survived_bytes = large_bytes,
	};
	record.time_ns += pause_ns;
	return record;
}

void fixture_finish(struct fixture *f, struct record *collection)
{
	const struct ev_gc_end *c = &collection->gc_end;
	struct record start = fixture_record(f, EV_gc_start);

	start.gc_start = (struct ev_gc_start){ c->seq, c->generation, c->reason, c->background };
	fixture_send(f, &start);
	fixture_send(f, collection);
	f->now_ns = (int64_t)(collection->time_ns - f->info.start_ns);
	f->heap.gen0_collections++;
	f->heap.gen1_collections += c->generation >= 1;
	f->heap.gen2_collections += c->generation >= 2;
	f->heap.pause_ns += c->pause_ns;
	f->heap.promoted_bytes += c->promoted_bytes;
	f->heap.dirty_cards += c->dirty_cards;
	send_heap(f, c->seq);
}

void fixture_collect(struct fixture *f, int generation, int64_t pause_ns)
{
	struct record collection = fixture_collection(f, generation, pause_ns);

	fixture_finish(f, &collection);
}
