/* A snapshot to browse: down the retaining paths, by type, or from object to object. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tui/dashboard.h"
#include "tui/widgets/widgets.h"

#define MOST_PLACES 64
#define PATH_ROWS 4

static const struct column step_columns[] = {
	{ "Root or field", "step", FORMAT_TEXT, 0, 0, false },
	{ "Type", "type", FORMAT_TEXT, 0, 60, false },
	{ "Objects", "objects", FORMAT_COUNT, 13, 76, false },
	{ "Own size", "bytes", FORMAT_BYTES, 10, 90, false },
	{ "Leads to", "total_bytes", FORMAT_BYTES, 10, 0, false },
	{ "Share", "share", FORMAT_METER, 16, 110, false },
	{ 0 },
};

#define HOLDING_COLUMNS(title, field)                                                 \
	(const struct column[])                                                       \
	{                                                                             \
		{ title, field, FORMAT_TEXT, 0, 0, false },                           \
			{ "Objects", "objects", FORMAT_COUNT, 13, 70, false },        \
			{ "Own size", "bytes", FORMAT_BYTES, 10, 50, false },         \
			{ "Retained", "retained_bytes", FORMAT_BYTES, 10, 0, false }, \
			{ "Share", "share", FORMAT_METER, 16, 110, false },           \
		{                                                                     \
			0                                                             \
		}                                                                     \
	}

static const struct column object_columns[] = {
	{ "Link", "relation", FORMAT_TEXT, 0, 0, false },
	{ "Id", "id", FORMAT_ID, 10, 60, false },
	{ "Type or root", "type", FORMAT_TEXT, 0, 0, false },
	{ "Own size", "size_bytes", FORMAT_BYTES, 10, 76, false },
	{ "Retained", "retained_bytes", FORMAT_BYTES, 10, 0, false },
	{ "Share", "share", FORMAT_METER, 16, 110, false },
	{ 0 },
};

#define TABLE(name, table_columns, field)                                \
	{                                                                \
		.query = name, .columns = table_columns, .order = field, \
		.empty = "There is nothing here."                        \
	}

/* Each has a table to start from, and one for whatever is opened. */
static const struct {
	const char *name, *column;
	struct table first, opened;
} modes[] = {
	{ "Paths from the roots", "path", TABLE("snapshot_steps", step_columns, "total_bytes"),
	  TABLE("snapshot_steps", step_columns, "total_bytes") },
	{ "Types", "type",
	  TABLE("snapshot_types", HOLDING_COLUMNS("Type", "type"), "retained_bytes"),
	  TABLE("snapshot_type_paths", HOLDING_COLUMNS("Path", "path"), "retained_bytes") },
	{ "Objects that retain most", "type",
	  TABLE("snapshot_retainers", object_columns + 1, "retained_bytes"),
	  TABLE("snapshot_neighbours", object_columns, "retained_bytes") },
};

#define MODE_COUNT ((int)(sizeof(modes) / sizeof(*modes)))

struct place {
	int64_t id; /* 0 for none */
	char title[256];
	struct list list_before;
};

struct trail {
	int64_t snapshot;
	struct place selected; /* where Enter leads, as last drawn */
	struct place places[MOST_PLACES];
	int depth;
};

static void start_over(struct view_state *state)
{
	struct trail *trail = state->data;

	state->list = (struct list){ 0 };
	if (trail)
		trail->depth = 0;
}

static void draw_summary(struct area *area, const struct result *snapshot)
{
	struct area rule = draw_section(area, "Heap snapshot");

	put(&rule, ROLE_STRONG, "#%" PRId64 " ", result_integer(snapshot, 0, "id"));
	if (!result_integer(snapshot, 0, "complete"))
		put(&rule, ROLE_BAD, "INCOMPLETE ");
	put_figure(&rule, "at", ROLE_PLAIN,
		   clock_format(result_number(snapshot, 0, "time_ns"), 1).text);
	put_known(&rule, "live", UNIT_BYTES, result_number(snapshot, 0, "bytes"));
	put_known(&rule, "objects", UNIT_COUNT, result_number(snapshot, 0, "objects"));
	put_figure(&rule, "taken on", ROLE_PLAIN, result_text(snapshot, 0, "reason"));
}

