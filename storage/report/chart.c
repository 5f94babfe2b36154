/* Charts as inline SVG. Rows are evenly spaced, and hovering over one shows its figures. */
#include <math.h>

#include "storage/report/document.h"
#include "storage/text/table.h"

#define WIDTH 600
#define HEIGHT 200
#define LEFT 72.0
#define RIGHT 588.0
#define TOP 12.0
#define BOTTOM 176.0
#define X_LABELS 5
#define MAX_SERIES 5

struct chart {
	const char *title, *x;
	const char *series[MAX_SERIES + 1]; /* ends with NULL */
	int stacked;			    /* this many are areas, and the rest lines */
	bool bars;
};

static const struct chart over_time[] = {
	{ "Memory",
	  "time_ns",
	  { "gen2_bytes", "loh_bytes", "gen1_bytes", "gen0_bytes", "rss_bytes" },
	  4,
	  false },
	{ "Longest pause", "time_ns", { "longest_pause_ns" }, 0, true },
	{ "Rates", "time_ns", { "allocation_bytes_per_s", "promotion_bytes_per_s" }, 0, false },
	{ "Large object heap",
	  "time_ns",
	  { "loh_bytes", "loh_free_bytes", "loh_largest_free_bytes" },
	  0,
	  false },
	{ "Finalizer queue", "time_ns", { "finalizer_queue" }, 0, false },
};

static const struct chart histogram_chart = {
	"Pauses by length", "from_ns", { "pauses" }, 0, true
};

struct plot {
	const struct chart *chart;
	json_t *rows;
	size_t count;
	double top, step; /* the largest value on the axis, and the width of a row */
	FILE *out;
};

/* A stacked series lies on those before it. */
static double height_of(const struct plot *p, size_t row, int series)
{
	json_t *values = json_array_get(p->rows, row);
	double sum = 0;

	if (series >= p->chart->stacked)
		return document_get(values, p->chart->series[series]);
	for (int i = 0; i <= series; i++)
		sum += fmax(document_get(values, p->chart->series[i]), 0);
	return sum;
}

static double y_of(const struct plot *p, double value)
{
	return BOTTOM - (BOTTOM - TOP) * fmax(value, 0) / p->top;
}

static double x_of(const struct plot *p, size_t row)
{
	return LEFT + p->step * (double)row;
}

static bool has_values(const struct plot *p, int series)
{
	for (size_t row = 0; row < p->count; row++)
		if (!isnan(document_get(json_array_get(p->rows, row), p->chart->series[series])))
			return true;
	return false;
}

/* The round number at or above the highest point, with a round half; 0 for an empty chart. */
static double axis_top(const struct plot *p)
{
	double most = 0, power;

	for (size_t row = 0; row < p->count; row++)
		for (int i = 0; p->chart->series[i]; i++)
			most = fmax(most, height_of(p, row, i));
	if (!most)
		return 0;
	power = pow(10, fmax(floor(log10(most / 2)), 0));
	return 2 * power * ceil(most / 2 / power);
}

static void draw_axes(const struct plot *p)
{
	size_t every = (p->count + X_LABELS - 1) / X_LABELS;

	for (int i = 0; i <= 2; i++) {
		double value = p->top * i / 2, y = y_of(p, value);

		fprintf(p->out,
			"<line x1=\"%.0f\" x2=\"%.0f\" y1=\"%.1f\" y2=\"%.1f\"/>"
			"<text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
			LEFT, RIGHT, y, y, LEFT - 6, y + 4,
			i ? format_by_name(p->chart->series[0], value).text : "0");
	}
	for (size_t row = 0; row < p->count; row += every) {
		double value = document_get(json_array_get(p->rows, row), p->chart->x);

		fprintf(p->out,
			"<line x1=\"%1$.1f\" x2=\"%1$.1f\" y1=\"%2$.0f\" y2=\"%3$.0f\"/>"
			"<text x=\"%1$.1f\" y=\"%4$.0f\" text-anchor=\"middle\">%5$s</text>\n",
			x_of(p, row), BOTTOM, BOTTOM + 5, BOTTOM + 18, value ? fmt_ns(value) : "0");
	}
}

static void draw_bars(const struct plot *p)
{
	for (size_t row = 0; row < p->count; row++) {
		double value = height_of(p, row, 0), y = fmin(y_of(p, value), BOTTOM - 1.5);

		if (value > 0)
			fprintf(p->out,
				"<rect class=\"s0\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
				x_of(p, row), y, p->step * 0.85, BOTTOM - y);
	}
}

/* A line breaks where a value is unknown. */
static void draw_series(const struct plot *p, int series)
{
	bool area = series < p->chart->stacked, drawing = area;

	fprintf(p->out, "<path class=\"%s s%d\" d=\"M%.1f %.0f", area ? "area" : "line", series,
		LEFT + p->step / 2, BOTTOM);
	for (size_t row = 0; row < p->count; row++) {
		double value = height_of(p, row, series);

		if (!isnan(value))
			fprintf(p->out, drawing ? "L%.1f %.1f" : "M%.1f %.1fh0",
				x_of(p, row) + p->step / 2, y_of(p, value));
		drawing = !isnan(value);
	}
	fprintf(p->out, area ? "V%.0fZ\"/>\n" : "\"/>\n", BOTTOM);
}

static void draw_hovers(const struct plot *p)
{
	for (size_t row = 0; row < p->count; row++) {
		json_t *values = json_array_get(p->rows, row);

		fprintf(p->out,
			"<rect class=\"hover\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\"><title>from %s",
			x_of(p, row), TOP, p->step, BOTTOM - TOP,
			fmt_ns(document_get(values, p->chart->x)));
		for (const char *const *key = p->chart->series; *key; key++)
			fprintf(p->out, "\n%s %s", label_of_name(*key).text,
				format_by_name(*key, document_get(values, *key)).text);
		fputs("</title></rect>", p->out);
	}
}

static void draw(const struct chart *chart, json_t *rows, FILE *out)
{
	struct plot p = { chart, rows, json_array_size(rows), 0, 0, out };
	int count = 0;

	p.top = axis_top(&p);
	if (!p.top)
		return;
	p.step = (RIGHT - LEFT) / (double)p.count;
	fprintf(out, "<figure><figcaption><b>%s</b> ", chart->title);
	for (; chart->series[count]; count++)
		if (chart->series[1] && has_values(&p, count))
			fprintf(out, "<span class=\"s%d\">%s</span> ", count,
				label_of_name(chart->series[count]).text);
	fprintf(out, "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
		WIDTH, HEIGHT, chart->title);
	draw_axes(&p);
	if (chart->bars)
		draw_bars(&p);
	for (int i = chart->stacked - 1; i >= 0; i--) /* the tallest at the back */
		draw_series(&p, i);
	for (int i = chart->stacked; i < count && !chart->bars; i++)
		draw_series(&p, i);
	draw_hovers(&p);
	fputs("</svg></figure>\n", out);
}

void charts_print(json_t *timeline, json_t *histogram, FILE *out)
{
	fputs("<div class=\"charts\">\n", out);
	for (size_t i = 0; i < sizeof(over_time) / sizeof(*over_time); i++)
		draw(&over_time[i], timeline, out);
	draw(&histogram_chart, histogram, out);
	fputs("</div>\n", out);
}
