#include "storage/export/prometheus.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "storage/export/program_name.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_SECOND 1000000000
#define BUSY_EXPIRY_NS 2000000000 /* with no word for this long, it has finished */

static const uint64_t bucket_ns[] = { 10000,	 100000,     250000,	 1000000,
				      2500000,	 10000000,   25000000,	 100000000,
				      250000000, 1000000000, 2500000000, 10000000000 };

struct busy {
	uint64_t running_ns, seen_ns;
};

struct member {
	int64_t run;
	int pid;
	char *labels;
	uint64_t ended_ns;
	uint64_t pauses[COUNT_OF(bucket_ns) + 1], pause_sum_ns;
	uint64_t reasons[EV_REASON_OTHER + 1];
	bool has_reasons;
	uint64_t last_full_seq;
	/* Each of these is a series, unless it is EV_UNKNOWN. */
	struct ev_heap heap;
	uint64_t up, lost, collections[3], live_bytes;
	struct busy collection, finalizer;
};

struct fleet {
	pthread_mutex_t lock; /* guards the rest */
	struct member *members[FLEET_MAX_PROCESSES];
	size_t count;
	struct member *recent;
};

/* A name's ending says the rest: _total is a counter, and _seconds is kept in nanoseconds. */
struct series {
	const char *name;
	const char *help; /* NULL: more of the metric above */
	const char *label;
	size_t offset;
};

#define AT(field) offsetof(struct member, field)
#define GENERATION(name) ",generation=\"" #name "\""

static const struct series all_series[] = {
	{ "process_up", "1 while the process is watched, 0 for a minute after its end.", "",
	  AT(up) },
	{ "process_resident_bytes", "Resident size of the process.", "", AT(heap.rss_bytes) },
	{ "lost_records_total", "Records lost on their way from the process.", "", AT(lost) },
	{ "gc_collections_total", "Collections, by the oldest generation collected.", GENERATION(0),
	  AT(collections[0]) },
	{ "gc_collections_total", NULL, GENERATION(1), AT(collections[1]) },
	{ "gc_collections_total", NULL, GENERATION(2), AT(collections[2]) },
	{ "gc_stopped_seconds_total", "Time that the collector kept the program stopped.", "",
	  AT(heap.pause_ns) },
	{ "gc_running_seconds", "Age of a long blocking collection that is under way, or 0.", "",
	  AT(collection.running_ns) },
	{ "gc_promoted_bytes_total", "Bytes that moved up a generation.", "",
	  AT(heap.promoted_bytes) },
	{ "gc_dirty_cards_total", "Cards that collections found dirty.", "", AT(heap.dirty_cards) },
	{ "heap_size_bytes", "Size of a generation, gaps included.", GENERATION(0),
	  AT(heap.gen0_bytes) },
	{ "heap_size_bytes", NULL, GENERATION(1), AT(heap.gen1_bytes) },
	{ "heap_size_bytes", NULL, GENERATION(2), AT(heap.gen2_bytes) },
	{ "heap_size_bytes", NULL, GENERATION(loh), AT(heap.loh_bytes) },
	{ "heap_free_bytes", "Gaps in a generation.", GENERATION(0), AT(heap.gen0_free_bytes) },
	{ "heap_free_bytes", NULL, GENERATION(1), AT(heap.gen1_free_bytes) },
	{ "heap_free_bytes", NULL, GENERATION(2), AT(heap.gen2_free_bytes) },
	{ "heap_free_bytes", NULL, GENERATION(loh), AT(heap.loh_free_bytes) },
	{ "heap_loh_largest_free_bytes", "Largest hole in the large object heap.", "",
	  AT(heap.loh_largest_free_bytes) },
	{ "heap_live_bytes", "Objects in gen2 and the LOH after the last full collection.", "",
	  AT(live_bytes) },
	{ "heap_committed_bytes", "Memory that the heap holds from the system.", "",
	  AT(heap.committed_bytes) },
	{ "heap_limit_bytes", "The heap's limit.", "", AT(heap.limit_bytes) },
	{ "heap_allocated_bytes_total", "Bytes allocated.", "", AT(heap.allocated_bytes) },
	{ "heap_loh_allocated_bytes_total", "Bytes allocated as large objects.", "",
	  AT(heap.loh_allocated_bytes) },
	{ "finalizer_queue_objects", "Objects waiting for their finalizer.", "",
	  AT(heap.finalizer_queue) },
	{ "finalizer_runs_total", "Finalizers run.", "", AT(heap.finalizers_run) },
	{ "finalizer_running_seconds", "Age of a long finalizer that is still running, or 0.", "",
	  AT(finalizer.running_ns) },
};

