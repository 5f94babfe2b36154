/* CPython's cycle collector. Its probes give the generation and what was found, and no sizes. */
#include "probes/foreign/probed.h"

enum { GC_START, GC_DONE };

static const struct usdt_probe probes[] = {
	[GC_START] = { .provider = "python", .name = "gc__start" },
	[GC_DONE] = { .provider = "python", .name = "gc__done" },
};

struct python {
	struct record collection;
	uint32_t tid; /* of the collecting thread, or 0 */
};

static void python_on_hit(void *state, struct ledger *ledger, const struct usdt_hit *hit)
{
	struct python *python = state;

	if (hit->probe == GC_START) {
		struct ev_gc_start start = {
			.seq = ledger->last_seq + 1,
			.generation = hit->args[0],
			.reason = EV_UNKNOWN,
		};

		/* Only separate interpreters in one process can collect at once. */
		ledger_lost(ledger, python->tid != 0);
		ledger_open(ledger, &python->collection, hit->time_ns, &start);
		python->tid = hit->tid;
	} else if (hit->tid == python->tid) {
		struct ev_gc_end *gc = &python->collection.gc_end;

		gc->freed_objects = hit->args[0];
		collection_add_pause(&python->collection, excess(hit->time_ns, gc->start_ns));
		ledger_close(ledger, &python->collection, hit->time_ns);
		python->tid = 0;
	}
}

static const struct record *python_under_way(const void *state)
{
	const struct python *python = state;

	return python->tid ? &python->collection : NULL;
}

const struct probed_runtime python_probed = {
	.runtime = &python_runtime,
	.title = "CPython",
	.remedy = "use one configured --with-dtrace, such as Debian's python3",
	.program = "python",
	.library = "libpython",
	.library_pattern = "../{lib,lib64,lib/*-linux-*}/",
	.probes = probes,
	.probe_count = sizeof(probes) / sizeof(probes[0]),
	.state_bytes = sizeof(struct python),
	.on_hit = python_on_hit,
	.under_way = python_under_way,
};

DEFINE_PROBED_RUNTIME(python);
