#include "gc/os/settings.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gc/os/limits.h"

#define MIN_HEAP_BYTES (4 * MB)
#define MAX_HEAP_BYTES ((size_t)1 << 42)
#define DEFAULT_MAX_WORKERS 8

struct tn_config settings;

struct word {
	const char *text;
	size_t value;
};

static const struct word switches[] = {
	{ "0", 0 },   { "1", 1 },     { "off", 0 },  { "on", 1 }, { "no", 0 },
	{ "yes", 1 }, { "false", 0 }, { "true", 1 }, { NULL, 0 },
};
static const struct word latencies[] = {
	{ "interactive", TN_LATENCY_INTERACTIVE },
	{ "batch", TN_LATENCY_BATCH },
	{ "low", TN_LATENCY_LOW },
	{ "sustained", TN_LATENCY_SUSTAINED_LOW },
	{ NULL, 0 },
};
static const struct word no_units[] = { { "", 1 }, { NULL, 0 } };
static const struct word size_units[] = {
	{ "", 1 },	 { "b", 1 },	   { "k", KB },	      { "kb", KB },
	{ "kib", KB },	 { "m", MB },	   { "mb", MB },      { "mib", MB },
	{ "g", KB *MB }, { "gb", KB *MB }, { "gib", KB *MB }, { NULL, 0 },
};

static const char *skip_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static bool find_word(const struct word *words, const char *text, size_t *value)
{
	text = skip_space(text);
	for (; words->text; words++) {
		size_t length = strlen(words->text);

		if (!strncasecmp(text, words->text, length) && !*skip_space(text + length)) {
			*value = words->value;
			return true;
		}
	}
	return false;
}

/* Not strtod(), which follows the program's locale and takes "nan" and signs. */
static bool parse_number(const char *text, const struct word *units, size_t *value)
{
	double number = 0, scale = 1;
	size_t unit;

	if (!isdigit((unsigned char)*text))
		return false;
	for (; isdigit((unsigned char)*text); text++)
		number = number * 10 + (*text - '0');
	if (*text == '.' && units == size_units)
		for (text++; isdigit((unsigned char)*text); text++)
			number += (*text - '0') * (scale /= 10);
	if (!find_word(units, text, &unit) || number * (double)unit > 0x1p62)
		return false;
	*value = (size_t)(number * (double)unit);
	return true;
}

/* The value of a variable, else `value`. A set-uid program sees no variable. */
static size_t variable(const char *name, const struct word *words, size_t value, size_t low,
		       size_t high, int *err)
{
	const char *text = secure_getenv(name);
	bool numeric = words == no_units || words == size_units;

	if (text && *(text = skip_space(text)) &&
	    !(numeric ? parse_number(text, words, &value) : find_word(words, text, &value)))
		*err = fail(-EINVAL, "%s=%.64s: expected %s", name, text,
			    words == size_units ? "a size such as 85000, 64M or 1.5G"
			    : words == no_units ? "a whole number"
			    : words == switches ? "0 or 1"
						: "interactive, batch, low or sustained");
	else if (value && (value < low || value > high))
		*err = fail(-EINVAL, "%s (or its field of tn_config) is %zu: expected %zu to %zu",
			    name, value, low, high);
	return value;
}

static int read_environment(struct tn_config *c)
{
	int err = 0;

	c->heap_limit_bytes = variable("TENURE_HEAP_LIMIT", size_units, c->heap_limit_bytes,
				       MIN_HEAP_BYTES, MAX_HEAP_BYTES, &err);
	c->loh_threshold_bytes = variable("TENURE_LOH_THRESHOLD", size_units,
					  c->loh_threshold_bytes, 1, MAX_LOH_THRESHOLD_BYTES, &err);
	c->gen0_bytes =
		variable("TENURE_GEN0_SIZE", size_units, c->gen0_bytes, KB, MAX_HEAP_BYTES, &err);
	c->workers = (unsigned int)variable("TENURE_WORKERS", no_units, c->workers, 1, MAX_WORKERS,
					    &err);
	c->stress =
		(unsigned int)variable("TENURE_STRESS", no_units, c->stress, 1, INT32_MAX, &err);
	c->stop_signal = (int)variable("TENURE_SIGNAL", no_units, (size_t)c->stop_signal, 1,
				       (size_t)SIGRTMAX, &err);
	c->latency = (enum tn_latency)variable("TENURE_LATENCY", latencies, c->latency, 0,
					       TN_LATENCY_SUSTAINED_LOW, &err);
	c->server = variable("TENURE_SERVER", switches, c->server, 0, 1, &err);
	c->verify = variable("TENURE_VERIFY", switches, c->verify, 0, 1, &err);
	c->log = variable("TENURE_LOG", switches, c->log, 0, 1, &err);
	return err;
}

static int check_tags(struct tn_tags *tags)
{
	if (!tags->mask && !tags->count)
		*tags = (struct tn_tags){ .mask = 7, .count = 1 };
	if (tags->mask & 0x0000fffffffffff8)
		return fail(-EINVAL, "tags.mask may use only the low 3 and the high 16 bits");
	if (!tags->count || tags->count > TN_MAX_TAGS)
		return fail(-EINVAL, "tags.count is %u: expected 1 to %d", tags->count,
			    TN_MAX_TAGS);
	for (unsigned int i = 0; i < tags->count; i++)
		if (tags->refs[i] & ~tags->mask)
			return fail(-EINVAL, "tags.refs[%u] has bits outside tags.mask", i);
	return 0;
}

static void fill_defaults(struct tn_config *c)
{
	struct limits limits;

	limits_read(&limits);
	/* A cgroup kills rather than refuses, so leave a quarter to the rest of the process. */
	if (!c->heap_limit_bytes)
		c->heap_limit_bytes =
			clamp_size(limits.source == LIMIT_MACHINE ? limits.memory_bytes
								  : limits.memory_bytes / 4 * 3,
				   MIN_HEAP_BYTES, MAX_HEAP_BYTES);
	if (!c->workers)
		c->workers = (unsigned int)min_size(limits.cpus,
						    c->server ? MAX_WORKERS : DEFAULT_MAX_WORKERS);
	if (!c->loh_threshold_bytes)
		c->loh_threshold_bytes = 85000;
	/* Debuggers pass SIGURG on in silence, and few programs use it. */
	if (!c->stop_signal)
		c->stop_signal = SIGURG;
}

int settings_load(const struct tn_config *config)
{
	struct tn_config loaded = config ? *config : (struct tn_config){ 0 };
	int err = read_environment(&loaded);

	if (!err)
		err = check_tags(&loaded.tags);
	if (err)
		return err;
	fill_defaults(&loaded);
	settings = loaded;
	return 0;
}
