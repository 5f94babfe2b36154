/* The records before a stream's objects: the process, its modules, types and roots. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "storage/heap/stream.h"
#include "storage/heap/word_map.h"

#define MAX_MODULES 4096
#define MAX_NAME_BYTES 256

struct reader {
	struct stream *stream;
	struct heap_graph *graph;
	const struct heap_namer *namer;
	struct preamble *preamble;
	struct word_map root_by_name, type_by_name;
};

static const struct {
	const char *prefix, *unnamed;
} root_words[SNAPSHOT_ROOT_KINDS] = {
	[SNAPSHOT_ROOT_GLOBAL] = { "global", "other globals" },
	[SNAPSHOT_ROOT_STRONG_HANDLE] = { NULL, "strong handle" },
	[SNAPSHOT_ROOT_THREAD_LOCAL] = { "thread-local of thread", "thread-local" },
	[SNAPSHOT_ROOT_RANGE] = { "registered range", "registered range" },
	[SNAPSHOT_ROOT_FREACHABLE] = { NULL, "f-reachable queue" },
	[SNAPSHOT_ROOT_PINNED_HANDLE] = { NULL, "pinned handle" },
	[SNAPSHOT_ROOT_STACK] = { "stack of thread", "stack of a fiber" },
};

/* Each of these gives NULL only after failing the stream. */
static void *checked(struct reader *reader, void *memory)
{
	if (!memory)
		stream_fail(reader->stream, -ENOMEM);
	return memory;
}

static void read_text_into(struct stream *stream, char *text, size_t size_bytes)
{
	uint64_t length = stream_number(stream);

	*text = '\0';
	if (length > SNAPSHOT_MAX_TEXT_BYTES)
		stream_fail(stream, -EBADMSG);
	else if (length > (size_t)(stream->end - stream->at))
		stream_fail(stream, -ENODATA);
	if (stream->err)
		return;
	*(char *)mempcpy(text, stream->at, length < size_bytes ? length : size_bytes - 1) = '\0';
	stream->at += length;
}

static char *read_text(struct reader *reader, size_t max_bytes)
{
	char text[SNAPSHOT_MAX_TEXT_BYTES + 1];

	read_text_into(reader->stream, text, max_bytes + 1);
	return checked(reader, strdup(text));
}

static uint64_t read_below(struct stream *stream, uint64_t limit)
{
	uint64_t number = stream_number(stream);

	if (number < limit)
		return number;
	stream_fail(stream, -EBADMSG);
	return 0;
}

static void *grow(struct reader *reader, void *items, size_t count, size_t max, size_t item_bytes)
{
	if (count < max)
		return checked(reader, heap_array_grow(items, count, item_bytes));
	stream_fail(reader->stream, -E2BIG);
	return NULL;
}

static void add_link(struct reader *reader, struct links *links, uint64_t from, uint64_t to)
{
	struct link *items =
		grow(reader, links->items, links->count, HEAP_MAX_COUNT, sizeof(*items));

	if (!items)
		return;
	links->items = items;
	items[links->count++] = (struct link){ from, to };
}

/* Gives the value that the name has, after giving it `value` if it had none. */
static uint32_t intern(struct reader *reader, struct word_map *map, const char *name,
		       uint32_t value)
{
	uint64_t key = word_hash_text(1, name), found = word_map_get(map, key);

	if (!found && word_map_set(map, key, value))
		stream_fail(reader->stream, -ENOMEM);
	return found ? (uint32_t)found : value;
}

static void read_begin(struct reader *reader)
{
	struct heap_graph *graph = reader->graph;
	struct stream *stream = reader->stream;

	if (stream_number(stream) != SNAPSHOT_BEGIN)
		stream_fail(stream, -EBADMSG);
	graph->pid = read_below(stream, INT32_MAX);
	graph->time_ns = read_below(stream, INT64_MAX);
	graph->trigger = (enum snapshot_trigger)read_below(stream, SNAPSHOT_TRIGGERS);
	graph->collections = read_below(stream, INT64_MAX);
	graph->heap_bytes = read_below(stream, INT64_MAX);
	graph->program = read_text(reader, SNAPSHOT_MAX_TEXT_BYTES);
}

