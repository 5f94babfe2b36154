/* A hash table from one 64-bit word to another, for keys that an outside process chooses. */
#ifndef STORAGE_HEAP_WORD_MAP_H
#define STORAGE_HEAP_WORD_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. A value of 0 stands for no entry. */
struct word_map {
	struct word_entry {
		uint64_t key, value;
	} * entries;
	size_t capacity, count;
};

/* Makes room for `count` entries in all, so that adding them moves nothing. */
int word_map_reserve(struct word_map *map, size_t count);
uint64_t word_map_get(const struct word_map *map, uint64_t key);
/* `value` is not 0. */
int word_map_set(struct word_map *map, uint64_t key, uint64_t value);
void word_map_destroy(struct word_map *map);

/* Extends a hash, which starts as any number, by a text. The same on every machine. */
uint64_t word_hash_text(uint64_t hash, const char *text);

#endif
