/* The runs of the history: recordings, repeats, and the children of a launched program. */
#include "tui/dashboard.h"

static const struct column columns[] = {
	{ "Run", "id", FORMAT_ID, 5, 0, false },
	{ "PID", "pid", FORMAT_ID, 8, 60, false },
	{ "Started (UTC)", "started_at", FORMAT_TEXT, 20, 100, false },
	{ "Length", "duration_ns", FORMAT_NS, 8, 0, false },
	{ "GCs", "collections", FORMAT_COUNT, 10, 70, false },
	{ "Lost", "lost_events", FORMAT_COUNT, 8, 120, false },
	{ "Ended", "ended", FORMAT_TEXT, 0, 76, false },
	{ "Runtime", "runtime", FORMAT_TEXT, 9, 130, false },
	{ "Command", "command", FORMAT_TEXT, 0, 0, false },
	{ 0 },
};

static const struct table table = { "runs", columns, "id", "This history holds no run." };

/* The state's mode is the id of the selected run. */
static void draw_runs(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	const struct result *rows = draw_table(area, &dashboard->model, &table, 0, &state->list);

	state->mode = (int)result_integer(rows, state->list.selected, "id");
}

static void open_run(struct dashboard *dashboard, int key)
{
	(void)key;
	if (model_choose_run(&dashboard->model, dashboard->states[VIEW_runs].mode))
		dashboard->view = VIEW_overview;
}

static bool has_several_runs(struct dashboard *dashboard)
{
	return result_integer(&dashboard->model.info, 0, "runs") > 1;
}

const struct view runs_view = {
	.key = '0',
	.name = "Runs",
	.help = "the runs in this history",
	.offered = has_several_runs,
	.draw = draw_runs,
	.bindings =
		(const struct binding[]){
			{ { INPUT_ENTER }, "Enter", "open", "look at the selected run", open_run },
			{ .keys = { 0 } },
		},
};
