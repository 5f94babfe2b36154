#include "probes/dotnet/blocks.h"

#include <errno.h>
#include <time.h>

#define NS_PER_SECOND 1000000000ull
#define GUID_BYTES 16
/* Before version 6 a thread's end is not announced; past this many, ended ones are forgotten. */
#define PRUNE_THREADS 65536

enum { METADATA_EVENT_ID };	      /* the value of a metadata entry */
enum { THREAD_SEQUENCE, THREAD_PID }; /* values of a thread's */

/* Which fields a compressed event header holds. The others repeat the previous event's. */
enum {
	HAS_METADATA_ID = 1 << 0,
	HAS_SEQUENCE = 1 << 1,
	HAS_THREAD = 1 << 2,
	HAS_STACK = 1 << 3,
	HAS_ACTIVITY = 1 << 4, /* a label list from version 6 */
	HAS_RELATED_ACTIVITY = 1 << 5,
	IS_SORTED = 1 << 6,
	HAS_PAYLOAD_SIZE = 1 << 7,
};

struct row {
	uint32_t metadata_id, sequence, payload_bytes;
	uint64_t thread, capture_thread, ticks;
	bool sorted; /* no later row is older */
	struct cursor payload;
};

uint64_t blocks_ticks_to_ns(const struct blocks *blocks, uint64_t ticks)
{
	if (blocks->ticks_per_second == NS_PER_SECOND)
		return ticks;
	return (uint64_t)((unsigned __int128)ticks * NS_PER_SECOND / blocks->ticks_per_second);
}

static int status_of(const struct cursor *c)
{
	return c->failed ? -EBADMSG : 0;
}

static int get_entry(struct id_map *map, uint64_t id, struct id_entry **entry)
{
	*entry = id_map_get(map, id);
	if (!*entry)
		return -ENOMEM;
	return map->count > MAX_TRACE_IDS ? -E2BIG : 0;
}

/* A Windows SYSTEMTIME. A date that 64 bits of nanoseconds cannot hold gives 0. */
static int64_t read_utc_ns(struct cursor *c)
{
	struct tm date = { 0 };
	int64_t ms, ns;

	date.tm_year = cursor_u16(c) - 1900;
	date.tm_mon = cursor_u16(c) - 1;
	cursor_skip(c, 2); /* day of the week */
	date.tm_mday = cursor_u16(c);
	date.tm_hour = cursor_u16(c);
	date.tm_min = cursor_u16(c);
	date.tm_sec = cursor_u16(c);
	ms = (int64_t)timegm(&date) * 1000 + cursor_u16(c);
	return ms < 0 || __builtin_mul_overflow(ms, 1000000, &ns) ? 0 : ns;
}

static uint32_t read_pid_property(struct cursor *c)
{
	uint32_t pid = 0;

	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		struct cursor key = cursor_string(c), value = cursor_string(c);

		while (cursor_equals(key, "ProcessId") && cursor_left(&value))
			pid = pid * 10 + (uint32_t)(cursor_u8(&value) - '0');
	}
	return pid;
}

static int read_trace(struct blocks *blocks, struct cursor *c)
{
	struct nettrace_info *info = &blocks->info;
	uint64_t ticks, frequency;

	info->start_utc_ns = read_utc_ns(c);
	ticks = cursor_u64(c);
	frequency = cursor_u64(c);
	info->pointer_bytes = cursor_u32(c);
	info->pid = info->version >= 6 ? read_pid_property(c) : cursor_u32(c);
	if (c->failed || !frequency || (info->pointer_bytes != 4 && info->pointer_bytes != 8))
		return -EBADMSG;
	blocks->ticks_per_second = frequency;
	blocks->latest_ticks = ticks;
	info->start_ns = blocks_ticks_to_ns(blocks, ticks);
	return 0;
}

static int define_event(struct blocks *blocks, struct cursor *c)
{
	bool utf8 = blocks->info.version >= 6;
	bool (*equals)(struct cursor, const char *) = utf8 ? cursor_equals : cursor_equals_utf16;
	uint64_t metadata_id = utf8 ? cursor_varuint(c) : cursor_u32(c);
	struct cursor name = utf8 ? cursor_string(c) : cursor_utf16(c);
	uint64_t event_id = utf8 ? cursor_varuint(c) : cursor_u32(c);
	struct id_entry *entry;
	int err;

	if (c->failed)
		return -EBADMSG;
	if (!equals(name, CLR_PROVIDER_NAME) || !blocks->order.handler->wants((uint32_t)event_id)) {
		id_map_remove(&blocks->metadata, metadata_id);
		return 0;
	}
	err = get_entry(&blocks->metadata, metadata_id, &entry);
	if (err)
		return err;
	entry->value[METADATA_EVENT_ID] = (uint32_t)event_id;
	return 0;
}

/*
 * Moves a thread's count on to `sequence`, of which `seen` events are at hand, and says how
 * many are missing. A count that goes back belongs to a new thread with a dead one's id.
 */
