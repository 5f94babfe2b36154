/* The list of processes that `tenure top` offers when it is given none. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tui/loop.h"
#include "tui/widgets/widgets.h"

#define RESCAN_MS 2000

struct picker {
	struct candidate *candidates;
	int count;
	struct list list;
};

static pid_t selected_pid(const struct picker *picker)
{
	return picker->count ? picker->candidates[picker->list.selected].pid : 0;
}

/* The selection stays on its process, or near where that was. */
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
	for (int i = 0; i < count; i++)
		if (candidates[i].pid == pid)
			picker->list.selected = i;
	return 0;
}

static void draw_picker(struct picker *picker, struct area area)
{
	struct area title = take_top(&area, 1), bar = take_bottom(&area, 1);
	struct area line = take_top(&area, 1);

	put(&title, ROLE_TITLE, "tenure ");
	put(&title, ROLE_STRONG, "Choose a process to watch");
	put_hint(&bar, "↑↓", "select");
	put_hint(&bar, "Enter", "watch");
	put_hint(&bar, "q", "quit");
	paint(line, ROLE_HEADING);
	put(&line, ROLE_HEADING, "%8s  %-8s %9s  %s", "PID", "Runtime", "Resident", "Command");
	if (!picker->count)
		draw_placeholder(
			area,
			"No process that you may watch is running. To launch one: tenure top -- COMMAND");
	picker->list.page_rows = MAX(1, area.height);
	list_keep_in_view(&picker->list, picker->count);
	for (int i = picker->list.top; i < picker->count && area.height; i++) {
		const struct candidate *candidate = &picker->candidates[i];
		enum role role = i == picker->list.selected ? ROLE_SELECTED : ROLE_PLAIN;

		line = take_top(&area, 1);
		paint(line, role);
		put(&line, role, "%8d  %-8s %9s  %s", candidate->pid, candidate->runtime,
		    fmt_bytes(candidate->rss_bytes), candidate->command);
	}
}

pid_t picker_run(struct terminal *terminal, int (*list)(struct candidate **candidates),
		 const volatile sig_atomic_t *stop)
{
	struct picker picker = { 0 };
	int key = INPUT_NONE, result = 0;

	while (!result && !*stop && key != 'q' && key != INPUT_ESCAPE && key != INPUT_HANG_UP) {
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
		list_move(&picker.list, key);
	}
	free(picker.candidates);
	return result;
}
