/*
 * What the dashboard looks at: one run of a history, a cursor in that run's time,
 * and the window that ends at the cursor. A live view is a replay whose cursor
 * follows the end. Everything comes from the history, and nothing here draws.
 */
#ifndef TUI_MODEL_MODEL_H
#define TUI_MODEL_MODEL_H

#include <time.h>

#include "storage/analysis/findings.h"
#include "tui/model/result.h"

#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL
/* Figures older than this are stale: a collector reports several times a second. */
#define STALE_NS (2 * NS_PER_S)

enum motion { MOTION_FOLLOWING, MOTION_PAUSED, MOTION_PLAYING };

struct model {
	sqlite3 *db; /* borrowed */
	int err;     /* the first failure since the last update, with its words in `problem` */
	struct problem problem;

	int64_t first_run;  /* earlier ones are shown only when chosen */
	int64_t run;	    /* 0 while there is none */
	bool run_chosen;    /* else the model moves on to whichever run matters most */
	struct result info; /* the run's row */
	int64_t duration_ns;
	bool recording;	  /* it has not ended, and it was growing while we watched */
	int64_t heard_ns; /* when it last grew, on the clock of now_ns */
	int64_t now_ns;

	enum motion motion;
	int64_t cursor_ns;
	int64_t zoom_ns; /* the window's length; 0 to fit it to the run */

	int64_t data_version;
	struct cached *cache;
	struct scope cached_scope;

	struct findings findings;
	struct scope findings_scope; /* what they were judged from; run is 0 before the first */
	int64_t findings_due_ns;
};

/* model.c */

int64_t clock_read_ns(clockid_t clock);

void model_init(struct model *model, sqlite3 *db);
void model_destroy(struct model *model);
/* Looks for new data and moves the cursor. `now_ns` is from any steady clock. */
void model_update(struct model *model, int64_t now_ns);
struct scope model_scope(const struct model *model);

/* Brings model->findings up to the cursor, unless that was done too recently. True if it did. */
bool model_judge(struct model *model);

/*
 * A statement "-- name: NAME" in a file under tui/model/. It gets the window as :run,
 * :from and :to, and as :slice the start of the first summary slice that this touches.
 * One whose rows never change starts with the line "-- lasting", and stays cached.
 */
struct request {
	const char *name;
	int64_t item, step; /* bound to :item and :step */
	int limit;	    /* on the rows; 0 for none */
	const char *order;  /* a column; NULL for the statement's own order */
	bool ascending;
	const char *filter; /* keeps the rows whose column `search` holds this, in any case */
};

/* Never NULL. It is cached, and lasts until the model moves, is updated or is trimmed. */
const struct result *model_request(struct model *model, const struct request *request);
#define model_query(model, ...) model_request(model, &(struct request){ .name = __VA_ARGS__ })
/* Call between frames. */
void model_trim(struct model *model);

/* replay.c. Moving the cursor pauses, but reaching the end follows it again. */

int64_t model_window_ns(const struct model *model);
void model_seek(struct model *model, int64_t time_ns);
/* False when the history does not hold that collection. */
bool model_seek_collection(struct model *model, int64_t seq);
/* To the next or the previous collection. */
void model_step(struct model *model, bool forward);
void model_zoom(struct model *model, bool closer);
void model_pause(struct model *model);
/* Pauses; or else plays, from the start if the cursor is at the end of a finished run. */
void model_toggle_pause(struct model *model);
/* False when there is no such run. */
bool model_choose_run(struct model *model, int64_t run);
void model_next_run(struct model *model, bool forward);

/* series.c */

/* A column of the query "series" across the window, as `count` values; NAN where unknown. */
void model_levels(struct model *model, const char *column, double *values, int count);
/* Likewise how fast a running total grows, per second. */
void model_rates(struct model *model, const char *column, double *values, int count);

#endif
