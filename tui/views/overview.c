/* The first screen: sizes, the headline figures, the latest collections and what is wrong. */
#include <math.h>
#include <sys/param.h>

#include "tui/views/gauges.h"
#include "tui/views/parts.h"

#define NAME_WIDTH 4
#define FIGURE_WIDTH 9
#define PARTS_LEAST_WIDTH 70
#define PEAK_LEAST_WIDTH 90
/* The rows of the tightest layout that leaves nothing out, findings aside. */
#define TIGHT_ROWS 16

static const struct space {
	const char *name, *size, *free, *collections;
	enum role role;
} spaces[] = {
	{ "gen0", "gen0_bytes", "gen0_free_bytes", "gen0_only", ROLE_GEN0 },
	{ "gen1", "gen1_bytes", "gen1_free_bytes", "gen1_only", ROLE_GEN1 },
	{ "gen2", "gen2_bytes", "gen2_free_bytes", "gen2_collections", ROLE_GEN2 },
	{ "LOH", "loh_bytes", "loh_free_bytes", NULL, ROLE_LOH },
};

#define SPACE_COUNT ((int)(sizeof(spaces) / sizeof(*spaces)))

struct space_row {
	struct area name, size, live, free, collections, chart, peak;
};

/* The figures stand on the chart's base line. */
static struct space_row lay_out_space(struct area area)
{
	int part_width = area.width >= PARTS_LEAST_WIDTH ? FIGURE_WIDTH : 0;
	struct area peak = take_right(&area, area.width >= PEAK_LEAST_WIDTH ? FIGURE_WIDTH : 0);
	struct area figures = take_left(&area, NAME_WIDTH + 2 * (FIGURE_WIDTH + part_width) + 2);
	struct area line = take_bottom(&figures, 1);
	struct space_row row = { .chart = area, .peak = take_bottom(&peak, 1) };

	row.name = take_left(&line, NAME_WIDTH);
	row.size = take_left(&line, FIGURE_WIDTH);
	row.live = take_left(&line, part_width);
	row.free = take_left(&line, part_width);
	row.collections = take_left(&line, FIGURE_WIDTH);
	return row;
}

static void draw_space_headings(struct area line, const struct model *model)
{
	struct space_row row = lay_out_space(line);

	put_right(&row.size, ROLE_FAINT, "size");
	put_right(&row.live, ROLE_FAINT, "live");
	put_right(&row.free, ROLE_FAINT, "free");
	put_right(&row.collections, ROLE_FAINT, "GCs");
	put_right(&row.peak, ROLE_FAINT, "peak");
	put_right(&row.chart, ROLE_FAINT, "%s", fmt_clock(model->cursor_ns, 0));
	put_whole(&row.chart, ROLE_FAINT, "%s earlier", fmt_ns(model_window_ns(model)));
}

static void draw_space(struct area area, struct model *model, const struct space *space)
{
	const struct result *now = model_query(model, "now");
	double size = result_number(now, 0, space->size), gaps = result_number(now, 0, space->free);
	struct space_row row = lay_out_space(area);
	double peak = draw_history(row.chart, model, space->role, space->size, false);

	put(&row.name, space->role, "%s", space->name);
	put_right(&row.size, isnan(size) ? ROLE_FAINT : ROLE_STRONG, "%s", fmt_bytes(size));
	put_right(&row.live, isnan(gaps) ? ROLE_FAINT : ROLE_PLAIN, "%s", fmt_bytes(size - gaps));
	put_right(&row.free, gaps > 0 ? ROLE_PLAIN : ROLE_FAINT, "%s", fmt_bytes(gaps));
	if (space->collections)
		put_right(&row.collections, ROLE_PLAIN, "%s",
			  fmt_count(result_number(now, 0, space->collections)));
	put_right(&row.peak, ROLE_FAINT, "%s", fmt_bytes(peak));
}

static void draw_heap(struct area *area, struct model *model, int chart_rows)
{
	const struct result *now = model_query(model, "now");
	struct area rule = draw_section(area, "Heap");
	double size = result_number(now, 0, "heap_bytes");

	put(&rule, isnan(size) ? ROLE_FAINT : ROLE_STRONG, "%s  ", fmt_bytes(size));
	put_known(&rule, "committed", UNIT_BYTES, result_number(now, 0, "committed_bytes"));
	put_known(&rule, "resident", UNIT_BYTES, result_number(now, 0, "rss_bytes"));
	put_known(&rule, "limit", UNIT_BYTES, result_number(now, 0, "limit_bytes"));
	put_known(&rule, "threads", UNIT_COUNT, result_number(now, 0, "threads"));
	put_known(&rule, "handles", UNIT_COUNT, result_number(now, 0, "handles"));
	draw_space_headings(take_top(area, 1), model);
	for (int i = 0; i < SPACE_COUNT; i++)
		draw_space(take_top(area, chart_rows), model, &spaces[i]);
}

static void draw_overview(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	struct model *model = &dashboard->model;
	int spare = MAX(0, area.height - TIGHT_ROWS - 4);
	int gap = spare >= 12, heap_rows = 1 + spare / 14, tile_rows = 3 + spare / 7;
	struct area findings = take_bottom(
		&area, MIN(findings_summary_rows(model), area.height - TIGHT_ROWS - spare * 3 / 4));

	(void)state;
	draw_heap(&area, model, heap_rows);
	take_top(&area, gap);
	draw_gauges(take_top(&area, tile_rows), model, GAUGE_LOH_FRAGMENTATION,
		    GAUGE_FINALIZER_QUEUE, GAUGE_TIME_IN_GC);
	take_top(&area, gap);
	draw_gauges(take_top(&area, tile_rows), model, GAUGE_ALLOCATION, GAUGE_PROMOTION,
		    GAUGE_CARDS);
	take_top(&area, gap);
	take_bottom(&area, gap);
	draw_table(area, model, &collections_table, 0, NULL);
	draw_findings_summary(findings, model);
}

const struct view overview_view = {
	.key = '1',
	.name = "Overview",
	.help = "overview: sizes, rates, the latest collections and the findings",
	.draw = draw_overview,
	.shows_findings = true,
};
