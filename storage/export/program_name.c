#include "storage/export/program_name.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "storage/text/escape.h"

/* How a host's command line names the application. Each pattern is for one word. */
static const struct host {
	const char *name;
	const char *marker; /* comes before the application, or NULL */
	const char *option, *option_with_value;
	const char *application;
} hosts[] = {
	{ "dotnet", NULL, "@(-*|exec)", "--*", "*.dll" },
	{ "java", "-jar", "-*", "", "*.jar" },
	{ "python*", NULL, "-[!cm]*", "-[WX]", "*.py" },
};

static bool matches(const char *pattern, const char *word)
{
	return !fnmatch(pattern, word, FNM_EXTMATCH);
}

/* The first word that is no option is what runs. Those after it are its own arguments. */
static const char *find_application(const struct host *host, char **rest)
{
	bool marked = !host->marker;

	for (const char *word; (word = strtok_r(NULL, " ", rest));) {
		if (!marked)
			marked = matches(host->marker, word);
		else if (matches(host->option_with_value, word))
			strtok_r(NULL, " ", rest);
		else if (!matches(host->option, word))
			return matches(host->application, word) ? word : NULL;
	}
	return NULL;
}

void name_program(const char *command, char *name, size_t size_bytes)
{
	char words[PATH_MAX], *rest;
	const char *program, *application = NULL;

	snprintf(words, sizeof(words), "%s", command);
	program = basename(strtok_r(words, " ", &rest) ?: "");
	for (size_t i = 0; i < sizeof(hosts) / sizeof(*hosts); i++)
		if (matches(hosts[i].name, program))
			application = find_application(&hosts[i], &rest);
	text_fit(name, size_bytes, application ? basename(application) : program, PROGRAM_COLUMNS);
}
