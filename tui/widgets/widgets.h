/* The small parts that views are made of. A NAN is a figure that is not available. */
#ifndef TUI_WIDGETS_WIDGETS_H
#define TUI_WIDGETS_WIDGETS_H

#include "storage/text/units.h"
#include "tui/screen/canvas.h"

/* Cuts a row off `area` and rules it under a title. Gives the part of the rule after the title. */
struct area draw_section(struct area *area, const char *title);
/* "label value", with a gap after it; nothing if it does not fit whole. */
void put_figure(struct area *line, const char *label, enum role role, const char *value);
/* Likewise, but nothing for a figure that is not available. */
void put_known(struct area *line, const char *label, enum unit unit, double value);
/* Faint text in the middle of an area that has nothing else to show. */
void draw_placeholder(struct area area, const char *text);

/* `share` of `steps`, where anything above zero shows. */
int cells_for(double share, int steps);
/* A horizontal bar, filled by `share` from 0 to 1. */
void draw_meter(struct area area, enum role role, double share);
/* A column for each value, `area.width` of them, from zero to `top`. */
void draw_chart(struct area area, enum role role, const double *values, double top);
/* The largest value; NAN when there is none. */
double chart_peak(const double *values, int count);

enum role generation_role(double generation);
/* ROLE_STRONG below `warning`, then the colours of alarm. */
enum role level_role(double value, double warning, double bad);

/* A moment of a run as m:ss or h:mm:ss, with `decimals` of a second. */
struct unit_text clock_format(double time_ns, int decimals);
#define fmt_clock(time_ns, decimals) (clock_format((double)(time_ns), decimals).text)
/* Reads that, a bare number of seconds, or a duration such as 1h30m. */
int clock_parse(const char *text, int64_t *time_ns);

/* "1.50 MB/s" */
struct unit_text rate_format(enum unit unit, double per_second);
#define fmt_rate(unit, per_second) (rate_format(unit, per_second).text)

#endif
