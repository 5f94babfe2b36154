/* A figure with its history across the window: the overview's tiles, which other views reuse. */
#ifndef TUI_VIEWS_GAUGES_H
#define TUI_VIEWS_GAUGES_H

#include "tui/dashboard.h"
#include "tui/widgets/widgets.h"

enum gauge_id {
	GAUGE_LOH_FRAGMENTATION,
	GAUGE_FINALIZER_QUEUE,
	GAUGE_TIME_IN_GC,
	GAUGE_ALLOCATION,
	GAUGE_PROMOTION,
	GAUGE_CARDS,
	GAUGE_LOH_SIZE,
	GAUGE_LOH_ALLOCATION,
	GAUGE_FINALIZERS_RUN,
	GAUGE_END,
};

/* Side by side; the list ends with GAUGE_END. */
void draw_gauge_row(struct area area, struct model *model, const enum gauge_id *ids);
#define draw_gauges(area, model, ...) \
	draw_gauge_row(area, model, (const enum gauge_id[]){ __VA_ARGS__, GAUGE_END })
/* The rows that a view of this height can spare for gauges. */
int gauge_rows(int view_height);

/* Charts a column of the query "series", or how fast it grows. Gives the peak. */
double draw_history(struct area area, struct model *model, enum role role, const char *column,
		    bool as_rate);

#endif
