#include "probes/symbols/module.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/symbols/spans.h"

#define MAX_BUILD_ID_BYTES 32
#define MAX_SCOPES 64

struct resolved {
	uint64_t file_offset;
	size_t count;
	struct frame frames[];
};

struct unit {
	Dwarf_Off offset;
	Dwarf_Die die;
	struct spans functions;
};

struct module {
	struct module *next;
	uint64_t device, inode;
	size_t users;
	int fd; /* until libdwfl takes it */
	Dwfl *dwfl;
	Dwfl_Module *code;
	bool indexed;
	Dwarf *debug_info; /* or NULL */
	Dwarf_Addr bias;   /* of its addresses */
	struct spans symbols, unit_spans;
	void *units, *resolved; /* tsearch() trees of those that were asked for */
	char build_id[2 * MAX_BUILD_ID_BYTES + 1];
	char path[];
};

/* The standard finder would ask debuginfod servers, and the ring would overflow meanwhile. */
static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };

struct module *module_get(struct module **modules, const struct mapping *mapping)
{
	size_t path_bytes = strlen(mapping->path) + 1;
	struct module *module;
	char path[PATH_MAX];

	for (module = *modules; module; module = module->next) {
		if (module->device == mapping->device && module->inode == mapping->inode) {
			module->users++;
			return module;
		}
	}
	module = calloc(1, sizeof(*module) + path_bytes);
	if (!module)
		return NULL;
	mapping_path(mapping, path, sizeof(path));
	module->fd = open_regular_file(path, O_RDONLY);
	module->users = 1;
	module->device = mapping->device;
	module->inode = mapping->inode;
	memcpy(module->path, mapping->path, path_bytes);
	module->next = *modules;
	*modules = module;
	return module;
}

static void free_unit(void *unit)
{
	free(((struct unit *)unit)->functions.items);
	free(unit);
}

void module_put(struct module **modules, struct module *module)
{
	if (--module->users)
		return;
	while (*modules != module)
		modules = &(*modules)->next;
	*modules = module->next;
	if (module->fd >= 0)
		close(module->fd);
	tdestroy(module->resolved, free);
	tdestroy(module->units, free_unit);
	free(module->symbols.items);
	free(module->unit_spans.items);
	dwfl_end(module->dwfl);
	free(module);
}

static void load(struct module *module)
{
	const unsigned char *id;
	GElf_Addr id_address;
	int id_bytes;

	module->dwfl = dwfl_begin(&callbacks);
	if (module->dwfl)
		module->code = dwfl_report_elf(module->dwfl, module->path, module->path, module->fd,
					       0, true);
	if (!module->code)
		close(module->fd);
	module->fd = -1;
	if (!module->code)
		return;
	dwfl_report_end(module->dwfl, NULL, NULL);
	id_bytes = dwfl_module_build_id(module->code, &id, &id_address);
	for (int i = 0; i < id_bytes && i < MAX_BUILD_ID_BYTES; i++)
		snprintf(module->build_id + 2 * i, 3, "%02x", id[i]);
}

Dwfl_Module *module_of_build(struct module *module, const char *build_id)
{
	if (module->fd >= 0)
		load(module);
	return strncmp(module->build_id, build_id, sizeof(module->build_id) - 1) ? NULL
										 : module->code;
}

/* The address that the linker gave to a file offset, as addr2line takes it. */
static uint64_t link_address(const struct module *module, uint64_t file_offset)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module->code, &bias);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
			return file_offset - segment.p_offset + segment.p_vaddr;
	return file_offset;
}

static void index_code(struct module *module)
{
	if (module->indexed)
		return;
	module->indexed = true;
	spans_of_symbols(&module->symbols, module->code, STT_FUNC);
	/* From the units themselves, as clang leaves out .debug_aranges. */
	module->debug_info = dwfl_module_getdwarf(module->code, &module->bias);
	if (module->debug_info)
		spans_of_units(&module->unit_spans, module->debug_info);
}

