/* The list of processes that `tenure top` offers when it is given none. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tui/loop.h"
#include "tui/widgets/key_bar.h"
#include "tui/widgets/widgets.h"

#define RESCAN_MS 2000

struct picker {
	struct candidate *candidates; /* those that match the filter come first */
	int count, matching;
	struct list list;
	bool filtering;
};

static pid_t selected_pid(const struct picker *picker)
{
	return picker->matching ? picker->candidates[picker->list.selected].pid : 0;
}

static bool matches(const struct candidate *candidate, const char *filter)
{
	char text[sizeof(candidate->command) + 64];

	snprintf(text, sizeof(text), "%d %s %s", candidate->pid, candidate->runtime,
		 candidate->command);
	return strcasestr(text, filter);
}

static int matches_first(const void *left, const void *right, void *filter)
{
	const struct candidate *a = left, *b = right;

	return matches(b, filter) - matches(a, filter) ?: a->pid - b->pid;
}

/* The selection stays on process `pid`, or near where that was. */
static void arrange(struct picker *picker, pid_t pid)
{
	qsort_r(picker->candidates, (size_t)picker->count, sizeof(*picker->candidates),
		matches_first, picker->list.filter);
	picker->matching = 0;
	for (int i = 0; i < picker->count && matches(&picker->candidates[i], picker->list.filter);
	     i++) {
		picker->matching++;
		if (picker->candidates[i].pid == pid)
			picker->list.selected = i;
	}
}

static int rescan(struct picker *picker, int (*list)(struct candidate **candidates))
{
	pid_t pid = selected_pid(picker);
	struct candidate *candidates;
	int count = list(&candidates);

	if (count < 0)
		return count;
	free(picker->candidates);
	picker->candidates = candidates;
	picker->count = count;
	arrange(picker, pid);
	return 0;
}

static void draw_key_bar(const struct picker *picker, struct area bar)
{
	if (picker->filtering) {
		put_prompt(&bar, "Filter", picker->list.filter);
		return;
	}
	put_hint(&bar, "↑↓", "select");
	put_hint(&bar, "Enter", "watch");
	put_hint(&bar, "/", "filter");
	put_hint(&bar, "q", "quit");
}

static void draw_picker(struct picker *picker, struct area area)
{
	struct area title = take_top(&area, 1), line = take_top(&area, 1);

	put(&title, ROLE_TITLE, "tenure ");
	put(&title, ROLE_STRONG, "Choose a process to watch");
	draw_key_bar(picker, take_bottom(&area, 1));
	paint(line, ROLE_HEADING);
	put(&line, ROLE_HEADING, "%8s  %-8s %9s  %s", "PID", "Runtime", "Resident", "Command");
	if (!picker->count)
		draw_placeholder(
			area,
			"No process that you may watch is running. To launch one: tenure top -- COMMAND");
	picker->list.page_rows = MAX(1, area.height);
	list_keep_in_view(&picker->list, picker->matching);
	for (int i = picker->list.top; i < picker->matching && area.height; i++) {
		const struct candidate *candidate = &picker->candidates[i];
		enum role role = i == picker->list.selected ? ROLE_SELECTED : ROLE_PLAIN;

		line = take_top(&area, 1);
		paint(line, role);
		put(&line, role, "%8d  %-8s %9s  %s", candidate->pid, candidate->runtime,
		    fmt_bytes(candidate->rss_bytes), candidate->command);
	}
}

/* False when the user gives up. */
static bool press(struct picker *picker, int key)
{
	if (picker->filtering) {
		edit_line(picker->list.filter, sizeof(picker->list.filter), key);
		arrange(picker, selected_pid(picker));
		picker->filtering = key != INPUT_ESCAPE;
	} else if (key == 'q' || key == INPUT_ESCAPE) {
		return false;
	}
	picker->filtering |= key == '/';
	list_move(&picker->list, picker->filtering ? key : as_arrow(key));
	return key != INPUT_HANG_UP;
}

pid_t picker_run(struct terminal *terminal, int (*list)(struct candidate **candidates),
		 const volatile sig_atomic_t *stop)
{
	struct picker picker = { 0 };
	int key = INPUT_NONE, result = 0;

	do {
		struct canvas *canvas = terminal_canvas(terminal);

		if (!canvas || !key)
			result = canvas ? rescan(&picker, list) : -ENOMEM;
		if (result)
			break;
		draw_picker(&picker, canvas_area(canvas));
		terminal_show(terminal);
		key = terminal_read(terminal, RESCAN_MS);
		if (key == INPUT_ENTER)
			result = selected_pid(&picker);
	} while (!result && !*stop && press(&picker, key));
	free(picker.candidates);
	return result;
}
