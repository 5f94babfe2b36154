#include "probes/symbols/spans.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMESPACE_DEPTH 64

static void add(struct spans *spans, struct span span)
{
	if (spans->count == spans->capacity) {
		size_t capacity = spans->capacity * 2 + 16;
		struct span *items = reallocarray(spans->items, capacity, sizeof(*items));

		if (!items)
			return;
		spans->items = items;
		spans->capacity = capacity;
	}
	spans->items[spans->count++] = span;
}

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Of aliases the last is found, which puts `qsort` before `__qsort`. */
static int compare_symbols(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_starts(a, b) ?: strcmp(a->name, b->name);
}

static void sort(struct spans *spans, int (*compare)(const void *, const void *))
{
	if (spans->count)
		qsort(spans->items, spans->count, sizeof(*spans->items), compare);
}

void spans_of_symbols(struct spans *spans, Dwfl_Module *code, int symbol_type)
{
	int count = dwfl_module_getsymtab(code);
	const char *file = NULL;

	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(code, i, &symbol, &address, NULL, NULL, NULL);

		if (!name)
			continue;
		/* A file's symbol comes before its statics, and the globals come last. */
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			file = *name ? name : NULL;
		if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
			file = NULL;
		if (*name && GELF_ST_TYPE(symbol.st_info) == symbol_type && symbol.st_size)
			add(spans,
			    (struct span){ address, symbol.st_size, .name = name, .file = file });
	}
	sort(spans, compare_symbols);
}

size_t symbol_stem_length(const char *name)
{
	const char *dot = strrchr(name, '.');

	if (dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
		return (size_t)(dot - name);
	return strlen(name);
}

static int compare_stems(const struct span *a, const struct span *b)
{
	size_t a_length = symbol_stem_length(a->name), b_length = symbol_stem_length(b->name);

	if (a_length != b_length)
		return a_length < b_length ? -1 : 1;
	return memcmp(a->name, b->name, a_length);
}

static int compare_names(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_stems(a, b) ?: strcmp(a->name, b->name);
}

void spans_mark_namesakes(struct spans *symbols)
{
	sort(symbols, compare_names);
	for (size_t i = 1; i < symbols->count; i++) {
		struct span *a = &symbols->items[i - 1], *b = &symbols->items[i];

		if (!compare_stems(a, b))
			a->shares_stem = b->shares_stem = true;
		if (!strcmp(a->name, b->name))
			a->shares_name = b->shares_name = true;
	}
	sort(symbols, compare_symbols);
}

/* Code that the linker dropped is left at address 0. */
static void add_code(struct spans *spans, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			add(spans,
			    (struct span){ start, end - start, .die = dwarf_dieoffset(die) });
}

void spans_of_units(struct spans *spans, Dwarf *debug_info)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(debug_info, unit, &unit, NULL, NULL, &die, NULL);)
		add_code(spans, &die);
	sort(spans, compare_starts);
}

static void add_functions(struct spans *spans, Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	if (depth == MAX_NAMESPACE_DEPTH || dwarf_child(scope, &child))
		return;
	do {
		if (dwarf_tag(&child) == DW_TAG_namespace)
			add_functions(spans, &child, depth + 1);
		else if (dwarf_tag(&child) == DW_TAG_subprogram)
			add_code(spans, &child);
	} while (!dwarf_siblingof(&child, &child));
}

void spans_of_functions(struct spans *spans, Dwarf_Die *unit)
{
	add_functions(spans, unit, 0);
	sort(spans, compare_starts);
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - spans->items[low - 1].start >= spans->items[low - 1].size_bytes)
		return NULL;
	return &spans->items[low - 1];
}
