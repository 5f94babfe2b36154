#include "storage/analysis/gate/trend.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "storage/analysis/gate/output/grid.h"
#include "storage/analysis/gate/output/json.h"

/* The columns before the figures, which are numbered from 0, a value and a change for each. */
enum { STARTED_AT = -3, LABELS, REPEATS };

struct trend {
	const struct trend_request *request;
	json_t *points;			  /* which the table is drawn from too */
	double firsts[TREND_MAX_FIGURES]; /* the earliest known value of each figure */
};

static int add_point(struct trend *trend, const struct archive *archive, int64_t batch)
{
	const struct trend_request *request = trend->request;
	struct batch recording;
	json_t *point;
	bool whole;

	archive_batch(archive, batch, request->budget, &recording);
	batch_load(&recording, false);
	whole = !recording.cut && !recording.failure;
	point = gate_json_recording(&recording);
	json_object_set_new(point, "complete", json_boolean(whole));
	for (size_t i = 0; i < request->figure_count; i++) {
		double value = whole ? batch_value(&recording, &request->figures[i]) : NAN;

		json_object_set_new(point, figure_key(&request->figures[i]).text,
				    gate_json_number(value));
		if (isnan(trend->firsts[i]))
			trend->firsts[i] = value;
	}
	if (json_array_append_new(trend->points, point))
		reader_fail(&recording.reader, -ENOMEM, "out of memory");
	batch_free(&recording);
	return recording.reader.err;
}

static void fill_figure(const struct trend *trend, const json_t *point, int column,
			struct grid_cell *cell)
{
	const struct figure *figure = &trend->request->figures[column / 2];
	const json_t *number = json_object_get(point, figure_key(figure).text);
	double value = json_is_number(number) ? json_number_value(number) : NAN;
	double first = trend->firsts[column / 2];

	if (column % 2 == 0)
		cell_printf(cell, "%s", metric_format(figure->metric, value).text);
	else if (!isnan(value))
		cell_printf(cell, "%s",
			    metric_format_change(figure->metric, value - first, first).text);
}

static bool fill(const void *arg, size_t row, int column, struct grid_cell *cell)
{
	const struct trend *trend = arg;
	const json_t *point = json_array_get(trend->points, row);

	if (column == STARTED_AT)
		cell_printf(cell, "%.16s",
			    json_string_value(json_object_get(point, "started_at")) ?: "");
	else if (column == LABELS)
		cell_printf(cell, "%s", json_string_value(json_object_get(point, "labels")) ?: "");
	else if (column != REPEATS)
		fill_figure(trend, point, column, cell);
	else if (json_is_true(json_object_get(point, "complete")))
		cell_printf(cell, "%lld",
			    (long long)json_integer_value(json_object_get(point, "repeats")));
	else
		cell_printf(cell, "incomplete");
	return true;
}

static void put_table(FILE *out, const struct trend *trend)
{
	struct grid grid = { .row_count = json_array_size(trend->points),
			     .fill = fill,
			     .arg = trend };
	struct unit_text keys[TREND_MAX_FIGURES];

	grid_add_column(&grid, "recorded (UTC)", false, STARTED_AT);
	grid_add_column(&grid, "labels", false, LABELS);
	grid_add_column(&grid, "repeats", true, REPEATS);
	for (size_t i = 0; i < trend->request->figure_count; i++) {
		keys[i] = figure_key(&trend->request->figures[i]);
		grid_add_column(&grid, keys[i].text, true, 2 * (int)i);
		grid_add_column(&grid, "drift", true, 2 * (int)i + 1);
	}
	grid_put(out, &grid, trend->request->format == GATE_MARKDOWN);
}

static int add_points(struct trend *trend, struct archive *archive)
{
	struct rows rows = archive_batches(archive);
	int err = 0;

	while (!err && rows_next(&rows))
		err = add_point(trend, archive, row_integer(&rows, "batch"));
	rows_end(&rows);
	if (!err && !json_array_size(trend->points))
		return archive_fail_empty(archive);
	return err ?: archive->reader.err;
}

int trend_put(FILE *out, const struct trend_request *request, struct problem *problem)
{
	struct trend trend = { .request = request, .points = json_array() };
	struct archive archive;
	int err;

	for (size_t i = 0; i < TREND_MAX_FIGURES; i++)
		trend.firsts[i] = NAN;
	err = archive_open(&archive, request->name, problem) ?: add_points(&trend, &archive);
	archive_close(&archive);
	if (!err && request->format == GATE_JSON)
		return gate_json_put(out, trend.points);
	if (!err)
		put_table(out, &trend);
	json_decref(trend.points);
	return err;
}
