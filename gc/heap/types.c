#include "gc/heap/types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gc/os/memory.h"

#define MAX_PART_BYTES ((size_t)1 << 40)
#define MAX_FIELDS 65536

struct layout *layouts;
uint32_t type_count;

int types_init(void)
{
	if (!layouts)
		layouts = os_map((MAX_TYPES + 1) * sizeof(*layouts));
	return layouts ? 0 : fail(-ENOMEM, "no memory for the table of types");
}

static size_t slot_count(const struct tn_field *field)
{
	return field->count ? field->count : 1;
}

/* Returns how many of the fields hold references, or an error. */
static int check_fields(const struct tn_type *type, const struct tn_field *field, size_t bytes)
{
	int count = 0;

	for (; field && field->name; field++) {
		if (field->kind == TN_SLOT_DATA)
			continue;
		if (field->kind != TN_SLOT_REF && field->kind != TN_SLOT_VALUE)
			return fail(-EINVAL, "type %.80s: field %.80s has no valid kind",
				    type->name, field->name);
		if (field->offset % WORD_BYTES)
			return fail(-EINVAL, "type %.80s: field %.80s is not aligned to 8 bytes",
				    type->name, field->name);
		if (slot_count(field) > excess(bytes, field->offset) / WORD_BYTES)
			return fail(-EINVAL, "type %.80s: field %.80s lies outside its %zu bytes",
				    type->name, field->name, bytes);
		if (++count > MAX_FIELDS)
			return fail(-E2BIG, "type %.80s: more than %d fields", type->name,
				    MAX_FIELDS);
	}
	return count;
}

static int check_sizes(const struct tn_type *type)
{
	if (!type->name)
		return fail(-EINVAL, "a type has no name");
	if (type->align > MAX_ALIGN || (type->align & (type->align - 1)))
		return fail(-EINVAL, "type %.80s: align is %zu, not a power of two up to %d",
			    type->name, type->align, MAX_ALIGN);
	if (type->size > MAX_PART_BYTES || type->element_size > MAX_PART_BYTES)
		return fail(-EINVAL, "type %.80s: size or element_size is over 1 TB", type->name);
	if (type->loh_threshold_bytes > MAX_LOH_THRESHOLD_BYTES)
		return fail(-EINVAL, "type %.80s: loh_threshold_bytes is over %d", type->name,
			    MAX_LOH_THRESHOLD_BYTES);
	if (type->critical && !type->finalizer)
		return fail(-EINVAL, "type %.80s: critical, but it has no finalizer", type->name);
	return 0;
}

static int by_offset(const void *a, const void *b)
{
	const struct slot_run *first = a, *second = b;

	return (first->offset > second->offset) - (first->offset < second->offset);
}

/* Fills `runs` in address order, with neighbours merged. Returns how many, or an error. */
static int compile_runs(const struct tn_type *type, const struct tn_field *field,
			struct slot_run *runs)
{
	size_t count = 0, last = 0;

	for (; field && field->name; field++)
		if (field->kind != TN_SLOT_DATA)
			runs[count++] = (struct slot_run){ field->offset, slot_count(field),
							   field->kind == TN_SLOT_VALUE };
	if (!count)
		return 0;
	qsort(runs, count, sizeof(*runs), by_offset);
	for (size_t i = 1; i < count; i++) {
		size_t end = runs[last].offset + runs[last].count * WORD_BYTES;

		if (runs[i].offset < end)
			return fail(-EINVAL, "type %.80s: two fields overlap at offset %zu",
				    type->name, runs[i].offset);
		if (runs[i].offset == end && runs[i].tagged == runs[last].tagged)
			runs[last].count += runs[i].count;
		else
			runs[++last] = runs[i];
	}
	return (int)last + 1;
}

static void choose_shape(struct layout *layout)
{
	const struct slot_run *run = layout->runs;

	layout->shape = SHAPE_RUNS;
	for (uint32_t i = 0; i < layout->fixed_runs; i++, run++) {
		size_t first = run->offset / WORD_BYTES;

		if (run->tagged || first + run->count > 64)
			return;
		bits_fill(&layout->mask, first, first + run->count, true);
	}
	if (!layout->element_runs)
		layout->shape = SHAPE_MASK;
	else if (!run->tagged && run->count * WORD_BYTES == layout->element_bytes)
		layout->shape = SHAPE_ARRAY;
}

/* Hands out a block from its start. With no block it only measures. */
struct arena {
	char *block;
	size_t used_bytes;
};

static void *copy_bytes(struct arena *arena, const void *from, size_t bytes)
{
	void *to = arena->block ? memcpy(arena->block + arena->used_bytes, from, bytes) : NULL;

	arena->used_bytes += align_up(bytes, WORD_BYTES);
	return to;
}

static const char *copy_text(struct arena *arena, const char *text)
{
	return text ? copy_bytes(arena, text, strlen(text) + 1) : NULL;
}

