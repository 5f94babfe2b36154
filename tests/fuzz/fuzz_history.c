/*
 * A history that someone has tampered with, through every reader. The first byte picks
 * how: as bytes over the file's pages, or as any values in any columns.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/export/export.h"
#include "storage/report/report.h"
#include "storage/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct __attribute__((packed)) change {
	uint32_t where;
	int64_t value;
};

static char path[] = "/tmp/tenure-fuzz-XXXXXX";
static unsigned char *image;
static sqlite3_int64 image_bytes;
static FILE *nowhere;

static void remove_file(void)
{
	unlink(path);
}

/* Every event, again and again, with figures that rise. */
static void write_sound_history(void)
{
	const struct frame frame = { .function = "f", .file = "f.c", .line = 1 };
	struct problem problem;
	struct writer *writer;
	struct sink *sink;
	int64_t run;
	sqlite3 *db;

	if (close(mkstemp(path)) || atexit(remove_file) || writer_open(path, 0, &writer, &problem))
		abort();
	sink = writer_sink(writer);
	run = sink->begin(sink, &(struct run_info){ .command = "x", .from_start = true });
	sink->stack(sink, run, 1, &frame, 1);
	for (uint64_t n = 1; n <= 12; n++)
		for (const struct event *event = event_by_id(1); event;
		     event = event_by_id(event->id + 1)) {
			struct record record;

			record_init(&record, event->id, n * 700000000 + event->id);
			record.stack = 1;
			for (size_t i = 0; i < event->field_count; i++) {
				enum ev_unit unit = event->fields[i].unit;

				record.fields[i] = unit == EV_UNIT_GEN ? 2 : 1;
				if (unit <= EV_UNIT_NS)
					record.fields[i] =
						unit == EV_UNIT_COUNT ? n : n * 100000000 / (i + 1);
			}
			sink->record(sink, run, &record);
		}
	if (writer_close(writer, &problem) || history_open(path, &db, &problem))
		abort();
	image = sqlite3_serialize(db, "main", &image_bytes, 0);
	sqlite3_close(db);
	nowhere = fopen("/dev/null", "w");
}

static void change_column(sqlite3 *db, struct change change)
{
	struct problem problem;
	struct reader reader = { .db = db, .problem = &problem };
	struct rows rows = reader_query(
		&reader,
		"WITH c AS (SELECT t.name AS t, c.name AS c FROM sqlite_schema t, pragma_table_info(t.name) c"
		" WHERE t.type = 'table' AND t.name NOT LIKE 'snapshot%')"
		" SELECT printf('UPDATE OR IGNORE %s SET %s = %s', t, c, CASE :where >> 30 WHEN 0 THEN 'NULL'"
		" WHEN 1 THEN quote(char(:value & 255) || :value) ELSE :value END) AS sql"
		" FROM c LIMIT 1 OFFSET :where % (SELECT count(*) FROM c)");
	char sql[256] = "";

	rows_bind(&rows, ":where", change.where);
	rows_bind(&rows, ":value", change.value);
	if (rows_next(&rows))
		snprintf(sql, sizeof(sql), "%s", row_text(&rows, "sql"));
	rows_end(&rows);
	db_exec(db, sql, &problem);
}

static void ignore_progress(double share)
{
	(void)share;
}

static void read_all(sqlite3 *db, struct scope scope, bool with_timeline)
{
	struct export export = { db, &scope, 1, WEIGHT_KEPT, ignore_progress, nowhere };
	json_t *documents = json_pack("[{}{}]");
	struct problem problem;

	report_build(&(struct reader){ db, scope, &problem, 0 }, with_timeline,
		     json_array_get(documents, 0));
	explain_build(&(struct reader){ db, scope, &problem, 0 }, 3, json_array_get(documents, 1));
	document_print_text(json_array_get(documents, 0), nowhere);
	document_print_html("", documents, nowhere);
	json_decref(documents);
	export_perfetto(&export, &problem);
	export_folded(&export, &problem);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct change *changes = (const struct change *)(data + 1);
	size_t count = size ? (size - 1) / sizeof(*changes) % 32 : 0;
	struct problem problem;
	sqlite3 *db;
	int fd;

	if (!image)
		write_sound_history();
	fd = open(path, O_WRONLY | O_TRUNC);
	if (fd < 0 || write(fd, image, image_bytes) != image_bytes)
		abort();
	for (size_t i = 0; i < count && data[0] & 1; i++)
		if (pwrite(fd, &changes[i].value, 1 + (data[0] >> 5),
			   changes[i].where % image_bytes) < 0)
			abort();
	close(fd);
	if (count && !(data[0] & 1) && !history_open_writable(path, &db, &problem)) {
		db_exec(db, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF", &problem);
		for (size_t i = 0; i < count; i++)
			change_column(db, changes[i]);
		sqlite3_close(db);
	}
	if (!history_open(path, &db, &problem)) {
		read_all(db, (struct scope){ 1, count && data[0] & 2 ? 2000000000 : 0, SCOPE_END },
			 count && (data[0] & 0x1c) == 0);
		sqlite3_close(db);
	}
	return 0;
}
