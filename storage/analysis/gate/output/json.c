#include <errno.h>
#include <math.h>

#include "storage/analysis/gate/output/json.h"
#include "storage/analysis/gate/output/output.h"
#include "storage/text/escape.h"

json_t *gate_json_number(double value)
{
	if (!isfinite(value))
		return json_null();
	return value == floor(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
							     : json_real(value);
}

json_t *gate_json_recording(const struct batch *r)
{
	return json_pack("{so so so so sI so}", "command", text_json(r->command), "runtime",
			 text_json(r->runtime), "started_at", text_json(r->started_at), "labels",
			 text_json(r->labels), "repeats", (json_int_t)r->repeats, "lost_events",
			 gate_json_number(r->lost));
}

int gate_json_put(FILE *out, json_t *document)
{
	if (!document)
		return -ENOMEM;
	json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
	fputc('\n', out);
	json_decref(document);
	return 0;
}

static void set_number(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, gate_json_number(value));
}

static json_t *row_json(const struct comparison *c, const struct gate_row *row, bool judged)
{
	static const char *const units[] = { [UNIT_COUNT] = "count",
					     [UNIT_BYTES] = "bytes",
					     [UNIT_NS] = "ns",
					     [UNIT_RATIO] = "ratio" };
	static const char *const methods[] = { NULL, "direct", "sampling", "repeats" };
	const struct figure *figure = &row->rule.figure;
	const char *against = c->pinned ? "pinned" : "baseline";
	json_t *object = json_pack("{ss ss so ss ss? ss?}", "metric", figure_key(figure).text, "of",
				   subject_kind_name(figure->kind), "name",
				   text_json(*figure->name ? figure->name : NULL), "unit",
				   units[metrics[figure->metric].unit], "against",
				   c->base ? against : NULL, "method", methods[row->method]);

	set_number(object, "baseline", row->base);
	set_number(object, "head", row->head);
	set_number(object, "change", row->change.value);
	set_number(object, "change_low", row->change.value - row->margin);
	set_number(object, "change_high", row->change.value + row->margin);
	set_number(object, "p",
		   row->method > METHOD_DIRECT ? stats_p_above_zero(row->change) : NAN);
	if (!judged)
		return object;
	set_number(object, "limit", row->rule.limit);
	set_number(object, "allowed_change", gate_row_allowed(row));
	set_number(object, "repeats_needed",
		   row->repeats_needed ? (double)row->repeats_needed : NAN);
	json_object_set_new(object, "outcome", json_string(gate_outcome_name(row->outcome)));
	return object;
}

static void add_message(void *list, enum gate_outcome outcome, const char *text,
			const struct gate_row *row)
{
	bool located = row && row->file;

	json_array_append_new(list, json_pack("{ss so so so}", "outcome",
					      gate_outcome_name(outcome), "text", text_json(text),
					      "file", text_json(located ? row->file : NULL), "line",
					      located ? json_integer(row->line) : json_null()));
}

int gate_put_json(FILE *out, const struct gate *gate)
{
	json_t *document = json_object(), *figures = json_array(), *messages = json_array();

	if (gate->request.judge)
		json_object_set_new(document, "verdict",
				    json_string(gate_outcome_name(gate->verdict)));
	for (enum gate_role role = 0; role < ROLE_COUNT; role++)
		if (gate->recordings[role].repeats)
			json_object_set_new(document, gate_role_name(role),
					    gate_json_recording(&gate->recordings[role]));
	for (size_t n = 0; n < gate->comparison_count; n++) {
		const struct comparison *c = &gate->comparisons[n];

		for (size_t i = 0; i < c->count; i++)
			json_array_append_new(figures,
					      row_json(c, &c->rows[i], gate->request.judge));
	}
	gate_each_message(gate, add_message, messages);
	json_object_set_new(document, "messages", messages);
	json_object_set_new(document, "figures", figures);
	return gate_json_put(out, document);
}
