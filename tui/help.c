/* The help page, drawn from the tables of views and keys. */
#include "tui/dashboard.h"
#include "tui/widgets/widgets.h"

#define LABEL_WIDTH 11
#define TWO_COLUMNS_WIDTH 130

static void draw_entry(struct area *page, const char *label, const char *text)
{
	struct area rest = *page, margin = take_left(&rest, LABEL_WIDTH);

	take_right(&margin, 2);
	put_right(&margin, ROLE_KEY, "%s", label);
	take_top(page, put_wrapped(&rest, ROLE_PLAIN, text));
}

static void draw_bindings(struct area *page, const struct binding *binding)
{
	for (; binding && binding->keys[0]; binding++)
		draw_entry(page, binding->label, binding->help);
}

static void draw_keys(struct area *page, struct dashboard *dashboard)
{
	draw_section(page, "Keys");
	draw_bindings(page, views[dashboard->view]->bindings);
	draw_bindings(page, dashboard->host.bindings);
	draw_bindings(page, general_bindings);
	take_top(page, 1);
}

static void draw_legend(struct area *page, struct dashboard *dashboard)
{
	draw_section(page, "Views");
	for (enum view_id view = 0; view < VIEW_COUNT; view++)
		if (dashboard_offers(dashboard, view))
			draw_entry(page, (char[]){ (char)views[view]->key, '\0' },
				   views[view]->help);
	take_top(page, 1);
	draw_section(page, "Figures");
	draw_entry(page, "1.50 MB", "exact; 1 MB is 1,000,000 bytes");
	draw_entry(page, "~1.50 MB", "estimated from samples; Error is its 95% interval");
	draw_entry(page, "n/a", "the runtime does not give it, or it was not measured");
	draw_entry(page, "STALE",
		   "the figures are older than the cursor; the bottom line says how much");
	draw_entry(page, "LOST", "records were dropped: detail is missing, but totals are exact");
	draw_entry(page, "THINNED",
		   "old detail is rolled up: the longest pauses and the totals remain");
	draw_entry(page, "untraced", "a generation was promoted whole, so its survival is unknown");
	draw_entry(page, "signalled", "a thread reached no safepoint and was stopped by a signal");
}

static void draw_page(struct area *page, void *dashboard)
{
	struct area right = *page, left = take_column(&right, 2);

	if (page->width < TWO_COLUMNS_WIDTH) {
		draw_keys(page, dashboard);
		draw_legend(page, dashboard);
		return;
	}
	draw_keys(&left, dashboard);
	draw_legend(&right, dashboard);
	take_top(page, (left.y > right.y ? left.y : right.y) - page->y);
}

void draw_help(struct dashboard *dashboard, struct area area)
{
	draw_scrolled(area, &dashboard->help, draw_page, dashboard);
}
