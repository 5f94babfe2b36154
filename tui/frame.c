/* What surrounds every view: the title, the tabs, the status line and the key bar. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tui/dashboard.h"
#include "tui/output.h"
#include "tui/widgets/key_bar.h"
#include "tui/widgets/widgets.h"

#define LEAST_WIDTH 40
#define LEAST_HEIGHT 10
#define REPLY_SHOWN_NS (4 * NS_PER_S)
#define MESSAGE_SHOWN_NS (8 * NS_PER_S)
#define SOURCE_LEAST_WIDTH 44
#define TIMELINE_LEAST_WIDTH 36

/* How old the sizes on show are: the run may have fallen silent, or its detail be rolled up. */
static double age_ns(struct model *model)
{
	double age =
		(double)model->cursor_ns - result_number(model_query(model, "now"), 0, "time_ns");

	if (model->recording && model->motion == MOTION_FOLLOWING)
		age += (double)(model->now_ns - model->heard_ns);
	return age;
}

static void put_badge(struct area *line, enum role role, const char *text)
{
	put_right(line, role, " %s ", text);
	take_right(line, 1);
}

static void put_state(struct area *line, struct model *model)
{
	const char *ended = result_text(&model->info, 0, "ended");
	double lost = result_number(&model->info, 0, "lost_events");

	if (model->motion == MOTION_PAUSED)
		put_badge(line, ROLE_BADGE_WARNING, "PAUSED");
	else if (model->motion == MOTION_PLAYING)
		put_badge(line, ROLE_BADGE_GOOD, "PLAYING");
	else if (model->recording)
		put_badge(line, ROLE_BADGE_GOOD, "LIVE");
	else if (!*ended)
		put_badge(line, ROLE_BADGE_BAD, "recording cut");
	else
		put_badge(line,
			  result_integer(&model->info, 0, "exit_code") ||
					  result_integer(&model->info, 0, "exit_signal")
				  ? ROLE_BADGE_BAD
				  : ROLE_SELECTED,
			  ended);
	if (age_ns(model) > STALE_NS)
		put_badge(line, ROLE_BADGE_WARNING, "STALE");
	if (model_scope(model).from_ns < result_integer(&model->info, 0, "detail_from_ns") ||
	    result_integer(&model->info, 0, "dropped_rows"))
		put_badge(line, ROLE_SELECTED, "THINNED");
	if (lost > 0) {
		put_right(line, ROLE_BADGE_BAD, " %s LOST ", fmt_count(lost));
		take_right(line, 1);
	}
}

static const char *transport_name(const char *transport)
{
	if (!strcmp(transport, "bpf"))
		return "eBPF";
	return strcmp(transport, "shm") ? transport : "shared ring";
}

/* The command less the folders before the program's name. */
static const char *short_command(const char *command)
{
	const char *slash = memrchr(command, '/', strcspn(command, " "));

	return slash ? slash + 1 : command;
}

static void put_source(struct area *line, const struct result *run)
{
	put_right(line, ROLE_FAINT, " %s ", transport_name(result_text(run, 0, "transport")));
	if (strcmp(result_text(run, 0, "runtime"), "tenure") != 0)
		put_right(line, ROLE_FAINT, " %s ·", result_text(run, 0, "runtime"));
	if (result_integer(run, 0, "pid"))
		put_right(line, ROLE_FAINT, " pid %" PRId64 " ·", result_integer(run, 0, "pid"));
}

static void draw_title(struct area line, struct model *model)
{
	const struct result *run = &model->info;

	put(&line, ROLE_TITLE, "tenure ");
	if (!model->run)
		return;
	put_state(&line, model);
	if (line.width >= SOURCE_LEAST_WIDTH)
		put_source(&line, run);
	if (result_integer(run, 0, "runs") > 1)
		put_right(&line, ROLE_PLAIN, " run %" PRId64 " ", model->run);
	take_right(&line, 1);
	put(&line, ROLE_STRONG, "%s", short_command(result_text(run, 0, "command")));
}

