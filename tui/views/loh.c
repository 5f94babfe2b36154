/* The large object heap as a map of objects and holes, and who fills it. */
#include <math.h>
#include <sys/param.h>

#include "tui/views/gauges.h"
#include "tui/views/parts.h"

#define FULL 255

static const struct column columns[] = {
	{ "Type", "type", FORMAT_TEXT, 0, 0, false },
	{ "Site", "site", FORMAT_TEXT, 0, 56, false },
	{ "Allocated", "bytes", FORMAT_BYTES, 10, 0, true },
	{ "Error", "error_ratio", FORMAT_RATIO, 7, 96, false },
	{ "Objects", "objects", FORMAT_COUNT, 10, 110, true },
	{ "Each", "object_bytes", FORMAT_BYTES, 9, 0, true },
	{ "Died", "dead_bytes", FORMAT_BYTES, 9, 90, true },
	{ 0 },
};

static const struct table table = { "allocations", columns, "bytes",
				    "No large object was sampled in this window." };

struct map {
	const uint8_t *cells;
	int count;
	int hole_start, hole_end; /* the longest stretch of empty cells */
};

static void find_widest_hole(struct map *map)
{
	for (int start = 0, end = 0; end < map->count; end++) {
		if (map->cells[end]) {
			start = end + 1;
		} else if (end + 1 - start > map->hole_end - map->hole_start) {
			map->hole_start = start;
			map->hole_end = end + 1;
		}
	}
}

/* One character for the cells from `first` up to `end`. */
static void draw_spot(struct area spot, const struct map *map, int first, int end)
{
	int64_t used = 0, room = (int64_t)(end - first) * FULL;

	for (int i = first; i < end; i++)
		used += map->cells[i];
	if (first >= map->hole_start && end <= map->hole_end)
		fill(spot, ROLE_WARNING, 'o');
	else if (!used)
		fill(spot, ROLE_FAINT, L'·');
	else
		fill(spot, ROLE_LOH, used * 4 >= room * 3 ? L'▇' : L'▃');
}

static void draw_legend(struct area line, double resolution_bytes)
{
	put(&line, ROLE_LOH, "▇");
	put(&line, ROLE_FAINT, " objects  ");
	put(&line, ROLE_LOH, "▃");
	put(&line, ROLE_FAINT, " partly used  · hole  ");
	put(&line, ROLE_WARNING, "o");
	put(&line, ROLE_FAINT, " widest hole  ");
	put_known(&line, "resolution", UNIT_BYTES, resolution_bytes);
}

static void draw_map(struct area area, struct model *model)
{
	const struct result *row = model_query(model, "loh_map");
	struct area rule = draw_section(&area, "Map"), legend = take_bottom(&area, 1);
	double age_ns = (double)model->cursor_ns - result_number(row, 0, "time_ns");
	int64_t spots = (int64_t)area.width * area.height;
	struct map map = { 0 };

	map.cells = result_blob(row, 0, "cells", &map.count);
	if (result_number(model_query(model, "now"), 0, "loh_bytes") == 0) {
		draw_placeholder(area, "The large object heap is empty.");
		return;
	}
	if (!map.count || !spots) {
		draw_placeholder(area, "There is no map of the large object heap at this point.");
		return;
	}
	put_known(&rule, "objects", UNIT_COUNT, result_number(row, 0, "objects"));
	put_known(&rule, "holes", UNIT_COUNT, result_number(row, 0, "holes"));
	if (age_ns > STALE_NS)
		put(&rule, ROLE_WARNING, "as it was %s earlier ", fmt_ns(age_ns));
	find_widest_hole(&map);
	for (int64_t spot = 0; area.height;) {
		for (struct area line = take_top(&area, 1); line.width; spot++) {
			int first = (int)(spot * map.count / spots);

			draw_spot(take_left(&line, 1), &map, first,
				  MAX(first + 1, (int)((spot + 1) * map.count / spots)));
		}
	}
	draw_legend(legend,
		    result_number(row, 0, "cell_bytes") * fmax(1, map.count / (double)spots));
}

static void draw_loh(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	struct model *model = &dashboard->model;

	draw_gauges(take_top(&area, gauge_rows(area.height)), model, GAUGE_LOH_SIZE,
		    GAUGE_LOH_FRAGMENTATION, GAUGE_LOH_ALLOCATION);
	draw_map(take_top(&area, MIN(area.height * 2 / 3, 22)), model);
	draw_table(area, model, &table, BY_TYPE | BY_SITE | LARGE_ONLY, &state->list);
}

const struct view loh_view = {
	.key = '4',
	.name = "LOH",
	.help = "the large object heap: a map of objects and holes, and who fills it",
	.draw = draw_loh,
};
