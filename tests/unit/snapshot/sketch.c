#include "tests/unit/snapshot/sketch.h"

#include <stdlib.h>
#include <string.h>

#define GLOBALS_START 0x4000
#define HEAP_START_WORDS 0xfe00000000ULL
#define STRIDE_WORDS 3

static void reserve(struct sketch *sketch, size_t bytes)
{
	if (sketch->stream && sketch->stream_bytes + bytes <= sketch->capacity_bytes)
		return;
	sketch->capacity_bytes = 2 * (sketch->stream_bytes + bytes);
	sketch->stream = realloc(sketch->stream, sketch->capacity_bytes);
	if (!sketch->stream)
		abort();
}

static void put(struct sketch *sketch, uint64_t number)
{
	reserve(sketch, SNAPSHOT_MAX_NUMBER_BYTES);
	sketch->stream_bytes =
		(size_t)(snapshot_put(sketch->stream + sketch->stream_bytes, number) -
			 sketch->stream);
}

static void put_bytes(struct sketch *sketch, const char *bytes, size_t length)
{
	reserve(sketch, length);
	memcpy(sketch->stream + sketch->stream_bytes, bytes, length);
	sketch->stream_bytes += length;
}

static void put_text(struct sketch *sketch, const char *text, size_t length)
{
	put(sketch, length);
	put_bytes(sketch, text, length);
}

static void put_preface(struct sketch *sketch)
{
	put_bytes(sketch, SNAPSHOT_MAGIC, SNAPSHOT_MAGIC_BYTES);
	put(sketch, SNAPSHOT_BEGIN);
	put(sketch, 42);
	put(sketch, 0);
	put(sketch, SNAPSHOT_CALLED);
	put(sketch, 0);
	put(sketch, 1000000);
	put_text(sketch, "app", 3);
	put(sketch, SNAPSHOT_MODULE);
	put(sketch, 0);
	put(sketch, GLOBALS_START);
	put(sketch, 2 * GLOBALS_START);
	put_text(sketch, "/bin/app", 8);
	put_text(sketch, "", 0);
}

static void put_field(struct sketch *sketch, const char *name, size_t length, size_t slot,
		      bool of_element)
{
	put(sketch, SNAPSHOT_FIELD);
	put_text(sketch, name, length);
	put(sketch, slot * SNAPSHOT_WORD_BYTES);
	put(sketch, 1);
	put(sketch, of_element);
}

uint32_t sketch_type(struct sketch *sketch, const char *name, const char *fields, const char *array)
{
	size_t count = *fields != '\0';

	for (const char *c = fields; *c; c++)
		count += *c == ' ';
	if (!sketch->stream)
		put_preface(sketch);
	put(sketch, SNAPSHOT_TYPE);
	put_text(sketch, name, strlen(name));
	put(sketch, count * SNAPSHOT_WORD_BYTES);
	put_text(sketch, array ?: "", strlen(array ?: ""));
	put(sketch, array ? SNAPSHOT_WORD_BYTES : 0);
	if (array)
		put_field(sketch, "", 0, 0, true);
	for (size_t slot = 0; slot < count; slot++) {
		size_t length = strcspn(fields, " ");

		put_field(sketch, fields, length, slot, false);
		fields += length + 1;
	}
	return ++sketch->type_count;
}

uint32_t sketch_object(struct sketch *sketch, uint32_t type, uint32_t size_bytes)
{
	sketch->objects =
		heap_array_grow(sketch->objects, sketch->object_count, sizeof(*sketch->objects));
	if (!sketch->objects)
		abort();
	sketch->objects[sketch->object_count] =
		(struct sketch_object){ type * SNAPSHOT_SPACES + SNAPSHOT_GEN2,
					size_bytes / SNAPSHOT_WORD_BYTES, 0 };
	return sketch->object_count++;
}

void sketch_move(struct sketch *sketch, uint32_t object, enum snapshot_space space)
{
	uint32_t *kind = &sketch->objects[object].kind;

	*kind = *kind / SNAPSHOT_SPACES * SNAPSHOT_SPACES + space;
}