static void read_module(struct reader *reader)
{
	struct heap_graph *graph = reader->graph;
	struct heap_module *module =
		grow(reader, graph->modules, graph->module_count, MAX_MODULES, sizeof(*module));

	if (!module)
		return;
	/* A namer may remember a module by its address, so none moves after the first root. */
	if (graph->root_count)
		stream_fail(reader->stream, -EBADMSG);
	graph->modules = module;
	module += graph->module_count++;
	module->bias = stream_number(reader->stream);
	module->start = stream_number(reader->stream);
	module->end = stream_number(reader->stream);
	module->path = read_text(reader, SNAPSHOT_MAX_TEXT_BYTES);
	module->build_id = read_text(reader, MAX_NAME_BYTES);
}

static void read_type(struct reader *reader)
{
	struct heap_graph *graph = reader->graph;
	struct heap_type *type =
		grow(reader, graph->types, graph->type_count + 1, UINT16_MAX + 1, sizeof(*type));

	if (!type)
		return;
	graph->types = type;
	type += ++graph->type_count;
	*type = (struct heap_type){ .first_field = graph->field_count };
	type->name = read_text(reader, MAX_NAME_BYTES);
	type->size_bytes = stream_number(reader->stream);
	type->element_name = read_text(reader, MAX_NAME_BYTES);
	type->element_bytes = stream_number(reader->stream);
	if (type->name)
		type->namesake =
			intern(reader, &reader->type_by_name, type->name, graph->type_count);
}

static void add_field(struct reader *reader, struct heap_field field, const char *name)
{
	struct heap_graph *graph = reader->graph;
	struct heap_field *fields =
		grow(reader, graph->fields, graph->field_count, HEAP_MAX_FIELDS, sizeof(*fields));

	if (!fields)
		return;
	field.name = checked(reader, strdup(name));
	graph->fields = fields;
	fields[graph->field_count++] = field;
	graph->types[field.type].field_count++;
}

static void read_field(struct reader *reader)
{
	struct heap_field field = { .type = reader->graph->type_count };
	const char *array = reader->graph->types[field.type].element_name;
	char name[MAX_NAME_BYTES], shown[2 * MAX_NAME_BYTES + 8];
	const char *brackets;

	read_text_into(reader->stream, name, sizeof(name));
	field.offset_bytes = stream_number(reader->stream);
	field.slots = stream_number(reader->stream);
	field.of_element = read_below(reader->stream, 2);
	if (!field.type)
		stream_fail(reader->stream, -EBADMSG);
	if (reader->stream->err)
		return;
	brackets = field.slots > 1 ? "[]" : "";
	if (field.of_element)
		snprintf(shown, sizeof(shown), "%s[]%s%s%s", array, *name ? "." : "", name,
			 brackets);
	else
		snprintf(shown, sizeof(shown), "%s%s", name, brackets);
	add_field(reader, field, shown);
}

static const struct heap_module *module_at(const struct heap_graph *graph, uint64_t address)
{
	for (uint32_t i = 0; i < graph->module_count; i++)
		if (address >= graph->modules[i].start && address < graph->modules[i].end)
			return &graph->modules[i];
	return NULL;
}

/* Without a symbol, the offset still finds the variable in a build that has them. */
static void name_variable(struct reader *reader, uint64_t address, char *name, size_t size_bytes)
{
	const struct heap_module *module = module_at(reader->graph, address);
	const struct heap_namer *namer = reader->namer;
	const char *symbol;

	*name = '\0';
	if (!module)
		return;
	symbol = namer ? namer->name(namer->arg, module, address - module->bias) : NULL;
	if (symbol)
		snprintf(name, size_bytes, "%s", symbol);
	else
		snprintf(name, size_bytes, "%.200s+0x%" PRIx64, basename(module->path),
			 address - module->bias);
}

