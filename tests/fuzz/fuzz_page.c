/*
 * A shared page that its program fills as it likes. The input is a list of steps,
 * since random bytes alone would never make a frame whose check holds.
 */
#include <stdlib.h>

#include "probes/tenure/feed.h"
#include "probes/tenure/ring.h"

#define MAX_READS 64
#define MAX_SKIPS 2 /* each may search half the ring */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct step {
	uint32_t kind, place;
	uint64_t words[8];
};

static struct page page;

static int64_t on_begin(struct sink *sink, const struct run_info *info)
{
	(void)sink, (void)info;
	return 1;
}

static void on_stack(struct sink *sink, int64_t run, uint32_t id, const struct frame *frames,
		     size_t count)
{
	(void)sink, (void)run, (void)frames;
	if (!id || !count)
		abort();
}

static void on_record(struct sink *sink, int64_t run, const struct record *record)
{
	char text[EV_MAX_TEXT];

	(void)sink;
	if (run != 1 || !record_valid(record))
		abort();
	memcpy(text, record->text, record->text_bytes);
}

static void on_lost(struct sink *sink, int64_t run, uint64_t count)
{
	(void)sink, (void)run, (void)count;
}

static void on_end(struct sink *sink, int64_t run, const struct run_end *end)
{
	(void)sink, (void)run, (void)end;
}

static void take_step(const struct step *step)
{
	uint64_t *slots[] = { page.totals, page.phase, page.under_way[0],
			      &page.types[step->place % (PAGE_TYPE_WORDS - FRAME_MAX_WORDS)] };
	union record_words record = { 0 };

	memcpy(&record, step->words, sizeof(step->words));
	record.header.size_bytes %= EV_MAX_BYTES + 1;
	switch (step->kind % 8) {
	case 0:
		ring_write(&page, &record);
		break;
	case 1:
		memcpy(&page.ring[step->place % PAGE_RING_WORDS], step->words, sizeof(step->words));
		break;
	case 2:
		/* Mostly a short way on, which is quick to search. */
		page.next_ticket +=
			step->place % 16 ? step->words[0] & ~0xfffff000UL : step->words[0];
		break;
	case 3:
		page.type_words = step->place;
		break;
	default:
		frame_write(slots[step->kind % 4], 0, &record);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sink sink = { on_begin, on_stack, on_record, on_lost, on_end };
	struct module *modules = NULL;
	union record_words record;
	struct ring_reader reader;
	struct feed feed;
	struct step step;
	int skips = 0;

	memset(&page, 0, offsetof(struct page, types));
	ring_reader_init(&reader, &page);
	feed_init(&feed, &page, &(struct run_info){ .forked = size % 2 }, &modules);
	feed.sink = &sink;
	for (size_t at = 0; at + sizeof(step) <= size && skips < MAX_SKIPS; at += sizeof(step)) {
		memcpy(&step, data + at, sizeof(step));
		take_step(&step);
		for (int i = 0; i < MAX_READS && ring_read(&reader, &record, step.kind & 8); i++)
			feed_bytes(&feed, &record, record.header.size_bytes);
		feed_flush(&feed);
		skips += reader.lost != 0;
		reader.lost = 0;
	}
	feed_end(&feed, &(struct run_end){ .how = RUN_KILLED });
	return 0;
}
