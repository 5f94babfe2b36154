#include "probes/tenure/ring.h"

#include "probes/process.h"

#define PATIENCE_NS 1000000000

static uint64_t end_ticket(const struct ring_reader *reader)
{
	return __atomic_load_n(&reader->page->next_ticket, __ATOMIC_ACQUIRE);
}

void ring_reader_init(struct ring_reader *reader, const struct page *page)
{
	*reader = (struct ring_reader){ .page = page };
	reader->ticket = end_ticket(reader);
}

static uint32_t words_between(uint64_t from, uint64_t to)
{
	return (uint32_t)(to - from);
}

static uint64_t records_between(uint64_t from, uint64_t to)
{
	return (to - from) / TICKET_RECORD;
}

/* The ticket of the first whole frame in the `words` before `end`; else `end`. */
static uint64_t find_frame(const struct ring_reader *reader, uint64_t end, uint32_t words)
{
	union record_words record;

	for (; words; words--) {
		uint32_t position = (uint32_t)end - words;
		const uint64_t *frame = &reader->page->ring[position % PAGE_RING_WORDS];
		uint64_t ticket = __atomic_load_n(frame, __ATOMIC_RELAXED);

		if ((uint32_t)ticket == position && frame_read(frame, ticket, &record))
			return ticket;
	}
	return end;
}

static void skip_ahead(struct ring_reader *reader, uint64_t end)
{
	uint32_t behind = words_between(reader->ticket, end);
	/* After an overrun, leave the writers room, or the reader is overrun again at once. */
	uint32_t words = behind > PAGE_RING_WORDS ? PAGE_RING_WORDS / 2 : behind;
	uint64_t next = find_frame(reader, end, words ? words - 1 : 0);

	/* Only garbage counts no record, but it too must show as a loss. */
	reader->lost += records_between(reader->ticket, next) ?: 1;
	reader->ticket = next;
	reader->stuck_since_ns = 0;
}

static bool worth_waiting(struct ring_reader *reader)
{
	uint64_t now_ns = monotonic_ns();

	if (!reader->stuck_since_ns)
		reader->stuck_since_ns = now_ns;
	return now_ns - reader->stuck_since_ns < PATIENCE_NS;
}

static bool read_frame(struct ring_reader *reader, union record_words *record)
{
	size_t words = frame_read(&reader->page->ring[reader->ticket % PAGE_RING_WORDS],
				  reader->ticket, record);

	if (!words)
		return false;
	reader->ticket += TICKET_RECORD + words;
	reader->stuck_since_ns = 0;
	return true;
}

bool ring_read(struct ring_reader *reader, union record_words *record, bool last)
{
	uint64_t end;

	if (read_frame(reader, record))
		return true;
	end = end_ticket(reader);
	if (end == reader->ticket || (words_between(reader->ticket, end) <= PAGE_RING_WORDS &&
				      !last && worth_waiting(reader)))
		return false;
	skip_ahead(reader, end);
	return read_frame(reader, record);
}