enum tab_size { TABS_FULL, TABS_SHORT, TABS_TIGHT, TABS_KEYS_ONLY };

static bool put_tabs(struct area line, struct dashboard *dashboard, enum tab_size size)
{
	const char *space = size < TABS_TIGHT ? " " : "";

	fill(line, ROLE_PLAIN, ' ');
	for (enum view_id id = 0; id < VIEW_COUNT; id++) {
		const struct view *view = views[id];
		bool current = id == dashboard->view;
		const char *name =
			size > TABS_FULL && view->short_name ? view->short_name : view->name;

		if (!dashboard_offers(dashboard, id))
			continue;
		if (size == TABS_KEYS_ONLY && !current)
			name = "";
		if (!put_whole(&line, current ? ROLE_SELECTED : ROLE_KEY, "%s%c", space,
			       view->key) ||
		    !put_whole(&line, current ? ROLE_SELECTED : ROLE_PLAIN, "%s%s ", space, name))
			return false;
	}
	return true;
}

static void draw_tabs(struct area line, struct dashboard *dashboard)
{
	for (enum tab_size size = TABS_FULL; size <= TABS_KEYS_ONLY; size++)
		if (put_tabs(line, dashboard, size))
			return;
}

/* The whole run as a line, with the window thick and the cursor at its end. */
static void draw_timeline(struct area line, const struct model *model)
{
	struct scope scope = model_scope(model);
	double length_ns = (double)model->duration_ns + 1;
	int from, to;

	put_right(&line, ROLE_FAINT, "  window %s", fmt_ns(model_window_ns(model)));
	if (model->motion != MOTION_FOLLOWING)
		put_right(&line, ROLE_FAINT, " of %s", fmt_clock(model->duration_ns, 0));
	put_right(&line, ROLE_STRONG, " %s",
		  fmt_clock(model->cursor_ns, model->motion == MOTION_PAUSED ? 3 : 1));
	if (model->motion == MOTION_FOLLOWING)
		length_ns = (double)scope.to_ns;
	from = (int)((double)scope.from_ns / length_ns * (line.width - 1));
	to = (int)(fmin((double)scope.to_ns / length_ns, 1) * (line.width - 1));
	fill(take_left(&line, from), ROLE_FAINT, L'─');
	fill(take_left(&line, to - from), ROLE_GEN1, L'━');
	fill(take_left(&line, 1), ROLE_TITLE, L'●');
	fill(line, ROLE_FAINT, L'─');
}

static void put_collection_under_way(struct area *line, const struct result *busy)
{
	bool background = result_integer(busy, 0, "background");

	put(line, background ? ROLE_GEN2 : ROLE_BAD,
	    "%s #%" PRId64 " (gen%" PRId64 ") under way for %s%s  ",
	    background ? "Background collection" : "Collection", result_integer(busy, 0, "seq"),
	    result_integer(busy, 0, "generation"), fmt_ns(result_number(busy, 0, "running_ns")),
	    background ? "" : ": the program is stopped");
}

/* Says the one most urgent thing. */
static void put_status(struct area *line, struct dashboard *dashboard, bool with_messages)
{
	struct model *model = &dashboard->model;
	const struct result *busy = model_query(model, "collection_under_way");
	double age = age_ns(model);
	struct message message;
	bool news = with_messages &&
		    messages_get(dashboard->messages, 0, model->now_ns, &message) &&
		    model->now_ns - message.seen_ns < MESSAGE_SHOWN_NS;

	if (model->err)
		put(line, ROLE_BAD, "%s  ", model->problem.text);
	else if (*dashboard->reply && model->now_ns - dashboard->reply_ns < REPLY_SHOWN_NS)
		put(line, ROLE_WARNING, "%s  ", dashboard->reply);
	else if (busy->count && !(news && result_integer(busy, 0, "background")))
		put_collection_under_way(line, busy);
	else if (news)
		put(line, message.alert ? ROLE_BAD : ROLE_PLAIN, "%s  ", message.text);
	else if (age > STALE_NS)
		put(line, ROLE_WARNING, "These figures are %s old  ", fmt_ns(age));
}

