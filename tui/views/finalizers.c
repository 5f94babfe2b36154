/* The finalizer thread: its queue, its pace, what it is running, and the slowest types. */
#include "tui/views/gauges.h"

static const struct column columns[] = {
	{ "Type", "type", FORMAT_TEXT, 0, 0, false },
	{ "Runs", "runs", FORMAT_COUNT, 12, 56, false },
	{ "Total", "total_ns", FORMAT_NS, 9, 0, false },
	{ "Share", "share", FORMAT_METER, 12, 80, false },
	{ "Mean", "mean_ns", FORMAT_NS, 9, 66, false },
	{ "Slowest", "max_ns", FORMAT_PAUSE, 9, 0, false },
	{ 0 },
};

static const struct table table = { "finalizers", columns, "total_ns",
				    "No finalizer finished in this window." };

static void draw_running(struct area *area, struct model *model)
{
	const struct result *busy = model_query(model, "finalizer_under_way");
	const struct result *now = model_query(model, "now");
	double running_ns = result_number(busy, 0, "running_ns");
	double queue = result_number(now, 0, "finalizer_queue");
	double rate = result_number(now, 0, "finalizer_rate");
	struct area rule = draw_section(area, "Running now"), line = take_top(area, 1);

	if (queue > 0 && rate > 0)
		put_known(&rule, "the last in the queue waits", UNIT_NS, queue / rate * NS_PER_S);
	if (!busy->count) {
		if (queue > 0)
			put(&line, ROLE_FAINT,
			    " The queue is not empty, but no finalizer was seen to last 100 ms.");
		else
			put(&line, ROLE_FAINT,
			    queue == 0 ? " Nothing: the queue is empty." : " n/a");
		return;
	}
	put(&line, ROLE_STRONG, " %s", result_text(busy, 0, "type"));
	put(&line, ROLE_FAINT, " for ");
	put(&line, level_role(running_ns, 100 * NS_PER_MS, NS_PER_S), "%s", fmt_ns(running_ns));
	if (queue > 0)
		put(&line, ROLE_FAINT, ", with %s waiting", fmt_count(queue));
}

static void draw_finalizers(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	struct model *model = &dashboard->model;

	draw_gauges(take_top(&area, 2 * gauge_rows(area.height)), model, GAUGE_FINALIZER_QUEUE,
		    GAUGE_FINALIZERS_RUN);
	draw_running(&area, model);
	draw_table(area, model, &table, 0, &state->list);
}

const struct view finalizers_view = {
	.key = '5',
	.name = "Finalizers",
	.help = "finalizers: the queue, the one running now and the slowest types",
	.draw = draw_finalizers,
};