static uint32_t root_named(struct reader *reader, enum snapshot_root kind, const char *own_name)
{
	struct heap_graph *graph = reader->graph;
	const char *name = root_words[kind].unnamed;
	char full_name[2 * MAX_NAME_BYTES];
	struct heap_root *roots;
	uint32_t root;

	if (*own_name && root_words[kind].prefix) {
		snprintf(full_name, sizeof(full_name), "%s %s", root_words[kind].prefix, own_name);
		if (graph->root_count < HEAP_MAX_NAMED_ROOTS ||
		    word_map_get(&reader->root_by_name, word_hash_text(1, full_name)))
			name = full_name;
	}
	root = intern(reader, &reader->root_by_name, name, graph->root_count + 1);
	if (root <= graph->root_count)
		return root;
	roots = checked(reader, heap_array_grow(graph->roots, root, sizeof(*roots)));
	if (!roots)
		return 0;
	graph->roots = roots;
	roots[++graph->root_count] = (struct heap_root){ kind, checked(reader, strdup(name)) };
	return root;
}

static void read_root(struct reader *reader)
{
	enum snapshot_root kind =
		(enum snapshot_root)read_below(reader->stream, SNAPSHOT_ROOT_KINDS);
	uint64_t object = stream_number(reader->stream);
	uint64_t address = stream_number(reader->stream);
	char name[MAX_NAME_BYTES];

	read_text_into(reader->stream, name, sizeof(name));
	if (reader->stream->err)
		return;
	if (kind == SNAPSHOT_ROOT_GLOBAL || kind == SNAPSHOT_ROOT_RANGE)
		name_variable(reader, address, name, sizeof(name));
	add_link(reader, &reader->preamble->roots, root_named(reader, kind, name), object);
}

static void read_dependent(struct reader *reader)
{
	uint64_t key = stream_number(reader->stream);

	add_link(reader, &reader->preamble->dependents, key, stream_number(reader->stream));
}

static void read_records(struct reader *reader)
{
	static void (*const read[])(struct reader *) = {
		[SNAPSHOT_MODULE] = read_module,       [SNAPSHOT_TYPE] = read_type,
		[SNAPSHOT_FIELD] = read_field,	       [SNAPSHOT_ROOT] = read_root,
		[SNAPSHOT_DEPENDENT] = read_dependent,
	};
	struct stream *stream = reader->stream;

	while (!stream->err) {
		const uint8_t *record = stream->at;
		uint64_t tag = stream_number(stream);

		if (tag >= SNAPSHOT_END) {
			stream->at = record;
			return;
		}
		if (read[tag])
			read[tag](reader);
		else
			stream_fail(stream, -EBADMSG);
	}
}

static int compare_fields(const void *left, const void *right)
{
	const struct heap_field *a = left, *b = right;

	if (a->of_element != b->of_element)
		return a->of_element - b->of_element;
	return (a->offset_bytes > b->offset_bytes) - (a->offset_bytes < b->offset_bytes);
}

int preamble_read(struct stream *stream, struct heap_graph *graph, const struct heap_namer *namer,
		  struct preamble *preamble)
{
	struct reader reader = {
		.stream = stream, .graph = graph, .namer = namer, .preamble = preamble
	};

	graph->types = calloc(1, sizeof(*graph->types));
	if (!graph->types)
		return -ENOMEM;
	add_field(&reader, (struct heap_field){ 0 }, "");
	add_field(&reader, (struct heap_field){ 0 }, "<dependent handle>");
	add_field(&reader, (struct heap_field){ 0 }, "?");
	read_begin(&reader);
	read_records(&reader);
	word_map_destroy(&reader.root_by_name);
	word_map_destroy(&reader.type_by_name);
	for (uint32_t i = 1; i <= graph->type_count; i++)
		qsort(graph->fields + graph->types[i].first_field, graph->types[i].field_count,
		      sizeof(*graph->fields), compare_fields);
	return stream->err;
}
