#include "storage/heap/path_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "storage/heap/word_map.h"
#include "storage/text/units.h"

#define ARROW " -> "

const char *heap_short_type_name(const char *name)
{
	static const char *const keywords[] = { "struct ", "union " };

	for (size_t i = 0; i < sizeof(keywords) / sizeof(*keywords); i++)
		if (!strncmp(name, keywords[i], strlen(keywords[i])))
			return name + strlen(keywords[i]);
	return name;
}

static const char *short_name(const struct heap_graph *graph, uint32_t type)
{
	return type ? heap_short_type_name(graph->types[type].name) : "";
}

static void put_step(FILE *out, const struct heap_analysis *analysis, const struct heap_path *path,
		     int cycles_opened)
{
	const struct heap_graph *graph = &analysis->graph;
	const struct heap_field *field = &graph->fields[path->field];
	uint32_t holder = path->elided ? field->type : analysis->paths.items[path->parent].type;

	if (path->elided)
		fputs(ARROW "...", out);
	if (path->field == HEAP_FIELD_ROOT)
		return;
	fputs(ARROW, out);
	while (cycles_opened--)
		fputc('(', out);
	fprintf(out, "%s.%s", short_name(graph, holder), field->name);
	if (path->cycle_steps)
		fprintf(out, ") (x%s)",
			fmt_count(heap_path_total(path).objects - path->loop_objects));
}

static void put_loop(FILE *out, const struct heap_graph *graph, const struct heap_path *path)
{
	if (!path->loop_objects)
		return;
	fprintf(out, ARROW "%s", short_name(graph, path->type));
	for (int i = 0; i <= HEAP_PATH_LOOP_FIELDS && path->loop_fields[i]; i++)
		fprintf(out, "%c%s", i ? '|' : '.',
			i < HEAP_PATH_LOOP_FIELDS ? graph->fields[path->loop_fields[i]].name
						  : "...");
	if (path->loop_objects > 1)
		fprintf(out, " (x%s)", fmt_count(path->loop_objects));
}

char *heap_path_text(const struct heap_analysis *analysis, uint32_t path, const char **step)
{
	const struct heap_path *paths = analysis->paths.items, *chain[HEAP_PATH_MAX_DEPTH + 2];
	int cycles_opened[HEAP_PATH_MAX_DEPTH + 2] = { 0 };
	size_t length, step_at = 0;
	char *text;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	fputs(analysis->graph.roots[paths[path].root].name, out);
	for (int depth = paths[path].depth, at = (int)path; depth;
	     depth--, at = (int)paths[at].parent) {
		chain[depth] = &paths[at];
		if (paths[at].cycle_steps)
			cycles_opened[depth + 1 - paths[at].cycle_steps]++;
	}
	for (int depth = 1; depth <= paths[path].depth; depth++) {
		step_at = (size_t)ftell(out) + strlen(ARROW);
		put_step(out, analysis, chain[depth], cycles_opened[depth]);
		put_loop(out, &analysis->graph, chain[depth]);
	}
	if (fclose(out)) {
		free(text);
		return NULL;
	}
	*step = text + (step_at < length ? step_at : length);
	return text;
}

uint64_t heap_path_signature(const struct heap_analysis *analysis, uint32_t path)
{
	const struct heap_path *paths = analysis->paths.items;
	const struct heap_graph *graph = &analysis->graph;
	uint64_t hash = 1;

	for (; paths[path].parent; path = paths[path].parent) {
		hash = word_hash_text(hash + paths[path].elided,
				      graph->types[paths[path].type].name);
		hash = word_hash_text(hash, graph->fields[paths[path].field].name);
	}
	return word_hash_text(hash, graph->roots[path].name);
}
