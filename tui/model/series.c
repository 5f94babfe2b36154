/* Charts cost one index probe a column, however many records the window holds. */
#include <math.h>
#include <sys/param.h>

#include "tui/model/model.h"

static const struct result *load_series(struct model *model, int count)
{
	return model_query(model, "series", .item = count,
			   .step = MAX(1, model_window_ns(model) / MAX(1, count)));
}

/* Row 0 comes before the window, as the first column's base. */
void model_levels(struct model *model, const char *column, double *values, int count)
{
	const struct result *series = load_series(model, count);

	for (int i = 0; i < count; i++)
		values[i] = result_number(series, i + 1, column);
}

void model_rates(struct model *model, const char *column, double *values, int count)
{
	const struct result *series = load_series(model, count);
	int filled = 0;

	/* Columns that fall between the same two records share the slope between them. */
	for (int i = 0; i < count; i++) {
		/* The last column may be a sliver, too short for a rate of its own. */
		int base = i && i == count - 1 ? i - 1 : i;
		double elapsed_ns = result_number(series, i + 1, "time_ns") -
				    result_number(series, base, "time_ns");
		double growth =
			result_number(series, i + 1, column) - result_number(series, base, column);

		if (elapsed_ns == 0)
			continue;
		while (filled <= i)
			values[filled++] = growth * NS_PER_S / elapsed_ns;
	}
	for (; filled < count; filled++)
		values[filled] = filled ? values[filled - 1] : NAN;
}
