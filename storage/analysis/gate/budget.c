#include "storage/analysis/gate/budget.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "storage/text/nearest.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
	struct budget *budget;
	struct problem *problem;
	char *rest; /* the lines not yet read */
	int line, error_line;
	bool in_settings; /* in [gate]; otherwise in the section that the next two name */
	enum subject_kind kind;
	const char *name;
};

/* Keeps the first error. Gives false, which is also inih's word for failure. */
__attribute__((format(printf, 2, 3))) static bool refuse(struct parser *p, const char *format, ...)
{
	struct problem cause;
	va_list args;

	if (p->error_line)
		return false;
	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	problem_set(p->problem, -EINVAL, "%s:%d: %s", p->budget->path, p->line, cause.text);
	p->error_line = p->line;
	return false;
}

static char *trim(char *text, const char *unwanted)
{
	char *end;

	text += strspn(text, unwanted);
	for (end = strchr(text, '\0'); end > text && strchr(unwanted, end[-1]); end--)
		;
	*end = '\0';
	return text;
}

/* One item of a value. Quotes may go around each item or around the whole list. */
static char *item(char *text)
{
	return trim(text, " \"'");
}

/* A section's name. One pair of quotes protects whatever it holds. */
static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* Tabs, and the no-break spaces of text pasted from a web page, become plain spaces. */
static void flatten_blanks(char *line)
{
	char *to = line;

	for (const char *from = line; *from; from++) {
		bool no_break = !strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE));

		from += no_break;
		*to++ = (char)(no_break || isspace((unsigned char)*from) ? ' ' : *from);
	}
	*to = '\0';
}

static bool is_one_of(const char *word, const char *const *words)
{
	for (; *words; words++)
		if (!strcasecmp(word, *words))
			return true;
	return false;
}

static bool says_on(const char *word)
{
	return is_one_of(word, (const char *[]){ "on", "yes", "true", "1", NULL });
}

static bool says_off(const char *word)
{
	return is_one_of(word, (const char *[]){ "off", "no", "false", NULL });
}

/* Sections */

/* The bracket that ends the line or precedes its comment: "System.Byte[]" is a name. */
static char *closing_bracket(char *text)
{
	for (char *bracket = text; (bracket = strchr(bracket, ']')); bracket++)
		if (strchr(";#", bracket[1 + strspn(bracket + 1, " ")]))
			return bracket;
	return NULL;
}

static bool enter_section(struct parser *p, char *text)
{
	static const char *const words[] = { "run", "phase", "type", "gate", NULL };
	char *end = closing_bracket(text), *name;
	struct nearest nearest = { 0 };

	if (!end)
		return refuse(p, "a section's line must end with ]");
	*end = '\0';
	text = trim(text, " ");
	name = text + strcspn(text, " :");
	if (*name)
		*name++ = '\0';
	p->name = unquote(name + strspn(name, " :"));
	if (!is_one_of(text, words)) {
		nearest.typed = text;
		for (const char *const *word = words; *word; word++)
			nearest_offer(&nearest, *word);
		return refuse(
			p,
			"unknown section '%.80s'; did you mean '%s'? There are [run], [phase NAME], [type NAME] and [gate]",
			text, nearest.name);
	}
	p->in_settings = !strcasecmp(text, "gate");
	p->kind = SUBJECT_RUN;
	if (!strcasecmp(text, "phase"))
		p->kind = SUBJECT_PHASE;
	if (!strcasecmp(text, "type"))
		p->kind = SUBJECT_TYPE;
	if (p->kind == SUBJECT_RUN && *p->name)
		return refuse(p, "[%s] takes no name", text);
	if (p->kind != SUBJECT_RUN && !*p->name)
		return refuse(p, "[%s] needs a name, as in [%s NAME]", text, text);
	return true;
}

/*
 * Feeds inih, which counts no lines for its handler, cuts a section's name at 49 bytes
 * or its first bracket, and joins an indented line to the one before.
 */
