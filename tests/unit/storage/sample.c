#include "tests/unit/storage/sample.h"

#include <stdlib.h>
#include <string.h>

static void add_rare_records(struct fixture *f, uint32_t type, uint32_t site)
{
	struct record record = fixture_record(f, EV_finalizer_run);

	record.finalizer_run = (struct ev_finalizer_run){ type, 10, 5 * MS, MS };
	fixture_send(f, &record);
	record = fixture_record(f, EV_finalizer_busy);
	record.finalizer_busy = (struct ev_finalizer_busy){ type, 1200 * MS };
	fixture_send(f, &record);
	record = fixture_record(f, EV_card_mark);
	record.card_mark = (struct ev_card_mark){ type, 100, 2 };
	fixture_send(f, &record);
	fixture_promote(f, type, site, 2, 3 * MB);
	fixture_death(f, type, site, (struct ev_death){ 0, 64, MB, 2, 0, 1, 0 });
	fixture_alloc(f, type, site, 100 * KB, 0);
}

void sample_write(const char *path, const char *name)
{
	struct fixture *f = fixture_open(path);
	uint32_t types[2], sites[2];
	struct record thread;

	f->info.command = name;
	fixture_begin(f);
	types[0] = fixture_type(f, "struct early");
	sites[0] = fixture_site(f, "load", "src/load.c", 7);
	types[1] = fixture_type(f, name);
	sites[1] = fixture_site(f, name, "src/serve.c", 9);
	thread = fixture_record(f, EV_thread);
	thread.thread.tid = 77;
	fixture_send_text(f, thread, name);
	f->heap.gen1_bytes = MB;
	f->heap.gen2_bytes = 8 * MB;
	f->heap.gen2_free_bytes = 3 * MB;
	f->heap.loh_bytes = 2 * MB;
	f->heap.loh_free_bytes = f->heap.loh_largest_free_bytes = MB;
	f->heap.committed_bytes = 16 * MB;
	for (int n = 1; n <= 1000; n++) {
		struct record collection;

		f->now_ns = 10 * MS * (n - 1);
		if (n == 501)
			fixture_phase(f, name, 0);
		if (n == 700)
			add_rare_records(f, types[1], sites[1]);
		fixture_alloc(f, types[n > 500], sites[n > 500], 100, MB);
		collection = fixture_collection(f, (n % 10 == 0) + (n % 100 == 0), n * US);
		collection.gc_end.slowest_tid = 77;
		if (n % 100 == 0) {
			collection.gc_end.reason = EV_REASON_INDUCED;
			collection.gc_end.stop_ns += collection.gc_end.roots_ns;
			collection.gc_end.roots_ns = 0;
			collection.stack = sites[1];
		}
		fixture_finish(f, &collection);
	}
	f->now_ns = 10 * SECOND;
	fixture_phase(f, "", 250);
	fixture_close(f);
}

json_t *sample_json(const char *text)
{
	static json_t *json;
	json_error_t error;

	json_decref(json);
	json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (!json)
		fail_msg("line %d: %s", error.line, error.text);
	return json;
}

json_t *json_at(json_t *json, const char *path)
{
	for (const char *key = path; *key; key += *key == '/') {
		size_t length = strcspn(key, "/");

		json = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10))
					   : json_object_getn(json, key, length);
		key += length;
	}
	if (!json)
		fail_msg("there is no %s", path);
	return json;
}