static const struct tn_field *copy_fields(struct arena *arena, const struct tn_field *fields)
{
	struct tn_field *copies;
	size_t count = 0;

	if (!fields)
		return NULL;
	while (fields[count].name)
		count++;
	copies = copy_bytes(arena, fields, (count + 1) * sizeof(*fields));
	for (size_t i = 0; i < count; i++) {
		const char *name = copy_text(arena, fields[i].name);

		if (copies)
			copies[i].name = name;
	}
	return copies;
}

static const struct tn_type *copy_type(struct arena *arena, const struct tn_type *type)
{
	struct tn_type copy = *type;

	copy.name = copy_text(arena, type->name);
	copy.element_name = copy_text(arena, type->element_name);
	copy.fields = copy_fields(arena, type->fields);
	copy.element_fields = copy_fields(arena, type->element_fields);
	return copy_bytes(arena, &copy, sizeof(copy));
}

static int compile_layout(struct tn_type *type, struct layout *layout)
{
	int fixed = check_fields(type, type->fields, type->size);
	int element = check_fields(type, type->element_fields, type->element_size);
	struct arena arena = { 0 };
	struct slot_run *runs;
	size_t runs_bytes;

	if (fixed < 0 || element < 0)
		return fixed < 0 ? fixed : element;
	if (element && (type->size | type->element_size) % WORD_BYTES)
		return fail(
			-EINVAL,
			"type %.80s: its elements hold references, so size and element_size must be multiples of 8",
			type->name);
	/* One block holds the runs, and then the copy. */
	runs_bytes = ((size_t)fixed + (size_t)element + 1) * sizeof(*runs);
	copy_type(&arena, type);
	runs = calloc(1, runs_bytes + arena.used_bytes);
	if (!runs)
		return fail(-ENOMEM, "type %.80s: no memory for its layout", type->name);
	fixed = compile_runs(type, type->fields, runs);
	element = fixed < 0 ? fixed : compile_runs(type, type->element_fields, runs + fixed);
	if (element < 0) {
		free(runs);
		return element;
	}
	*layout = (struct layout){
		.fixed_bytes = type->size,
		.element_bytes = type->element_size,
		/* An object needs two words: its first and last are marked apart. */
		.overhead_bytes = HEADER_BYTES + (type->size ? 0 : WORD_BYTES),
		.fixed_runs = (uint32_t)fixed,
		.element_runs = (uint32_t)element,
		.runs = runs,
		.type = type,
		.copy = copy_type(&(struct arena){ (char *)runs, runs_bytes }, type),
		.large_bytes = type->loh_threshold_bytes ? type->loh_threshold_bytes
							 : settings.loh_threshold_bytes,
	};
	choose_shape(layout);
	return 0;
}

/* The header goes first: the inline paths read it once they have seen either other field. */
static void open_inline_paths(struct tn_type *type, uint32_t id)
{
	const struct layout *layout = &layouts[id];
	size_t bytes = layout->overhead_bytes + type->size;
	uint64_t header = (uint64_t)id << H_TYPE_SHIFT;

	if (layout->fixed_runs || layout->element_runs)
		header |= H_SLOTS;
	if (type->align > WORD_BYTES)
		header |= H_ALIGNED;
	if (bytes < layout->large_bytes)
		header |= bytes;
	__atomic_store_n(&type->inline_.header, header, __ATOMIC_RELEASE);
	if (settings.stress || type->finalizer || (header & H_ALIGNED) || !(header & H_SIZE))
		return;
	__atomic_store_n(&type->inline_.biased_bytes, align_up(bytes, WORD_BYTES) - TN_BIAS_,
			 __ATOMIC_RELEASE);
	if (type->element_size)
		__atomic_store_n(&type->inline_.lengths,
				 (layout->large_bytes - 1 - bytes) / type->element_size + 1,
				 __ATOMIC_RELEASE);
}

int types_add(struct tn_type *type)
{
	uint32_t id = type_count + 1;
	int err = check_sizes(type);

	if (err)
		return err;
	if (id > MAX_TYPES)
		return fail(-E2BIG, "type %.80s: a program can have %d types", type->name,
			    MAX_TYPES);
	err = compile_layout(type, &layouts[id]);
	if (err)
		return err;
	type_count = id;
	open_inline_paths(type, id);
	return (int)id;
}

static void name_field(const struct tn_field *field, size_t offset, const char *separator,
		       char *name, size_t size)
{
	for (; field && field->name; field++) {
		size_t index = (offset - field->offset) / WORD_BYTES;

		if (field->kind == TN_SLOT_DATA || index >= slot_count(field))
			continue;
		if (slot_count(field) > 1)
			snprintf(name, size, "%s%s[%zu]", separator, field->name, index);
		else if (*field->name)
			snprintf(name, size, "%s%s", separator, field->name);
	}
}

void types_name_slot(const struct tn_type *type, size_t offset, char *name, size_t size)
{
	size_t length;

	*name = 0;
	if (offset < type->size) {
		name_field(type->fields, offset, "", name, size);
		return;
	}
	offset -= type->size;
	length = (size_t)snprintf(name, size, "%s[%zu]",
				  type->element_name ? type->element_name : "",
				  offset / type->element_size);
	if (length < size)
		name_field(type->element_fields, offset % type->element_size, ".", name + length,
			   size - length);
}