static int compare_units(const void *left, const void *right)
{
	const struct unit *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static struct unit *find_unit(struct module *module, uint64_t address)
{
	const struct span *span = spans_find(&module->unit_spans, address);
	struct unit **found, *unit;

	if (!span)
		return NULL;
	found = tfind(&(struct unit){ .offset = span->die }, &module->units, compare_units);
	if (found)
		return *found;
	unit = malloc(sizeof(*unit));
	if (!unit)
		return NULL;
	*unit = (struct unit){ .offset = span->die };
	if (!dwarf_offdie(module->debug_info, span->die, &unit->die) ||
	    !tsearch(unit, &module->units, compare_units)) {
		free(unit);
		return NULL;
	}
	spans_of_functions(&unit->functions, &unit->die);
	return unit;
}

/* Collects the functions within a scope whose code holds the address, outermost first. */
static size_t find_functions(Dwarf_Die *scope, uint64_t address, Dwarf_Die *functions, size_t room)
{
	Dwarf_Die child;

	if (!room || dwarf_child(scope, &child))
		return 0;
	do {
		int tag = dwarf_tag(&child);
		size_t count;

		if (dwarf_haspc(&child, address) > 0) {
			count = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
			functions[0] = child;
			return count + find_functions(&child, address, functions + count, room - 1);
		}
	} while (!dwarf_siblingof(&child, &child));
	return 0;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

/* `place` comes with what the symbol table says, and is moved outwards call by call. */
static size_t read_debug_info(Dwarf *debug_info, struct unit *unit, uint64_t address,
			      struct frame place, struct frame *frames)
{
	const struct span *outermost = spans_find(&unit->functions, address);
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	Dwarf_Files *files = NULL;
	Dwarf_Die functions[MAX_SCOPES];
	size_t depth = 0, count = 0;
	int number = 0;

	if (line && !dwarf_lineno(line, &number)) {
		place.file = dwarf_linesrc(line, NULL, NULL);
		place.line = (uint32_t)number;
	}
	frames[0] = place;
	dwarf_getsrcfiles(&unit->die, &files, NULL);
	if (outermost && dwarf_offdie(debug_info, outermost->die, functions))
		depth = 1 + find_functions(functions, address, functions + 1, MAX_SCOPES - 1);
	while (depth-- && count < MODULE_MAX_FRAMES) {
		/* Code that clang merged from several lines has none, and any file. */
		if (!place.line)
			place.file =
				dwarf_decl_file(&functions[depth]) ?: dwarf_diename(&unit->die);
		frames[count] = place;
		frames[count++].function = dwarf_diename(&functions[depth]) ?: place.function;
		place.file = dwarf_filesrc(files, number_of(&functions[depth], DW_AT_call_file),
					   NULL, NULL);
		place.line = (uint32_t)number_of(&functions[depth], DW_AT_call_line);
	}
	return count ?: 1;
}

static size_t read_frames(struct module *module, uint64_t file_offset, struct frame *frames)
{
	struct frame place = { .module = module->path, .offset = file_offset };
	const struct span *symbol;
	struct unit *unit;
	Dwarf_Addr call;

	if (module->fd >= 0)
		load(module);
	if (module->code) {
		place.build_id = module->build_id[0] ? module->build_id : NULL;
		place.offset = link_address(module, file_offset);
		/* The return address may already belong to the next line. */
		call = place.offset - 1;
		index_code(module);
		symbol = spans_find(&module->symbols, call);
		place.function = symbol ? symbol->name : NULL;
		unit = find_unit(module, call - module->bias);
		if (unit)
			return read_debug_info(module->debug_info, unit, call - module->bias, place,
					       frames);
	}
	frames[0] = place;
	return 1;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct resolved *a = left, *b = right;

	return (a->file_offset > b->file_offset) - (a->file_offset < b->file_offset);
}

const struct frame *module_resolve(struct module *module, uint64_t file_offset, size_t *count)
{
	static const struct frame unknown;
	struct resolved key = { .file_offset = file_offset }, *entry;
	struct resolved **found = tfind(&key, &module->resolved, compare_offsets);
	struct frame frames[MODULE_MAX_FRAMES];

	if (!found) {
		key.count = read_frames(module, file_offset, frames);
		entry = malloc(sizeof(*entry) + key.count * sizeof(*frames));
		if (entry) {
			*entry = key;
			memcpy(entry->frames, frames, key.count * sizeof(*frames));
			found = tsearch(entry, &module->resolved, compare_offsets);
		}
		if (!found) {
			free(entry);
			*count = 1;
			return &unknown;
		}
	}
	*count = (*found)->count;
	return (*found)->frames;
}
