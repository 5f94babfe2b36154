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

#define MAX_BUILD_ID_BYTES 32

struct resolved {
	uint64_t file_offset;
	size_t count;
	struct frame frames[];
};

struct module {
	struct module *next;
	uint64_t device, inode;
	size_t users;
	int fd; /* until libdwfl takes it */
	Dwfl *dwfl;
	Dwfl_Module *code;
	void *resolved; /* a tsearch() tree */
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

/* libdw's own look-up needs .debug_aranges, which clang leaves out. */
static Dwarf_Die *find_unit(Dwfl_Module *code, uint64_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(code, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(code, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			return unit;
	return NULL;
}

/* Collects the functions whose code holds the address, outermost first. */
static size_t find_functions(Dwarf_Die *scope, uint64_t address, Dwarf_Die *functions, size_t room)
{
	Dwarf_Die child;

	if (!room || dwarf_child(scope, &child))
		return 0;
	do {
		int tag = dwarf_tag(&child);
		size_t count;

		if (tag == DW_TAG_namespace) {
			count = find_functions(&child, address, functions, room - 1);
			if (count)
				return count;
		} else if (dwarf_haspc(&child, address) > 0) {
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
static size_t read_debug_info(Dwarf_Die *unit, uint64_t address, struct frame place,
			      struct frame *frames)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	Dwarf_Files *files = NULL;
	Dwarf_Die functions[64];
	size_t depth, count = 0;
	int number = 0;

	if (line && !dwarf_lineno(line, &number)) {
		place.file = dwarf_linesrc(line, NULL, NULL);
		place.line = (uint32_t)number;
	}
	frames[0] = place;
	dwarf_getsrcfiles(unit, &files, NULL);
	depth = find_functions(unit, address, functions, sizeof(functions) / sizeof(*functions));
	while (depth-- && count < MODULE_MAX_FRAMES) {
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
	Dwarf_Addr bias, call;
	Dwarf_Die *unit;

	if (module->fd >= 0)
		load(module);
	if (module->code) {
		place.build_id = module->build_id[0] ? module->build_id : NULL;
		place.offset = link_address(module, file_offset);
		/* The return address may already belong to the next line. */
		call = place.offset - 1;
		place.function = dwfl_module_addrname(module->code, call);
		unit = find_unit(module->code, call, &bias);
		if (unit)
			return read_debug_info(unit, call - bias, place, frames);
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