static char *next_line(char *out, int size, void *arg)
{
	struct parser *p = arg;
	char *line = p->rest, *end = line + strcspn(line, "\r\n");

	if (!*line || p->error_line)
		return NULL;
	p->line++;
	p->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	flatten_blanks(line);
	line += strspn(line, " ");
	if (*line == '[') {
		enter_section(p, line + 1);
		*line = '\0';
	}
	line[strcspn(line, ";#")] = '\0';
	if (snprintf(out, (size_t)size, "%s\n", trim(line, " ")) >= size) {
		refuse(p, "the line is longer than %d bytes", size - 2);
		return NULL;
	}
	return out;
}

/* Settings */

static bool set_skipped(struct parser *p, char *list)
{
	struct budget *budget = p->budget;

	budget->skip_given = true;
	for (char *name; (name = strsep(&list, ","));) {
		name = item(name);
		if (!*name)
			continue;
		if (budget->skipped_count == BUDGET_MAX_SKIPPED)
			return refuse(p, "at most %d phases can be skipped", BUDGET_MAX_SKIPPED);
		name = strdup(name);
		if (!name)
			return refuse(p, "out of memory");
		budget->skipped[budget->skipped_count++] = name;
	}
	return true;
}

static bool set_defaults(struct parser *p, char *value)
{
	value = item(value);
	p->budget->no_defaults = says_off(value) || !strcmp(value, "0");
	if (!p->budget->no_defaults && !says_on(value))
		return refuse(p, "defaults takes on or off, not '%s'", value);
	return true;
}

/* Rules */

static struct rule *rule_for(struct parser *p, struct figure figure)
{
	struct budget *budget = p->budget;
	struct rule *rule = budget_find(budget, &figure);

	if (rule)
		return rule;
	if (budget->count == BUDGET_MAX_RULES) {
		refuse(p, "a budget holds at most %d rules", BUDGET_MAX_RULES);
		return NULL;
	}
	if (!budget->rules)
		budget->rules = calloc(BUDGET_MAX_RULES, sizeof(*rule));
	figure.name = budget->rules ? strdup(figure.name) : NULL;
	if (!figure.name) {
		refuse(p, "out of memory");
		return NULL;
	}
	rule = &budget->rules[budget->count++];
	*rule = (struct rule){ figure, false, NAN, NAN, NAN, p->line };
	return rule;
}

static bool add_term(struct parser *p, struct rule *rule, const char *term)
{
	enum unit unit = metrics[rule->figure.metric].unit;
	const char *number = term + (*term == '+');
	bool rise = *term == '+';
	double value, *bound;

	if (says_off(term)) {
		rule->off = true;
	} else {
		if (!unit_parse(UNIT_RATIO, number, &value) && strpbrk(number, "%pP"))
			bound = rise || unit != UNIT_RATIO ? &rule->rise_share : &rule->limit;
		else if (!unit_parse_exact(unit, number, &value))
			bound = rise ? &rule->rise_amount : &rule->limit;
		else
			return refuse(p, "%s takes %s, a rise such as +3%%, or off; not '%s'",
				      figure_key(&rule->figure).text, unit_example(unit), term);
		if (!isnan(*bound) && *bound != value)
			return refuse(p, "%s has such a bound already, from line %d",
				      figure_key(&rule->figure).text, rule->line);
		*bound = value;
	}
	if (rule->off && rule_bounds_rise(rule))
		return refuse(p, "%s is both off and allowed a rise",
			      figure_key(&rule->figure).text);
	return true;
}

/* A comma between digits belongs to the number, which is then right or refused as a whole. */
static bool add_terms(struct parser *p, struct rule *rule, char *list)
{
	char *term = list;

	for (char *c = list; *c; c++) {
		if (*c != ',' ||
		    (c > term && isdigit((unsigned char)c[-1]) && isdigit((unsigned char)c[1])))
			continue;
		*c = '\0';
		if (!add_term(p, rule, item(term)))
			return false;
		term = c + 1;
	}
	return add_term(p, rule, item(term));
}

static bool set_rule(struct parser *p, const char *key, char *value)
{
	struct figure figure = { .kind = p->kind, .name = p->name };
	struct nearest nearest = { .typed = key };
	struct rule *rule;

	if (!figure_parse(&figure, &nearest)) {
		if (p->in_settings) {
			nearest_offer(&nearest, "defaults");
			nearest_offer(&nearest, "skip_phases");
		}
		return refuse(p, "unknown key '%s'; did you mean '%s'?", key, nearest.name);
	}
	if (p->in_settings || !(metrics[figure.metric].subjects & p->kind))
		return refuse(p, "%s belongs under [run] or [phase NAME]", key);
	rule = rule_for(p, figure);
	return rule && add_terms(p, rule, value);
}

