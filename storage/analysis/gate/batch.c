#include "storage/analysis/gate/batch.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "storage/embedded.h"

#define PRELUDE_SQL "storage/analysis/gate/prelude.sql"
#define FIGURES_SQL "storage/analysis/gate/figures.sql"
/* Past this many, a slice at the edge of a phase matters less than the time to read them all. */
#define MAX_DETAILED_COLLECTIONS 200000
#define MAX_DETAILED_COLLECTIONS_LIVE 10000
/* Each takes a pass over all the stretches, whose times are kept for no more than this. */
#define MAX_DETAILED_PHASES 1000
#define LEAST_OBJECT_BYTES 16

static void *checked(struct batch *r, void *memory)
{
	if (!memory)
		reader_fail(&r->reader, -ENOMEM, "out of memory");
	return memory;
}

static char *copy_of(struct batch *r, const char *text)
{
	return checked(r, strdup(text ?: ""));
}

static void sql_skipped(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const char *name = (const char *)sqlite3_value_text(arguments[0]);

	(void)count;
	sqlite3_result_int(context, name && budget_skips(sqlite3_user_data(context), name));
}

struct rows batch_query(struct batch *r, const char *file, const char *name, const char *phase)
{
	char *sql = checked(
		r, sqlite3_mprintf("%s%s", embedded_text(PRELUDE_SQL), embedded_sql(file, name)));
	struct rows rows = reader_query(&r->reader, sql);
	bool whole = !phase && !r->skips;

	sqlite3_free(sql);
	rows_bind(&rows, ":batch", r->id);
	rows_bind(&rows, ":repeat", r->repeat);
	rows_bind(&rows, ":whole", whole);
	rows_bind(&rows, ":detail", !whole && r->every_record);
	rows_bind_text(&rows, ":phase", phase);
	return rows;
}

static void load_identity(struct batch *r)
{
	struct rows rows = batch_query(r, FIGURES_SQL, "identity", NULL);

	rows_next(&rows);
	r->command = copy_of(r, row_text(&rows, "command"));
	r->runtime = copy_of(r, row_text(&rows, "runtime"));
	r->started_at = copy_of(r, row_text(&rows, "started_at"));
	r->labels = copy_of(r, row_text(&rows, "labels"));
	rows_end(&rows);
}

static void load_repeats(struct batch *r)
{
	struct rows rows = batch_query(r, FIGURES_SQL, "repeats", NULL);
	double most = r->repeat == EVERY_REPEAT ? MAX_DETAILED_COLLECTIONS
						: MAX_DETAILED_COLLECTIONS_LIVE;

	r->every_record = r->ends_full = true;
	while (rows_next(&rows)) {
		if (r->repeats == STATS_MAX_REPEATS) {
			reader_fail(&r->reader, -E2BIG, "the gate takes at most %d repeats",
				    STATS_MAX_REPEATS);
			break;
		}
		r->launches[r->repeats++] = row_integer(&rows, "launch");
		if (!r->failure && row_text(&rows, "failure"))
			r->failure = copy_of(r, row_text(&rows, "failure"));
		r->cut |= row_integer(&rows, "cut") != 0;
		r->attached |= row_integer(&rows, "attached") != 0;
		r->found_late |= row_integer(&rows, "found_late") != 0;
		r->skips |= row_integer(&rows, "skips") != 0;
		r->ends_full &= row_integer(&rows, "ends_full") != 0;
		r->lost += row_number(&rows, "lost");
		r->totals_lost |= row_number(&rows, "lost_from_totals") > 0;
		if (row_integer(&rows, "thinned") || row_number(&rows, "collections") > most)
			r->every_record = false;
	}
	rows_end(&rows);
}

static struct reading *readings_of(struct batch *r, struct subject *subject, enum metric metric)
{
	struct reading **readings = &subject->readings[metric];

	if (!*readings && (*readings = checked(r, calloc(r->repeats, sizeof(**readings)))))
		for (size_t i = 0; i < r->repeats; i++)
			(*readings)[i].value = NAN;
	return *readings;
}