static uint32_t advance_thread(struct id_entry *thread, uint32_t sequence, uint32_t seen)
{
	uint32_t missing = sequence - thread->value[THREAD_SEQUENCE] - seen;

	if (missing > INT32_MAX && !seen)
		return 0; /* a sequence point gives only a lower bound */
	thread->value[THREAD_SEQUENCE] = sequence;
	return missing > INT32_MAX ? 0 : missing;
}

static uint32_t pid_of(const struct blocks *blocks, const struct id_entry *thread)
{
	return thread && thread->value[THREAD_PID] ? thread->value[THREAD_PID] : blocks->info.pid;
}

static int take_event(struct blocks *blocks, const struct row *row)
{
	const struct id_entry *metadata = id_map_find(&blocks->metadata, row->metadata_id);
	struct nettrace_event event = { .thread = row->thread };
	struct id_entry *thread = NULL;
	uint32_t lost = 0;
	int err = 0;

	if (blocks->info.version >= 4) {
		err = get_entry(&blocks->threads, row->capture_thread, &thread);
		if (err)
			return err;
		lost = advance_thread(thread, row->sequence, 1);
	}
	if (row->ticks > blocks->latest_ticks)
		blocks->latest_ticks = row->ticks;
	if (!metadata && !lost && !row->sorted)
		return 0;

	event.time_ns = blocks_ticks_to_ns(blocks, row->ticks);
	if (row->thread != row->capture_thread)
		thread = id_map_find(&blocks->threads, row->thread);
	event.pid = pid_of(blocks, thread);
	if (metadata) {
		event.id = metadata->value[METADATA_EVENT_ID];
		event.payload = row->payload.at;
		event.size_bytes = row->payload_bytes;
	}
	if (metadata || lost)
		err = order_add(&blocks->order, &event, lost);
	if (row->sorted)
		order_release(&blocks->order, event.time_ns);
	return err;
}

static void read_compressed_row(struct cursor *c, unsigned int version, struct row *row)
{
	uint8_t flags = cursor_u8(c);

	if (flags & HAS_METADATA_ID)
		row->metadata_id = (uint32_t)cursor_varuint(c);
	if (flags & HAS_SEQUENCE) {
		row->sequence += (uint32_t)cursor_varuint(c);
		row->capture_thread = cursor_varuint(c);
		cursor_varuint(c); /* processor */
	}
	if (row->metadata_id || version >= 6)
		row->sequence++;
	if (flags & HAS_THREAD)
		row->thread = cursor_varuint(c);
	if (flags & HAS_STACK)
		cursor_varuint(c);
	row->ticks += cursor_varuint(c);
	if (version >= 6 && (flags & HAS_ACTIVITY))
		cursor_varuint(c);
	if (version < 6 && (flags & HAS_ACTIVITY))
		cursor_skip(c, GUID_BYTES);
	if (version < 6 && (flags & HAS_RELATED_ACTIVITY))
		cursor_skip(c, GUID_BYTES);
	row->sorted = flags & IS_SORTED;
	if (flags & HAS_PAYLOAD_SIZE)
		row->payload_bytes = (uint32_t)cursor_varuint(c);
	row->payload = cursor_take(c, row->payload_bytes);
}

static void read_plain_row(struct cursor *block, unsigned int version, struct row *row)
{
	uint32_t size = cursor_u32(block), padding = version < 6 ? -size & 3 : 0;
	struct cursor c = cursor_take(block, size);
	uint32_t id = cursor_u32(&c);

	row->metadata_id = id & INT32_MAX;
	row->sorted = version == 3 || id >> 31;
	if (version == 3) {
		row->thread = cursor_u32(&c);
	} else {
		row->sequence = cursor_u32(&c);
		row->thread = cursor_u64(&c);
		row->capture_thread = cursor_u64(&c);
		cursor_skip(&c, 8); /* processor and stack */
	}
	row->ticks = cursor_u64(&c);
	cursor_skip(&c, version >= 6 ? 4 : 2 * GUID_BYTES); /* labels, or activities */
	row->payload_bytes = cursor_u32(&c);
	row->payload = cursor_take(&c, row->payload_bytes);
	if (cursor_left(block) >= padding)
		cursor_skip(block, padding);
	block->failed |= c.failed;
}

/* Before version 6, metadata travels as events whose own metadata id is 0. */
static int read_rows(struct blocks *blocks, struct cursor *c)
{
	unsigned int version = blocks->info.version;
	bool compressed = false;
	struct row row = { 0 };
	int err = 0;

	if (version >= 4) {
		uint16_t header_bytes = cursor_u16(c);

		compressed = cursor_u16(c) & 1;
		cursor_skip(c, (uint64_t)header_bytes - 4);
	}
	while (cursor_left(c) && !err) {
		if (compressed)
			read_compressed_row(c, version, &row);
		else
			read_plain_row(c, version, &row);
		if (c->failed)
			break;
		if (row.metadata_id || version >= 6)
			err = take_event(blocks, &row);
		else
			err = define_event(blocks, &row.payload);
	}
	return err ? err : status_of(c);
}

