#include <errno.h>
#include <string.h>

#include "storage/embedded.h"
#include "storage/query/query.h"
#include "storage/text/nearest.h"
#include "storage/text/table.h"

#define FOLDER "storage/query/named/"

static struct label name_of(const struct embedded_file *file)
{
	const char *base = file->path + strlen(FOLDER);
	struct label name;

	snprintf(name.text, sizeof(name.text), "%.*s", (int)strcspn(base, "."), base);
	return name;
}

int named_query(const char *name, const char **sql, struct problem *problem)
{
	const struct embedded_file *file = NULL;
	struct nearest nearest = { .typed = name };
	struct label wanted;

	name += strspn(name, " \t");
	snprintf(wanted.text, sizeof(wanted.text), "%.*s", (int)strcspn(name, " \t\r\n"), name);
	for (char *at = wanted.text; (at = strchr(at, '_'));)
		*at = '-';
	while ((file = embedded_next(FOLDER, file))) {
		*sql = file->text;
		if (!strcasecmp(wanted.text, name_of(file).text))
			return 0;
		nearest_offer(&nearest, name_of(file).text);
	}
	return problem_set(
		problem, -ENOENT,
		"no query is named '%s'; the nearest is '%s', and `tenure query --list` has all",
		name, nearest.name);
}

int named_queries_print(FILE *out)
{
	struct table *table = table_open(out, 2, "");
	const struct embedded_file *file = NULL;

	while ((file = embedded_next(FOLDER, file))) {
		char summary[160] = "";

		sscanf(file->text, "/* %159[^*]", summary);
		if (*summary)
			summary[strlen(summary) - 1] = '\0';
		table_cell(table, name_of(file).text, false);
		table_cell(table, summary, false);
	}
	return table_close(table);
}
