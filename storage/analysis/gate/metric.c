#include "storage/analysis/gate/metric.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define STRETCH (SUBJECT_RUN | SUBJECT_PHASE)
#define ANY (SUBJECT_RUN | SUBJECT_PHASE | SUBJECT_TYPE)

/* clang-format off */
const struct metric_info metrics[METRIC_COUNT] = {
	[METRIC_ALLOCATED]         = { "allocated",         UNIT_BYTES, NOISE_NONE,     ANY,     true,  0.02, 1e3 },
	[METRIC_OBJECTS]           = { "objects",           UNIT_COUNT, NOISE_SAMPLING, ANY,     true,  0.10, 100 },
	[METRIC_LOH_ALLOCATED]     = { "loh_allocated",     UNIT_BYTES, NOISE_NONE,     ANY,     true,  0.02, 1e3 },
	[METRIC_PROMOTED]          = { "promoted",          UNIT_BYTES, NOISE_POLICY,   ANY,     true,  0.15, 1e6 },
	[METRIC_COLLECTIONS]       = { "collections",       UNIT_COUNT, NOISE_POLICY,   STRETCH, true,  0,    0 },
	[METRIC_GEN0_COLLECTIONS]  = { "gen0_collections",  UNIT_COUNT, NOISE_POLICY,   STRETCH, true,  0.15, 5 },
	[METRIC_GEN1_COLLECTIONS]  = { "gen1_collections",  UNIT_COUNT, NOISE_POLICY,   STRETCH, true,  0.25, 3 },
	[METRIC_GEN2_COLLECTIONS]  = { "gen2_collections",  UNIT_COUNT, NOISE_POLICY,   STRETCH, true,  0.25, 2 },
	[METRIC_LIVE_PEAK]         = { "live_peak",         UNIT_BYTES, NOISE_POLICY,   STRETCH, false, 0.25, 1e6 },
	[METRIC_LIVE_FINAL]        = { "live_final",        UNIT_BYTES, NOISE_POLICY,   STRETCH, false, 0.15, 1e6 },
	[METRIC_RSS_PEAK]          = { "rss_peak",          UNIT_BYTES, NOISE_POLICY,   STRETCH, false, 0,    0 },
	[METRIC_LOH_FRAGMENTATION] = { "loh_fragmentation", UNIT_RATIO, NOISE_POLICY,   STRETCH, false, 0.25, 0.10 },
	[METRIC_FINALIZER_QUEUE]   = { "finalizer_queue",   UNIT_COUNT, NOISE_POLICY,   STRETCH, false, 1.00, 1e3 },
	[METRIC_PAUSE_P50]         = { "pause_p50",         UNIT_NS,    NOISE_CLOCK,    STRETCH, false, 0.15, 20e3 },
	[METRIC_PAUSE_P90]         = { "pause_p90",         UNIT_NS,    NOISE_CLOCK,    STRETCH, false, 0.25, 50e3 },
	[METRIC_PAUSE_P99]         = { "pause_p99",         UNIT_NS,    NOISE_CLOCK,    STRETCH, false, 0.50, 500e3 },
	[METRIC_PAUSE_MAX]         = { "pause_max",         UNIT_NS,    NOISE_CLOCK,    STRETCH, false, 0,    0 },
	[METRIC_PAUSE_TOTAL]       = { "pause_total",       UNIT_NS,    NOISE_CLOCK,    STRETCH, true,  0.15, 1e6 },
	[METRIC_PAUSE_CPU]         = { "pause_cpu",         UNIT_NS,    NOISE_CLOCK,    STRETCH, true,  0.15, 200e3 },
	[METRIC_TIME_IN_GC]        = { "time_in_gc",        UNIT_RATIO, NOISE_CLOCK,    STRETCH, false, 0.15, 0.01 },
	[METRIC_OPERATIONS]        = { "operations",        UNIT_COUNT, NOISE_NONE,     0,       false, 0,    0 },
	[METRIC_ELAPSED]           = { "elapsed",           UNIT_NS,    NOISE_CLOCK,    0,       false, 0,    0 },
};
/* clang-format on */

bool figure_equal(const struct figure *a, const struct figure *b)
{
	return a->kind == b->kind && a->metric == b->metric && a->per_op == b->per_op &&
	       !strcmp(a->name, b->name);
}

enum metric_noise figure_noise(const struct figure *figure)
{
	enum metric_noise noise = metrics[figure->metric].noise;

	return figure->kind == SUBJECT_TYPE && noise == NOISE_NONE ? NOISE_SAMPLING : noise;
}

char *figure_title(const struct figure *figure)
{
	static const char *const links[] = {
		[SUBJECT_RUN] = "", [SUBJECT_PHASE] = " in phase ", [SUBJECT_TYPE] = " of "
	};
	char *title;

	if (asprintf(&title, "%s%s%s", figure_key(figure).text, links[figure->kind], figure->name) <
	    0)
		return NULL;
	return title;
}

bool figure_parse(struct figure *figure, struct nearest *nearest)
{
	for (enum metric m = 0; m < METRIC_COUNT; m++) {
		for (int per_op = 0; metrics[m].subjects && per_op <= metrics[m].total; per_op++) {
			figure->metric = m;
			figure->per_op = per_op;
			if (!strcasecmp(nearest->typed, figure_key(figure).text))
				return true;
			if (metrics[m].subjects & figure->kind)
				nearest_offer(nearest, figure_key(figure).text);
		}
	}
	return false;
}

enum metric metric_named(const char *name, size_t length)
{
	enum metric m = 0;

	while (m < METRIC_COUNT &&
	       (strncmp(metrics[m].name, name, length) != 0 || metrics[m].name[length]))
		m++;
	return m;
}

const char *subject_kind_name(enum subject_kind kind)
{
	if (kind == SUBJECT_RUN)
		return "run";
	return kind == SUBJECT_PHASE ? "phase" : "type";
}

struct unit_text figure_key(const struct figure *figure)
{
	struct unit_text key;

	snprintf(key.text, sizeof(key.text), "%s%s", metrics[figure->metric].name,
		 figure->per_op ? "_per_op" : "");
	return key;
}

struct unit_text metric_format(enum metric metric, double value)
{
	static const char *const suffixes[] = {
		[UNIT_COUNT] = "", [UNIT_BYTES] = " B", [UNIT_NS] = " ns"
	};
	enum unit unit = metrics[metric].unit;
	struct unit_text result = unit_format(unit, value);

	if (unit != UNIT_RATIO && fabs(value) < 100 && value != floor(value))
		snprintf(result.text, sizeof(result.text), "%.*f%s",
			 (int)fmin(2 - floor(log10(fabs(value))), 12), value, suffixes[unit]);
	return result;
}

struct unit_text metric_format_change(enum metric metric, double change, double from)
{
	double percent = 100 * change / from;
	struct unit_text result;

	if (change == 0)
		return (struct unit_text){ "0%" };
	if (isfinite(percent))
		snprintf(result.text, sizeof(result.text), "%+.*f%%",
			 (fabs(percent) < 9.95) + (fabs(percent) < 0.095), percent);
	else
		snprintf(result.text, sizeof(result.text), "%s%.30s", change > 0 ? "+" : "",
			 metric_format(metric, change).text);
	return result;
}
