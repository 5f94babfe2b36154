/*
 * Synthetic histories, written through the real writer. Use it in an e2e_test(), which
 * gives each test a directory. A small model of a program keeps the totals consistent:
 *
 *	struct fixture *f = fixture_open("h.db");
 *
 *	fixture_begin(f);
 *	fixture_alloc(f, fixture_type(f, "struct node"), fixture_site(f, "parse", "p.c", 7), 32,
 *MB); f->heap.gen2_bytes += MB; fixture_collect(f, 0, 50 * US); fixture_close(f);
 */
#ifndef TESTS_UNIT_STORAGE_FIXTURE_H
#define TESTS_UNIT_STORAGE_FIXTURE_H

#include "storage/writer.h"
#include "tests/e2e/harness.h"

#define US 1000LL
#define MS 1000000LL
#define SECOND 1000000000LL
#define KB 1000LL
#define MB 1000000LL

struct fixture {
	struct writer *writer;
	struct sink *sink;
	struct run_info info; /* for the next fixture_begin() */
	int64_t run;	      /* 0 between runs */
	int64_t now_ns;	      /* since the run began; the test moves it on */
	struct ev_heap heap;  /* the program's state; the test changes it freely */
	uint32_t types, stacks;
};

struct fixture *fixture_open(const char *path);
struct fixture *fixture_open_limited(const char *path, uint64_t max_bytes);
struct fixture *fixture_on(struct writer *writer);
/* Ends an open run with exit status 0, closes the file and frees the fixture. */
void fixture_close(struct fixture *f);
void fixture_commit(struct fixture *f);

/* Ends an open run with exit status 0, and begins one with an empty heap. */
int64_t fixture_begin(struct fixture *f);
void fixture_end(struct fixture *f, enum run_ending how, int code);

/* Each gives a new id. The site's caller is main at main.c:1. */
uint32_t fixture_type(struct fixture *f, const char *name);
uint32_t fixture_site(struct fixture *f, const char *function, const char *file, uint32_t line);

/* A record at now_ns with every field unknown, and how to send one. */
struct record fixture_record(const struct fixture *f, enum ev_id id);
void fixture_send(struct fixture *f, const struct record *record);
void fixture_send_text(struct fixture *f, struct record record, const char *text);

/* Samples. An allocation adds its weight to the totals, and is large from 85,000 bytes. */
void fixture_alloc(struct fixture *f, uint32_t type, uint32_t site, uint64_t size, uint64_t weight);
void fixture_promote(struct fixture *f, uint32_t type, uint32_t site, int generation,
		     uint64_t weight);
void fixture_death(struct fixture *f, uint32_t type, uint32_t site, struct ev_death death);

/* A heap record on the timer. */
void fixture_heap(struct fixture *f);
void fixture_phase(struct fixture *f, const char *name, uint64_t operations_so_far);

/* The next collection, unremarkable, to change and then pass to fixture_finish(). */
struct record fixture_collection(const struct fixture *f, int generation, int64_t pause_ns);
/* Sends its start, its end and a heap record, and moves time past the pause. */
void fixture_finish(struct fixture *f, struct record *collection);
/* Both at once. */
void fixture_collect(struct fixture *f, int generation, int64_t pause_ns);

#endif