static void note_selection(struct trail *trail, const struct view_state *state,
			   const struct result *rows)
{
	struct place *place = &trail->selected;
	int row = state->list.selected;
	const char *name;

	place->id = result_integer(rows, row, "opens") ? result_integer(rows, row, "id") : 0;
	if (!place->id)
		return;
	name = result_text(rows, row, modes[state->mode].column);
	if (state->mode == MODE_COUNT - 1)
		snprintf(place->title, sizeof(place->title), "#%" PRId64 " %s", place->id, name);
	else
		snprintf(place->title, sizeof(place->title), "%s", name);
}

static void draw_heap(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	const struct result *snapshot = model_query(&dashboard->model, "snapshot"), *rows;
	struct trail *trail = state->data = state->data ?: calloc(1, sizeof(*trail));
	int64_t id = result_integer(snapshot, 0, "id") & INT32_MAX;
	const struct place *place;
	struct area title, path;

	if (!trail || !id) {
		draw_placeholder(
			area,
			"This run has no heap snapshot. While top watches a program, S takes one.");
		return;
	}
	if (trail->snapshot != id)
		start_over(state);
	trail->snapshot = id;
	place = trail->depth ? &trail->places[trail->depth - 1] : NULL;
	draw_summary(&area, snapshot);
	title = take_top(&area, 1);
	put(&title, ROLE_STRONG, " %s", place ? place->title : modes[state->mode].name);
	path = take_bottom(&area, area.height > 2 * PATH_ROWS ? PATH_ROWS : 0);
	rows = draw_table(area, &dashboard->model,
			  place ? &modes[state->mode].opened : &modes[state->mode].first,
			  id << 32 | (place ? place->id : 0), &state->list);
	note_selection(trail, state, rows);
	draw_section(&path, "Held through");
	take_left(&path, 1);
	put_wrapped(&path, ROLE_PLAIN, result_text(rows, state->list.selected, "path"));
}

static void open_selected(struct dashboard *dashboard, int key)
{
	struct view_state *state = &dashboard->states[VIEW_heap];
	struct trail *trail = state->data;

	(void)key;
	if (!trail || !trail->selected.id) {
		dashboard_reply(dashboard, "This row leads no further.");
		return;
	}
	/* On a long walk the way back skips the oldest places but the first. */
	if (trail->depth == MOST_PLACES)
		memmove(trail->places + 1, trail->places + 2,
			(size_t)(--trail->depth - 1) * sizeof(*trail->places));
	trail->selected.list_before = state->list;
	trail->places[trail->depth++] = trail->selected;
	trail->selected.id = 0;
	state->list = (struct list){ 0 };
}

static void go_back(struct dashboard *dashboard, int key)
{
	struct view_state *state = &dashboard->states[VIEW_heap];
	struct trail *trail = state->data;

	(void)key;
	if (trail && trail->depth)
		state->list = trail->places[--trail->depth].list_before;
}

static void next_mode(struct dashboard *dashboard, int key)
{
	struct view_state *state = &dashboard->states[VIEW_heap];

	(void)key;
	state->mode = (state->mode + 1) % MODE_COUNT;
	start_over(state);
}

static bool has_snapshot(struct dashboard *dashboard)
{
	return model_query(&dashboard->model, "snapshot")->count;
}

const struct view heap_view = {
	.key = '8',
	.name = "Heap",
	.help = "a snapshot's retaining paths, types, objects and dominators",
	.offered = has_snapshot,
	.draw = draw_heap,
	.destroy = free,
	.bindings =
		(const struct binding[]){
			{ { INPUT_ENTER },
			  "Enter",
			  "open",
			  "open the selected row",
			  open_selected },
			{ { INPUT_BACKSPACE, 'u' },
			  "u",
			  "back",
			  "go back; also Backspace",
			  go_back },
			{ { 'b' },
			  "b",
			  "browse by",
			  "browse by path, by type or by object",
			  next_mode },
			{ .keys = { 0 } },
		},
};
