/* A map from ids that a trace chooses. It is a tree, so no choice of ids makes it slow. */
#ifndef PROBES_DOTNET_ID_MAP_H
#define PROBES_DOTNET_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

#define ID_MAP_RECENT 256

struct id_entry {
	uint64_t id;
	uint32_t value[2];
};

/* All zero is an empty map. */
struct id_map {
	void *tree;
	size_t count;
	struct id_entry *recent[ID_MAP_RECENT];
};

struct id_entry *id_map_find(struct id_map *map, uint64_t id);
/* Finds the entry, or adds one with zero values. NULL when out of memory. */
struct id_entry *id_map_get(struct id_map *map, uint64_t id);
void id_map_remove(struct id_map *map, uint64_t id);
void id_map_clear(struct id_map *map);

#endif