static char *make_labels(const struct run_info *info)
{
	char program[4 * PROGRAM_COLUMNS], quoted[2 * sizeof(program)], *out = quoted, *labels;

	name_program(info->command, program, sizeof(program));
	for (const char *in = program; *in; in++) {
		if (*in == '"' || *in == '\\')
			*out++ = '\\';
		*out++ = *in;
	}
	*out = '\0';
	if (asprintf(&labels, "pid=\"%d\",runtime=\"%s\",program=\"%s\"", info->pid, info->runtime,
		     quoted) < 0)
		return NULL;
	return labels;
}

static void remove_member(struct fleet *fleet, size_t index)
{
	free(fleet->members[index]->labels);
	free(fleet->members[index]);
	fleet->members[index] = fleet->members[--fleet->count];
	fleet->recent = NULL;
}

/* Two series may not have the same labels, and a live process comes before an ended one. */
static void make_room(struct fleet *fleet, int pid)
{
	for (size_t i = fleet->count; i--;)
		if (fleet->members[i]->pid == pid ||
		    (fleet->count == FLEET_MAX_PROCESSES && !fleet->members[i]->up))
			remove_member(fleet, i);
}

bool fleet_begin(struct fleet *fleet, int64_t run, const struct run_info *info)
{
	struct member *member = malloc(sizeof(*member));
	char *labels = make_labels(info);
	bool added;

	pthread_mutex_lock(&fleet->lock);
	make_room(fleet, info->pid);
	added = member && labels && fleet->count < FLEET_MAX_PROCESSES;
	if (added) {
		*member =
			(struct member){ .run = run, .pid = info->pid, .labels = labels, .up = 1 };
		memset(&member->heap, 0xff, sizeof(member->heap));
		memset(member->collections, 0xff, sizeof(member->collections));
		member->live_bytes = member->finalizer.running_ns = EV_UNKNOWN;
		fleet->members[fleet->count++] = member;
	} else {
		free(labels);
		free(member);
	}
	pthread_mutex_unlock(&fleet->lock);
	return added;
}

/* Takes the lock, also when it gives NULL. */
static struct member *lock_member(struct fleet *fleet, int64_t run)
{
	pthread_mutex_lock(&fleet->lock);
	if (fleet->recent && fleet->recent->run == run)
		return fleet->recent;
	for (size_t i = 0; i < fleet->count; i++)
		if (fleet->members[i]->run == run)
			return fleet->recent = fleet->members[i];
	return NULL;
}

static void take_collection(struct member *member, const struct ev_gc_end *gc)
{
	size_t bucket = 0;

	member->collection.running_ns = 0;
	if (gc->generation == 2)
		member->last_full_seq = gc->seq;
	if (gc->reason != EV_UNKNOWN) {
		member->reasons[gc->reason]++;
		member->has_reasons = true;
	}
	if (gc->pause_ns == EV_UNKNOWN)
		return;
	while (bucket < COUNT_OF(bucket_ns) && gc->pause_ns > bucket_ns[bucket])
		bucket++;
	member->pauses[bucket]++;
	member->pause_sum_ns += gc->pause_ns;
}

static uint64_t known_or_zero(uint64_t value)
{
	return value == EV_UNKNOWN ? 0 : value;
}

static uint64_t known_less(uint64_t value, uint64_t part)
{
	if (value == EV_UNKNOWN)
		return value;
	return value > known_or_zero(part) ? value - known_or_zero(part) : 0;
}

static void expire(struct busy *busy, uint64_t time_ns)
{
	if (busy->running_ns == EV_UNKNOWN || time_ns > busy->seen_ns + BUSY_EXPIRY_NS)
		busy->running_ns = 0;
}

static void take_heap(struct member *member, const struct ev_heap *heap, uint64_t time_ns)
{
	member->heap = *heap;
	member->collections[0] = known_less(heap->gen0_collections, heap->gen1_collections);
	member->collections[1] = known_less(heap->gen1_collections, heap->gen2_collections);
	member->collections[2] = heap->gen2_collections;
	if (heap->seq && heap->seq == member->last_full_seq && heap->gen2_bytes != EV_UNKNOWN)
		member->live_bytes =
			known_less(heap->gen2_bytes, heap->gen2_free_bytes) +
			known_or_zero(known_less(heap->loh_bytes, heap->loh_free_bytes));
	expire(&member->collection, time_ns);
	if (heap->finalizer_queue != EV_UNKNOWN || member->finalizer.running_ns != EV_UNKNOWN)
		expire(&member->finalizer, time_ns);
}