static void draw_status(struct area line, struct dashboard *dashboard, bool with_messages)
{
	put_status(&line, dashboard, with_messages);
	if (dashboard->model.run && line.width >= TIMELINE_LEAST_WIDTH)
		draw_timeline(line, &dashboard->model);
}

static void put_hints(struct area *bar, const struct binding *binding)
{
	for (; binding && binding->keys[0]; binding++)
		if (binding->hint)
			put_hint(bar, binding->label, binding->hint);
}

static void draw_key_bar(struct area bar, struct dashboard *dashboard)
{
	const struct list *list = &dashboard->states[dashboard->view].list;

	if (dashboard->prompt.label) {
		put_prompt(&bar, dashboard->prompt.label, dashboard->prompt.text);
		return;
	}
	if (dashboard->help_open) {
		put_hint(&bar, "↑↓", "scroll");
		put_hint(&bar, "Esc", "back");
		return;
	}
	if (*list->filter) {
		put(&bar, ROLE_BADGE_WARNING, " filter: %s ", list->filter);
		take_left(&bar, 1);
	}
	put_hint(&bar, "?", "help");
	put_hint(&bar, "q", "quit");
	if (list->table) {
		put_hint(&bar, "s", "sort");
		put_hint(&bar, "/", "filter");
	}
	put_hints(&bar, views[dashboard->view]->bindings);
	put_hints(&bar, dashboard->host.bindings);
	put_hints(&bar, general_bindings);
}

/* A command may build or print for long before it starts a collector. */
static void draw_waiting(struct area area, struct dashboard *dashboard)
{
	const struct output *output = dashboard->host.output;

	if (output && output_size_bytes(output))
		views[VIEW_output]->draw(dashboard, &dashboard->states[VIEW_output],
					 take_bottom(&area, area.height - 3));
	draw_placeholder(area, dashboard->host.waiting ?: "This history holds no run.");
}

static void draw_body(struct area area, struct dashboard *dashboard)
{
	if (dashboard->help_open)
		draw_help(dashboard, area);
	else if (!dashboard->model.run && dashboard->view != VIEW_output)
		draw_waiting(area, dashboard);
	else
		views[dashboard->view]->draw(dashboard, &dashboard->states[dashboard->view], area);
}

void dashboard_draw(struct dashboard *dashboard, struct canvas *canvas)
{
	struct area area = canvas_area(canvas), key_bar, status;

	model_trim(&dashboard->model);
	if (area.width < LEAST_WIDTH || area.height < LEAST_HEIGHT) {
		put_wrapped(&area, ROLE_PLAIN,
			    "Too small: tenure top needs 40x10. Press q to quit.");
		return;
	}
	draw_title(take_top(&area, 1), &dashboard->model);
	draw_tabs(take_top(&area, 1), dashboard);
	key_bar = take_bottom(&area, 1);
	status = take_bottom(&area, 1);
	draw_body(area, dashboard);
	/* Only now is it known whether the view has a table, and whether a query failed. */
	draw_key_bar(key_bar, dashboard);
	draw_status(status, dashboard, true);
}

int dashboard_print(struct dashboard *dashboard, int width, int height, bool ascii, FILE *out)
{
	struct model *model = &dashboard->model;
	struct canvas canvas = { 0 };
	struct area area, status;

	if (canvas_reset(&canvas, width, height, ascii))
		return problem_set(&model->problem, -ENOMEM, "out of memory");
	if (views[dashboard->view]->shows_findings)
		model_judge(model);
	area = canvas_area(&canvas);
	draw_title(take_top(&area, 1), model);
	status = take_top(&area, 1);
	draw_body(area, dashboard);
	draw_status(status, dashboard, false);
	if (!model->err)
		canvas_print(&canvas, out);
	canvas_destroy(&canvas);
	return model->err;
}
