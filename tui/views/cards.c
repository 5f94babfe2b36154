/* Which old objects are given young references, and so make young collections read them. */
#include "tui/views/gauges.h"

static const struct column columns[] = {
	{ "Old type", "type", FORMAT_TEXT, 0, 0, false },
	{ "In", "generation", FORMAT_GENERATION, 5, 0, false },
	{ "Cards", "cards", FORMAT_COUNT, 14, 0, true },
	{ "Error", "error_ratio", FORMAT_RATIO, 7, 50, false },
	{ "Share", "share", FORMAT_METER, 20, 76, false },
	{ 0 },
};

static const struct table table = { "cards", columns, "cards",
				    "No dirty card was sampled in this window." };

static void draw_cards(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	struct area rule;

	draw_gauges(take_top(&area, 2 * gauge_rows(area.height)), &dashboard->model, GAUGE_CARDS,
		    GAUGE_TIME_IN_GC);
	rule = draw_section(&area, "Old objects given young references");
	put_whole(&rule, ROLE_FAINT, "from samples ");
	draw_table(area, &dashboard->model, &table, 0, &state->list);
}

const struct view cards_view = {
	.key = '6',
	.name = "Cards",
	.help = "cards: which old types are given young references",
	.draw = draw_cards,
};
