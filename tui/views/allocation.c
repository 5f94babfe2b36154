/* Who allocates, and whose objects survive: by type, by site, or by both. */
#include <inttypes.h>
#include <sys/param.h>

#include "tui/views/gauges.h"
#include "tui/views/parts.h"

#define FUNCTION_WIDTH 30

static const struct column columns[] = {
	{ "Type", "type", FORMAT_TEXT, 0, 0, false },
	{ "Site", "site", FORMAT_TEXT, 0, 56, false },
	{ "Allocated", "bytes", FORMAT_BYTES, 10, 0, true },
	{ "Error", "error_ratio", FORMAT_RATIO, 7, 94, false },
	{ "Share", "share", FORMAT_METER, 16, 136, false },
	{ "Objects", "objects", FORMAT_COUNT, 14, 120, true },
	{ "To gen1", "gen1_bytes", FORMAT_BYTES, 9, 90, true },
	{ "To gen2", "gen2_bytes", FORMAT_BYTES, 9, 0, true },
	{ "Died old", "dead_bytes", FORMAT_BYTES, 9, 104, true },
	{ 0 },
};

static const struct table table = { "allocations", columns, "bytes",
				    "No allocation was sampled in this window." };

static const struct {
	enum grouping grouping;
	const char *name;
} modes[] = { { BY_TYPE | BY_SITE, "by type and site" },
	      { BY_TYPE, "by type" },
	      { BY_SITE, "by site" } };

static void draw_stack(struct area area, struct model *model, const struct result *rows, int row)
{
	const struct result *frames =
		model_query(model, "stack", .item = result_integer(rows, row, "stack_id"));
	struct area rule = draw_section(&area, "Heaviest stack");

	if (!rows->count)
		return;
	put_figure(&rule, "of", ROLE_STRONG, result_text(rows, row, "type"));
	put_known(&rule, "error", UNIT_RATIO, result_number(rows, row, "error_ratio"));
	if (!frames->count)
		put(&area, ROLE_FAINT, " The runtime gave no stack.");
	for (int i = 0; i < frames->count && area.height; i++) {
		struct area line = take_top(&area, 1), name = take_left(&line, FUNCTION_WIDTH);

		put(&name, i ? ROLE_PLAIN : ROLE_STRONG, " %s", result_text(frames, i, "name"));
		if (result_integer(frames, i, "line"))
			put(&line, ROLE_PLAIN, " %s:%" PRId64, result_text(frames, i, "file"),
			    result_integer(frames, i, "line"));
		else
			put(&line, ROLE_FAINT, " %s", result_text(frames, i, "module"));
	}
}

static void draw_allocation(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	struct model *model = &dashboard->model;
	struct area gauges = take_top(&area, gauge_rows(area.height));
	struct area stack = take_bottom(&area, MIN(area.height / 3, 14));
	struct area rule = draw_section(&area, "Allocation and promotion");
	const struct result *rows;

	draw_gauges(gauges, model, GAUGE_ALLOCATION, GAUGE_PROMOTION);
	put(&rule, ROLE_FAINT, "%s, from samples ", modes[state->mode].name);
	rows = draw_table(area, model, &table, modes[state->mode].grouping, &state->list);
	draw_stack(stack, model, rows, state->list.selected);
}

static void regroup(struct dashboard *dashboard, int key)
{
	struct view_state *state = &dashboard->states[VIEW_allocation];

	(void)key;
	state->mode = (state->mode + 1) % (int)(sizeof(modes) / sizeof(*modes));
	state->list.selected = 0;
}

const struct view allocation_view = {
	.key = '3',
	.name = "Allocation",
	.short_name = "Alloc",
	.help = "allocation and promotion by type and by site, with the stack",
	.draw = draw_allocation,
	.bindings =
		(const struct binding[]){
			{ { 'b' }, "b", "group", "group by type, by site or by both", regroup },
			{ .keys = { 0 } },
		},
};
