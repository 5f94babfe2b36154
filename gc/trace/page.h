/*
 * The shared page: a sealed memfd that tools open through /proc/PID/fd.
 *
 * PAGE-UNTRUSTED  Either side may find garbage anywhere in it. The program uses
 *                 nothing that it reads here as an address or a length, and a tool
 *                 copies a frame before it checks it.
 * PAGE-NO-WAIT    Writers never wait. The ring overwrites, and readers keep their
 *                 own place, so any number may read at once.
 */
#ifndef GC_TRACE_PAGE_H
#define GC_TRACE_PAGE_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "gc/os/futex.h"
#include "gc/trace/record.h"
#include "gc/trace/snapshot_port.h"

#define PAGE_NAME "tenure"
#define PAGE_MAGIC 0x016572756e657489 /* "\x89tenure", then the layout's version */
#define PAGE_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)
#define PAGE_RING_WORDS (1 << 19)
#define PAGE_TYPE_WORDS (1 << 19)
#define PAGE_BATCH_BYTES 16384
#define PAGE_SERVICE_THREAD "tenure-trace"

/* Bytes of the file. A lock on one says who is there, and the kernel drops it when they die. */
enum page_lock {
	PAGE_LOCK_PROGRAM,     /* until it exits or runs another program */
	PAGE_LOCK_RING,	       /* a tool reads the ring */
	PAGE_LOCK_EVERY_EVENT, /* a tool wants no sampling */
	PAGE_LOCK_SNAPSHOT,    /* and the bytes after it: a tool owns that snapshot client */
};

/*
 * A frame is a ticket, a check word and a record, padded to whole words. The
 * check tells a finished frame from one half written, overwritten or damaged.
 * In the ring, a ticket counts the words before the frame in its low half and the
 * records before it in its high half; elsewhere it is 0.
 */
#define FRAME_HEAD_WORDS 2
#define FRAME_MAX_WORDS (FRAME_HEAD_WORDS + EV_MAX_BYTES / 8)
#define TICKET_RECORD (UINT64_C(1) << 32)

struct page {
	uint64_t magic;
	uint32_t doorbell;    /* when it is rung, the service thread looks around */
	uint32_t exit_status; /* plus one, once exit() is under way */
	uint32_t forks;	      /* so far; a launching tool expects a handshake from each */
	uint32_t type_words;  /* how much of `types` is filled */
	struct snapshot_port snapshot;
	uint64_t totals[FRAME_MAX_WORDS]; /* the latest heap record */
	uint64_t phase[FRAME_MAX_WORDS];  /* the latest phase record */
	/* The gc_start of the foreground and the background collection, while each lasts. */
	uint64_t under_way[2][FRAME_MAX_WORDS];
	/*
	 * Records that wait to share a hit of the probe `records`, end to end. They are here so
	 * that a tool finds the last of them when the program is killed. The mark's low half
	 * counts their bytes, and its high half the batches that have left.
	 */
	_Alignas(64) uint64_t batch_mark;
	uint64_t batch[PAGE_BATCH_BYTES / 8];
	_Alignas(64) uint64_t next_ticket;
	_Alignas(64) uint64_t types[PAGE_TYPE_WORDS]; /* a frame for each type, end to end */
	/* A frame that starts near the end runs on into the spare words. */
	uint64_t ring[PAGE_RING_WORDS + FRAME_MAX_WORDS];
};

/*
 * A launching tool sets this variable to "FD:INODE:TOKEN:NAME". The program sends
 * the token and one end of a socket pair to the abstract datagram socket NAME, then
 * waits for a byte on the other end. It sends from the inherited socket FD, which
 * reaches the tool from any network namespace, or from a new one if that was closed.
 */
#define HANDSHAKE_VARIABLE "TENURE_WATCHER"
#define HANDSHAKE_TIMEOUT_S 10

struct handshake {
	uint64_t token;
	uint64_t forked;
};

union record_words {
	struct ev_header header;
	uint64_t words[EV_MAX_BYTES / 8];
};

static inline size_t record_word_count(const union record_words *record)
{
	return ((size_t)record->header.size_bytes + 7) / 8;
}

static inline uint64_t frame_check(uint64_t ticket, const union record_words *record)
{
	uint64_t sum = ticket, sum_of_sums = PAGE_MAGIC;

	for (size_t i = 0, count = record_word_count(record); i < count; i++) {
		sum += record->words[i] * 0x9e3779b97f4a7c15;
		sum_of_sums += sum ^ (sum >> 29);
	}
	return sum_of_sums;
}

static inline void frame_write(uint64_t *frame, uint64_t ticket, const union record_words *record)
{
	frame[1] = frame_check(ticket, record);
	memcpy(frame + FRAME_HEAD_WORDS, record, record_word_count(record) * 8);
	/* Pairs with the acquire in frame_read(). */
	__atomic_store_n(&frame[0], ticket, __ATOMIC_RELEASE);
}

static inline void frame_erase(uint64_t *frame)
{
	__atomic_store_n(&frame[0], UINT64_MAX, __ATOMIC_RELAXED);
}

/* Gives the frame's words, or 0 if it is not whole. FRAME_MAX_WORDS must be readable. */
static inline size_t frame_read(const uint64_t *frame, uint64_t ticket, union record_words *record)
{
	const size_t header_words = sizeof(record->header) / 8;
	size_t words;

	if (__atomic_load_n(&frame[0], __ATOMIC_ACQUIRE) != ticket)
		return 0;
	for (size_t i = 0; i < header_words; i++)
		record->words[i] = __atomic_load_n(&frame[FRAME_HEAD_WORDS + i], __ATOMIC_RELAXED);
	words = record_word_count(record);
	if (words < header_words || words > EV_MAX_BYTES / 8)
		return 0;
	memcpy(record->words + header_words, frame + FRAME_HEAD_WORDS + header_words,
	       (words - header_words) * 8);
	return frame[1] == frame_check(ticket, record) ? FRAME_HEAD_WORDS + words : 0;
}

static inline void ring_write(struct page *page, const union record_words *record)
{
	uint64_t step = TICKET_RECORD + FRAME_HEAD_WORDS + record_word_count(record);
	uint64_t ticket = __atomic_fetch_add(&page->next_ticket, step, __ATOMIC_RELAXED);

	frame_write(&page->ring[ticket % PAGE_RING_WORDS], ticket, record);
}

static inline void doorbell_ring(uint32_t *doorbell)
{
	__atomic_add_fetch(doorbell, 1, __ATOMIC_SEQ_CST);
	futex_wake(doorbell, ANY_PROCESS, INT32_MAX);
}

/* Takes (F_RDLCK) or drops (F_UNLCK) a lock for this open file. */
static inline int page_lock(int fd, enum page_lock byte, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &lock);
}

/* Whether another open file holds the lock. */
static inline bool page_locked(int fd, enum page_lock byte)
{
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
	};

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

#endif
