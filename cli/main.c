#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "storage/text/nearest.h"

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
	NULL,
};

static void print_help(FILE *to)
{
	fputs("usage: tenure COMMAND [ARGUMENTS]\n\n"
	      "Watches a garbage collector, keeps its history and names the cause of a problem.\n\n",
	      to);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(to, "  %-9s %s\n", (*command)->name, (*command)->summary);
	fputs("\n`tenure COMMAND --help` describes one, and `tenure --version` gives the version.\n",
	      to);
}

static int run_command(int argc, char **argv)
{
	struct nearest nearest = { .typed = argv[0] };

	for (const struct command *const *command = commands; *command; command++) {
		nearest_offer(&nearest, (*command)->name);
		if (!strcmp(argv[0], (*command)->name)) {
			cli_command = *command;
			return cli_command->run(argc, argv);
		}
	}
	if (argv[0][0] == '-')
		return cli_usage_error("the command comes first, and %s after it", argv[0]);
	if (strpbrk(argv[0], "./"))
		return cli_usage_error("a command must come before %s, such as report or top",
				       argv[0]);
	return cli_usage_error("unknown command '%s'; the nearest is '%s'", argv[0], nearest.name);
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		print_help(stderr);
		return EXIT_ERROR;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		puts("tenure " VERSION);
		return 0;
	}
	if (!strcmp(argv[0], "help") && argc > 1)
		return run_command(2, (char *[]){ argv[1], "--help", NULL });
	if (!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h")) {
		print_help(stdout);
		return 0;
	}
	return run_command(argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	/* Only the character set follows the user's locale: numbers keep their point. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc - 1, argv + 1);
	if ((fflush(stdout) || ferror(stdout)) && status != EXIT_ERROR)
		return cli_error("cannot write the output: %s", strerror(errno));
	return status;
}
