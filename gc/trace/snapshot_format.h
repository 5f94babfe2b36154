/*
 * The snapshot stream, as a pipe carries it and as tn_snapshot() saves it. It
 * holds addresses, sizes and names, and never the contents of an object.
 *
 * After the magic come records: a tag, then the fields listed beside it. A number
 * is LEB128, one marked +/- is zigzag-coded first, and a text is its length and
 * its bytes. Addresses of objects and their sizes count 8-byte words.
 *
 * A stream is complete when it ends with SNAPSHOT_END. It includes objects that are
 * dead but not yet collected, and their references may lead nowhere.
 */
#ifndef GC_TRACE_SNAPSHOT_FORMAT_H
#define GC_TRACE_SNAPSHOT_FORMAT_H

#include <stdint.h>

/* The last byte is the version. */
#define SNAPSHOT_MAGIC "\x89TNHEAP\x01"
#define SNAPSHOT_MAGIC_BYTES 8
#define SNAPSHOT_WORD_BYTES 8
#define SNAPSHOT_MAX_TEXT_BYTES 4096

enum snapshot_tag {
	/* pid, time_ns, trigger, collections so far, heap bytes, program's name */
	SNAPSHOT_BEGIN = 1,
	/* load bias, first address, end address, path, build id */
	SNAPSHOT_MODULE,
	/* name, size in bytes, element's name, element's size in bytes. Types count from 1. */
	SNAPSHOT_TYPE,
	/* Of the last type: name, byte offset, slots, 1 if it is a field of the element */
	SNAPSHOT_FIELD,
	/* enum snapshot_root, object, address of the word that holds it, thread's name */
	SNAPSHOT_ROOT,
	/* key, and the object that a dependent handle keeps alive with it */
	SNAPSHOT_DEPENDENT,
	/* objects sent, pause_ns */
	SNAPSHOT_END,
	/*
	 * Plus type * SNAPSHOT_SPACES + space: +/- address from the end of the last
	 * object, size; for each reference its slot's word offset plus one and
	 * +/- target from this object; then 0.
	 */
	SNAPSHOT_OBJECT = 8,
};

enum snapshot_space { SNAPSHOT_GEN0, SNAPSHOT_GEN1, SNAPSHOT_GEN2, SNAPSHOT_LOH, SNAPSHOT_SPACES };

static inline unsigned int snapshot_space_generation(unsigned int space)
{
	return space == SNAPSHOT_LOH ? SNAPSHOT_GEN2 : space;
}

/* An object that several kinds of root reach is blamed on the one listed first. */
enum snapshot_root {
	SNAPSHOT_ROOT_GLOBAL,
	SNAPSHOT_ROOT_STRONG_HANDLE,
	SNAPSHOT_ROOT_THREAD_LOCAL,
	SNAPSHOT_ROOT_RANGE,
	SNAPSHOT_ROOT_FREACHABLE,
	SNAPSHOT_ROOT_PINNED_HANDLE,
	SNAPSHOT_ROOT_STACK,
	SNAPSHOT_ROOT_KINDS,
};

#define SNAPSHOT_MAX_NUMBER_BYTES 10

static inline uint8_t *snapshot_put(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (uint8_t)(number | 0x80);
	*at++ = (uint8_t)number;
	return at;
}

/* NULL when the number is cut short by `end` or is too long. */
static inline const uint8_t *snapshot_get(const uint8_t *at, const uint8_t *end, uint64_t *number)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; at < end && shift < 64; shift += 7) {
		value |= (uint64_t)(*at & 0x7f) << shift;
		if (*at++ < 0x80) {
			*number = value;
			return at;
		}
	}
	return (const uint8_t *)0;
}

/* Differences wrap, so both directions work on unsigned numbers. */
static inline uint64_t snapshot_zigzag(uint64_t difference)
{
	return (difference << 1) ^ -(difference >> 63);
}

static inline uint64_t snapshot_unzigzag(uint64_t number)
{
	return (number >> 1) ^ -(number & 1);
}

#endif
