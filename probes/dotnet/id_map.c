#include "probes/dotnet/id_map.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *a, const void *b)
{
	const struct id_entry *x = a, *y = b;

	return (x->id > y->id) - (x->id < y->id);
}

struct id_entry *id_map_find(struct id_map *map, uint64_t id)
{
	struct id_entry **recent = &map->recent[id % ID_MAP_RECENT], **node;

	if (*recent && (*recent)->id == id)
		return *recent;
	node = tfind(&(struct id_entry){ .id = id }, &map->tree, compare_ids);
	if (!node)
		return NULL;
	*recent = *node;
	return *node;
}

struct id_entry *id_map_get(struct id_map *map, uint64_t id)
{
	struct id_entry *entry = id_map_find(map, id);

	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->id = id;
	if (!tsearch(entry, &map->tree, compare_ids)) {
		free(entry);
		return NULL;
	}
	map->count++;
	return entry;
}

void id_map_remove(struct id_map *map, uint64_t id)
{
	struct id_entry *entry = id_map_find(map, id);

	if (!entry)
		return;
	tdelete(entry, &map->tree, compare_ids);
	map->recent[id % ID_MAP_RECENT] = NULL;
	map->count--;
	free(entry);
}

void id_map_clear(struct id_map *map)
{
	if (!map->count)
		return;
	tdestroy(map->tree, free);
	memset(map, 0, sizeof(*map));
}
