/* The window's collections, how their pauses are spread, and where the selected one's went. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "storage/slices.h"
#include "tui/views/parts.h"
#include "tui/widgets/widgets.h"

#define SIDE_BY_SIDE_WIDTH 160
#define SIDE_WIDTH 62
#define LABEL_WIDTH 9
#define MOST_BINS 32

static const struct column columns[] = {
	{ "GC", "seq", FORMAT_ID, 9, 0, false },
	{ "Time", "time_ns", FORMAT_CLOCK, 9, 60, false },
	{ "Gen", "generation", FORMAT_GENERATION, 5, 0, false },
	{ "Reason", "reason", FORMAT_TEXT, 0, 0, false },
	{ "Pause", "pause_ns", FORMAT_PAUSE, 8, 0, false },
	{ "To stop", "stop_ns", FORMAT_NS, 9, 126, false },
	{ "Promoted", "promoted_bytes", FORMAT_BYTES, 9, 70, false },
	{ "Survived", "survival_ratio", FORMAT_RATIO, 9, 98, false },
	{ "Cards", "dirty_cards", FORMAT_COUNT, 8, 90, false },
	{ "Pinned", "pinned_objects", FORMAT_COUNT, 7, 134, false },
	{ "Notes", "notes", FORMAT_TEXT, 0, 76, false },
	{ 0 },
};

const struct table collections_table = { "collections", columns, "seq",
					 "No collection in this window." };

static double bucket_middle_ns(int64_t low_ns)
{
	return ((double)low_ns + pause_bucket_start(pause_bucket(low_ns) + 1)) / 2;
}

/* The pause below which `share` of them lie, to within half a bucket. */
static double pause_quantile(const struct result *counts, double total, double share)
{
	double seen = 0;

	for (int i = 0; i < counts->count; i++) {
		seen += result_number(counts, i, "pauses");
		if (seen >= total * share)
			return fmin(bucket_middle_ns(result_integer(counts, i, "low_ns")),
				    result_number(counts, i, "max_pause_ns"));
	}
	return NAN;
}

/* Bins double from a microsecond, so that no stored bucket straddles two. The first has no floor.
 */
static double bin_low_ns(int bin)
{
	return ldexp(1024, bin);
}

static int bin_of(double pause_ns)
{
	int bin = 0;

	while (bin + 1 < MOST_BINS && bin_low_ns(bin + 1) <= pause_ns)
		bin++;
	return bin;
}

struct histogram {
	int first_bin, bins_per_row, rows;
	struct bar {
		double pauses, by_generation[3];
	} bars[MOST_BINS];
	double total, most;
};

static struct histogram count_pauses(const struct result *counts, int most_rows)
{
	struct histogram histogram = { .first_bin = bin_of(result_number(counts, 0, "low_ns")) };
	int bins = bin_of(result_number(counts, counts->count - 1, "low_ns")) -
		   histogram.first_bin + 1;

	histogram.bins_per_row = howmany(MAX(bins, 1), MAX(most_rows, 1));
	for (int i = 0; i < counts->count; i++) {
		int bin = bin_of(result_number(counts, i, "low_ns"));
		int row = MAX(0, bin - histogram.first_bin) / histogram.bins_per_row;
		int64_t generation = result_integer(counts, i, "generation");
		double pauses = result_number(counts, i, "pauses");
		struct bar *bar = &histogram.bars[row];

		bar->by_generation[generation == 1 || generation == 2 ? generation : 0] += pauses;
		bar->pauses += pauses;
		histogram.total += pauses;
		histogram.most = fmax(histogram.most, bar->pauses);
		histogram.rows = row + 1;
	}
	return histogram;
}

static void draw_bar(struct area line, const struct histogram *histogram, int row)
{
	const struct bar *bar = &histogram->bars[row];
	int bin = histogram->first_bin + row * histogram->bins_per_row, width;
	struct area label = take_left(&line, LABEL_WIDTH), count = take_left(&line, LABEL_WIDTH);

	put_right(&label, ROLE_PLAIN, "%s+", fmt_ns(bin ? bin_low_ns(bin) : 0));
	put_right(&count, bar->pauses ? ROLE_PLAIN : ROLE_FAINT, "%s ", fmt_count(bar->pauses));
	width = line.width - 2; /* each generation rounds up */
	for (int generation = 0; generation < 3; generation++)
		fill(take_left(&line,
			       cells_for(bar->by_generation[generation] / histogram->most, width)),
		     generation_role(generation), L'■');
}

static void draw_pauses(struct area area, struct model *model)
{
	const struct result *counts = model_query(model, "pause_counts");
	struct area rule = draw_section(&area, "Pauses"), line = take_top(&area, 1);
	struct histogram histogram = count_pauses(counts, area.height);

	put(&rule, ROLE_STRONG, "%s ", fmt_count(histogram.total));
	if (!counts->count)
		return;
	for (int generation = 2; generation >= 0 && rule.width > 6; generation--)
		put_right(&rule, generation_role(generation), " gen%d", generation);
	put_whole(&line, ROLE_PLAIN, "p50 ~%s ",
		  fmt_ns(pause_quantile(counts, histogram.total, 0.5)));
	put_whole(&line, ROLE_PLAIN, "p99 ~%s ",
		  fmt_ns(pause_quantile(counts, histogram.total, 0.99)));
	put_whole(&line, ROLE_PLAIN, "max %s", fmt_ns(result_number(counts, 0, "max_pause_ns")));
	for (int row = 0; row < histogram.rows; row++)
		draw_bar(take_top(&area, 1), &histogram, row);
}

