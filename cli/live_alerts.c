#include "cli/live_alerts.h"

#include <stdio.h>

#include "storage/analysis/gate/alerts.h"
#include "storage/writer.h"

static void on_alert(void *arg, const char *alert)
{
	const struct live_alerts *live = arg;
	const struct watch_options *watch = &live->options->watch;
	char text[520];

	snprintf(text, sizeof(text), "ALERT %s", alert);
	if (live->show)
		live->show(watch->notice_arg, text);
	else
		watch_notice(watch, "%s", text);
}

static void on_begin(void *arg, int64_t run, const struct run_info *info)
{
	struct live_alerts *live = arg;

	(void)info;
	live->run = run;
	live->open_runs++;
	live->settled = false;
}

static void on_end(void *arg, int64_t run, const struct run_end *end)
{
	struct live_alerts *live = arg;

	(void)run;
	(void)end;
	live->open_runs--;
}

static void on_committed(void *arg)
{
	struct live_alerts *live = arg;
	struct problem problem;

	if (!live->alerts || !live->run || live->settled)
		return;
	live->settled = !live->open_runs;
	if (alerts_update(live->alerts, writer_db(live->options->writer), live->run, live->settled,
			  &problem)) {
		watch_notice(&live->options->watch, "alerts have stopped: %s", problem.text);
		live_alerts_close(live);
	}
}

int live_alerts_open(struct live_alerts *live, struct session_options *options,
		     struct problem *problem)
{
	if (!live->budget_path)
		return 0;
	live->options = options;
	live->hooks = (struct session_hooks){ .begin = on_begin,
					      .end = on_end,
					      .committed = on_committed,
					      .arg = live,
					      .next = options->hooks.next };
	options->hooks.next = &live->hooks;
	return alerts_open(&live->alerts, live->budget_path, on_alert, live, problem);
}

void live_alerts_close(struct live_alerts *live)
{
	alerts_close(live->alerts);
	live->alerts = NULL;
}