static void take_record(struct member *member, const struct record *record)
{
	if (record->id == EV_gc_end)
		take_collection(member, &record->gc_end);
	else if (record->id == EV_heap)
		take_heap(member, &record->heap, record->time_ns);
	else if (record->id == EV_gc_busy && record->gc_busy.background != 1)
		member->collection = (struct busy){ record->gc_busy.running_ns, record->time_ns };
	else if (record->id == EV_finalizer_busy)
		member->finalizer =
			(struct busy){ record->finalizer_busy.running_ns, record->time_ns };
}

void fleet_record(struct fleet *fleet, int64_t run, const struct record *record)
{
	struct member *member = lock_member(fleet, run);

	if (member)
		take_record(member, record);
	pthread_mutex_unlock(&fleet->lock);
}

void fleet_lost(struct fleet *fleet, int64_t run, uint64_t count)
{
	struct member *member = lock_member(fleet, run);

	if (member)
		member->lost += count;
	pthread_mutex_unlock(&fleet->lock);
}

void fleet_end(struct fleet *fleet, int64_t run, uint64_t now_ns)
{
	struct member *member = lock_member(fleet, run);

	if (member) {
		member->up = 0;
		member->ended_ns = now_ns;
		member->collection.running_ns = member->finalizer.running_ns = EV_UNKNOWN;
	}
	pthread_mutex_unlock(&fleet->lock);
}

static void write_head(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP tenure_%s %s\n# TYPE tenure_%s %s\n", name, help, name, type);
}

static void write_sample(FILE *out, const char *name, const struct member *member,
			 const char *label, uint64_t value, bool in_ns)
{
	fprintf(out, "tenure_%s{%s%s} ", name, member->labels, label);
	if (in_ns)
		fprintf(out, "%" PRIu64 ".%09" PRIu64 "\n", value / NS_PER_SECOND,
			value % NS_PER_SECOND);
	else
		fprintf(out, "%" PRIu64 "\n", value);
}

static void write_series(const struct fleet *fleet, FILE *out, const struct series *series)
{
	bool in_ns = strstr(series->name, "_seconds");

	if (series->help)
		write_head(out, series->name, strstr(series->name, "_total") ? "counter" : "gauge",
			   series->help);
	for (size_t i = 0; i < fleet->count; i++) {
		const struct member *member = fleet->members[i];
		uint64_t value = *(const uint64_t *)((const char *)member + series->offset);

		if (value != EV_UNKNOWN)
			write_sample(out, series->name, member, series->label, value, in_ns);
	}
}

static void write_reasons(FILE *out, const struct member *member)
{
	for (size_t i = 0; member->has_reasons && i < COUNT_OF(member->reasons); i++) {
		char label[64];

		snprintf(label, sizeof(label), ",reason=\"%s\"", event_reason_name(i));
		write_sample(out, "gc_triggers_total", member, label, member->reasons[i], false);
	}
}

static void write_pauses(FILE *out, const struct member *member)
{
	uint64_t count = 0;

	for (size_t i = 0; i < COUNT_OF(member->pauses); i++) {
		char label[64] = ",le=\"+Inf\"";

		if (i < COUNT_OF(bucket_ns))
			snprintf(label, sizeof(label), ",le=\"%g\"",
				 (double)bucket_ns[i] / NS_PER_SECOND);
		count += member->pauses[i];
		write_sample(out, "gc_pause_seconds_bucket", member, label, count, false);
	}
	write_sample(out, "gc_pause_seconds_sum", member, "", member->pause_sum_ns, true);
	write_sample(out, "gc_pause_seconds_count", member, "", count, false);
}

void fleet_write(struct fleet *fleet, FILE *out, uint64_t now_ns)
{
	pthread_mutex_lock(&fleet->lock);
	for (size_t i = fleet->count; i--;)
		if (!fleet->members[i]->up &&
		    now_ns > fleet->members[i]->ended_ns + FLEET_LINGER_NS)
			remove_member(fleet, i);

	for (size_t i = 0; i < COUNT_OF(all_series); i++)
		write_series(fleet, out, &all_series[i]);
	write_head(out, "gc_triggers_total", "counter", "Collections seen, by why they ran.");
	for (size_t i = 0; i < fleet->count; i++)
		write_reasons(out, fleet->members[i]);
	write_head(out, "gc_pause_seconds", "histogram",
		   "Time that one collection stopped the program.");
	for (size_t i = 0; i < fleet->count; i++)
		write_pauses(out, fleet->members[i]);
	pthread_mutex_unlock(&fleet->lock);
}

struct fleet *fleet_new(void)
{
	struct fleet *fleet = calloc(1, sizeof(*fleet));

	if (fleet)
		pthread_mutex_init(&fleet->lock, NULL);
	return fleet;
}

void fleet_free(struct fleet *fleet)
{
	while (fleet->count)
		remove_member(fleet, 0);
	pthread_mutex_destroy(&fleet->lock);
	free(fleet);
}
