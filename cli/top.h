/* What the two halves of `tenure top` share: top.c shows a history, and top_live.c records one. */
#ifndef CLI_TOP_H
#define CLI_TOP_H

#include "cli/waiting.h"
#include "tui/loop.h"

struct top {
	const char *file; /* to replay; NULL when live */
	const char *at;
	int64_t run;
	enum view_id view;
	bool once, ascii;

	struct terminal *terminal; /* NULL when printing, and once the screen is left */
	struct messages messages;
	struct dashboard dashboard;
	struct recording recording;
	struct waiting waiting;
};

/* Runs the dashboard on a history until the user quits, or prints one frame of it. */
int top_show(struct top *top, const char *path, const struct host *host, struct problem *problem);
/* Call before printing anything. */
void top_leave_screen(struct top *top);

/* Records top->recording while showing it. Gives the exit status. */
int top_watch(struct top *top);

#endif
