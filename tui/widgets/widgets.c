#include "tui/widgets/widgets.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "storage/text/escape.h"

#define EIGHTHS 8

struct area draw_section(struct area *area, const char *title)
{
	struct area rule = take_top(area, 1);

	fill(rule, ROLE_FAINT, L'─');
	put(&rule, ROLE_TITLE, "%s ", title);
	return rule;
}

void put_figure(struct area *line, const char *label, enum role role, const char *value)
{
	if (text_width(label) + 1 + text_width(value) > line->width)
		return;
	put(line, ROLE_FAINT, "%s ", label);
	put(line, role, "%s", value);
	put(line, ROLE_PLAIN, "  ");
}

void put_known(struct area *line, const char *label, enum unit unit, double value)
{
	if (!isnan(value))
		put_figure(line, label, ROLE_PLAIN, unit_format(unit, value).text);
}

void draw_placeholder(struct area area, const char *text)
{
	take_top(&area, (area.height - 1) / 2);
	take_left(&area, (area.width - text_width(text)) / 2);
	put_wrapped(&area, ROLE_FAINT, text);
}

int cells_for(double share, int steps)
{
	return share > 0 ? MAX(1, (int)lround(fmin(share, 1) * steps)) : 0;
}

void draw_meter(struct area area, enum role role, double share)
{
	fill(take_left(&area, cells_for(share, area.width)), role, L'■');
	fill(area, ROLE_FAINT, L'·');
}

void draw_chart(struct area area, enum role role, const double *values, double top)
{
	/* The last eighth stays clear, which keeps stacked charts apart. */
	int steps = area.height * EIGHTHS - 1;

	for (; area.width && area.height; values++) {
		struct area column = take_left(&area, 1);
		int level = cells_for(*values / top, steps);

		if (!level && !isnan(*values))
			fill(take_bottom(&column, 1), ROLE_FAINT, L'▁');
		for (; level > 0; level -= EIGHTHS)
			fill(take_bottom(&column, 1), role, L'▁' + MIN(level, EIGHTHS) - 1);
	}
}

double chart_peak(const double *values, int count)
{
	double peak = NAN;

	for (int i = 0; i < count; i++)
		peak = fmax(peak, values[i]);
	return peak;
}

enum role generation_role(double generation)
{
	if (generation == 0)
		return ROLE_GEN0;
	if (generation == 1)
		return ROLE_GEN1;
	return generation == 2 ? ROLE_GEN2 : ROLE_PLAIN;
}

enum role level_role(double value, double warning, double bad)
{
	if (isnan(value))
		return ROLE_FAINT;
	if (value >= bad)
		return ROLE_BAD;
	return value >= warning ? ROLE_WARNING : ROLE_STRONG;
}

struct unit_text clock_format(double time_ns, int decimals)
{
	struct unit_text out = { "n/a" };
	unsigned int seconds;
	int used;

	if (!(time_ns >= 0 && time_ns < 1e18))
		return out;
	seconds = (unsigned int)(time_ns / 1e9);
	if (seconds < 3600)
		used = sprintf(out.text, "%u:%02u", seconds / 60, seconds % 60);
	else
		used = sprintf(out.text, "%u:%02u:%02u", seconds / 3600, seconds / 60 % 60,
			       seconds % 60);
	if (decimals) {
		snprintf(out.text + used, sizeof(out.text) - (size_t)used, ".%09u",
			 (unsigned int)fmod(time_ns, 1e9));
		out.text[used + 1 + decimals] = '\0';
	}
	return out;
}

int clock_parse(const char *text, int64_t *time_ns)
{
	double value = 0;
	char *end;

	if (unit_parse(UNIT_NS, text, &value)) {
		value = 0;
		do {
			double part = strtod(text, &end);

			if (end == text || !(part >= 0))
				return -EINVAL;
			value = value * 60 + part * 1e9;
			text = end + 1;
		} while (*end == ':');
		if (end[strspn(end, " ")])
			return -EINVAL;
	}
	if (value >= 1e18)
		return -ERANGE;
	*time_ns = llround(value);
	return 0;
}

struct unit_text rate_format(enum unit unit, double per_second)
{
	struct unit_text out = unit_format(unit, per_second);
	size_t used = strlen(out.text);

	if (!isnan(per_second))
		snprintf(out.text + used, sizeof(out.text) - used, "/s");
	return out;
}
