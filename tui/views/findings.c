/* What is wrong, where it comes from and what to try; then what was checked, and the messages. */
#include <sys/param.h>

#include "tui/views/parts.h"
#include "tui/widgets/widgets.h"

#define MARGIN_WIDTH 11
#define CHECK_WIDTH 24
#define READABLE_WIDTH 130

static bool is_judged(const struct model *model)
{
	return model->findings_scope.run == model->run;
}

static enum role finding_role(const struct finding *finding)
{
	return finding->state == FINDING_CRITICAL ? ROLE_BAD : ROLE_WARNING;
}

static int count_in_state(const struct findings *findings, enum finding_state state)
{
	int count = 0;

	for (size_t i = 0; i < FINDING_KINDS; i++)
		count += findings->items[i].state == state;
	return count;
}

static struct area draw_verdict(struct area *area, const struct model *model)
{
	const struct findings *findings = &model->findings;
	int undecided = count_in_state(findings, FINDING_TOO_LITTLE_DATA);
	struct area rule = draw_section(area, "Findings");

	if (!is_judged(model))
		put(&rule, ROLE_FAINT, "looking ");
	else if (findings->count)
		put(&rule, finding_role(&findings->items[0]), "%zu ", findings->count);
	else if (undecided)
		put(&rule, ROLE_PLAIN, "none so far, with too little data for %d of the checks ",
		    undecided);
	else
		put(&rule, ROLE_GOOD, "none ");
	return rule;
}

int findings_summary_rows(const struct model *model)
{
	return 1 + (is_judged(model) ? (int)model->findings.count : 0);
}

void draw_findings_summary(struct area area, const struct model *model)
{
	struct area rule = draw_verdict(&area, model);
	int count = findings_summary_rows(model) - 1;

	if (count > area.height)
		put(&rule, ROLE_FAINT, "of which %d more in the Findings view ",
		    count - area.height);
	for (int i = 0; i < count; i++) {
		const struct finding *finding = &model->findings.items[i];
		struct area line = take_top(&area, 1);

		put(&line, finding_role(finding), "%s: ", finding->title);
		put(&line, ROLE_PLAIN, "%s",
		    *finding->culprit ? finding->culprit : finding->evidence);
	}
}

static void draw_paragraph(struct area *page, int margin_width, const char *label, enum role role,
			   const char *text)
{
	struct area rest = *page, margin = take_left(&rest, margin_width);

	rest = take_left(&rest, READABLE_WIDTH);
	if (*text)
		put(&margin, ROLE_FAINT, "  %s", label);
	take_top(page, put_wrapped(&rest, role, text));
}

static void draw_finding(struct area *page, const struct finding *finding)
{
	struct area line = take_top(page, 1);

	put(&line, finding_role(finding), "%s", finding->title);
	put(&line, ROLE_FAINT, finding->state == FINDING_CRITICAL ? "  critical" : "  warning");
	draw_paragraph(page, MARGIN_WIDTH, "evidence", ROLE_PLAIN, finding->evidence);
	draw_paragraph(page, MARGIN_WIDTH, "culprit", ROLE_STRONG, finding->culprit);
	draw_paragraph(page, MARGIN_WIDTH, "advice", ROLE_PLAIN, finding->advice);
	take_top(page, 1);
}

static void draw_other_checks(struct area *page, const struct findings *findings)
{
	draw_section(page, "Also checked");
	for (size_t i = findings->count; i < FINDING_KINDS; i++) {
		const struct finding *check = &findings->items[i];
		bool clear = check->state == FINDING_CLEAR;

		draw_paragraph(page, MIN(CHECK_WIDTH, page->width / 2), check->id,
			       clear ? ROLE_GOOD : ROLE_PLAIN, clear ? "clear" : check->evidence);
	}
}

static void draw_messages(struct area *page, struct dashboard *dashboard)
{
	struct message message;
	unsigned int age;

	for (age = 0; messages_get(dashboard->messages, age, dashboard->model.now_ns, &message);
	     age++) {
		if (!age)
			draw_section(page, "Messages, newest first");
		put_wrapped(page, message.alert ? ROLE_BAD : ROLE_PLAIN, message.text);
	}
	take_top(page, age > 0);
}

static void draw_page(struct area *page, void *arg)
{
	struct dashboard *dashboard = arg;
	const struct model *model = &dashboard->model;
	struct area rule = draw_verdict(page, model);

	if (!is_judged(model))
		return;
	put_right(&rule, ROLE_FAINT, " from the start to %s",
		  fmt_clock(model->findings_scope.to_ns, 1));
	for (size_t i = 0; i < model->findings.count; i++)
		draw_finding(page, &model->findings.items[i]);
	draw_messages(page, dashboard);
	draw_other_checks(page, &model->findings);
}

static void draw_findings(struct dashboard *dashboard, struct view_state *state, struct area area)
{
	draw_scrolled(area, &state->list, draw_page, dashboard);
}

const struct view findings_view = {
	.key = '7',
	.name = "Findings",
	.help = "findings with evidence, culprit and advice; alerts and notices",
	.draw = draw_findings,
	.shows_findings = true,
};
