#include "storage/text/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct suffix {
	const char *names; /* each between spaces, in lower case */
	double scale;
};

static const struct suffix count_suffixes[] = {
	{ "  ", 1 }, { " k ", 1e3 }, { " m ", 1e6 }, { " g ", 1e9 }, { NULL, 0 },
};

static const struct suffix byte_suffixes[] = {
	{ "  b byte bytes ", 1 }, { " k kb ", 1e3 },
	{ " m mb ", 1e6 },	  { " g gb ", 1e9 },
	{ " t tb ", 1e12 },	  { " ki kib ", 0x1p10 },
	{ " mi mib ", 0x1p20 },	  { " gi gib ", 0x1p30 },
	{ " ti tib ", 0x1p40 },	  { NULL, 0 },
};

static const struct suffix time_suffixes[] = {
	{ " ns nsec ", 1 },
	{ " us usec \u00b5s \u03bcs ", 1e3 },
	{ " ms msec ", 1e6 },
	{ " s sec secs second seconds ", 1e9 },
	{ " m min mins minute minutes ", 60e9 },
	{ " h hr hour hours ", 3600e9 },
	{ " d day days ", 86400e9 },
	{ NULL, 0 },
};

static const struct suffix ratio_suffixes[] = { { " % percent ", 0.01 }, { NULL, 0 } };

static const struct {
	const struct suffix *suffixes;
	const char *example;
} units[] = {
	[UNIT_COUNT] = { count_suffixes, "a number such as 250 or 10k" },
	[UNIT_BYTES] = { byte_suffixes, "a size such as 10 MB or 1.5GiB" },
	[UNIT_NS] = { time_suffixes, "a time such as 5ms, 2.5s or 1h30m" },
	[UNIT_RATIO] = { ratio_suffixes, "a percentage such as 3%" },
};

/* Three significant digits, in the first of `names` (a factor of 1000 apart) that holds them. */
static void format_scaled(char *out, size_t size, double value, const char *const *names)
{
	const char *const *name = names;

	for (; value >= 999.5 && name[1]; name++)
		value /= 1000;
	snprintf(out, size, "%.*f %s",
		 name == names || value >= 99.95 ? 0 : (value >= 9.995 ? 1 : 2), value, *name);
}

static void format_time(char *out, size_t size, double ns)
{
	static const char *const names[] = { "ns", "us", "ms", "s", NULL };
	long long s = llround(ns / 1e9);

	if (ns < 59.95e9)
		format_scaled(out, size, ns, names);
	else if (s < 3600)
		snprintf(out, size, "%dm%02ds", (int)(s / 60), (int)(s % 60));
	else if (s < 86400)
		snprintf(out, size, "%dh%02dm", (int)(s / 3600), (int)(s / 60 % 60));
	else
		snprintf(out, size, "%dd%02dh", (int)(s / 86400), (int)(s / 3600 % 24));
}

static void format_count(char *out, size_t size, double value)
{
	char digits[24];
	int count;

	if (value < 99.95 && value != floor(value)) {
		snprintf(out, size, "%.*f", value < 0.995 ? 2 : 1, value);
		return;
	}
	count = snprintf(digits, sizeof(digits), "%.0f", value);
	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	*out = '\0';
}

struct unit_text unit_format(enum unit unit, double value)
{
	static const char *const sizes[] = { "B", "KB", "MB", "GB", "TB", "PB", "EB", NULL };
	struct unit_text result = { "-" };
	char *out = result.text + (value < 0);
	size_t size = sizeof(result.text) - 1;

	value = fabs(value);
	if (!(value < 1e20))
		return (struct unit_text){ "n/a" };
	if (unit == UNIT_BYTES)
		format_scaled(out, size, value, sizes);
	else if (unit == UNIT_NS)
		format_time(out, size, value);
	else if (unit == UNIT_COUNT)
		format_count(out, size, value);
	else
		snprintf(out, size, "%.*f%%",
			 value == 0 || value >= 0.0995 ? 0 : (value >= 0.000995 ? 1 : 3),
			 value * 100);
	return result;
}

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text) || !strncmp(text, "\u00a0", 2))
		text += isspace((unsigned char)*text) ? 1 : 2;
	return text;
}

/*
 * strtod() would follow the locale, and take "inf" and hexadecimal. A comma or an
 * underscore must have three digits after it, so that "1,5" is refused and not misread.
 */
static const char *parse_number(const char *text, double *value)
{
	bool any = false;
	double divisor = 1;

	for (*value = 0; isdigit((unsigned char)*text); any = true) {
		*value = *value * 10 + (*text++ - '0');
		if ((*text == ',' || *text == '_') && *value && strspn(text + 1, "0123456789") == 3)
			text++;
	}
	if (*text == '.')
		for (text++; isdigit((unsigned char)*text); text++, any = true)
			if (divisor < 1e18) {
				*value = *value * 10 + (*text - '0');
				divisor *= 10;
			}
	*value /= divisor;
	return any ? text : NULL;
}

static const char *parse_suffix(const struct suffix *suffixes, const char *text, double *scale)
{
	char word[16] = " ";
	size_t length = 1;

	for (; *text && !isdigit((unsigned char)*text) && skip_spaces(text) == text; text++) {
		if (length == sizeof(word) - 2)
			return NULL;
		word[length++] = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
	}
	word[length] = ' ';
	for (const struct suffix *s = suffixes; s->names; s++)
		if (strstr(s->names, word)) {
			*scale = s->scale;
			return text;
		}
	return NULL;
}

int unit_parse_exact(enum unit unit, const char *text, double *value)
{
	double total = 0, number, scale, previous_scale = INFINITY;

	text = skip_spaces(text);
	do {
		text = parse_number(text, &number);
		if (!text)
			return -EINVAL;
		text = skip_spaces(text);
		if (!*text && !number) /* zero needs no unit */
			break;
		text = parse_suffix(units[unit].suffixes, text, &scale);
		if (!text || scale >= previous_scale)
			return -EINVAL;
		total += number * scale;
		previous_scale = scale;
		text = skip_spaces(text);
	} while (*text && unit == UNIT_NS);
	if (*text)
		return -EINVAL;
	if (total >= 0x1p63)
		return -ERANGE;
	*value = total;
	return 0;
}

int unit_parse(enum unit unit, const char *text, double *value)
{
	int err = unit_parse_exact(unit, text, value);

	if (!err && (unit == UNIT_BYTES || unit == UNIT_NS))
		*value = round(*value);
	return err;
}

const char *unit_example(enum unit unit)
{
	return units[unit].example;
}

enum unit unit_of_name(const char *name)
{
	const char *last = strrchr(name, '_');

	last = last ? last + 1 : name;
	if (!strcmp(last, "bytes"))
		return UNIT_BYTES;
	if (!strcmp(last, "ns"))
		return UNIT_NS;
	return strcmp(last, "ratio") ? UNIT_COUNT : UNIT_RATIO;
}
