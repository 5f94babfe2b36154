/* Text and Markdown. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "storage/analysis/gate/output/grid.h"
#include "storage/analysis/gate/output/output.h"

enum column { FIGURE, BASE, HEAD, CHANGE, INTERVAL, RULE, STATUS };

struct page {
	FILE *out;
	bool markdown;
};

static void fill_interval(const struct gate_row *row, struct grid_cell *cell)
{
	enum metric metric = row->rule.figure.metric;

	if (row->method == METHOD_DIRECT)
		cell_printf(cell, "exact");
	else if (row->method != METHOD_NONE)
		cell_printf(cell, "%s to %s",
			    metric_format_change(metric,
						 fmax(row->change.value - row->margin, -row->base),
						 row->base)
				    .text,
			    metric_format_change(metric, row->change.value + row->margin, row->base)
				    .text);
}

static void fill_rule(const struct gate_row *row, struct grid_cell *cell)
{
	enum metric metric = row->rule.figure.metric;
	struct unit_text limit = { "" }, rise = { "" };

	if (!isnan(row->rule.limit))
		limit = metric_format(metric, row->rule.limit);
	if (rule_bounds_rise(&row->rule) && !isnan(row->base))
		rise = metric_format_change(metric, gate_row_allowed(row), row->base);
	cell_printf(cell, "%s%s%s", limit.text, *limit.text && *rise.text ? ", " : "", rise.text);
}

static bool fill(const void *arg, size_t index, int column, struct grid_cell *cell)
{
	const struct gate_row *row = &((const struct comparison *)arg)->rows[index];
	enum metric metric = row->rule.figure.metric;
	const char *about = figure_noise(&row->rule.figure) == NOISE_SAMPLING ? "~" : "";

	/* A doubt that many rows share has one remark, which names them. */
	if (row->quiet && row->outcome != GATE_FAIL && (row->outcome <= GATE_NOTE || !row->message))
		return false;
	if (column == FIGURE)
		cell_printf(cell, "%s", row->title);
	if (column == BASE || column == HEAD) {
		double value = column == BASE ? row->base : row->head;

		cell_printf(cell, "%s%s", isnan(value) ? "" : about,
			    metric_format(metric, value).text);
	}
	if (column == CHANGE && !isnan(row->change.value))
		cell_printf(cell, "%s",
			    metric_format_change(metric, row->change.value, row->base).text);
	if (column == INTERVAL)
		fill_interval(row, cell);
	if (column == RULE)
		fill_rule(row, cell);
	if (column == STATUS)
		cell_printf(cell, "%s", gate_row_status(row).text);
	return true;
}

static void put_table(const struct page *page, const struct comparison *c, bool judged)
{
	struct grid grid = { .row_count = c->count, .fill = fill, .arg = c };

	grid_add_column(&grid, "figure", false, FIGURE);
	if (c->base)
		grid_add_column(&grid, c->pinned ? "pinned" : "baseline", true, BASE);
	grid_add_column(&grid, "head", true, HEAD);
	if (c->base) {
		grid_add_column(&grid, "change", true, CHANGE);
		grid_add_column(&grid, "interval", false, INTERVAL);
	}
	if (judged) {
		grid_add_column(&grid, "allowed", true, RULE);
		grid_add_column(&grid, "", false, STATUS);
	}
	fputc('\n', page->out);
	grid_put(page->out, &grid, page->markdown);
}

static void put_recording(const struct page *page, const struct gate *gate, enum gate_role role)
{
	const struct batch *r = &gate->recordings[role];

	if (!r->repeats)
		return;
	fprintf(page->out, page->markdown ? "- **%s** " : "%-9s ", gate_role_name(role));
	grid_put_text(page->out, gate->request.names[role], page->markdown);
	fprintf(page->out, ": %zu repeat%s of ", r->repeats, r->repeats == 1 ? "" : "s");
	grid_put_text(page->out, r->command, page->markdown);
	if (*r->labels) {
		fputs(" (", page->out);
		grid_put_text(page->out, r->labels, page->markdown);
		fputc(')', page->out);
	}
	fputs(r->skips ? ", less the skipped phases\n" : "\n", page->out);
}

static void put_message(void *arg, enum gate_outcome outcome, const char *text,
			const struct gate_row *row)
{
	const struct page *page = arg;

	(void)row;
	fputs(page->markdown ? "- **" : "", page->out);
	for (const char *c = gate_outcome_name(outcome); *c; c++)
		fputc(toupper((unsigned char)*c), page->out);
	fputs(page->markdown ? "** " : " ", page->out);
	grid_put_text(page->out, text, page->markdown);
	fputc('\n', page->out);
}

void gate_put_readable(FILE *out, const struct gate *gate, bool markdown)
{
	struct page page = { out, markdown };
	bool judged = gate->request.judge;

	if (markdown)
		fprintf(out, "### tenure %s\n\n", judged ? "check" : "diff");
	for (enum gate_role role = 0; role < ROLE_COUNT; role++)
		put_recording(&page, gate, role);
	for (size_t n = 0; n < gate->comparison_count; n++)
		put_table(&page, &gate->comparisons[n], judged);
	if (judged || gate->remark_count)
		fputc('\n', out);
	gate_each_message(gate, put_message, &page);
	if (judged)
		fprintf(out, markdown ? "\n**%s**\n" : "%s\n", gate_summary(gate).text);
}