static int read_metadata_rows(struct blocks *blocks, struct cursor *c)
{
	int err = 0;

	cursor_skip(c, cursor_u16(c));
	while (cursor_left(c) && !err) {
		struct cursor row = cursor_take(c, cursor_u16(c));

		err = define_event(blocks, &row);
	}
	return err ? err : status_of(c);
}

/* Reads a thread and the number of its last event, and reports what never arrived. */
static int settle_thread(struct blocks *blocks, struct cursor *c, struct id_entry **thread)
{
	bool packed = blocks->info.version >= 6;
	uint64_t id = packed ? cursor_varuint(c) : cursor_u64(c);
	uint32_t sequence = packed ? (uint32_t)cursor_varuint(c) : cursor_u32(c), lost;
	struct nettrace_event gap = { .time_ns = blocks_ticks_to_ns(blocks, blocks->latest_ticks) };
	int err = c->failed ? -EBADMSG : get_entry(&blocks->threads, id, thread);

	if (err)
		return err;
	lost = advance_thread(*thread, sequence, 0);
	gap.pid = pid_of(blocks, *thread);
	return lost ? order_add(&blocks->order, &gap, lost) : 0;
}

static int read_sequence_point(struct blocks *blocks, struct cursor *c)
{
	enum { FORGET_THREADS = 1, FORGET_METADATA = 2 };
	bool prune = blocks->info.version < 6 && blocks->threads.count > PRUNE_THREADS;
	struct id_map listed = { 0 };
	struct id_entry *thread, *copy;
	uint32_t flags;
	int err = 0;

	cursor_skip(c, 8); /* its time */
	flags = blocks->info.version >= 6 ? cursor_u32(c) : 0;
	for (uint32_t count = cursor_u32(c); count && !err; count--) {
		err = settle_thread(blocks, c, &thread);
		if (!err && prune)
			err = get_entry(&listed, thread->id, &copy);
		if (!err && prune)
			*copy = *thread;
	}
	order_release(&blocks->order, UINT64_MAX);
	if (prune || (flags & FORGET_THREADS)) {
		id_map_clear(&blocks->threads);
		blocks->threads = listed;
	}
	if (flags & FORGET_METADATA)
		id_map_clear(&blocks->metadata);
	return err ? err : status_of(c);
}

static int read_thread(struct blocks *blocks, struct cursor *c)
{
	enum { NAME = 1, PROCESS_ID, THREAD_ID, KEY_VALUE };
	struct id_entry *thread;
	int err = get_entry(&blocks->threads, cursor_varuint(c), &thread);

	while (!err && cursor_left(c)) {
		uint8_t kind = cursor_u8(c);

		if (kind == PROCESS_ID)
			thread->value[THREAD_PID] = (uint32_t)cursor_varuint(c);
		else if (kind == THREAD_ID)
			cursor_varuint(c);
		else if (kind == NAME || kind == KEY_VALUE)
			cursor_string(c);
		else
			break; /* a later minor version's, of unknown length */
		if (kind == KEY_VALUE)
			cursor_string(c);
	}
	return err ? err : status_of(c);
}

static int read_threads(struct blocks *blocks, struct cursor *c)
{
	int err = 0;

	while (cursor_left(c) && !err) {
		struct cursor row = cursor_take(c, cursor_u16(c));

		err = read_thread(blocks, &row);
	}
	return err;
}

static int remove_threads(struct blocks *blocks, struct cursor *c)
{
	while (cursor_left(c)) {
		struct id_entry *thread;
		int err = settle_thread(blocks, c, &thread);

		if (err)
			return err;
		id_map_remove(&blocks->threads, thread->id);
	}
	return 0;
}

int blocks_read(struct blocks *blocks, unsigned int kind, struct cursor body)
{
	if ((kind == BLOCK_TRACE) != !blocks->ticks_per_second)
		return -EBADMSG; /* the trace block comes first, and once */
	switch (kind) {
	case BLOCK_TRACE:
		return read_trace(blocks, &body);
	case BLOCK_EVENTS:
		return read_rows(blocks, &body);
	case BLOCK_METADATA:
		return blocks->info.version >= 6 ? read_metadata_rows(blocks, &body)
						 : read_rows(blocks, &body);
	case BLOCK_SEQUENCE_POINT:
		return read_sequence_point(blocks, &body);
	case BLOCK_THREADS:
		return read_threads(blocks, &body);
	case BLOCK_REMOVE_THREADS:
		return remove_threads(blocks, &body);
	default:
		return 0;
	}
}

void blocks_destroy(struct blocks *blocks)
{
	id_map_clear(&blocks->metadata);
	id_map_clear(&blocks->threads);
	order_destroy(&blocks->order);
}
