#include "probes/symbols/variables.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct symbol {
	uint64_t start, size_bytes;
	const char *name;
};

/* libdwfl's own look-up reads every symbol each time, and a snapshot asks for each word. */
struct symbol_table {
	struct symbol_table *next; /* at a lower address, when they come from a process */
	uint64_t address;
	struct module *module; /* or NULL */
	struct symbol *symbols;
	size_t count;
	bool read;
};

static struct symbol_table *add_table(struct variables *variables, uint64_t address,
				      struct module *module)
{
	struct symbol_table *table = malloc(sizeof(*table));

	if (table) {
		*table = (struct symbol_table){ .next = variables->tables,
						.address = address,
						.module = module };
		variables->tables = table;
	} else if (module) {
		module_put(&variables->modules, module);
	}
	return table;
}

static bool add_mapping(const struct mapping *mapping, void *arg)
{
	struct variables *variables = arg;

	if (mapping->executable)
		add_table(variables, mapping->start, module_get(&variables->modules, mapping));
	return false;
}

void variables_of_process(struct variables *variables, pid_t pid)
{
	*variables = (struct variables){ .of_process = true };
	maps_find(pid, add_mapping, variables);
}

void variables_destroy(struct variables *variables)
{
	while (variables->tables) {
		struct symbol_table *table = variables->tables;

		variables->tables = table->next;
		if (table->module)
			module_put(&variables->modules, table->module);
		free(table->symbols);
		free(table);
	}
}

static struct module *open_by_path(struct variables *variables, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return NULL;
	return module_get(&variables->modules, &(struct mapping){ .tid = getpid(),
								  .device = status.st_dev,
								  .inode = status.st_ino,
								  .path = path });
}

/* A module's code lies just below its data. */
static struct symbol_table *table_of(struct variables *variables,
				     const struct variable_place *place)
{
	for (struct symbol_table *table = variables->tables; table; table = table->next)
		if (variables->of_process ? table->address <= place->data_start
					  : table->address == place->data_start)
			return table;
	if (variables->of_process)
		return NULL;
	return add_table(variables, place->data_start, open_by_path(variables, place->path));
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void read_symbols(struct symbol_table *table, const char *build_id)
{
	Dwfl_Module *code = table->module ? module_of_build(table->module, build_id) : NULL;
	int count = code ? dwfl_module_getsymtab(code) : 0;

	table->read = true;
	table->symbols = count > 0 ? calloc((size_t)count, sizeof(*table->symbols)) : NULL;
	if (!table->symbols)
		return;
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(code, i, &symbol, &address, NULL, NULL, NULL);

		if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size)
			table->symbols[table->count++] =
				(struct symbol){ address, symbol.st_size, name };
	}
	qsort(table->symbols, table->count, sizeof(*table->symbols), compare_symbols);
}

static int compare_address(const void *key, const void *item)
{
	const struct symbol *symbol = item;
	uint64_t address = *(const uint64_t *)key;

	return address < symbol->start ? -1 : address - symbol->start >= symbol->size_bytes;
}

const char *variables_name(struct variables *variables, const struct variable_place *place)
{
	struct symbol_table *table = table_of(variables, place);
	const struct symbol *symbol;

	if (table && !table->read)
		read_symbols(table, place->build_id);
	if (!table || !table->symbols)
		return NULL;
	symbol = bsearch(&place->link_address, table->symbols, table->count, sizeof(*symbol),
			 compare_address);
	return symbol ? symbol->name : NULL;
}
