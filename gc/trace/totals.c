/* Records of the heap's state, and the phases that divide its totals. */
#include <stdlib.h>
#include <unistd.h>

#include "gc/trace/emit.h"
#include "gc/trace/timer.h"

#define MAX_NAME_BYTES 255

struct boundary {
	uint64_t rss_bytes;
	char name[MAX_NAME_BYTES + 1];
};

static uint64_t operations;

void trace_on_type(uint32_t id, const struct tn_type *type)
{
	struct ev_type event = { .type = id,
				 .size_bytes = type->size,
				 .element_bytes = type->element_size };
	const char *name = type->name ?: "";
	union record_words record;

	emit_build(&record, EV_type, &event, sizeof(event), name, strnlen(name, MAX_NAME_BYTES));
	/* The collector's own types come before trace_start(). */
	shared_open();
	shared_add_type(&record);
	emit_record(&record);
}

uint64_t totals_rss_bytes(void)
{
	int fd = open("/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
	char text[128] = "", *resident;

	if (fd < 0)
		return EV_UNKNOWN;
	resident = read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;
	close(fd);
	return resident ? strtoull(resident, NULL, 10) * (uint64_t)getpagesize() : EV_UNKNOWN;
}

static struct ev_heap heap_event(const struct tn_stats *stats)
{
	return (struct ev_heap){
		.gen0_bytes = stats->generation_bytes[0],
		.gen1_bytes = stats->generation_bytes[1],
		.gen2_bytes = stats->generation_bytes[2],
		.loh_bytes = stats->loh_bytes,
		.loh_free_bytes = stats->loh_free_bytes,
		.loh_largest_free_bytes = stats->loh_largest_free_bytes,
		.finalizer_queue = stats->finalizer_queue,
		.allocated_bytes = stats->allocated_bytes,
		.gen0_free_bytes = stats->gap_bytes[0],
		.gen1_free_bytes = stats->gap_bytes[1],
		.gen2_free_bytes = stats->gap_bytes[2],
		.loh_allocated_bytes = stats->loh_allocated_bytes,
		.promoted_bytes = stats->promoted_bytes,
		.dirty_cards = stats->dirty_cards,
		.finalizers_run = stats->finalizers_run,
		.gen0_collections = stats->collections[0],
		.gen1_collections = stats->collections[1],
		.gen2_collections = stats->collections[2],
		.pause_ns = stats->pause_ns,
		.committed_bytes = stats->committed_bytes,
		.limit_bytes = stats->limit_bytes,
		.handles = stats->handles,
		.threads = stats->threads,
	};
}

void totals_report(uint64_t seq, uint64_t rss_bytes)
{
	union record_words record;
	struct tn_stats stats;
	struct ev_heap heap;

	stats_read(&stats);
	heap = heap_event(&stats);
	heap.seq = seq;
	heap.rss_bytes = rss_bytes;
	emit_build(&record, EV_heap, &heap, sizeof(heap), NULL, 0);
	if (shared_page)
		frame_write(shared_page->totals, 0, &record);
	emit_record(&record);
}

void totals_report_loh(bool again)
{
	static uint64_t drawn_at;
	uint8_t cells[EV_MAX_TEXT];
	struct tn_stats stats;
	struct ev_loh_map map;
	uint64_t changes;

	stats_read(&stats);
	changes = stats.loh_allocated_bytes + stats.collections[2] + stats.loh_free_bytes;
	if (!stats.loh_allocated_bytes || (changes == drawn_at && !again) || !event_wanted(loh_map))
		return;
	drawn_at = changes;
	loh_draw_map(&map, cells, sizeof(cells));
	emit_loh_map(&map, cells, sizeof(cells));
}

static void mark_phase(const char *name)
{
	struct ev_phase phase = { .operations = READ_ONCE(operations) };
	union record_words record;

	emit_build(&record, EV_phase, &phase, sizeof(phase), name, strnlen(name, MAX_NAME_BYTES));
	if (shared_page)
		frame_write(shared_page->phase, 0, &record);
	emit_record(&record);
}

static void mark_phase_locked(void *arg)
{
	const struct boundary *boundary = arg;

	totals_report(0, boundary->rss_bytes);
	mark_phase(boundary->name);
}

void phase_report(const char *name, uint64_t rss_bytes)
{
	struct boundary boundary = { .rss_bytes = rss_bytes };

	/* The name may be in an object, which a wait for the lock could let move. */
	memcpy(boundary.name, name, strnlen(name, MAX_NAME_BYTES));
	finalizers_report();
	heap_with_lock(mark_phase_locked, &boundary);
}

void operations_forget(void)
{
	operations = 0;
}

void tn_count_operations(uint64_t count)
{
	ATOMIC_ADD(operations, count);
}

void tn_phase(const char *name)
{
	if (service_started() && trace_watched())
		phase_report(name ?: "", EV_UNKNOWN);
	else
		mark_phase(name ?: "");
}