static void draw_phases(struct area *area, const struct result *collection)
{
	static const char *const phases[][2] = {
		{ "stopping", "stop_ns" }, { "roots", "roots_ns" }, { "trace", "trace_ns" },
		{ "weak", "weak_ns" },	   { "sweep", "sweep_ns" }, { "compact", "compact_ns" },
	};

	for (size_t i = 0; i < sizeof(phases) / sizeof(*phases); i++) {
		double time_ns = result_number(collection, 0, phases[i][1]);
		struct area line, label, figure;

		if (!(time_ns > 0))
			continue;
		line = take_top(area, 1);
		label = take_left(&line, LABEL_WIDTH);
		figure = take_left(&line, LABEL_WIDTH);
		put(&label, ROLE_PLAIN, "%s", phases[i][0]);
		put_right(&figure, ROLE_PLAIN, "%s ", fmt_ns(time_ns));
		/* Waiting for threads is the program's doing, so it stands apart from the
		 * collector's work. */
		draw_meter(line, i ? ROLE_GEN1 : ROLE_WARNING,
			   time_ns / result_number(collection, 0, "pause_ns"));
	}
}

static struct area take_fact(struct area *area, const char *label)
{
	struct area line = take_top(area, 1), margin = take_left(&line, LABEL_WIDTH + 1);

	put(&margin, ROLE_FAINT, "%s", label);
	return line;
}

#define put_fact(page, label, ...)                          \
	do {                                                \
		struct area line_ = take_fact(page, label); \
		put(&line_, ROLE_PLAIN, __VA_ARGS__);       \
	} while (0)

static void draw_survival(struct area *area, const struct result *collection)
{
	static const char *const spaces[][3] = {
		{ "gen0", "gen0_before_bytes", "gen0_survived_bytes" },
		{ "gen1", "gen1_before_bytes", "gen1_survived_bytes" },
		{ "gen2", "gen2_before_bytes", "gen2_survived_bytes" },
		{ "LOH", "loh_before_bytes", "loh_survived_bytes" },
	};
	int64_t generation = result_integer(collection, 0, "generation");

	for (int i = 0; i < 4 && MIN(i, 2) <= generation; i++) {
		double before = result_number(collection, 0, spaces[i][1]);
		double survived = result_number(collection, 0, spaces[i][2]);

		if (result_integer(collection, 0, "untraced") & 1 << i)
			put_fact(area, spaces[i][0], "%s promoted untraced", fmt_bytes(before));
		else if (before > 0 && !isnan(survived))
			put_fact(area, spaces[i][0], "%s of %s survived",
				 fmt_ratio(survived / before), fmt_bytes(before));
	}
}

static void draw_collection(struct area area, struct model *model, int64_t seq)
{
	const struct result *collection = model_query(model, "collection", .item = seq);
	const char *caller = result_text(collection, 0, "caller");
	const char *slowest = result_text(collection, 0, "slowest_thread");
	struct area rule = draw_section(&area, "Collection");

	if (!collection->count)
		return;
	put(&rule, ROLE_STRONG, "#%" PRId64 "  ", seq);
	put_known(&rule, "pause", UNIT_NS, result_number(collection, 0, "pause_ns"));
	put_known(&rule, "CPU", UNIT_NS, result_number(collection, 0, "cpu_ns"));
	if (*caller)
		put_fact(&area, "caller", "%s", caller);
	if (*slowest)
		put_fact(&area, "waited on", "%s", slowest);
	draw_phases(&area, collection);
	if (result_integer(collection, 0, "background"))
		put_fact(&area, "unpaused", "%s beside the program",
			 fmt_ns(result_number(collection, 0, "concurrent_ns")));
	if (result_integer(collection, 0, "workers") > 1)
		put_fact(&area, "workers", "%s",
			 fmt_count(result_number(collection, 0, "workers")));
	draw_survival(&area, collection);
	if (result_integer(collection, 0, "budget_bytes"))
		put_fact(&area, "budget", "%s spent of %s",
			 fmt_bytes(result_number(collection, 0, "spent_bytes")),
			 fmt_bytes(result_number(collection, 0, "budget_bytes")));
	if (result_integer(collection, 0, "pinned_objects"))
		put_fact(&area, "pins", "%s, holding %s",
			 fmt_count(result_number(collection, 0, "pinned_objects")),
			 fmt_bytes(result_number(collection, 0, "pinned_bytes")));
}

static void draw_collections(struct dashboard *dashboard, struct view_state *state,
			     struct area area)
{
	struct model *model = &dashboard->model;
	const struct result *rows;
	struct area detail, pauses;

	if (area.width >= SIDE_BY_SIDE_WIDTH) {
		detail = take_right(&area, SIDE_WIDTH);
		take_right(&area, 2);
		pauses = take_top(&detail, MIN(detail.height / 2, 20));
	} else {
		detail = take_bottom(&area, MIN(area.height / 2, 15));
		pauses = take_column(&detail, 2);
	}
	rows = draw_table(area, model, &collections_table, model_scope(model).from_ns,
			  &state->list);
	draw_pauses(pauses, model);
	draw_collection(detail, model, result_integer(rows, state->list.selected, "seq"));
}

const struct view collections_view = {
	.key = '2',
	.name = "Collections",
	.short_name = "GCs",
	.help = "collections, a histogram of their pauses, and the selected one's phases",
	.draw = draw_collections,
	.pauses_on_scroll = true,
};
