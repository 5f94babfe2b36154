#include "tui/model/model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "storage/embedded.h"

#define MOST_CACHED 64
/* Findings are judged again after this long, or later if they would take over 1/300 of a core. */
#define FINDINGS_INTERVAL_NS (2 * NS_PER_S)
#define FINDINGS_REST_FACTOR 300

struct cached {
	struct cached *next;
	char *sql;
	int64_t item, step;
	struct result result;
};

static void drop_cache(struct model *model, bool lasting_too)
{
	for (struct cached **link = &model->cache, *entry; (entry = *link);) {
		if (!lasting_too && strstr(entry->sql, "-- lasting\n")) {
			link = &entry->next;
			continue;
		}
		*link = entry->next;
		result_destroy(&entry->result);
		sqlite3_free(entry->sql);
		free(entry);
	}
}

void model_init(struct model *model, sqlite3 *db)
{
	*model = (struct model){ .db = db };
}

void model_destroy(struct model *model)
{
	drop_cache(model, true);
	result_destroy(&model->info);
}

struct scope model_scope(const struct model *model)
{
	return (struct scope){ model->run, MAX(0, model->cursor_ns - model_window_ns(model)),
			       model->cursor_ns + 1 };
}

static bool same_scope(struct scope a, struct scope b)
{
	return a.run == b.run && a.from_ns == b.from_ns && a.to_ns == b.to_ns;
}

/* Gives NULL when out of memory, and a statement that fails when the name is unknown. */
static char *compose_sql(const struct request *request)
{
	const struct embedded_file *file = NULL;
	sqlite3_str *sql = sqlite3_str_new(NULL);
	const char *text = NULL, *end;

	while (!text && (file = embedded_next("tui/model/", file)))
		text = embedded_sql(file->path, request->name);
	end = text ? strstr(text, ";\n") : NULL;
	sqlite3_str_appendf(sql, "SELECT * FROM (%.*s)", end ? (int)(end - text) : 0, text);
	if (request->filter && *request->filter)
		sqlite3_str_appendf(sql, " WHERE instr(lower(search), lower(%Q))", request->filter);
	if (request->order)
		sqlite3_str_appendf(sql, " ORDER BY [%s] %s", request->order,
				    request->ascending ? "NULLS LAST" : "DESC");
	if (request->limit)
		sqlite3_str_appendf(sql, " LIMIT %d", request->limit);
	return sqlite3_str_finish(sql);
}

/* Summaries come in slices of a second or more; this is where the window's first one starts. */
static int64_t first_slice_ns(struct reader *reader)
{
	struct rows rows = reader_query(
		reader,
		"SELECT max(time_ns) AS time_ns FROM slices WHERE run_id = :run AND time_ns <= :from");
	int64_t time_ns = rows_next(&rows) ? row_integer(&rows, "time_ns") : 0;

	rows_end(&rows);
	return time_ns;
}

static void load(struct model *model, const char *sql, const struct request *request,
		 struct result *result)
{
	struct reader reader = { model->db, model_scope(model), &model->problem, model->err };
	struct rows rows = reader_query(&reader, sql);

	rows_bind(&rows, ":item", request->item);
	rows_bind(&rows, ":step", request->step);
	if (sqlite3_bind_parameter_index(rows.statement, ":slice"))
		rows_bind(&rows, ":slice", first_slice_ns(&reader));
	result_load(result, &rows);
	model->err = reader.err;
}

const struct result *model_request(struct model *model, const struct request *request)
{
	static const struct result empty;
	char *sql = compose_sql(request);
	struct cached *entry;

	if (!same_scope(model->cached_scope, model_scope(model)))
		drop_cache(model, false);
	model->cached_scope = model_scope(model);
	for (entry = model->cache; sql && entry; entry = entry->next) {
		if (entry->item == request->item && entry->step == request->step &&
		    !strcmp(entry->sql, sql)) {
			sqlite3_free(sql);
			return &entry->result;
		}
	}
	entry = sql ? malloc(sizeof(*entry)) : NULL;
	if (!entry) {
		sqlite3_free(sql);
		model->err = problem_set(&model->problem, -ENOMEM, "out of memory");
		return &empty;
	}
	*entry = (struct cached){ model->cache, sql, request->item, request->step, empty };
	model->cache = entry;
	load(model, sql, request, &entry->result);
	return &entry->result;
}

void model_trim(struct model *model)
{
	int count = 0;

	for (const struct cached *entry = model->cache; entry; entry = entry->next)
		count++;
	if (count > MOST_CACHED)
		drop_cache(model, true);
}

static void read_run(struct model *model)
{
	struct request request = { .name = "run",
				   .item = model->first_run,
				   .step = model->run_chosen };
	char *sql = compose_sql(&request);
	int64_t run, duration_ns;

	result_destroy(&model->info);
	load(model, sql, &request, &model->info);
	sqlite3_free(sql);
	run = result_integer(&model->info, 0, "id");
	duration_ns = MAX(0, MIN(result_integer(&model->info, 0, "duration_ns"), INT64_MAX / 4));

	/* Only the calendar can tell, at first sight, a run being recorded from one that was cut.
	 */
	if (run != model->run || !model->heard_ns) {
		model->recording = result_number(&model->info, 0, "age_ns") < STALE_NS;
		model->heard_ns = model->now_ns;
	} else if (duration_ns != model->duration_ns) {
		model->recording = true;
		model->heard_ns = model->now_ns;
	}
	if (*result_text(&model->info, 0, "ended"))
		model->recording = false;
	model->run = run;
	model->duration_ns = duration_ns;
}

void model_update(struct model *model, int64_t now_ns)
{
	int64_t version = db_integer(model->db, "PRAGMA data_version", 0);

	if (version != model->data_version || model->err)
		drop_cache(model, model->err);
	model->data_version = version;
	model->err = 0;
	if (model->motion == MOTION_PLAYING)
		model->cursor_ns += now_ns - model->now_ns;
	model->now_ns = now_ns;
	read_run(model);
	if (model->motion == MOTION_PLAYING && model->cursor_ns >= model->duration_ns)
		model->motion = MOTION_FOLLOWING;
	if (model->motion != MOTION_FOLLOWING)
		return;

	/* Most rows follow a collection, and would show gen0 empty for ever. */
	model->cursor_ns = model->duration_ns;
	if (model->recording && result_integer(&model->info, 0, "timer_ns") > 0)
		model->cursor_ns = result_integer(&model->info, 0, "timer_ns");
}

int64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

bool model_judge(struct model *model)
{
	struct scope scope = { model->run, 0, model->cursor_ns + 1 };
	bool moving = model->motion == MOTION_PLAYING ||
		      (model->motion == MOTION_FOLLOWING && model->recording);
	int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID), rest_ns;

	if (!model->run || model->err || same_scope(scope, model->findings_scope) ||
	    (moving && scope.run == model->findings_scope.run &&
	     model->now_ns < model->findings_due_ns))
		return false;
	model->err = findings_read(model->db, scope, &model->findings, &model->problem);
	model->findings_scope = model->err ? (struct scope){ 0 } : scope;
	rest_ns = MAX(FINDINGS_INTERVAL_NS,
		      (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * FINDINGS_REST_FACTOR);
	/* A cursor at rest may jump as it sets off: to the start, or to the present. */
	model->findings_due_ns = moving ? model->now_ns + rest_ns : 0;
	return true;
}
