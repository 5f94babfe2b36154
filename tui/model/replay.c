/* Moving through a history: the cursor, the window and the choice of run. */
#include <sys/param.h>

#include "tui/model/model.h"

#define LIVE_WINDOW_STEP_NS (10 * NS_PER_S)
#define MOST_LIVE_WINDOW_NS (60 * NS_PER_S)
#define MINUTE_MS 60000LL
#define HOUR_MS (60 * MINUTE_MS)

static const int64_t windows_ms[] = {
	10,
	20,
	50,
	100,
	200,
	500,
	1000,
	2000,
	5000,
	10000,
	20000,
	30000,
	MINUTE_MS,
	2 * MINUTE_MS,
	5 * MINUTE_MS,
	10 * MINUTE_MS,
	30 * MINUTE_MS,
	HOUR_MS,
	3 * HOUR_MS,
	8 * HOUR_MS,
	24 * HOUR_MS,
	72 * HOUR_MS,
	168 * HOUR_MS,
	720 * HOUR_MS,
};

/* The first round window of at least that length, or the last. */
static size_t window_index(int64_t length_ns)
{
	size_t i = 0;

	while (i + 1 < sizeof(windows_ms) / sizeof(*windows_ms) &&
	       windows_ms[i] * NS_PER_MS < length_ns)
		i++;
	return i;
}

static int64_t round_window_ns(int64_t length_ns)
{
	return windows_ms[window_index(length_ns)] * NS_PER_MS;
}

int64_t model_window_ns(const struct model *model)
{
	if (model->zoom_ns)
		return model->zoom_ns;
	if (!model->recording)
		return MAX(model->duration_ns, NS_PER_MS);
	return MIN(roundup(model->duration_ns + 1, LIVE_WINDOW_STEP_NS), MOST_LIVE_WINDOW_NS);
}

void model_zoom(struct model *model, bool closer)
{
	int64_t window_ns = model_window_ns(model);
	size_t index = window_index(window_ns);

	if (closer)
		model->zoom_ns = MIN(window_ns, windows_ms[index ? index - 1 : 0] * NS_PER_MS);
	else if (model->recording || round_window_ns(window_ns + 1) < model->duration_ns)
		model->zoom_ns = round_window_ns(window_ns + 1);
	else
		model->zoom_ns = 0;
}

void model_pause(struct model *model)
{
	model->motion = MOTION_PAUSED;
	model->run_chosen = model->run;
}

void model_seek(struct model *model, int64_t time_ns)
{
	model_pause(model);
	model->cursor_ns = MAX(0, MIN(time_ns, model->duration_ns));
	if (time_ns >= model->duration_ns)
		model->motion = MOTION_FOLLOWING;
}

void model_toggle_pause(struct model *model)
{
	bool finished = !model->recording && model->cursor_ns >= model->duration_ns;

	if (finished)
		model_seek(model, 0);
	if (finished || model->motion == MOTION_PAUSED)
		model->motion = model->recording ? MOTION_FOLLOWING : MOTION_PLAYING;
	else
		model_pause(model);
}

bool model_seek_collection(struct model *model, int64_t seq)
{
	const struct result *found = model_query(model, "collection_moment", .item = seq);

	if (!found->count)
		return false;
	model_seek(model, result_integer(found, 0, "time_ns"));
	model_pause(model);
	return true;
}

void model_step(struct model *model, bool forward)
{
	const struct result *near = model_query(model, "neighbours");
	int64_t latest = result_integer(near, 0, "latest");
	int64_t seq = result_integer(near, 0, forward ? "next" : "previous");
	int64_t latest_ns = result_integer(model_query(model, "collection_moment", .item = latest),
					   0, "time_ns");

	if (!forward && latest && latest_ns < model->cursor_ns)
		seq = latest;
	if (!model_seek_collection(model, seq))
		model_seek(model, forward ? model->duration_ns : 0);
}

bool model_choose_run(struct model *model, int64_t run)
{
	if (!model_query(model, "run_exists", .item = run)->count)
		return false;
	model->run = run;
	model->run_chosen = true;
	model->heard_ns = 0;
	model->motion = MOTION_FOLLOWING;
	model->zoom_ns = 0;
	model_update(model, model->now_ns);
	return true;
}

void model_next_run(struct model *model, bool forward)
{
	model_choose_run(model, result_integer(model_query(model, "neighbours"), 0,
					       forward ? "next_run" : "previous_run"));
}
