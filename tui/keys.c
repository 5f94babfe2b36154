/* What the keys do. The help and the key bar are drawn from the same tables. */
#include <math.h>
#include <string.h>

#include "tui/dashboard.h"
#include "tui/widgets/key_bar.h"
#include "tui/widgets/widgets.h"

#define SEEKS_PER_WINDOW 10

static struct list *current_list(struct dashboard *dashboard)
{
	return dashboard->help_open ? &dashboard->help : &dashboard->states[dashboard->view].list;
}

static void quit(struct dashboard *dashboard, int key)
{
	(void)key;
	dashboard->quit = true;
}

static void open_help(struct dashboard *dashboard, int key)
{
	(void)key;
	dashboard->help_open = true;
	dashboard->help.selected = 0;
}

static void next_view(struct dashboard *dashboard, int key)
{
	enum view_id view = dashboard->view;

	do
		view = (view + (key == INPUT_TAB ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT;
	while (!dashboard_offers(dashboard, view));
	dashboard->view = view;
}

static void scroll_list(struct dashboard *dashboard, int key)
{
	list_move(current_list(dashboard), key);
	if (!dashboard->help_open && views[dashboard->view]->pauses_on_scroll)
		model_pause(&dashboard->model);
}

static bool has_table(struct dashboard *dashboard)
{
	if (!current_list(dashboard)->table)
		dashboard_reply(dashboard, "This view has no table to sort or filter.");
	return current_list(dashboard)->table;
}

static void sort(struct dashboard *dashboard, int key)
{
	if (has_table(dashboard))
		list_sort_next(current_list(dashboard), key != '<');
}

static void reverse(struct dashboard *dashboard, int key)
{
	struct list *list = current_list(dashboard);

	(void)key;
	if (has_table(dashboard)) {
		list->reversed = !list->reversed;
		list->selected = 0;
	}
}

static void set_filter(struct dashboard *dashboard, const char *text)
{
	struct list *list = current_list(dashboard);

	snprintf(list->filter, sizeof(list->filter), "%s", text);
	list->selected = 0;
}

static void filter(struct dashboard *dashboard, int key)
{
	if (key == INPUT_ESCAPE) {
		set_filter(dashboard, "");
	} else if (has_table(dashboard)) {
		dashboard->prompt = (struct prompt){ .label = "Filter", .changed = set_filter };
		memcpy(dashboard->prompt.text, current_list(dashboard)->filter, FILTER_BYTES);
	}
}

static void toggle_pause(struct dashboard *dashboard, int key)
{
	(void)key;
	model_toggle_pause(&dashboard->model);
}

static void seek(struct dashboard *dashboard, int key)
{
	struct model *model = &dashboard->model;
	int64_t distance_ns = model_window_ns(model) / SEEKS_PER_WINDOW;

	model_seek(model, model->cursor_ns + (key == INPUT_LEFT ? -distance_ns : distance_ns));
}

static void seek_end(struct dashboard *dashboard, int key)
{
	model_seek(&dashboard->model, key == INPUT_HOME ? 0 : dashboard->model.duration_ns);
}

static void step(struct dashboard *dashboard, int key)
{
	model_step(&dashboard->model, key == '.');
	dashboard->states[VIEW_collections].list.selected = 0;
}

static void zoom(struct dashboard *dashboard, int key)
{
	model_zoom(&dashboard->model, key != '-');
}

static void next_run(struct dashboard *dashboard, int key)
{
	model_next_run(&dashboard->model, key == ']');
}

bool dashboard_go_to(struct dashboard *dashboard, const char *place)
{
	int64_t time_ns;
	double seq;

	place += strspn(place, " ");
	if (*place == '#' && !unit_parse(UNIT_COUNT, place + 1, &seq) && seq == floor(seq)) {
		if (model_seek_collection(&dashboard->model, (int64_t)seq))
			return true;
		dashboard_reply(dashboard, "this run holds no collection %s", place);
		return false;
	}
	if (clock_parse(place, &time_ns)) {
		dashboard_reply(dashboard,
				"'%s' is neither a time (1:30, 90s) nor a collection (#120)",
				place);
		return false;
	}
	model_seek(&dashboard->model, time_ns);
	return true;
}

static void go_to_entered(struct dashboard *dashboard, const char *text)
{
	if (*text && dashboard_go_to(dashboard, text))
		dashboard->states[VIEW_collections].list.selected = 0;
}

static void go_to(struct dashboard *dashboard, int key)
{
	(void)key;
	dashboard->prompt = (struct prompt){ .label = "Go to (1:30, 90s or #collection)",
					     .entered = go_to_entered };
}

const struct binding general_bindings[] = {
	{ { '?', INPUT_F1 }, "?", NULL, "this help", open_help },
	{ { 'q', INPUT_F10 }, "q", NULL, "quit; a launched program is asked to end", quit },
	{ { INPUT_TAB, INPUT_BACK_TAB },
	  "Tab",
	  NULL,
	  "next view; with Shift, previous",
	  next_view },
	{ { ' ', 'p' }, "Space", "pause", "pause, or resume; in a replay, play", toggle_pause },
	{ { INPUT_LEFT, INPUT_RIGHT }, "←→", "seek", "seek by a tenth of the window", seek },
	{ { '+', '-', '=' }, "+-", "zoom", "shorter or longer window", zoom },
	{ { ',', '.' }, ",.", "step", "previous or next collection", step },
	{ { 'g' }, "g", "go to", "go to a time or a collection", go_to },
	{ { INPUT_HOME, INPUT_END },
	  "Home End",
	  NULL,
	  "start of the run, or its end and follow it",
	  seek_end },
	{ { '[', ']' }, "[ ]", NULL, "previous or next run in the history", next_run },
	{ { INPUT_UP, INPUT_DOWN }, "↑↓", NULL, "select a row, or scroll", scroll_list },
	{ { INPUT_PAGE_UP, INPUT_PAGE_DOWN },
	  "PgUp PgDn",
	  NULL,
	  "the same by a page",
	  scroll_list },
	{ { '<', '>', 's' }, "s < >", NULL, "sort by another column", sort },
	{ { 'r' }, "r", NULL, "reverse the order", reverse },
	{ { '/', INPUT_ESCAPE }, "/", NULL, "filter the rows; Esc clears the filter", filter },
	{ .keys = { 0 } },
};

static void edit_prompt(struct dashboard *dashboard, int key)
{
	struct prompt *prompt = &dashboard->prompt;

	edit_line(prompt->text, sizeof(prompt->text), key);
	if (prompt->changed)
		prompt->changed(dashboard, prompt->text);
	if (key == INPUT_ENTER || key == INPUT_ESCAPE)
		prompt->label = NULL;
	if (key == INPUT_ENTER && prompt->entered)
		prompt->entered(dashboard, prompt->text);
}

static const struct binding *find_binding(const struct binding *binding, int key)
{
	for (; binding && binding->keys[0]; binding++)
		for (size_t i = 0; i < sizeof(binding->keys) / sizeof(*binding->keys); i++)
			if (binding->keys[i] == key)
				return binding;
	return NULL;
}

static void press_in_help(struct dashboard *dashboard, int key)
{
	const struct binding *binding = find_binding(general_bindings, key);

	if (binding && binding->act == scroll_list)
		scroll_list(dashboard, key);
	else
		dashboard->help_open = false;
}

static void press_in_view(struct dashboard *dashboard, int key)
{
	const struct binding *binding = find_binding(views[dashboard->view]->bindings, key);

	binding = binding ?: find_binding(dashboard->host.bindings, key);
	binding = binding ?: find_binding(general_bindings, key);
	if (binding)
		binding->act(dashboard, key);
	for (enum view_id view = 0; !binding && view < VIEW_COUNT; view++)
		if (views[view]->key == key && dashboard_offers(dashboard, view))
			dashboard->view = view;
}

void dashboard_press(struct dashboard *dashboard, int key)
{
	if (key == INPUT_NONE || key == INPUT_REDRAW)
		return;
	dashboard->reply[0] = '\0';
	if (key == INPUT_HANG_UP)
		dashboard->quit = true;
	else if (dashboard->prompt.label)
		edit_prompt(dashboard, key);
	else if (dashboard->help_open)
		press_in_help(dashboard, as_arrow(key));
	else
		press_in_view(dashboard, as_arrow(key));
}
