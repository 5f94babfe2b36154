/*
 * The whole of `tenure import` short of storage. Traces hold paths, so none is kept as a seed;
 * instead, an input that starts with 0 or 1 is put behind a valid head.
 */
#include <stdlib.h>
#include <string.h>

#include "probes/dotnet/clr.h"
#include "probes/dotnet/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int64_t on_begin(struct sink *sink, const struct run_info *info)
{
	(void)sink;
	return info->pid;
}

static void on_record(struct sink *sink, int64_t run, const struct record *record)
{
	(void)sink, (void)run;
	if (!record_valid(record))
		abort();
}

static void on_lost(struct sink *sink, int64_t run, uint64_t count)
{
	(void)sink, (void)run, (void)count;
}

static void on_end(struct sink *sink, int64_t run, const struct run_end *end)
{
	(void)sink, (void)run;
	if (end->time_ns > INT64_MAX)
		abort();
}

/* Version 6, with each wanted event defined under its place in the list. */
static void feed_head(struct import *import, uint32_t pointer_bytes)
{
	const uint32_t head[] = {
		0, 6, 0, 1 << 24 | 40, 0, 0, 0, 0, 0, 0, 1000, 0, pointer_bytes, 0
	};
	const uint8_t name_bytes = sizeof(CLR_PROVIDER_NAME) - 1;

	import_feed(import, "Nettrace", 8);
	import_feed(import, head, sizeof(head));
	for (size_t i = 0; i < clr_event_count; i++) {
		const uint8_t before[] = { name_bytes + 8, 0, 0,	  3,	     0, 0,
					   name_bytes + 4, 0, (uint8_t)i, name_bytes };
		const uint8_t id[] = { (uint8_t)(clr_event_ids[i] | 0x80),
				       (uint8_t)(clr_event_ids[i] >> 7) };

		import_feed(import, before, sizeof(before));
		import_feed(import, CLR_PROVIDER_NAME, name_bytes);
		import_feed(import, id, sizeof(id));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink sink = {
		.begin = on_begin, .record = on_record, .lost = on_lost, .end = on_end
	};
	struct import *import = import_new("fuzz", &sink);
	struct import_summary summary;
	struct problem problem;

	if (size && data[0] < 2) {
		feed_head(import, data[0] ? 8 : 4);
		data++, size--;
	}
	import_feed(import, data, size / 3);
	import_feed(import, data + size / 3, size - size / 3);
	import_finish(import, &summary, &problem);
	return 0;
}
