/*
 * Reads little-endian values from untrusted bytes. A read past the end gives zero and
 * sets `failed`, so that a caller checks once, after a whole structure.
 */
#ifndef PROBES_DOTNET_CURSOR_H
#define PROBES_DOTNET_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = (const uint8_t *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->at);
}

static inline bool cursor_skip(struct cursor *c, uint64_t size)
{
	if (size > cursor_left(c)) {
		c->at = c->end;
		c->failed = true;
		return false;
	}
	c->at += size;
	return true;
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *c, uint64_t size)
{
	struct cursor part = { .at = c->at };

	part.failed = !cursor_skip(c, size);
	part.end = part.failed ? part.at : c->at;
	return part;
}

/* An unsigned integer of at most 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
	uint64_t value = 0;

	if (cursor_skip(c, size))
		memcpy(&value, c->at - size, size);
	return le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	return cursor_uint(c, 8);
}

/* Seven bits a byte, lowest first. */
static inline uint64_t cursor_varuint(struct cursor *c)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && c->at < c->end; shift += 7) {
		uint8_t byte = *c->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	c->failed = true;
	return 0;
}

/* UTF-8 after its length. */
static inline struct cursor cursor_string(struct cursor *c)
{
	return cursor_take(c, cursor_varuint(c));
}

/* UTF-16 up to its terminator, which is consumed and left out. */
static inline struct cursor cursor_utf16(struct cursor *c)
{
	struct cursor text = { .at = c->at };

	do
		text.end = c->at;
	while (cursor_u16(c));
	return text;
}

static inline bool cursor_equals(struct cursor c, const char *text)
{
	return cursor_left(&c) == strlen(text) && !memcmp(c.at, text, strlen(text));
}

static inline bool cursor_equals_utf16(struct cursor c, const char *ascii)
{
	while (*ascii && cursor_u16(&c) == (uint8_t)*ascii)
		ascii++;
	return !*ascii && !cursor_left(&c);
}

#endif
