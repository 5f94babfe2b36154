/* When to update and when to draw. Between the two, the dashboard sleeps in a read of the keyboard.
 */
#include "tui/loop.h"

#include <errno.h>
#include <sys/param.h>

#define STARTING_INTERVAL_NS (10 * NS_PER_MS)
#define LIVELY_INTERVAL_NS (250 * NS_PER_MS)
#define BUSY_INTERVAL_NS (500 * NS_PER_MS)
#define QUIET_INTERVAL_NS NS_PER_S
#define STARTING_FOR_NS NS_PER_S
#define LIVELY_FOR_NS (3 * NS_PER_S)
/* A frame that was costly to make is followed by a rest this many times as long. */
#define REST_FACTOR 10
#define LONGEST_REST_NS (8 * NS_PER_S)
/* Findings can take a while, so they wait until the keys have been still. */
#define SETTLE_MS 60

/* Until the next update, after one that took `cost_ns` of CPU time. */
static int64_t interval_ns(struct model *model, int64_t open_ns, int64_t cost_ns)
{
	const struct result *now = model_query(model, "now");
	int64_t least_ns = QUIET_INTERVAL_NS;

	if (!now->count && open_ns < STARTING_FOR_NS)
		return STARTING_INTERVAL_NS;
	if (model->motion == MOTION_PLAYING || open_ns < LIVELY_FOR_NS)
		least_ns = LIVELY_INTERVAL_NS;
	else if (model->recording && result_number(now, 0, "allocated_rate") > 0)
		least_ns = BUSY_INTERVAL_NS;
	return MAX(least_ns, MIN(cost_ns * REST_FACTOR, LONGEST_REST_NS));
}

static int show(struct dashboard *dashboard, struct terminal *terminal)
{
	struct canvas *canvas = terminal_canvas(terminal);

	if (!canvas)
		return -ENOMEM;
	dashboard_draw(dashboard, canvas);
	terminal_show(terminal);
	return 0;
}

static int ms_until(int64_t time_ns)
{
	return (int)(MAX(0, time_ns - clock_read_ns(CLOCK_MONOTONIC) + NS_PER_MS - 1) / NS_PER_MS);
}

/* A key that starts or stops the clock takes effect from this moment, not from the last update. */
static void press(struct dashboard *dashboard, int key, int64_t *due_ns)
{
	struct model *model = &dashboard->model;
	enum motion before = model->motion;

	dashboard_press(dashboard, key);
	if (model->motion != before) {
		model->now_ns = clock_read_ns(CLOCK_MONOTONIC);
		*due_ns = 0;
	}
}

int dashboard_run(struct dashboard *dashboard, struct terminal *terminal,
		  const volatile sig_atomic_t *stop)
{
	struct model *model = &dashboard->model;
	int64_t opened_ns = clock_read_ns(CLOCK_MONOTONIC), due_ns = 0;

	while (!dashboard->quit && !*stop) {
		int64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
		int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		bool due = start_ns >= due_ns;
		int err, key;

		if (due)
			dashboard_update(dashboard, start_ns);
		err = show(dashboard, terminal);
		if (err)
			return err;
		if (due)
			due_ns = start_ns +
				 interval_ns(model, start_ns - opened_ns,
					     clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);

		key = terminal_read(terminal, MIN(SETTLE_MS, ms_until(due_ns)));
		if (!key && views[dashboard->view]->shows_findings && model_judge(model))
			continue;
		if (!key && !*stop)
			key = terminal_read(terminal, ms_until(due_ns));
		if (key)
			press(dashboard, key, &due_ns);
	}
	return 0;
}
