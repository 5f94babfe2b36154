#include "gc/trace/emit.h"

#define _SDT_HAS_SEMAPHORES 1
/* libbpf cannot parse every memory operand that a compiler may choose. */
#define STAP_SDT_ARG_CONSTRAINT nr
#include <sys/sdt.h>

#include "gc/trace/hooks.h"

#define HEADER_WORDS (sizeof(struct ev_header) / 8)
/* Collections that follow each other more closely share a hit. */
#define LEAST_HIT_GAP_NS (20 * MS)

/* The kernel only writes to a semaphore in a file-backed mapping, which .bss is not. */
#define SEMAPHORE(name) \
	__attribute__((section(".probes"), used)) volatile unsigned short tenure_##name##_semaphore;
#define EVENT(name, id, tail, description, fields) SEMAPHORE(name)
#include "gc/events.def"
#undef EVENT
SEMAPHORE(records)

/*
 * A probe hit costs as much as twenty samples, so records wait in the page to share one.
 * Only threads that cannot be stopped take the lock.
 */
static struct {
	struct lock lock;
	uint64_t count, used_words;
	uint64_t number, fired_ns;
} batch;

bool trace_watched(void)
{
	unsigned int attached = tenure_records_semaphore;

#define EVENT(name, id, tail, description, fields) attached |= tenure_##name##_semaphore;
#include "gc/events.def"
#undef EVENT
	return attached || ring_wanted();
}

void emit_build(union record_words *record, enum ev_id id, const void *fields, size_t field_bytes,
		const void *tail, size_t tail_bytes)
{
	char *at = (char *)(record->words + HEADER_WORDS);

	if (tail_bytes > EV_MAX_TEXT)
		tail_bytes = EV_MAX_TEXT;
	record->header = (struct ev_header){
		.id = (uint16_t)id,
		.size_bytes = (uint16_t)(sizeof(record->header) + field_bytes + tail_bytes),
		.field_count = (uint16_t)(field_bytes / 8),
		.time_ns = os_now_ns(),
	};
	memcpy(at, fields, field_bytes);
	if (tail_bytes)
		memcpy(at + field_bytes, tail, tail_bytes);
	/* Pads the last word, and ends a text for bpftrace's str(). */
	memset(at + field_bytes + tail_bytes, 0, 8);
}

/* Out of line, like emit_record(), so that each probe has one site. */
static NOINLINE void fire(const uint64_t *words, uint64_t word_count, uint64_t record_count)
{
	uint64_t size_bytes = word_count * 8;

	/* A probe reads the records behind the compiler's back. */
	__asm__ volatile("" : : "r"(words) : "memory");
	STAP_PROBE3(tenure, records, words, size_bytes, record_count);
}

static void mark_batch(void)
{
	/* Pairs with the acquire in the tool's read_rest(). */
	__atomic_store_n(&shared_page->batch_mark, batch.number << 32 | batch.used_words * 8,
			 __ATOMIC_RELEASE);
}

static void empty_batch(void)
{
	batch.used_words = batch.count = 0;
	batch.number++;
	mark_batch();
}

static void fire_batch(uint64_t now_ns)
{
	uint64_t word_count = batch.used_words, record_count = batch.count;

	/* First, or a kill during the hit would leave the records in both places. */
	empty_batch();
	fire(shared_page->batch, word_count, record_count);
	batch.fired_ns = now_ns;
}

void emit_forget_batch(bool forked)
{
	if (!forked)
		lock_take(&batch.lock);
	if (shared_page)
		empty_batch();
	lock_drop(&batch.lock);
}

static bool lock_batch_for(enum ev_id id)
{
	switch (id) {
	case EV_alloc:
		return lock_try(&batch.lock);
	case EV_promote:
	case EV_death:
	case EV_card_mark:
	case EV_gc_end:
	case EV_heap:
		lock_take(&batch.lock);
		return true;
	default:
		return false;
	}
}

/* A heap record follows each collection. One without a number precedes a phase, or is timed. */
static bool ends_batch(const union record_words *record)
{
	return record->header.id == EV_heap &&
	       (!record->words[HEADER_WORDS + offsetof(struct ev_heap, seq) / 8] ||
		record->header.time_ns - batch.fired_ns > LEAST_HIT_GAP_NS);
}

static void pass_to_probe(const union record_words *record)
{
	size_t words = record_word_count(record);

	if (!shared_page || !lock_batch_for(record->header.id)) {
		fire(record->words, words, 1);
		return;
	}
	if (batch.used_words + words > PAGE_BATCH_BYTES / 8)
		fire_batch(record->header.time_ns);
	memcpy(shared_page->batch + batch.used_words, record, words * 8);
	batch.used_words += words;
	batch.count++;
	if (ends_batch(record))
		fire_batch(record->header.time_ns);
	else
		mark_batch();
	lock_drop(&batch.lock);
}

#define FIELD_ARG(name, n) \
	((n) < sizeof(struct ev_##name) / 8 ? record->words[HEADER_WORDS + (n)] : 0)

NOINLINE void emit_record(const union record_words *record)
{
	uint64_t size_bytes = record->header.size_bytes;

	/* Tools take these two from other parts of the page. */
	if (record->header.id != EV_type && record->header.id != EV_gc_start) {
		if (ring_wanted())
			ring_write(shared_page, record);
		if (probe_attached(records))
			pass_to_probe(record);
	}
	__asm__ volatile("" : : "r"(record) : "memory");
	switch (record->header.id) {
#define EVENT(name, id, tail, description, fields)                                       \
	case EV_##name:                                                                  \
		STAP_PROBE6(tenure, name, record, size_bytes, FIELD_ARG(name, 0),        \
			    FIELD_ARG(name, 1), FIELD_ARG(name, 2), FIELD_ARG(name, 3)); \
		break;
#include "gc/events.def"
	}
}