void sketch_refer(struct sketch *sketch, uint32_t from, uint32_t slot, uint32_t to)
{
	sketch->references = heap_array_grow(sketch->references, sketch->reference_count,
					     sizeof(*sketch->references));
	if (!sketch->references)
		abort();
	sketch->references[sketch->reference_count] =
		(struct sketch_reference){ slot, to, sketch->objects[from].last_reference };
	sketch->objects[from].last_reference = ++sketch->reference_count;
}

uint32_t sketch_child(struct sketch *sketch, uint32_t from, uint32_t slot, uint32_t type,
		      uint32_t size_bytes)
{
	uint32_t child = sketch_object(sketch, type, size_bytes);

	sketch_refer(sketch, from, slot, child);
	return child;
}

uint32_t sketch_list(struct sketch *sketch, uint32_t type, uint32_t length, uint32_t size_bytes)
{
	uint32_t head = sketch_object(sketch, type, size_bytes);

	for (uint32_t i = 1; i < length; i++)
		sketch_child(sketch, head + i - 1, 0, type, size_bytes);
	return head;
}

uint64_t sketch_address_words(uint32_t object)
{
	return HEAP_START_WORDS + (uint64_t)object * STRIDE_WORDS;
}

void sketch_root(struct sketch *sketch, enum snapshot_root kind, const char *name, uint32_t object)
{
	put(sketch, SNAPSHOT_ROOT);
	put(sketch, kind);
	put(sketch, sketch_address_words(object));
	put(sketch, GLOBALS_START + sketch->global_count);
	put_text(sketch, name ?: "", strlen(name ?: ""));
	if (kind == SNAPSHOT_ROOT_GLOBAL)
		sketch->globals[sketch->global_count++] = name;
}

void sketch_dependent(struct sketch *sketch, uint32_t key, uint32_t dependent)
{
	put(sketch, SNAPSHOT_DEPENDENT);
	put(sketch, sketch_address_words(key));
	put(sketch, sketch_address_words(dependent));
}

void sketch_finish(struct sketch *sketch)
{
	uint64_t end_words = 0;

	for (uint32_t i = 0; i < sketch->object_count; i++) {
		const struct sketch_object *object = &sketch->objects[i];
		uint64_t address_words = sketch_address_words(i);

		put(sketch, SNAPSHOT_OBJECT + object->kind);
		put(sketch, snapshot_zigzag(address_words - end_words));
		put(sketch, object->size_words);
		for (uint32_t at = object->last_reference; at;
		     at = sketch->references[at - 1].previous) {
			const struct sketch_reference *reference = &sketch->references[at - 1];

			put(sketch, reference->slot + 1);
			put(sketch, snapshot_zigzag(sketch_address_words(reference->target) -
						    address_words));
		}
		put(sketch, 0);
		end_words = address_words + object->size_words;
	}
	put(sketch, SNAPSHOT_END);
	put(sketch, sketch->object_count);
	put(sketch, 5000);
}

static const char *name_global(void *arg, const struct heap_module *module, uint64_t offset)
{
	(void)module;
	return ((struct sketch *)arg)->globals[offset - GLOBALS_START];
}

const struct heap_analysis *sketch_analyse(struct sketch *sketch)
{
	struct problem problem;

	sketch_finish(sketch);
	if (snapshot_parse(&sketch->snapshot, sketch->stream, sketch->stream_bytes,
			   &(struct heap_namer){ name_global, sketch }, &problem) ||
	    snapshot_analyse(&sketch->snapshot, &problem))
		fail_msg("%s", problem.text);
	return &sketch->snapshot.analysis;
}

int64_t sketch_store(struct sketch *sketch, sqlite3 *db, int64_t time_ns)
{
	struct problem problem;
	int64_t id;

	sketch_analyse(sketch);
	assert_int_equal(
		db_exec(db, "INSERT OR IGNORE INTO runs (id, pid) VALUES (1, 42)", &problem), 0);
	id = snapshot_store(db, &sketch->snapshot,
			    &(struct snapshot_place){ .run = 1, .time_ns = time_ns }, &problem);
	if (id < 0)
		fail_msg("%s", problem.text);
	return id;
}

void sketch_destroy(struct sketch *sketch)
{
	snapshot_destroy(&sketch->snapshot);
	free(sketch->stream);
	free(sketch->objects);
	free(sketch->references);
	*sketch = (struct sketch){ 0 };
}
