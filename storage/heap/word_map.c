#include "storage/heap/word_map.h"

#include <errno.h>
#include <stdlib.h>

#include "storage/heap/array.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define FNV_PRIME 0x100000001b3ULL

/* The table's address seeds the hash, so that no sender can plan collisions. */
static struct word_entry *find(const struct word_map *map, uint64_t key)
{
	uint64_t hash = (key ^ (uintptr_t)map->entries) * GOLDEN_RATIO;
	size_t at;

	hash = (hash ^ hash >> 32) * GOLDEN_RATIO;
	at = (size_t)((unsigned __int128)hash * map->capacity >> 64);
	while (map->entries[at].value && map->entries[at].key != key)
		at = at + 1 < map->capacity ? at + 1 : 0;
	return &map->entries[at];
}

int word_map_reserve(struct word_map *map, size_t count)
{
	struct word_map bigger = { .capacity = count + count / 2 + 1, .count = map->count };

	if (bigger.capacity <= map->capacity)
		return 0;
	if (bigger.capacity < 2 * map->capacity)
		bigger.capacity = 2 * map->capacity;
	bigger.entries = heap_array_new(bigger.capacity, sizeof(*bigger.entries));
	if (!bigger.entries)
		return -ENOMEM;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->entries[i].value)
			*find(&bigger, map->entries[i].key) = map->entries[i];
	free(map->entries);
	*map = bigger;
	return 0;
}

uint64_t word_map_get(const struct word_map *map, uint64_t key)
{
	return map->count ? find(map, key)->value : 0;
}

int word_map_set(struct word_map *map, uint64_t key, uint64_t value)
{
	int err = word_map_reserve(map, map->count + 1);
	struct word_entry *entry;

	if (err)
		return err;
	entry = find(map, key);
	map->count += !entry->value;
	*entry = (struct word_entry){ key, value };
	return 0;
}

void word_map_destroy(struct word_map *map)
{
	free(map->entries);
	*map = (struct word_map){ 0 };
}

uint64_t word_hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * FNV_PRIME;
	while (*text++);
	return hash;
}