static void store_row(struct batch *r, struct subject *subject, const struct rows *rows)
{
	int64_t launch = row_integer(rows, "launch");
	size_t repeat = 0;

	while (repeat < r->repeats && r->launches[repeat] != launch)
		repeat++;
	for (int i = 0; repeat < r->repeats && i < sqlite3_column_count(rows->statement); i++) {
		const char *column = sqlite3_column_name(rows->statement, i);
		const char *suffix = strstr(column, "_variance");
		enum metric metric =
			metric_named(column, suffix ? (size_t)(suffix - column) : strlen(column));
		double value = metric < METRIC_COUNT ? row_number(rows, column) : NAN;
		struct reading *readings = isfinite(value) ? readings_of(r, subject, metric) : NULL;

		if (readings)
			*(suffix ? &readings[repeat].variance : &readings[repeat].value) = value;
	}
}

static void load_into(struct batch *r, struct subject *subject, const char *statement)
{
	struct rows rows = batch_query(r, FIGURES_SQL, statement, subject->name);

	while (rows_next(&rows))
		store_row(r, subject, &rows);
}

static bool append_subject(struct batch *r, struct subject_list *list, const char *name)
{
	/* The capacity is the next power of two. */
	if (!(list->count & (list->count - 1))) {
		struct subject *items =
			reallocarray(list->items, list->count * 2 + 1, sizeof(*items));

		if (!checked(r, items))
			return false;
		list->items = items;
	}
	list->items[list->count] = (struct subject){ .name = copy_of(r, name) };
	return list->items[list->count++].name != NULL;
}

/* The statement's rows come in order of name. */
static void load_list(struct batch *r, struct subject_list *list, const char *statement)
{
	struct rows rows = batch_query(r, FIGURES_SQL, statement, NULL);

	while (rows_next(&rows)) {
		const char *name = row_text(&rows, "name") ?: "";
		bool known = list->count && !strcmp(list->items[list->count - 1].name, name);

		if (!known && !append_subject(r, list, name))
			break;
		store_row(r, &list->items[list->count - 1], &rows);
	}
	rows_end(&rows);
}

/* With no collection there was no pause, which is a known figure and within any limit. */
static void zero_absent_pauses(struct batch *r, struct subject *subject)
{
	const struct reading *collections = subject->readings[METRIC_COLLECTIONS];

	for (size_t i = 0; collections && i < r->repeats; i++)
		for (enum metric m = METRIC_PAUSE_P50;
		     collections[i].value == 0 && m <= METRIC_PAUSE_CPU; m++)
			if (readings_of(r, subject, m))
				subject->readings[m][i].value = 0;
}

static void load_details(struct batch *r, struct subject *subject)
{
	load_into(r, subject, "objects");
	load_into(r, subject, "peaks");
	load_into(r, subject, "live_final");
	load_into(r, subject, "pauses");
	load_into(r, subject, "pause_cpu");
	zero_absent_pauses(r, subject);
}

static bool has_rule(const struct budget *budget, const char *phase)
{
	for (size_t i = 0; i < budget->count; i++) {
		const struct figure *figure = &budget->rules[i].figure;

		if (figure->kind == SUBJECT_PHASE &&
		    (!strcmp(figure->name, phase) || !strcmp(figure->name, BUDGET_EVERY)))
			return true;
	}
	return false;
}

static void load_sample_weights(struct batch *r)
{
	struct rows rows = batch_query(r, FIGURES_SQL, "sampling", NULL);

	while (rows_next(&rows)) {
		const char *event = row_text(&rows, "event") ?: "";
		double weight = row_number(&rows, "weight");

		if (!strcmp(event, "promote"))
			r->sample_weights[METRIC_PROMOTED] = weight;
		if (strcmp(event, "alloc") != 0)
			continue;
		r->sample_weights[METRIC_ALLOCATED] = weight;
		r->sample_weights[METRIC_LOH_ALLOCATED] = weight;
		if (row_integer(&rows, "counted"))
			r->sample_weights[METRIC_OBJECTS] = weight / LEAST_OBJECT_BYTES;
	}
}

