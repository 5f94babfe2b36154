#include "probes/symbols/variables.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/symbols/spans.h"

struct symbol_table {
	struct symbol_table *next; /* at a lower address, when they come from a process */
	uint64_t address;
	struct module *module; /* or NULL */
	struct spans symbols;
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
		free(table->symbols.items);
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

static void read_symbols(struct symbol_table *table, const char *build_id)
{
	Dwfl_Module *code = table->module ? module_of_build(table->module, build_id) : NULL;

	table->read = true;
	if (!code)
		return;
	spans_of_symbols(&table->symbols, code, STT_OBJECT);
	spans_mark_namesakes(&table->symbols);
}

const char *variables_name(struct variables *variables, const struct variable_place *place)
{
	struct symbol_table *table = table_of(variables, place);
	const struct span *symbol;

	if (table && !table->read)
		read_symbols(table, place->build_id);
	symbol = table ? spans_find(&table->symbols, place->link_address) : NULL;
	if (!symbol)
		return NULL;
	if (symbol->shares_name && symbol->file)
		snprintf(variables->name, sizeof(variables->name), "%s:%s", symbol->file,
			 symbol->name);
	else if (symbol->shares_stem)
		return symbol->name;
	else
		snprintf(variables->name, sizeof(variables->name), "%.*s",
			 (int)symbol_stem_length(symbol->name), symbol->name);
	return variables->name;
}
