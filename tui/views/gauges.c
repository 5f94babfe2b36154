#include "tui/views/gauges.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "storage/text/escape.h"

/* `now` and the details' fields are columns of the query "now"; `series` is one of "series". */
struct gauge {
	const char *title, *now, *series;
	enum unit unit;
	bool cumulative; /* the series is a running total */
	enum role role;
	double warning, bad; /* 0 where no level is wrong in itself */
	struct detail {
		const char *label, *field;
		enum unit unit;
	} details[3];
};

static const struct gauge gauges[] = {
	[GAUGE_LOH_FRAGMENTATION] = { "LOH fragmentation",
				      "loh_free_ratio",
				      "loh_free_ratio",
				      UNIT_RATIO,
				      false,
				      ROLE_LOH,
				      0.5,
				      0.75,
				      { { "largest hole", "loh_largest_free_bytes", UNIT_BYTES },
					{ "free", "loh_free_bytes", UNIT_BYTES } } },
	[GAUGE_FINALIZER_QUEUE] = { "Finalizer queue",
				    "finalizer_queue",
				    "finalizer_queue",
				    UNIT_COUNT,
				    false,
				    ROLE_GEN2,
				    0,
				    0,
				    { { "runs/s", "finalizer_rate", UNIT_COUNT },
				      { "run", "finalizers_run", UNIT_COUNT } } },
	[GAUGE_TIME_IN_GC] = { "Time in GC",
			       "pause_ratio",
			       "pause_s",
			       UNIT_RATIO,
			       true,
			       ROLE_GEN1,
			       0.1,
			       0.3,
			       { { "GCs/s", "collection_rate", UNIT_COUNT },
				 { "paused", "pause_ns", UNIT_NS } } },
	[GAUGE_ALLOCATION] = { "Allocation",
			       "allocated_rate",
			       "allocated_bytes",
			       UNIT_BYTES,
			       true,
			       ROLE_GEN0,
			       0,
			       0,
			       { { "total", "allocated_bytes", UNIT_BYTES },
				 { "large", "loh_allocated_bytes", UNIT_BYTES } } },
	[GAUGE_PROMOTION] = { "Promotion",
			      "promoted_rate",
			      "promoted_bytes",
			      UNIT_BYTES,
			      true,
			      ROLE_GEN1,
			      0,
			      0,
			      { { "total", "promoted_bytes", UNIT_BYTES } } },
	[GAUGE_CARDS] = { "Dirty cards",
			  "card_rate",
			  "dirty_cards",
			  UNIT_COUNT,
			  true,
			  ROLE_GEN2,
			  0,
			  0,
			  { { "per GC", "cards_per_collection", UNIT_COUNT },
			    { "total", "dirty_cards", UNIT_COUNT } } },
	[GAUGE_LOH_SIZE] = { "LOH size",
			     "loh_bytes",
			     "loh_bytes",
			     UNIT_BYTES,
			     false,
			     ROLE_LOH,
			     0,
			     0,
			     { { "live", "loh_live_bytes", UNIT_BYTES },
			       { "free", "loh_free_bytes", UNIT_BYTES } } },
	[GAUGE_LOH_ALLOCATION] = { "Allocation",
				   "loh_allocated_rate",
				   "loh_allocated_bytes",
				   UNIT_BYTES,
				   true,
				   ROLE_GEN0,
				   0,
				   0,
				   { { "total", "loh_allocated_bytes", UNIT_BYTES } } },
	[GAUGE_FINALIZERS_RUN] = { "Finalizers run",
				   "finalizer_rate",
				   "finalizers_run",
				   UNIT_COUNT,
				   true,
				   ROLE_GEN0,
				   0,
				   0,
				   { { "total", "finalizers_run", UNIT_COUNT } } },
};

double draw_history(struct area area, struct model *model, enum role role, const char *column,
		    bool as_rate)
{
	double *values = area.width ? calloc((size_t)area.width, sizeof(*values)) : NULL, peak;

	if (!values)
		return NAN;
	(as_rate ? model_rates : model_levels)(model, column, values, area.width);
	peak = chart_peak(values, area.width);
	draw_chart(area, role, values, peak);
	free(values);
	return peak;
}

static struct unit_text gauge_format(const struct gauge *gauge, double value)
{
	if (gauge->cumulative && gauge->unit != UNIT_RATIO)
		return rate_format(gauge->unit, value);
	return unit_format(gauge->unit, value);
}

static void draw_gauge(struct area area, struct model *model, const struct gauge *gauge)
{
	const struct result *now = model_query(model, "now");
	double value = result_number(now, 0, gauge->now), peak;
	struct unit_text figure = gauge_format(gauge, value);
	struct area rule, details;
	char title[64];

	/* When the two do not fit, a cut title does less harm than a cut figure. */
	text_fit(title, sizeof(title), gauge->title,
		 MAX(0, area.width - text_width(figure.text) - 1));
	rule = draw_section(&area, title);
	details = take_top(&area, 1);
	peak = draw_history(area, model, gauge->role, gauge->series, gauge->cumulative);
	put(&rule, level_role(value, gauge->warning ?: INFINITY, gauge->bad ?: INFINITY), "%s",
	    figure.text);
	put(&rule, ROLE_PLAIN, " ");
	if (peak > 0 && rule.width > 16)
		put_right(&rule, ROLE_FAINT, " peak %s", gauge_format(gauge, peak).text);
	for (const struct detail *detail = gauge->details; detail->label; detail++)
		put_known(&details, detail->label, detail->unit,
			  result_number(now, 0, detail->field));
}

void draw_gauge_row(struct area area, struct model *model, const enum gauge_id *ids)
{
	int count = 0;

	while (ids[count] != GAUGE_END)
		count++;
	for (int i = 0; i < count; i++)
		draw_gauge(take_column(&area, count - i), model, &gauges[ids[i]]);
}

int gauge_rows(int view_height)
{
	return view_height < 14 ? 0 : MIN(view_height / 5, 10);
}