int batch_load(struct batch *r, bool with_types)
{
	sqlite3_create_function(r->reader.db, "skipped", 1, SQLITE_UTF8, (void *)r->budget,
				sql_skipped, NULL, NULL);
	load_identity(r);
	load_repeats(r);
	load_into(r, &r->run, "run_totals");
	load_details(r, &r->run);
	load_list(r, &r->phases, "phase_totals");
	for (size_t i = 0, loaded = 0; i < r->phases.count && !r->reader.err; i++)
		if (has_rule(r->budget, r->phases.items[i].name) && loaded++ < MAX_DETAILED_PHASES)
			load_details(r, &r->phases.items[i]);
	if (with_types) {
		load_sample_weights(r);
		load_list(r, &r->types, "types");
	}
	return r->reader.err;
}

static void subject_free(struct subject *subject)
{
	free(subject->name);
	for (enum metric m = 0; m < METRIC_COUNT; m++)
		free(subject->readings[m]);
}

static void list_free(struct subject_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		subject_free(&list->items[i]);
	free(list->items);
}

void batch_free(struct batch *r)
{
	free(r->command);
	free(r->runtime);
	free(r->started_at);
	free(r->labels);
	free(r->failure);
	subject_free(&r->run);
	list_free(&r->phases);
	list_free(&r->types);
}

bool batch_suits_default(const struct batch *r, enum metric metric)
{
	/* After a young collection the size includes dead old objects, however many there happen to
	 * be. */
	return metrics[metric].default_share > 0 && (metric != METRIC_LIVE_FINAL || r->ends_full);
}

bool batch_is_empty(const struct batch *r)
{
	return !(batch_value(r, &RUN_FIGURE(METRIC_ALLOCATED)) > 0) &&
	       !(batch_value(r, &RUN_FIGURE(METRIC_COLLECTIONS)) > 0);
}

const struct subject_list *batch_subjects(const struct batch *r, enum subject_kind kind)
{
	return kind == SUBJECT_PHASE ? &r->phases : &r->types;
}

static int compare_to_subject(const void *name, const void *subject)
{
	return strcmp(name, ((const struct subject *)subject)->name);
}

const struct subject *batch_find(const struct batch *r, enum subject_kind kind, const char *name)
{
	const struct subject_list *list = batch_subjects(r, kind);

	if (kind == SUBJECT_RUN)
		return &r->run;
	if (!list->count)
		return NULL;
	return bsearch(name, list->items, list->count, sizeof(*list->items), compare_to_subject);
}

static struct reading reading_of(const struct subject *subject, enum metric metric, size_t repeat)
{
	if (subject && subject->readings[metric])
		return subject->readings[metric][repeat];
	return (struct reading){ NAN, 0 };
}

/* A type with no sample is taken as 0, give or take one sample. */
static struct reading type_reading(const struct batch *r, const struct subject *type,
				   enum metric metric, size_t repeat)
{
	struct reading reading = reading_of(type, metric, repeat);
	double weight = r->sample_weights[metric];

	if (reading_of(&r->run, metric, repeat).value == 0)
		return (struct reading){ 0, 0 };
	if (!(weight > 0))
		return (struct reading){ NAN, 0 };
	return reading.value > 0 ? reading : (struct reading){ 0, weight * weight };
}

bool batch_sample(const struct batch *r, const struct figure *figure, struct sample *sample)
{
	const struct subject *subject = batch_find(r, figure->kind, figure->name);
	bool of_type = figure->kind == SUBJECT_TYPE;

	sample->count = r->repeats;
	sample->sampling_variance = 0;
	for (size_t i = 0; i < r->repeats; i++) {
		struct reading reading = of_type ? type_reading(r, subject, figure->metric, i)
						 : reading_of(subject, figure->metric, i);
		double divisor = 1;

		if (figure->per_op)
			divisor =
				reading_of(of_type ? &r->run : subject, METRIC_OPERATIONS, i).value;
		sample->values[i] = reading.value / divisor;
		sample->sampling_variance +=
			reading.variance / pow(divisor * (double)r->repeats, 2);
		if (!isfinite(sample->values[i]))
			return false;
	}
	return r->repeats > 0;
}

double batch_value(const struct batch *r, const struct figure *figure)
{
	struct sample sample;

	if (!batch_sample(r, figure, &sample))
		return NAN;
	return stats_trimmed_mean(sample.values, sample.count).value;
}
