/*
 * Writes a made-up history through the real writer, and prints how fast that went.
 * Usage: write FILE COLLECTIONS SECONDS [MAX_BYTES]
 *
 * The program that it models leaks, so that a report has a finding to work out.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "probes/process.h"
#include "tests/unit/storage/fixture.h"

#define TYPES 50
#define SITES 500
#define COMMIT_EVERY_NS (200 * MS)

static unsigned short seed[3] = { 1, 2, 3 };

static void name_things(struct fixture *f)
{
	char name[32];

	for (int i = 0; i < TYPES; i++) {
		snprintf(name, sizeof(name), "struct type_%d", i);
		fixture_type(f, name);
	}
	for (int i = 0; i < SITES; i++) {
		snprintf(name, sizeof(name), "function_%d", i);
		fixture_site(f, name, "program.c", 10 + i);
	}
}

/* Gives the number of records. */
static int collect(struct fixture *f, long number)
{
	uint32_t site = 1 + (uint32_t)(SITES * pow(erand48(seed), 3)), type = 1 + site % TYPES;
	int generation = (number % 10 == 9) + (number % 100 == 99);
	double pause_ns = (double)(20 * US << 2 * generation) * (1 - log(1 - erand48(seed)));

	fixture_alloc(f, type, site, 48, 4 * MB);
	if (generation)
		fixture_promote(f, type, site, 2, 2 * KB);
	f->heap.gen1_bytes = (number % 10) * 40 * KB + nrand48(seed) % (10 * KB);
	f->heap.gen2_bytes += generation ? 2 * KB : 0;
	f->heap.committed_bytes = f->heap.gen2_bytes + 8 * MB;
	f->heap.rss_bytes = f->heap.committed_bytes + 20 * MB;
	fixture_collect(f, generation, (int64_t)pause_ns);
	return 4 + (generation != 0);
}

int main(int argc, char **argv)
{
	uint64_t start_ns = monotonic_ns(), committed_ns = start_ns;
	long collections, records = 0;
	struct rusage usage;
	struct fixture *f;
	double gap_ns;

	if (argc < 4) {
		fprintf(stderr, "usage: %s FILE COLLECTIONS SECONDS [MAX_BYTES]\n", argv[0]);
		return 2;
	}
	collections = strtol(argv[2], NULL, 10);
	gap_ns = strtod(argv[3], NULL) * SECOND / (double)collections;
	unlink(argv[1]);
	f = fixture_open_limited(argv[1], argc > 4 ? strtoull(argv[4], NULL, 10) : 0);
	fixture_begin(f);
	name_things(f);
	for (long i = 0; i < collections; i++) {
		f->now_ns = (int64_t)fmax((double)f->now_ns, gap_ns * (double)i);
		records += collect(f, i);
		if (i % 256 == 0 && monotonic_ns() - committed_ns > COMMIT_EVERY_NS) {
			committed_ns = monotonic_ns();
			fixture_commit(f);
		}
	}
	fixture_close(f);
	getrusage(RUSAGE_SELF, &usage);
	printf("%.0f records/s, %ld MB of memory\n",
	       (double)records * SECOND / (double)(monotonic_ns() - start_ns),
	       usage.ru_maxrss / 1000);
	return 0;
}