static int on_pair(void *arg, const char *section, const char *typed_key, const char *typed_value)
{
	char key[INI_MAX_LINE], value[INI_MAX_LINE];
	struct parser *p = arg;

	(void)section;
	snprintf(key, sizeof(key), "%s", typed_key);
	snprintf(value, sizeof(value), "%s", typed_value);
	for (char *c = key; *c; c++)
		*c = (char)(*c == '-' || *c == ' ' ? '_' : tolower((unsigned char)*c));
	if (strcmp(key, "defaults") != 0 && strcmp(key, "skip_phases") != 0)
		return set_rule(p, key, value);
	if (!p->in_settings)
		return refuse(p, "%s belongs under [gate]", key);
	return strcmp(key, "defaults") ? set_skipped(p, value) : set_defaults(p, value);
}

static int parse(struct budget *budget, char *text, struct problem *problem)
{
	struct parser p = { budget, problem, text, .kind = SUBJECT_RUN, .name = "" };
	int bad_line;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		p.rest += strlen(BYTE_ORDER_MARK);
	bad_line = ini_parse_stream(next_line, &p, on_pair, &p);
	if (bad_line && (!p.error_line || bad_line < p.error_line))
		return problem_set(problem, -EINVAL,
				   "%s:%d: expected KEY = VALUE, [SECTION] or a comment",
				   budget->path, bad_line);
	return p.error_line ? -EINVAL : 0;
}

int budget_read(struct budget *budget, FILE *file, const char *path, struct problem *problem)
{
	char *text = calloc(BUDGET_MAX_BYTES + 2, 1);
	size_t length;
	int err;

	*budget = (struct budget){ .path = path };
	if (!text)
		return problem_set(problem, -ENOMEM, "out of memory");
	length = fread(text, 1, BUDGET_MAX_BYTES + 1, file);
	if (ferror(file))
		err = problem_set(problem, -EIO, "cannot read %s: %s", path, strerror(errno));
	else if (strlen(text) != length)
		err = problem_set(problem, -EINVAL,
				  "%s is not a budget in UTF-8: it holds NUL bytes, as UTF-16 does",
				  path);
	else if (length > BUDGET_MAX_BYTES)
		err = problem_set(problem, -EFBIG, "%s is larger than a budget may be (1 MiB)",
				  path);
	else
		err = parse(budget, text, problem);
	free(text);
	return err;
}

int budget_load(struct budget *budget, const char *path, struct problem *problem)
{
	FILE *file = fopen(path, "re");
	int err;

	if (!file) {
		*budget = (struct budget){ 0 };
		return problem_set(problem, -errno, "cannot open %s: %s", path, strerror(errno));
	}
	err = budget_read(budget, file, path, problem);
	fclose(file);
	return err;
}

void budget_free(struct budget *budget)
{
	for (size_t i = 0; i < budget->count; i++)
		free((char *)budget->rules[i].figure.name);
	for (size_t i = 0; i < budget->skipped_count; i++)
		free(budget->skipped[i]);
	free(budget->rules);
	*budget = (struct budget){ 0 };
}

struct rule *budget_find(const struct budget *budget, const struct figure *figure)
{
	for (size_t i = 0; i < budget->count; i++)
		if (figure_equal(&budget->rules[i].figure, figure))
			return &budget->rules[i];
	return NULL;
}

bool budget_skips(const struct budget *budget, const char *phase)
{
	if (!budget->skip_given)
		return is_one_of(
			phase, (const char *[]){ "warmup", "warm-up", "warm_up", "warm up", NULL });
	for (size_t i = 0; i < budget->skipped_count; i++)
		if (!strcasecmp(phase, budget->skipped[i]))
			return true;
	return false;
}

bool rule_bounds_rise(const struct rule *rule)
{
	return !isnan(rule->rise_share) || !isnan(rule->rise_amount);
}
