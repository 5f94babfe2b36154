/* Describes a heap, and turns it into the stream that a program with that heap would send. */
#ifndef TESTS_UNIT_SNAPSHOT_SKETCH_H
#define TESTS_UNIT_SNAPSHOT_SKETCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "storage/snapshot/store.h"

/* Starts zeroed. Objects count from 0, and types from 1. */
struct sketch {
	uint8_t *stream;
	size_t stream_bytes, capacity_bytes;
	struct sketch_object {
		uint32_t kind, size_words, last_reference;
	} * objects;
	struct sketch_reference {
		uint32_t slot, target, previous;
	} * references;
	uint32_t type_count, object_count, reference_count, global_count;
	const char *globals[16];
	struct snapshot snapshot;
};

/* `fields` are one word each, separated by spaces. `array` names a trailing array, or is NULL. */
uint32_t sketch_type(struct sketch *sketch, const char *name, const char *fields,
		     const char *array);
uint32_t sketch_object(struct sketch *sketch, uint32_t type, uint32_t size_bytes);
void sketch_move(struct sketch *sketch, uint32_t object, enum snapshot_space space);
void sketch_refer(struct sketch *sketch, uint32_t from, uint32_t slot, uint32_t to);
/* A new object that `from` refers to. */
uint32_t sketch_child(struct sketch *sketch, uint32_t from, uint32_t slot, uint32_t type,
		      uint32_t size_bytes);
void sketch_root(struct sketch *sketch, enum snapshot_root kind, const char *name, uint32_t object);
void sketch_dependent(struct sketch *sketch, uint32_t key, uint32_t dependent);
uint64_t sketch_address_words(uint32_t object);

/* Completes `stream`. */
void sketch_finish(struct sketch *sketch);
/* Completes the stream, and fills in `snapshot` from it. */
const struct heap_analysis *sketch_analyse(struct sketch *sketch);
/* Analyses, stores in run 1, which it adds if need be, and gives the snapshot's id. */
int64_t sketch_store(struct sketch *sketch, sqlite3 *db, int64_t time_ns);
void sketch_destroy(struct sketch *sketch);

/* A list of `length` objects of `size_bytes`, linked by slot 0. Gives its head. */
uint32_t sketch_list(struct sketch *sketch, uint32_t type, uint32_t length, uint32_t size_bytes);

#endif
