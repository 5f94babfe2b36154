#include "probes/foreign/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probes/launch.h"

#define MAX_NESTING 4 /* as in the kernel */
#define SPACES " \t\r\n"

/* Gives the interpreter's name, inside `line`, or NULL if the file is no script. */
static char *read_interpreter(const char *path, char *line, int size_bytes)
{
	FILE *file = fopen(path, "re");
	bool script = file && fgets(line, size_bytes, file) && !strncmp(line, "#!", 2);
	char *rest, *word;

	if (file)
		fclose(file);
	word = script ? strtok_r(line + 2, SPACES, &rest) : NULL;
	if (!word || strcmp(basename(word), "env") != 0)
		return word;
	do
		word = strtok_r(NULL, SPACES, &rest);
	while (word && (*word == '-' || strchr(word, '=')));
	return word;
}

void program_behind(const char *path, char program[PATH_MAX])
{
	bool found = realpath(path, program);
	char line[256];

	for (int depth = 0; found && depth < MAX_NESTING; depth++) {
		char *argv[] = { read_interpreter(program, line, sizeof(line)), NULL };
		struct launch lookup;
		struct problem problem;

		if (!argv[0])
			return;
		if (launch_init(&lookup, argv, &problem))
			break;
		found = realpath(lookup.path, program);
		launch_destroy(&lookup);
	}
	*program = '\0';
}
