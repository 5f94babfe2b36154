/* What the subcommands share. Each is one file and one line in commands.def. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Every subcommand exits with this after an error or bad usage. */
#define EXIT_ERROR 2

struct command {
	const char *name;
	const char *summary; /* one line for `tenure --help` */
	const char *usage;   /* what follows "usage: tenure NAME ", options included */
	/* argv[0] is the subcommand's name. Gives the exit status. */
	int (*run)(int argc, char **argv);
};

/* The subcommand that is running. */
extern const struct command *cli_command;

/* One line on stderr, with control characters escaped. The last two give EXIT_ERROR. */
__attribute__((format(printf, 1, 2))) void cli_note(const char *format, ...);
__attribute__((format(printf, 1, 2))) int cli_error(const char *format, ...);
__attribute__((format(printf, 1, 2))) int cli_usage_error(const char *format, ...);

/*
 * getopt_long(), except that it answers -h and --help, and exits with one line on
 * a bad option. Start `letters` with '+' to stop at the first other argument.
 */
int cli_option(int argc, char **argv, const char *letters, const struct option *options);

/* Each exits with one line that names `option` if the value is bad. */
uint64_t cli_number(const char *option, const char *value, uint64_t min, uint64_t max);
uint64_t cli_size(const char *option, const char *value, uint64_t min);
pid_t cli_pid(const char *value);
/* The index of the value in `names`, which ends with NULL. Case is ignored. */
int cli_choice(const char *option, const char *value, const char *const *names);

#endif
